"""Picture to bytes, laid out as AMD's drivers do unless a piece's `Place` says otherwise."""

from collections.abc import Sequence

from bifconv import limits
from bifconv.elf.model import Elf, Section
from bifconv.elf.placement import lay_out, place_segment
from bifconv.structs.elf import ELF_HEADER, PROGRAM_HEADER, SECTION_HEADER, SYMBOL_ENTRY
from bifconv.text import encode


def write(elf: Elf, most: int = limits.FILE_BYTES) -> bytes:
    """The file that `elf` pictures, unless it would have more than `most` bytes."""
    header, sections, symbols, segments, _, _, tail = elf
    bits = header.bits
    bodies = [b"", *[section.data for section in sections], b""]
    symbol_table = elf.symbol_table()

    names = {header.e_shstrndx: [section.name for section in sections]}
    if symbol_table is not None:
        strings = sections[symbol_table].link
        names[strings] = names.get(strings, []) + [symbol.name for symbol in symbols]
    name_offsets = {}
    for index, wanted in names.items():
        bodies[index + 1], name_offsets[index] = string_table(wanted, sections[index])
    if symbol_table is not None:
        starts = name_offsets[strings][len(names[strings]) - len(symbols) :]
        bodies[symbol_table + 1] = SYMBOL_ENTRY[bits].build_table([
            (start, value, size, info, other, section)
            for start, (_, value, size, info, other, section) in zip(starts, symbols, strict=True)
        ])  # fmt: skip

    sizes = list(map(len, bodies))
    sizes[0] = len(segments) * PROGRAM_HEADER[bits].size
    sizes[-1] = len(sections) * SECTION_HEADER[bits].size
    offsets, order = lay_out(elf, sizes, most)
    headers = []
    for index, name in enumerate(name_offsets[header.e_shstrndx][: len(sections)], 1):
        _, _, kind, flags, address, link, info, align, step, unstored, _, _ = sections[index - 1]
        size = sizes[index] or unstored
        headers.append((name, kind, flags, address, offsets[index], size, link, info, align, step))
    bodies[-1] = SECTION_HEADER[bits].build_table(headers)
    if segments:
        placed = [place_segment(segment, offsets, sizes) for segment in segments]
        bodies[0] = PROGRAM_HEADER[bits].build_table(placed)
        header = header._replace(e_phoff=offsets[0], e_phentsize=PROGRAM_HEADER[bits].size)
    header = header._replace(e_shoff=offsets[-1], e_shnum=len(sections), e_phnum=len(segments))

    chunks = [ELF_HEADER[bits].build(header)]
    for gap, number in order:
        chunks += gap, bodies[number]
    chunks.append(tail)
    return b"".join(chunks)


def string_table(names: list[str], old: Section) -> tuple[bytes, Sequence[int]]:
    """A table of `names` and their offsets: `old` if it still serves, else a driver's.

    A driver stores each name once per use, in order. Strings in `old` that nothing pointed at
    are somebody's bytes too, and go last.
    """
    data, old_offsets = old.data, old.name_offsets
    wanted = encode("\0".join(names)).split(b"\0") if names else []
    if len(wanted) == len(old_offsets) and all(
        map(data.startswith, [name + b"\0" for name in wanted], old_offsets)
    ):
        return data, old_offsets
    offsets, cursor = [], 1
    for name in wanted:
        if name:
            offsets.append(cursor)
            cursor += len(name) + 1
        else:
            offsets.append(0)
    return b"\0".join([b"", *filter(None, wanted), *_unused(data, old_offsets), b""]), offsets


def _unused(table: bytes, offsets: Sequence[int]) -> list[bytes]:
    used = set(offsets)
    strings = []
    start = 0
    for string in table.split(b"\0"):
        if start not in used and string:
            strings.append(string)
        start += len(string) + 1
    return strings
