"""What every decoder returns: a sequence of instructions that prints as a listing."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, overload


class Instruction(NamedTuple):
    """One instruction, or one piece of data. The mnemonic of data starts with a dot."""

    offset: int
    """Bytes from the start of the code."""
    size: int
    mnemonic: str
    operands: tuple[str, ...]


@dataclass(frozen=True)
class Summary:
    """What a piece of code uses. A count is None where the architecture has no such thing."""

    instructions: int
    units: dict[str, int]
    """The number of instructions for each execution unit."""
    data_bytes: int
    vgprs: int | None = None
    """The highest vector register that the code names, plus one. TeraScale's GPRs count here."""
    sgprs: int | None = None
    groups: int | None = None
    """The number of VLIW groups."""
    slots: int | None = None
    """The number of slots in one VLIW group: five, or four on Cayman."""
    filled_slots: int | None = None
    """The slots of all groups that hold an instruction."""


class Flow(NamedTuple):
    """What a processor would meet if it ran the code from its first byte."""

    undecoded: int | None
    """The offset of the first word that it can reach and that is no instruction."""
    reaches_end: bool
    vgprs: int | None
    """As in `Summary`, but of the instructions that it can reach."""
    sgprs: int | None


class Listing(Sequence[Instruction]):
    """Decoded code. Every byte belongs to exactly one item, and `str` gives the listing."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def summary(self) -> Summary:
        """The instruction mix and the registers in use."""

    @abstractmethod
    def flow(self) -> Flow:
        """Follow the code from its first byte. Data that it cannot reach does not count."""

    @abstractmethod
    def comparable_lines(self) -> list[str]:
        """One line for each item, without the addresses that change when code moves."""

    def exact_lines(self) -> list[str]:
        """Lines that show what `comparable_lines` leaves out."""
        return str(self).splitlines()

    @abstractmethod
    def _make_instructions(self) -> list[Instruction]: ...

    @cached_property
    def _instructions(self) -> list[Instruction]:
        # Made on first use, because printing a listing needs no object for each instruction.
        return self._make_instructions()

    def __len__(self) -> int:
        return len(self._instructions)

    @overload
    def __getitem__(self, index: int) -> Instruction: ...
    @overload
    def __getitem__(self, index: slice) -> list[Instruction]: ...
    def __getitem__(self, index: int | slice) -> Instruction | list[Instruction]:
        return self._instructions[index]
