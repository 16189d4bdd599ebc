"""Relocation tables, read raw because lief drops the types that it does not know."""

from typing import NamedTuple

from bifconv.elf.model import Elf
from bifconv.errors import Context
from bifconv.structs.elf import REL, RELA, SHT_REL, SHT_RELA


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
    shift = _symbol_shift(bits)
    found = []
    for section in elf.sections:
        if section.type in (SHT_REL, SHT_RELA):
            record = RELA[bits] if section.type == SHT_RELA else REL[bits]
            with Context(place=section.name):
                for offset, info, *addend in record.parse_table(section.data):
                    symbol, kind = divmod(info, 1 << shift)
                    stated = addend[0] if addend else None
                    found.append(
                        Relocation(section.info, offset, kind, symbol, stated, section.link)
                    )
    return found


def write_relocations(relocations: list[Relocation], bits: int) -> bytes:
    """One table: RELA if the entries have addends, else REL."""
    shift = _symbol_shift(bits)
    return b"".join(
        REL[bits].build((offset, symbol << shift | kind))
        if addend is None
        else RELA[bits].build((offset, symbol << shift | kind, addend))
        for _, offset, kind, symbol, addend, _ in relocations
    )


def _symbol_shift(bits: int) -> int:
    return 32 if bits == 64 else 8
