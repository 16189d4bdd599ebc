"""Relocation tables, read raw because lief drops the types that it does not know."""

from typing import NamedTuple

from bifconv.elf.model import Elf
from bifconv.errors import Context
from bifconv.structs.elf import REL, RELA, SHT_REL, SHT_RELA, Rel, Rela


class Relocation(NamedTuple):
    section: int
    """The section to patch; 0 where `offset` is an address."""
    offset: int
    type: int
    symbol: int
    addend: int | None
    """None where the addend is the value already at `offset`."""
    table: int = 0
    """The section that `symbol` is an index into."""


def read_relocations(elf: Elf) -> list[Relocation]:
    """The entries of every relocation section."""
    bits = elf.header.bits
    found = []
    for section in elf.sections:
        if section.type not in (SHT_REL, SHT_RELA):
            continue
        record = RELA[bits] if section.type == SHT_RELA else REL[bits]
        with Context(place=section.name):
            entries = record.parse_table(section.data)
        for entry in entries:
            symbol, kind = divmod(entry.r_info, 1 << _symbol_shift(bits))
            addend = entry.r_addend if isinstance(entry, Rela) else None
            found.append(
                Relocation(section.info, entry.r_offset, kind, symbol, addend, section.link)
            )
    return found


def write_relocations(relocations: list[Relocation], bits: int) -> bytes:
    """One table: RELA if the entries have addends, else REL."""
    entries = []
    for relocation in relocations:
        info = relocation.symbol << _symbol_shift(bits) | relocation.type
        if relocation.addend is None:
            entries.append(REL[bits].build(Rel(relocation.offset, info)))
        else:
            entries.append(RELA[bits].build(Rela(relocation.offset, info, relocation.addend)))
    return b"".join(entries)


def _symbol_shift(bits: int) -> int:
    return 32 if bits == 64 else 8
