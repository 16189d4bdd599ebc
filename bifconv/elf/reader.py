"""Bytes to picture. lief reads the sections' names and the symbols."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter, itemgetter

from bifconv import limits
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.placement import find_places, tie_segments
from bifconv.elf.quiet_lief import parse_elf
from bifconv.elf.tables import UNSTORED, Tables, body, read_tables
from bifconv.errors import DamagedError, LimitError
from bifconv.structs.elf import (
    ELF_HEADER,
    SHT_STRTAB,
    SHT_SYMTAB,
    SYMBOL_ENTRY,
    SymbolEntry,
)
from bifconv.text import c_string, decode

_new_section = partial(tuple.__new__, Section)
_new_symbol = partial(tuple.__new__, Symbol)
_lief_name = attrgetter("name")
_lief_symbol = attrgetter("name", "value", "size", "information", "other", "shndx")
_name_offset = itemgetter(0)
_symbol_size = itemgetter(2)


def read(data: bytes) -> Elf:
    """The picture of the ELF file in `data`."""
    tables = read_tables(data)
    header, headers, segments, _ = tables
    if not headers:
        raise DamagedError("ELF header: there is no section table")
    name_offsets = {header.e_shstrndx: tuple(map(_name_offset, headers))}
    _check_names(data, tables, header.e_shstrndx, name_offsets[header.e_shstrndx])
    entries: list[SymbolEntry] = []
    for index, section in enumerate(headers):
        if section.sh_type == SHT_SYMTAB:
            entries = _symbol_entries(data, tables, index)
            shared = name_offsets.get(section.sh_link, ())
            name_offsets[section.sh_link] = shared + tuple(map(_name_offset, entries))
            break

    parsed = parse_elf(_without_segments(data, tables) if segments else data)
    names = list(map(_lief_name, parsed.sections))
    symbols = tuple(map(_new_symbol, map(_lief_symbol, parsed.symtab_symbols)))
    if len(names) != len(headers) or len(symbols) != len(entries):
        raise DamagedError(
            f"section table: it lists {len(headers)} sections and {len(entries)} symbols, "
            f"of which lief can read {len(names)} and {len(symbols)}"
        )
    # lief hands back bytes for a name that is not UTF-8.
    if bytes in map(type, names):
        names = list(map(_text, names))
    if bytes in map(type, map(_name_offset, symbols)):
        symbols = tuple(symbol._replace(name=_text(symbol.name)) for symbol in symbols)

    places, end = find_places(data, tables)
    sections = []
    for index, (_, kind, flags, address, start, size, link, info, align, step) in enumerate(
        headers
    ):
        stored, unstored = (b"", size) if kind in UNSTORED else (data[start : start + size], 0)
        offsets = name_offsets.get(index, ())
        sections.append(
            _new_section((
                names[index], stored, kind, flags, address, link, info, align, step,
                unstored, places[index + 1], offsets,
            ))
        )  # fmt: skip
    tied = tie_segments(tables) if segments else ()
    return Elf(header, tuple(sections), symbols, tied, places[0], places[-1], data[end:])


def read_symbols(data: bytes, tables: Tables, index: int) -> list[Symbol]:
    """The symbols of a table that lief is not shown: `.dynsym`, or those of a CAL image."""
    entries = _symbol_entries(data, tables, index)
    strings = body(data, tables.sections[tables.sections[index].sh_link])
    return [Symbol(c_string(strings, entry.st_name), *entry[1:]) for entry in entries]


def _text(name: str | bytes) -> str:
    return decode(name) if isinstance(name, bytes) else name


def _without_segments(data: bytes, tables: Tables) -> bytes:
    """Given program headers, lief follows notes and dynamic entries that nothing has checked."""
    record = ELF_HEADER[tables.header.bits]
    return record.build(tables.header._replace(e_phoff=0, e_phnum=0)) + data[record.size :]


def _symbol_entries(data: bytes, tables: Tables, index: int) -> list[SymbolEntry]:
    section = tables.sections[index]
    record = SYMBOL_ENTRY[tables.header.bits]
    count, partial_entry = divmod(section.sh_size, record.size)
    if partial_entry:
        raise DamagedError(f"section {index}: {section.sh_size} bytes are not whole symbols")
    if count > limits.SYMBOLS:
        raise LimitError(f"section {index}: {count:,} symbols; the limit is {limits.SYMBOLS:,}")
    entries = record.parse_table(data, section.sh_offset, count) if count else []
    _check_names(data, tables, section.sh_link, list(map(_name_offset, entries)))
    most = limits.shared_bytes(len(data))
    if sum(map(_symbol_size, entries)) > most:
        stored = [0 if s.sh_type in UNSTORED else s.sh_size for s in tables.sections]
        total = sum(
            entry.st_size
            for entry in entries
            if entry.st_shndx < len(stored) and entry.st_size <= stored[entry.st_shndx]
        )
        if total > most:
            raise LimitError(
                f"section {index}: its symbols cover the same bytes many times: "
                f"{total:,} bytes of {len(data):,}"
            )
    return entries


def _check_names(data: bytes, tables: Tables, index: int, offsets: Sequence[int]) -> None:
    """Each name must end inside its table, and together they must not dwarf the file."""
    if not 0 < index < len(tables.sections) or tables.sections[index].sh_type != SHT_STRTAB:
        raise DamagedError(f"section {index} should hold names, but is not a string table")
    if not offsets:
        return
    _, _, _, _, start, size, _, _, _, _ = tables.sections[index]
    last = max(offsets)
    if last >= size or data.find(0, start + last, start + size) < 0:
        raise DamagedError(f"section {index}: the name at offset {last:,} runs past its end")
    if len(offsets) * size > limits.MIB:
        budget = limits.shared_bytes(len(data))
        for offset in offsets:
            budget -= data.find(0, start + offset) - start - offset
            if budget < 0:
                raise LimitError(f"section {index}: its names share the same bytes many times")
