"""The header and the two header tables, checked against the bounds of the data.

lief parses a truncated file without complaint, so nothing reaches it before it passes here.
"""

from typing import NamedTuple

from bifconv import limits
from bifconv.errors import DamagedError, LimitError
from bifconv.structs.elf import (
    ELF_HEADER,
    MAGIC,
    PROGRAM_HEADER,
    SECTION_HEADER,
    SHT_NOBITS,
    SHT_NULL,
    ElfHeader,
    ProgramHeader,
    SectionHeader,
)
from bifconv.structs.record import Buffer, truncated
from bifconv.text import c_string

UNSTORED = (SHT_NULL, SHT_NOBITS)
_LONGEST_SECTION_NAME = 4096
_EI_CLASS, _EI_DATA = 4, 5


class Tables(NamedTuple):
    header: ElfHeader
    sections: list[SectionHeader]
    segments: list[ProgramHeader]
    extent: int
    """Where the last table, section or segment ends: the length of an embedded file."""


def read_header(data: Buffer) -> ElfHeader:
    """The header of a little-endian ELF file."""
    if len(data) <= _EI_DATA:
        raise truncated("the ELF header", ELF_HEADER[32].size, len(data))
    if data[: len(MAGIC)] != MAGIC:
        raise DamagedError("byte 0: no ELF magic number")
    ei_class, ei_data = data[_EI_CLASS], data[_EI_DATA]
    if ei_class not in (1, 2) or ei_data != 1:
        raise DamagedError(f"byte 4: ELF class {ei_class}, data {ei_data} is not little-endian ELF")
    return ELF_HEADER[32 * ei_class].parse(data)


def read_tables(data: Buffer) -> Tables:
    """The header and tables of the ELF file that starts `data`."""
    header = read_header(data)
    sections, sections_end = _read_section_table(data, header)
    segments, segments_end = _read_segment_table(data, header)
    size = len(data)
    extent = max(ELF_HEADER[header.bits].size, sections_end, segments_end)
    total = 0
    for index, section in enumerate(sections):
        if length := stored_size(section):
            total += length
            extent = max(extent, section.sh_offset + length)
            if extent > size:
                raise truncated(f"section {index}", extent, size)
    for index, segment in enumerate(segments):
        if segment.p_filesz:
            extent = max(extent, segment.p_offset + segment.p_filesz)
            if extent > size:
                raise truncated(f"segment {index}", extent, size)
    if total > limits.shared_bytes(size):
        raise LimitError(
            f"its sections cover the same bytes many times: {total:,} bytes of {size:,}"
        )
    return Tables(header, sections, segments, extent)


def _read_section_table(data: Buffer, header: ElfHeader) -> tuple[list[SectionHeader], int]:
    """The section headers, and where they end."""
    count, record = header.e_shnum, SECTION_HEADER[header.bits]
    if not count:
        if header.e_shoff:
            raise DamagedError("ELF header: e_shoff is set, but e_shnum is 0")
        return [], 0
    end = _table_end("section", header.e_shoff, count, header.e_shentsize, record.size, len(data))
    if header.e_shstrndx >= count:
        raise DamagedError(
            f"ELF header: section names are in section {header.e_shstrndx} of {count}"
        )
    return record.parse_table(data, header.e_shoff, count), end


def _read_segment_table(data: Buffer, header: ElfHeader) -> tuple[list[ProgramHeader], int]:
    """The program headers, and where they end."""
    count, record = header.e_phnum, PROGRAM_HEADER[header.bits]
    if not count:
        return [], 0
    end = _table_end("segment", header.e_phoff, count, header.e_phentsize, record.size, len(data))
    return record.parse_table(data, header.e_phoff, count), end


def _table_end(kind: str, offset: int, count: int, claimed: int, entry_size: int, size: int) -> int:
    if claimed != entry_size:
        raise DamagedError(f"ELF header: {kind} headers of {claimed} bytes, not {entry_size}")
    end = offset + count * entry_size
    if end > size:
        raise truncated(f"the {kind} table", end, size)
    most = limits.SECTIONS if kind == "section" else limits.SEGMENTS
    if count > most:
        raise LimitError(f"ELF header: {count:,} {kind}s; the limit is {most:,}")
    return end


def stored_size(section: SectionHeader) -> int:
    """How many bytes a section has in the file."""
    return 0 if section.sh_type in UNSTORED else section.sh_size


def body(data: Buffer, section: SectionHeader) -> bytes:
    """The bytes of a section."""
    if section.sh_type in UNSTORED:
        return b""
    return bytes(data[section.sh_offset : section.sh_offset + section.sh_size])


def section_names(data: Buffer, tables: Tables) -> list[str]:
    """Every section's name, for files that need no more than their tables read."""
    if not tables.sections:
        return []
    strings = body(data, tables.sections[tables.header.e_shstrndx])
    return [
        c_string(strings[section.sh_name : section.sh_name + _LONGEST_SECTION_NAME])
        for section in tables.sections
    ]
