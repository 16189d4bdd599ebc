"""Where the pieces of a file lie: found when reading, and worked out again when writing.

The pieces are the program header table, each section's body and the section header table,
numbered in that order.
"""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from bifconv.elf.model import USUAL, Elf, Place, Segment
from bifconv.elf.tables import UNSTORED, Tables
from bifconv.errors import LimitError
from bifconv.structs.elf import ELF_HEADER, SHT_NULL, ProgramHeader

_align = itemgetter(8)
_piece_number = itemgetter(2)


def table_alignment(bits: int, alignments: Iterable[int]) -> int:
    """A producer that aligns no section does not align its header tables either."""
    return bits // 8 if max(alignments) > 1 else 1


def find_places(data: bytes, tables: Tables) -> tuple[list[Place], int]:  # noqa: C901
    """Each piece's place, and where the last one ends."""
    header, sections, segments, _ = tables
    bits = header.bits
    table_align = table_alignment(bits, map(_align, sections))
    places = [USUAL] * (len(sections) + 2)
    pieces = []
    if segments:
        pieces.append((header.e_phoff, len(segments) * header.e_phentsize, 0, table_align))
    for number, (_, kind, _, _, offset, size, _, _, align, _) in enumerate(sections, 1):
        if kind != SHT_NULL:
            pieces.append((offset, 0 if kind in UNSTORED else size, number, align or 1))
        elif offset:
            places[number] = Place(pinned=offset)
    pieces.append(
        (header.e_shoff, len(sections) * header.e_shentsize, len(places) - 1, table_align)
    )

    in_file = sorted(pieces)
    cursor = ELF_HEADER[bits].size
    for offset, size, number, align in in_file:
        if offset != cursor or offset % align:
            if not cursor <= offset <= len(data):
                places[number] = Place(pinned=offset)
                continue
            gap = data[cursor:offset]
            if offset % align:
                places[number] = Place(gap=gap, aligned=False)
            elif gap.strip(b"\0"):
                places[number] = Place(gap=gap)
            elif len(gap) >= align:
                places[number] = Place(gap=gap[-cursor % align :])
        cursor = offset + size
    if in_file != pieces:
        # Ranks are negative so that a piece added later, with rank 0, goes last.
        for rank, number in enumerate(map(_piece_number, in_file), -len(in_file)):
            places[number] = places[number]._replace(rank=rank)
    return places, cursor


def lay_out(elf: Elf, sizes: Sequence[int], most: int) -> tuple[list[int], list[tuple[bytes, int]]]:
    """Each piece's offset, and the order to write them in, each with the bytes before it."""
    bits = elf.header.bits
    table_align = table_alignment(bits, [section.align for section in elf.sections])
    offsets = [0] * len(sizes)
    pieces = [(elf.segment_table, 0, table_align)] if elf.segments else []
    for number, section in enumerate(elf.sections, 1):
        if section.type != SHT_NULL or section.place.pinned:
            pieces.append((section.place, number, section.align or 1))
    pieces.append((elf.section_table, len(sizes) - 1, table_align))
    pieces.sort(key=lambda piece: piece[0].rank)

    cursor = ELF_HEADER[bits].size
    order = []
    for (_, gap, aligned, pinned), number, align in pieces:
        if pinned is not None:
            offsets[number] = pinned
            continue
        cursor += len(gap)
        pad = -cursor % align if aligned else 0
        offsets[number] = cursor + pad
        cursor += pad + sizes[number]
        if cursor > most:
            raise LimitError(f"the output would pass the limit of {most:,} bytes")
        order.append((gap + bytes(pad) if pad else gap, number))
    return offsets, order


def tie_segments(tables: Tables) -> tuple[Segment, ...]:
    """The program headers, with their extents counted from the sections that they cover."""
    if not tables.segments:
        return ()
    spans = sorted(
        (section.sh_offset, section.sh_offset + section.sh_size, index)
        for index, section in enumerate(tables.sections)
        if section.sh_size and section.sh_type not in UNSTORED
    )
    return tuple(_tie(header, spans) for header in tables.segments)


def _tie(header: ProgramHeader, spans: list[tuple[int, int, int]]) -> Segment:
    start, end = header.p_offset, header.p_offset + header.p_filesz
    first = last = None
    # A segment that starts among the headers stays there; one in a gap goes with what follows.
    if spans and start >= spans[0][0]:
        offset, _, first = next((span for span in spans if span[1] > start), spans[-1])
        header = header._replace(p_offset=start - offset)
    if covered := [span for span in spans if span[0] < end and span[1] > start]:
        _, stop, last = covered[-1]
        header = header._replace(p_filesz=end - stop, p_memsz=start + header.p_memsz - stop)
    return Segment(header, first, last)


def place_segment(segment: Segment, offsets: Sequence[int], sizes: Sequence[int]) -> ProgramHeader:
    """The inverse of `tie_segments`, for pieces that may since have moved or grown."""
    header, first, last = segment
    if first is not None:
        header = header._replace(p_offset=max(0, offsets[first + 1] + header.p_offset))
    if last is not None:
        length = offsets[last + 1] + sizes[last + 1] - header.p_offset
        header = header._replace(
            p_filesz=max(0, length + header.p_filesz), p_memsz=max(0, length + header.p_memsz)
        )
    return header
