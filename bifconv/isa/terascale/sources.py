"""Reads the sources of ALU instructions, with the literals that follow their group."""

from collections.abc import Iterator
from functools import lru_cache

from bifconv.isa.terascale import alu_operands
from bifconv.isa.terascale.alu_operands import ABSOLUTE, INDEX_MODE_SHIFT, NEGATED, SOURCE_BITS
from bifconv.isa.terascale.opcodes import Opcode
from bifconv.isa.terascale.rows import LITERAL_FORM, Form, Row

LAST = 1 << 31
"""In the first word: the instruction is the last of its group."""

_LOW_OFFSET = 1 << 12 | 1 << 25
_HIGH_OFFSET = 1 << 12 | 3 << 27 | 1 << 31
_UNUSED_FORM = Form(LITERAL_FORM.mnemonic, ("UNUSED",))
"""For a unit of literals with a value that no instruction reads, and so none shows."""


class SourceReader:
    """Serves one clause. It raises IndexError if the clause ends before a literal.

    A group has one unit of literals for channels x and y, and a second for z and w.
    Only their use says how many there are.
    """

    __slots__ = ("_generation", "_known", "_rows", "_units", "literals_used")

    def __init__(
        self, generation: str, known: list[str], units: list[tuple[int, int]], rows: list[Row]
    ) -> None:
        self._generation = generation
        self._known = known
        self._units = units
        self._rows = rows
        self.literals_used = 0
        """A bit for each channel that the current group has read."""

    def read(self, field: int) -> str:
        """The text of a source that is not yet known, or never is because it is a literal."""
        if field & 0x1FF != alu_operands.LITERAL_SELECT:
            text = alu_operands.source(self._generation, field)
            if field <= SOURCE_BITS:
                self._known[field] = text
            return text
        last = len(self._rows)
        while self._units[last][0] < LAST:
            last += 1
        channel = field >> 10 & 3
        self.literals_used |= 1 << channel
        return alu_operands.literal(field, self._units[last + 1 + channel // 2][channel % 2])

    def read_all(self, opcode: Opcode, low: int, high: int) -> tuple[str, ...]:
        """The sources of any instruction, with the flags that lie outside their 13 bits."""
        operands = []
        index_mode = (low >> 26 & 7) << INDEX_MODE_SHIFT
        for number, shifted in enumerate((low, low >> 13, high)[: opcode.sources]):
            field = shifted & SOURCE_BITS | index_mode
            if opcode.kind == "LDS":
                field &= ~NEGATED
            elif opcode.kind == "OP2" and high >> number & 1:
                field |= ABSOLUTE
            operands.append(self.read(field))
        if opcode.kind == "LDS" and (offset := _lds_offset(low & _LOW_OFFSET, high & _HIGH_OFFSET)):
            operands.append(f"OFFSET({offset})")
        return tuple(operands)

    def add_literals(self, remaining: Iterator[tuple[int, int]]) -> None:
        """After a group's last instruction, take its literals from the units that remain."""
        self._rows.append(_literal_row(next(remaining), self.literals_used & 3))
        if self.literals_used >> 2:
            self._rows.append(_literal_row(next(remaining), self.literals_used >> 2))
        self.literals_used = 0


@lru_cache(maxsize=4096)
def _literal_row(words: tuple[int, int], used: int) -> Row:
    low, high = words
    operands = f"0x{low:08x}", f"0x{high:08x}"
    if (low and not used & 1) or (high and not used & 2):
        return False, _UNUSED_FORM, operands
    return False, LITERAL_FORM, operands


@lru_cache(maxsize=64)
def _lds_offset(low: int, high: int) -> int:
    """The offset of an LDS instruction, whose six bits lie where others have NEG or CLAMP."""
    from_lowest = high >> 27, high >> 12, high >> 28, high >> 31, low >> 12, low >> 25
    return sum((bit & 1) << place for place, bit in enumerate(from_lowest))
