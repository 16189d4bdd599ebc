"""The literals that follow an ALU group: one unit for channels x and y, a second for z and w."""

from functools import lru_cache

from bifconv.isa.terascale import alu_operands
from bifconv.isa.terascale.rows import LITERAL, Row


class Literals:
    """Reads the literals of one group after another. Only their use says how many there are."""

    __slots__ = ("_units", "start", "used")

    def __init__(self, units: list[tuple[int, int]]) -> None:
        self._units = units
        self.start = 0
        """The unit after the group that is being read."""
        self.used = 0
        """A bit for each channel that this group has read."""

    def read(self, source: int) -> str:
        """The text of a source that selects a literal. IndexError if the clause is too short."""
        channel = source >> 10 & 3
        self.used |= 1 << channel
        return alu_operands.literal(source, self._units[self.start + channel // 2][channel % 2])

    def finish_group(self, rows: list[Row]) -> None:
        """Add a row for each unit of literals."""
        rows.append(_row(self._units[self.start], self.used & 3))
        if self.used >> 2:
            rows.append(_row(self._units[self.start + 1], self.used >> 2))
        self.used = 0


@lru_cache(maxsize=4096)
def _row(words: tuple[int, int], used: int) -> Row:
    """The row has a modifier if it holds a value that no instruction shows."""
    low, high = words
    operands = f"0x{low:08x}", f"0x{high:08x}"
    if (low and not used & 1) or (high and not used & 2):
        return False, "", LITERAL, operands, ("UNUSED",)
    return False, "", LITERAL, operands, ()
