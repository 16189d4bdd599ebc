"""Reads an ELF file into an `Elf`."""

from collections.abc import Sequence

from bifconv import limits
from bifconv.elf.body import LARGE, Chunk
from bifconv.elf.model import USUAL, Elf, Place, Section, Symbol
from bifconv.elf.placement import SECTION_TABLE, SEGMENT_TABLE, find_places, tie_segments
from bifconv.elf.tables import Tables, body, read_tables, stored_size
from bifconv.errors import DamagedError, LimitError
from bifconv.structs.elf import (
    SHT_DYNSYM,
    SHT_STRTAB,
    SHT_SYMTAB,
    SYMBOL_ENTRY,
    SectionHeader,
    SymbolEntry,
)
from bifconv.text import decode


def read(data: Chunk) -> Elf:
    """The ELF file in `data`."""
    tables = read_tables(data)
    header = tables.header
    if not tables.sections:
        raise DamagedError("ELF header: there is no section table")
    name_offsets = {header.e_shstrndx: tuple([section.sh_name for section in tables.sections])}
    names = _read_names(data, tables, header.e_shstrndx, name_offsets[header.e_shstrndx])

    symbols: tuple[Symbol, ...] = ()
    if (symbol_table := _first_of_type(tables, SHT_SYMTAB)) is not None:
        symbols, offsets = _read_symbols(data, tables, symbol_table)
        strings = tables.sections[symbol_table].sh_link
        name_offsets[strings] = name_offsets.get(strings, ()) + offsets

    places, end = find_places(data, tables)
    sections = [
        _read_section(data, section, names[n], places.get(n, USUAL), name_offsets.get(n, ()))
        for n, section in enumerate(tables.sections)
    ]
    return Elf(
        header=header,
        sections=tuple(sections),
        symbols=symbols,
        segments=tie_segments(tables),
        segment_table=places.get(SEGMENT_TABLE, USUAL),
        section_table=places.get(SECTION_TABLE, USUAL),
        tail=bytes(data[end:]),
    )


def is_within_limits(elf: Elf, size: int) -> bool:
    """Whether `read` would accept `elf` once it is written as a file of `size` bytes."""
    if len(elf.sections) > limits.SECTIONS or len(elf.symbols) > limits.SYMBOLS:
        return False
    covered = sum([symbol.size for symbol in elf.symbols if symbol.size <= size])
    return covered <= limits.shared_bytes(size)


def dynamic_symbols(data: Chunk, elf: Elf) -> tuple[Symbol, ...]:
    """The symbols of `.dynsym`; none if `elf` has no such table."""
    for index, section in enumerate(elf.sections):
        if section.type == SHT_DYNSYM:
            symbols, _ = _read_symbols(data, read_tables(data), index)
            return symbols
    return ()


def _first_of_type(tables: Tables, sh_type: int) -> int | None:
    for index, section in enumerate(tables.sections):
        if section.sh_type == sh_type:
            return index
    return None


def _read_section(
    data: Chunk, header: SectionHeader, name: str, place: Place, name_offsets: tuple[int, ...]
) -> Section:
    size = stored_size(header)
    start, end = header.sh_offset, header.sh_offset + size
    section = Section(
        name=name,
        data=bytes(data[start:end]) if size < LARGE else b"",
        type=header.sh_type,
        flags=header.sh_flags,
        address=header.sh_addr,
        link=header.sh_link,
        info=header.sh_info,
        align=header.sh_addralign,
        entry_size=header.sh_entsize,
        unstored_size=header.sh_size - size,
        place=place,
        name_offsets=name_offsets,
    )
    if size < LARGE:
        return section
    return section.with_chunks([memoryview(data)[start:end]])


def _read_symbols(
    data: Chunk, tables: Tables, index: int
) -> tuple[tuple[Symbol, ...], tuple[int, ...]]:
    """The symbols in section `index`, and the offsets of their names."""
    section = tables.sections[index]
    record = SYMBOL_ENTRY[tables.header.bits]
    count, partial_entry = divmod(section.sh_size, record.size)
    if partial_entry:
        raise DamagedError(f"section {index}: {section.sh_size} bytes are not whole symbols")
    if count > limits.SYMBOLS:
        raise LimitError(f"section {index}: {count:,} symbols; the limit is {limits.SYMBOLS:,}")
    entries = record.parse_table(body(data, section))
    offsets = tuple([entry.st_name for entry in entries])
    names = _read_names(data, tables, section.sh_link, offsets)
    _check_coverage(len(data), tables, index, entries)
    symbols = [
        Symbol(name, entry.st_value, entry.st_size, entry.st_info, entry.st_other, entry.st_shndx)
        for name, entry in zip(names, entries, strict=True)
    ]
    return tuple(symbols), offsets


def _check_coverage(file_size: int, tables: Tables, index: int, entries: list[SymbolEntry]) -> None:
    """The payloads of a table's symbols must not add up to many times the file."""
    most = limits.shared_bytes(file_size)
    if sum([entry.st_size for entry in entries]) <= most:
        return
    # A symbol that does not fit in its section has no payload, so it costs nothing.
    room = [stored_size(section) for section in tables.sections]
    total = sum(
        entry.st_size
        for entry in entries
        if entry.st_shndx < len(room) and entry.st_size <= room[entry.st_shndx]
    )
    if total > most:
        raise LimitError(
            f"section {index}: its symbols cover the same bytes many times: "
            f"{total:,} bytes of {file_size:,}"
        )


def _read_names(data: Chunk, tables: Tables, index: int, offsets: Sequence[int]) -> list[str]:
    """The names at `offsets` in section `index`. Together they must not dwarf the file."""
    if not 0 < index < len(tables.sections) or tables.sections[index].sh_type != SHT_STRTAB:
        raise DamagedError(f"section {index} should hold names, but is not a string table")
    strings = body(data, tables.sections[index])
    budget = limits.shared_bytes(len(data))
    names = []
    for offset in offsets:
        end = strings.find(0, offset)
        if end < 0:
            raise DamagedError(f"section {index}: the name at offset {offset:,} runs past its end")
        budget -= end - offset
        if budget < 0:
            raise LimitError(f"section {index}: its names share the same bytes many times")
        names.append(decode(strings[offset:end]))
    return names
