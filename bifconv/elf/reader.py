"""Bytes to picture. lief reads the sections' names and the symbols."""

from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from bifconv import limits
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.placement import find_places, tie_segments
from bifconv.elf.quiet_lief import name_of, parse_elf
from bifconv.elf.tables import UNSTORED, Tables, body, read_header, read_tables
from bifconv.errors import DamagedError, LimitError
from bifconv.structs.elf import ELF_HEADER, SHT_DYNSYM, SHT_STRTAB, SHT_SYMTAB, SYMBOL_ENTRY
from bifconv.structs.record import new
from bifconv.text import c_string

_MACHINE_LOW_BYTE = ELF_HEADER[32].offsets["e_machine"]
_lief_extent = attrgetter("name", "offset", "size")
_lief_symbol = attrgetter("name", "value", "size", "information", "other", "shndx")


def read(data: bytes) -> Elf:
    """The picture of the ELF file in `data`."""
    header, headers, segments, _ = tables = read_tables(data)
    if not headers:
        raise DamagedError("ELF header: there is no section table")
    section_names, kinds, *_ = zip(*headers, strict=True)
    _check_names(data, tables, header.e_shstrndx, section_names)
    name_offsets = {header.e_shstrndx: section_names}
    symbol_names: tuple[int, ...] = ()
    if SHT_SYMTAB in kinds:
        index = kinds.index(SHT_SYMTAB)
        symbol_names = _check_symbols(data, tables, index)
        strings = headers[index].sh_link
        name_offsets[strings] = name_offsets.get(strings, ()) + symbol_names

    parsed = _parse(data, bool(segments))
    names = _rows(_lief_extent, parsed.sections)
    symbols = tuple([new(Symbol, row) for row in _rows(_lief_symbol, parsed.symtab_symbols)])
    if len(names) != len(headers) or len(symbols) != len(symbol_names):
        raise DamagedError(
            f"section table: it lists {len(headers)} sections and {len(symbol_names)} symbols, "
            f"of which lief can read {len(names)} and {len(symbols)}"
        )

    places, end = find_places(data, tables)
    sections = []
    for index, (_, kind, flags, address, at, size, link, info, align, step) in enumerate(headers):
        stored, unstored = (b"", size) if kind in UNSTORED else (data[at : at + size], 0)
        sections.append(new(Section, (
            names[index][0], stored, kind, flags, address, link, info, align, step,
            unstored, places[index + 1], name_offsets.get(index, ()),
        )))  # fmt: skip
    tied = tie_segments(tables) if segments else ()
    return new(Elf, (header, tuple(sections), symbols, tied, places[0], places[-1], data[end:]))


def first_mismatch(data: bytes, planned: Elf) -> str | None:
    """Read a file just written back with lief, and name the first thing that is not as planned."""
    parsed = _parse(data, bool(planned.segments))
    if tuple(_rows(_lief_symbol, parsed.symtab_symbols)) != planned.symbols:
        return "the symbol table"
    extents = _rows(_lief_extent, parsed.sections)
    if len(extents) != len(planned.sections):
        return "the section table"
    tables = planned.tables()
    for index, (name, offset, size) in enumerate(extents):
        section = planned.sections[index]
        if name != section[0]:
            return "the section table"
        stored = section[1]
        if (
            stored
            and index not in tables
            and (size != len(stored) or not data.startswith(stored, offset))
        ):
            return f"section {name}"
    return None


def is_within_limits(elf: Elf, size: int) -> bool:
    """Whether `read` would take a file of `size` bytes that is pictured so."""
    if len(elf.sections) > limits.SECTIONS or len(elf.symbols) > limits.SYMBOLS:
        return False
    return sum([s[2] for s in elf.symbols if s[2] <= size]) <= limits.shared_bytes(size)


def dynamic_symbols(data: bytes, elf: Elf) -> tuple[Symbol, ...]:
    """The symbols of `.dynsym`, which lief is not shown; none if `elf` has no such table."""
    index = next((n for n, section in enumerate(elf.sections) if section.type == SHT_DYNSYM), None)
    if index is None:
        return ()
    tables = read_tables(data)
    _check_symbols(data, tables, index)
    section = tables.sections[index]
    strings = body(data, tables.sections[section.sh_link])
    entries = SYMBOL_ENTRY[tables.header.bits].parse_table(body(data, section))
    return tuple(Symbol(c_string(strings, entry.st_name), *entry[1:]) for entry in entries)


def _parse(data: bytes, has_segments: bool) -> Any:
    """lief is shown a header that cannot lead it astray.

    Given program headers, it follows notes and dynamic entries that nothing has checked. And it
    takes a file for big-endian if e_machine names a machine with its bytes swapped, as that of
    Devastator does: 0x0400.
    """
    if has_segments or not data[_MACHINE_LOW_BYTE]:
        header = read_header(data)
        record = ELF_HEADER[header.bits]
        data = (
            record.build(header._replace(e_machine=0, e_phoff=0, e_phnum=0)) + data[record.size :]
        )
    return parse_elf(data)


def _rows(fields: Any, items: Any) -> list[tuple[Any, ...]]:
    """Fields of lief's objects, the name first."""
    # Running one of its iterators to the end costs a C++ exception.
    rows = list(map(fields, islice(items, len(items))))
    for row in rows:
        if row[0].__class__ is bytes:
            return [(name_of(name), *rest) for name, *rest in rows]
    return rows


def _check_symbols(data: bytes, tables: Tables, index: int) -> tuple[int, ...]:
    """The offsets of a table's names, once it is known to be safe to read."""
    _, _, _, _, start, size, strings, _, _, _ = tables.sections[index]
    record = SYMBOL_ENTRY[tables.header.bits]
    count, partial_entry = divmod(size, record.size)
    if partial_entry:
        raise DamagedError(f"section {index}: {size} bytes are not whole symbols")
    if count > limits.SYMBOLS:
        raise LimitError(f"section {index}: {count:,} symbols; the limit is {limits.SYMBOLS:,}")
    names, _, sizes, _, _, homes = record.columns(data[start : start + size])
    _check_names(data, tables, strings, names)
    if sum(sizes) > (most := limits.shared_bytes(len(data))):
        room = [0 if s.sh_type in UNSTORED else s.sh_size for s in tables.sections]
        pairs = zip(sizes, homes, strict=True)
        total = sum(size for size, home in pairs if home < len(room) and size <= room[home])
        if total > most:
            raise LimitError(
                f"section {index}: its symbols cover the same bytes many times: "
                f"{total:,} bytes of {len(data):,}"
            )
    return names


def _check_names(data: bytes, tables: Tables, index: int, offsets: Sequence[int]) -> None:
    """Each name must end inside its table, and together they must not dwarf the file."""
    sections = tables.sections
    if not 0 < index < len(sections) or sections[index].sh_type != SHT_STRTAB:
        raise DamagedError(f"section {index} should hold names, but is not a string table")
    if not offsets:
        return
    _, _, _, _, start, size, _, _, _, _ = sections[index]
    last = max(offsets)
    if last >= size or data.find(0, start + last, start + size) < 0:
        raise DamagedError(f"section {index}: the name at offset {last:,} runs past its end")
    if len(offsets) * size > limits.MIB:
        budget = limits.shared_bytes(len(data))
        for offset in offsets:
            budget -= data.find(0, start + offset) - start - offset
            if budget < 0:
                raise LimitError(f"section {index}: its names share the same bytes many times")
