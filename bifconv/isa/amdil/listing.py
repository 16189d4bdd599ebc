"""A decoded stream: as IL text, as instructions, and as what it uses."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from bifconv.isa.amdil.reader import NO_UNIT, REMARK, Lines
from bifconv.isa.listing import Flow, Instruction, Listing, Summary


class IlListing(Listing):
    """IL names as many registers as it likes, so none are counted."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._stream)

    def __str__(self) -> str:
        return "\n".join([*self._lines.texts, ""])

    def comparable_lines(self) -> list[str]:
        # IL has no addresses, so these are the lines of the text.
        return self._lines.texts.copy()

    def flow(self) -> Flow:
        """All that comes before `end` counts, because a driver translates all of it."""
        return Flow(self._lines.undecoded, self._lines.has_end, vgprs=None, sgprs=None)

    def summary(self) -> Summary:
        units = Counter(self._lines.units)
        del units[NO_UNIT]
        items = zip(self._lines.units, self._spans(), strict=True)
        data_bytes = sum(end - start for unit, (start, end) in items if unit == NO_UNIT)
        return Summary(units.total(), dict(units), data_bytes)

    def _spans(self) -> Iterator[tuple[int, int]]:
        return pairwise([0, *self._lines.ends])

    def _make_instructions(self) -> list[Instruction]:
        items = zip(self._lines.texts, self._spans(), strict=True)
        return [Instruction(start, end - start, *_split(text)) for text, (start, end) in items]


def _split(line: str) -> tuple[str, tuple[str, ...]]:
    """A line's mnemonic, with its suffixes, and its operands."""
    if line.startswith(";"):
        return ".comment", (line.removeprefix(";"),)
    statement, _, _remark = line.partition(REMARK)
    mnemonic, _, operands = statement.partition(" ")
    return mnemonic, tuple(operands.split(", ")) if operands else ()
