"""Which symbol of an ELF file brings which of its bytes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bifconv.elf.model import Elf, Symbol


class Slot(NamedTuple):
    """A run of a section's bytes, and the symbol that brings them, if any."""

    section: int
    start: int
    end: int
    symbol: int | None


class Slots:
    """Cuts each section into slots, so that a description gives each byte once and in order.

    `candidates` are the symbols that keys such as `kernels` could stand for, with the alignment
    that those keys would give each. A section in `whole` is one part, and is not cut.
    """

    def __init__(self, elf: Elf, candidates: Mapping[int, int], whole: Mapping[int, str]) -> None:
        self.elf, self.whole = elf, whole
        self._candidates = candidates
        self.by_section = {
            index: list(self._cut(index, numbers))
            for index, numbers in self._symbols_with_bytes().items()
        }
        self.owners = {
            slot.symbol
            for slots in self.by_section.values()
            for slot in slots
            if slot.symbol is not None
        }
        """The symbols that bring bytes. Any other is empty, or points into these."""
        self.regular = {n for n in candidates if n in self.owners or _is_empty(elf.symbols[n])}
        """The candidates that need no entry under `symbols`."""
        self.roles: dict[Slot, str] = {}
        """The slots without a symbol that a key stands for."""

    @property
    def has_null_symbol(self) -> bool:
        return self.elf.symbols[:1] == (Symbol(""),)

    def claim_tail(self, index: int, role: str) -> bytes | None:
        """Give a role to the bytes after a section's last symbol."""
        data = self.elf.sections[index].data
        if index in self.whole or index in self.elf.tables() or not data:
            return None
        last = self.by_section.setdefault(index, [Slot(index, 0, len(data), None)])[-1]
        if last.symbol is not None:
            return None
        self.roles[last] = role
        return data[last.start :]

    def extras(self) -> list[Slot | int]:
        """What no key stands for: symbols by their number, then slots without a symbol."""
        numbers = range(self.has_null_symbol, len(self.elf.symbols))
        found: list[Slot | int] = [number for number in numbers if number not in self.regular]
        for slots in self.by_section.values():
            found += [slot for slot in slots if slot.symbol is None and slot not in self.roles]
        return found

    def _symbols_with_bytes(self) -> dict[int, list[int]]:
        sections, uncut = self.elf.sections, {*self.whole, *self.elf.tables()}
        by_section: dict[int, list[int]] = {}
        for number, symbol in enumerate(self.elf.symbols):
            index = symbol.section
            if not symbol.size or index >= len(sections) or index in uncut:
                continue
            if symbol.value + symbol.size <= len(sections[index].data):
                by_section.setdefault(index, []).append(number)
        return by_section

    def _cut(self, index: int, numbers: list[int]) -> Iterator[Slot]:
        symbols, data = self.elf.symbols, self.elf.sections[index].data
        cursor = 0
        for number in sorted(numbers, key=lambda n: (symbols[n].value, n not in self._candidates)):
            start, alignment = symbols[number].value, self._candidates.get(number, 1)
            if start < cursor or start % alignment:
                continue
            if start - cursor >= alignment or data[cursor:start].strip(b"\0"):
                yield Slot(index, cursor, start, None)
            cursor = start + symbols[number].size
            yield Slot(index, start, cursor, number)
        if cursor < len(data):
            yield Slot(index, cursor, len(data), None)


def _is_empty(symbol: Symbol) -> bool:
    return symbol.value == 0 and symbol.size == 0
