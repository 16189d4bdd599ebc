"""Writes an `Elf`, laid out as AMD's drivers do unless a piece's `Place` says otherwise."""

from collections.abc import Sequence

from bifconv import limits
from bifconv.elf.body import Chunk
from bifconv.elf.model import Elf, Section
from bifconv.elf.placement import SECTION_TABLE, SEGMENT_TABLE, lay_out, place_segment
from bifconv.elf.strings import names_by_table, string_table
from bifconv.structs.elf import (
    ELF_HEADER,
    PROGRAM_HEADER,
    SECTION_HEADER,
    SYMBOL_ENTRY,
    SectionHeader,
)

__all__ = ["string_table", "write", "write_chunks"]


def write(elf: Elf, most: int = limits.FILE_BYTES) -> bytes:
    """The bytes of `elf`, unless there would be more than `most`."""
    return b"".join(write_chunks(elf, most))


def write_chunks(elf: Elf, most: int = limits.FILE_BYTES) -> list[Chunk]:
    """`write`, without joining the pieces."""
    header, bits = elf.header, elf.header.bits
    tables, section_name_offsets = _names_and_symbols(elf)
    bodies = {index: section.chunks for index, section in enumerate(elf.sections)}
    sizes = {index: section.size for index, section in enumerate(elf.sections)}
    for index, table in tables.items():
        bodies[index], sizes[index] = [table], len(table)
    sizes[SEGMENT_TABLE] = len(elf.segments) * PROGRAM_HEADER[bits].size
    sizes[SECTION_TABLE] = len(elf.sections) * SECTION_HEADER[bits].size
    offsets, order = lay_out(elf, sizes, most)

    section_headers = [
        _section_header(section, section_name_offsets[index], offsets[index], sizes[index])
        for index, section in enumerate(elf.sections)
    ]
    bodies[SECTION_TABLE] = [SECTION_HEADER[bits].build_table(section_headers)]
    if elf.segments:
        placed = [place_segment(segment, offsets, sizes) for segment in elf.segments]
        bodies[SEGMENT_TABLE] = [PROGRAM_HEADER[bits].build_table(placed)]
        header = header._replace(
            e_phoff=offsets[SEGMENT_TABLE], e_phentsize=PROGRAM_HEADER[bits].size
        )
    header = header._replace(
        e_shoff=offsets[SECTION_TABLE], e_shnum=len(elf.sections), e_phnum=len(elf.segments)
    )

    chunks: list[Chunk] = [ELF_HEADER[bits].build(header)]
    for gap, piece in order:
        chunks.append(gap)
        chunks += bodies[piece]
    chunks.append(elf.tail)
    return chunks


def _names_and_symbols(elf: Elf) -> tuple[dict[int, bytes], Sequence[int]]:
    """The string tables and the symbol table by index, and the offsets of the sections' names."""
    tables, name_offsets = {}, {}
    for index, names in names_by_table(elf).items():
        tables[index], name_offsets[index] = string_table(names, elf.sections[index])
    symbol_table = elf.symbol_table()
    if symbol_table is not None:
        offsets = name_offsets[elf.sections[symbol_table].link]
        symbol_offsets = offsets[len(offsets) - len(elf.symbols) :]
        entries = [
            (offset, symbol.value, symbol.size, symbol.info, symbol.other, symbol.section)
            for offset, symbol in zip(symbol_offsets, elf.symbols, strict=True)
        ]
        tables[symbol_table] = SYMBOL_ENTRY[elf.header.bits].build_table(entries)
    return tables, name_offsets[elf.header.e_shstrndx]


def _section_header(section: Section, name_offset: int, offset: int, size: int) -> SectionHeader:
    return SectionHeader(
        sh_name=name_offset,
        sh_type=section.type,
        sh_flags=section.flags,
        sh_addr=section.address,
        sh_offset=offset,
        sh_size=size or section.unstored_size,
        sh_link=section.link,
        sh_info=section.info,
        sh_addralign=section.align,
        sh_entsize=section.entry_size,
    )
