"""Where the pieces of a file lie: found when reading, and worked out again when writing.

The pieces are the program header table, each section's body and the section header table. A
body goes by its section's index.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bifconv.elf.body import Chunk
from bifconv.elf.model import USUAL, Elf, Place, Segment
from bifconv.elf.tables import Tables, stored_size
from bifconv.errors import LimitError
from bifconv.structs.elf import ELF_HEADER, SHT_NULL, ProgramHeader

# The two tables sort before and after every section.
SEGMENT_TABLE = -1
SECTION_TABLE = 1 << 32


class _Extent(NamedTuple):
    """A piece as it lies in a file."""

    offset: int
    size: int
    piece: int
    align: int


class _SectionSpan(NamedTuple):
    start: int
    end: int
    section: int


def table_alignment(bits: int, alignments: Iterable[int]) -> int:
    """A producer that aligns no section does not align its header tables either."""
    return bits // 8 if max(alignments) > 1 else 1


def find_places(data: Chunk, tables: Tables) -> tuple[dict[int, Place], int]:
    """The place of each piece that has an unusual one, and where the last piece ends."""
    places = {
        index: Place(pinned=section.sh_offset)
        for index, section in enumerate(tables.sections)
        if section.sh_type == SHT_NULL and section.sh_offset
    }
    extents = _extents(tables)
    in_file = sorted(extents)
    cursor = ELF_HEADER[tables.header.bits].size
    for extent in in_file:
        if not cursor <= extent.offset <= len(data):
            places[extent.piece] = Place(pinned=extent.offset)
            continue
        if extent.offset != cursor or extent.offset % extent.align:
            places[extent.piece] = _place_after(bytes(data[cursor : extent.offset]), extent)
        cursor = extent.offset + extent.size
    if in_file != extents:
        # Ranks are negative so that a piece added later, with rank 0, goes last.
        for rank, extent in enumerate(in_file, -len(in_file)):
            places[extent.piece] = places.get(extent.piece, USUAL)._replace(rank=rank)
    return places, cursor


def _extents(tables: Tables) -> list[_Extent]:
    """The pieces, in the order in which a driver would write them."""
    header = tables.header
    align = table_alignment(header.bits, [section.sh_addralign for section in tables.sections])
    extents = []
    if tables.segments:
        size = header.e_phnum * header.e_phentsize
        extents.append(_Extent(header.e_phoff, size, SEGMENT_TABLE, align))
    extents += [
        _Extent(section.sh_offset, stored_size(section), index, section.sh_addralign or 1)
        for index, section in enumerate(tables.sections)
        if section.sh_type != SHT_NULL
    ]
    size = header.e_shnum * header.e_shentsize
    extents.append(_Extent(header.e_shoff, size, SECTION_TABLE, align))
    return extents


def _place_after(gap: bytes, extent: _Extent) -> Place:
    """The place of a piece that follows `gap`. Zeros that only align it are not recorded."""
    if extent.offset % extent.align:
        return Place(gap=gap, aligned=False)
    if gap.strip(b"\0"):
        return Place(gap=gap)
    if len(gap) >= extent.align:
        return Place(gap=gap[len(gap) % extent.align :])
    return USUAL


def lay_out(
    elf: Elf, sizes: Mapping[int, int], most: int
) -> tuple[dict[int, int], list[tuple[bytes, int]]]:
    """Each piece's offset, and the order to write them in, each with the bytes before it."""
    bits = elf.header.bits
    table_align = table_alignment(bits, [section.align for section in elf.sections])
    pieces = []
    if elf.segments:
        pieces.append((elf.segment_table.rank, SEGMENT_TABLE, elf.segment_table, table_align))
    for index, section in enumerate(elf.sections):
        if section.type != SHT_NULL or section.place.pinned:
            pieces.append((section.place.rank, index, section.place, section.align or 1))
    pieces.append((elf.section_table.rank, SECTION_TABLE, elf.section_table, table_align))

    cursor = ELF_HEADER[bits].size
    offsets, order = dict.fromkeys(sizes, 0), []
    for _rank, piece, place, align in sorted(pieces):
        if place.pinned is not None:
            offsets[piece] = place.pinned
            continue
        cursor += len(place.gap)
        pad = -cursor % align if place.aligned else 0
        offsets[piece] = cursor + pad
        cursor += pad + sizes[piece]
        if cursor > most:
            raise LimitError(f"the output would pass the limit of {most:,} bytes")
        order.append((place.gap + bytes(pad), piece))
    return offsets, order


def tie_segments(tables: Tables) -> tuple[Segment, ...]:
    """The program headers, with their extents counted from the sections that they cover."""
    if not tables.segments:
        return ()
    spans = sorted(
        _SectionSpan(section.sh_offset, section.sh_offset + section.sh_size, index)
        for index, section in enumerate(tables.sections)
        if stored_size(section)
    )
    return tuple(_tie(header, spans) for header in tables.segments)


def _tie(header: ProgramHeader, spans: list[_SectionSpan]) -> Segment:
    start, end = header.p_offset, header.p_offset + header.p_filesz
    first = last = None
    # A segment that starts among the headers stays there; one in a gap goes with what follows.
    if spans and start >= spans[0].start:
        opening = next((span for span in spans if span.end > start), spans[-1])
        first = opening.section
        header = header._replace(p_offset=start - opening.start)
    if covered := [span for span in spans if span.start < end and span.end > start]:
        closing = covered[-1]
        last = closing.section
        header = header._replace(
            p_filesz=end - closing.end, p_memsz=start + header.p_memsz - closing.end
        )
    return Segment(header, first, last)


def place_segment(
    segment: Segment, offsets: Mapping[int, int], sizes: Mapping[int, int]
) -> ProgramHeader:
    """The inverse of `tie_segments`, for pieces that may since have moved or grown."""
    header = segment.header
    if segment.first is not None:
        header = header._replace(p_offset=max(0, offsets[segment.first] + header.p_offset))
    if segment.last is not None:
        length = offsets[segment.last] + sizes[segment.last] - header.p_offset
        header = header._replace(
            p_filesz=max(0, length + header.p_filesz), p_memsz=max(0, length + header.p_memsz)
        )
    return header
