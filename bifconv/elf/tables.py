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


class Tables(NamedTuple):
    header: ElfHeader
    sections: list[SectionHeader]
    segments: list[ProgramHeader]
    extent: int
    """Where the last table, section or segment ends: the length of an embedded file."""


def read_header(data: Buffer) -> ElfHeader:
    """The header of a little-endian ELF file."""
    if len(data) < 6:
        raise truncated("the ELF header", ELF_HEADER[32].size, len(data))
    if data[:4] != MAGIC:
        raise DamagedError("byte 0: no ELF magic number")
    if data[4] not in (1, 2) or data[5] != 1:
        raise DamagedError(f"byte 4: ELF class {data[4]}, data {data[5]} is not little-endian ELF")
    return ELF_HEADER[32 * data[4]].parse(data)


def read_tables(data: Buffer) -> Tables:  # noqa: C901
    """The header and tables of the ELF file that starts `data`."""
    header = read_header(data)
    bits, size = header.bits, len(data)
    extent = ELF_HEADER[bits].size
    sections: list[SectionHeader] = []
    segments: list[ProgramHeader] = []
    if count := header.e_shnum:
        record = SECTION_HEADER[bits]
        end = _table_end("section", header.e_shoff, count, header.e_shentsize, record.size, size)
        extent = max(extent, end)
        sections = record.parse_table(data, header.e_shoff, count)
        if header.e_shstrndx >= count:
            raise DamagedError(
                f"ELF header: section names are in section {header.e_shstrndx} of {count}"
            )
    elif header.e_shoff:
        raise DamagedError("ELF header: e_shoff is set, but e_shnum is 0")
    if count := header.e_phnum:
        table = PROGRAM_HEADER[bits]
        end = _table_end("segment", header.e_phoff, count, header.e_phentsize, table.size, size)
        extent = max(extent, end)
        segments = table.parse_table(data, header.e_phoff, count)

    total = 0
    for section in sections:
        _, kind, _, _, offset, length, _, _, _, _ = section
        if length and kind not in UNSTORED:
            total += length
            if offset + length > extent:
                extent = offset + length
                if extent > size:
                    raise truncated(f"section {sections.index(section)}", extent, size)
    for index, segment in enumerate(segments):
        if segment.p_filesz and segment.p_offset + segment.p_filesz > extent:
            extent = segment.p_offset + segment.p_filesz
            if extent > size:
                raise truncated(f"segment {index}", extent, size)
    if total > size and total > limits.shared_bytes(size):
        raise LimitError(
            f"its sections cover the same bytes many times: {total:,} bytes of {size:,}"
        )
    return Tables(header, sections, segments, extent)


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
        c_string(strings[section[0] : section[0] + _LONGEST_SECTION_NAME])
        for section in tables.sections
    ]
