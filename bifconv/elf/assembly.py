"""A new ELF file from payloads. Each is appended to its section, with or without a symbol."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bifconv.elf.body import Chunk
from bifconv.elf.model import NULL_SECTION, Elf, Section, Symbol
from bifconv.structs import elf
from bifconv.structs.elf import ElfHeader


class Entry(NamedTuple):
    """A payload, a symbol, or both."""

    name: str | None
    """None for bytes that no symbol covers."""
    section: str | int
    """A key of the sections, or an st_shndx to store as it is."""
    data: Chunk | None = None
    """None for a symbol that points at `value` and `size`, or at what `alias_of` covers."""
    info: int = elf.STT_NOTYPE
    other: int = 0
    align: int = 1
    value: int = 0
    size: int = 0
    alias_of: str | None = None
    role: str = "extra"
    """What a description's layout calls it."""


class TableKeys(NamedTuple):
    """Which sections hold the sections' names, the symbols' names and the symbols."""

    names: str = ".shstrtab"
    strings: str | None = ".strtab"
    symbols: str | None = ".symtab"


USUAL_KEYS = TableKeys()


def table_sections(bits: int, keys: TableKeys = USUAL_KEYS) -> dict[str, Section]:
    """The sections that every file starts with, as AMD's tools make them."""
    sections = {"": NULL_SECTION}
    for key in filter(None, (keys.names, keys.strings)):
        sections[key] = Section(key, type=elf.SHT_STRTAB, flags=elf.SHF_STRINGS)
    if keys.symbols:
        size = elf.SYMBOL_ENTRY[bits].size
        sections[keys.symbols] = Section(
            keys.symbols, type=elf.SHT_SYMTAB, align=8, entry_size=size
        )
    return sections


def assemble(
    header: ElfHeader,
    sections: Mapping[str, Section],
    entries: Sequence[Entry],
    symbol_order: Sequence[int] | None = None,
    keys: TableKeys = USUAL_KEYS,
    null_symbol: bool = True,
) -> Elf:
    """`sections` are in table order. Symbols follow `entries`, unless `symbol_order` is given."""
    index = {key: number for number, key in enumerate(sections)}
    chunks = {key: [*section.chunks] for key, section in sections.items()}
    lengths = {key: section.size for key, section in sections.items()}
    symbols = []
    for entry in entries:
        key, value, size = entry.section, entry.value, entry.size
        if entry.data and isinstance(key, str):
            pad = -lengths[key] % entry.align
            chunks[key] += bytes(pad), entry.data
            value, size = lengths[key] + pad, len(entry.data)
            lengths[key] = value + size
        section_index = index[key] if isinstance(key, str) else key
        symbols.append(
            Symbol(entry.name or "", value, size, entry.info, entry.other, section_index)
        )
    _point_aliases(entries, symbols)

    order = range(len(entries)) if symbol_order is None else symbol_order
    listed = [Symbol("")] * null_symbol + [symbols[n] for n in order if entries[n].name is not None]
    filled = {key: section.with_chunks(chunks[key]) for key, section in sections.items()}
    if keys.symbols and keys.strings:
        filled[keys.symbols] = filled[keys.symbols]._replace(link=index[keys.strings])
    header = header._replace(e_shstrndx=index[keys.names])
    return Elf(header, tuple(filled.values()), tuple(listed) if keys.symbols else ())


def _point_aliases(entries: Sequence[Entry], symbols: list[Symbol]) -> None:
    """Make each alias cover what the first symbol of its target's name covers."""
    by_name = {symbol.name: symbol for symbol in reversed(symbols)}
    for number, entry in enumerate(entries):
        if entry.alias_of is not None:
            target = by_name[entry.alias_of]
            symbols[number] = symbols[number]._replace(
                value=target.value, size=target.size, section=target.section
            )
