"""Which bytes are control flow and which are clauses. Only following the program can tell."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from bifconv.isa.listing import Instruction
from bifconv.isa.terascale.control import Clause, Control, ControlDecoder
from bifconv.isa.terascale.rows import UNDECODED, UNIT, hex_words

_FREE, _CONTROL, _CLAUSE = range(3)
_FREE_RUN = re.compile(rb"\x00+")
_ZEROS_OR_UNIT = re.compile(rb"(?P<zeros>(?:\x00{8})++)|.{8}", re.DOTALL)
_INSTRUCTION = struct.Struct("<Q")


class Step(NamedTuple):
    """A CF instruction that the program can reach."""

    unit: int
    control: Control
    clause: Clause | None = None
    """Its clause, unless that is at fault or another step has it."""
    remark: str = ""
    is_faulty: bool = False


class Layout:
    """Follows every path from the first byte, and gives each unit to one instruction at most.

    So the work is linear, however many instructions name the same clause.
    """

    def __init__(self, code: bytes, decoder: ControlDecoder) -> None:
        self._code = code
        self._decode = decoder.decode
        self._uses = bytearray(len(code) // UNIT)
        self._owners: dict[Clause, int] = {}
        self.targets: set[int] = set()
        """The units that branches lead to."""
        self._has_end = self._strays = False
        starts = [0]
        while starts:
            self._follow(starts.pop(), starts)

    @property
    def reaches_end(self) -> bool:
        """Whether the program has an end, and no path runs into a clause or out of the code."""
        return self._has_end and not self._strays

    def _control(self, unit: int) -> Control:
        (instruction,) = _INSTRUCTION.unpack_from(self._code, unit * UNIT)
        return self._decode(instruction)

    def _follow(self, unit: int, starts: list[int]) -> None:
        uses = self._uses
        while unit < len(uses) and uses[unit] == _FREE:
            uses[unit] = _CONTROL
            control = self._control(unit)
            if control.clause:
                self._claim(control.clause, unit)
            if control.ends_program or control.returns:
                self._has_end |= control.ends_program
                return
            if control.target is not None and control.target < len(uses):
                starts.append(control.target)
                self.targets.add(control.target)
            unit += 1
        if unit == len(uses) or uses[unit] == _CLAUSE:
            self._strays = True

    def _claim(self, clause: Clause, owner: int) -> None:
        units = clause.end - clause.start
        if self._uses.count(_FREE, clause.start, clause.end) == units:
            self._uses[clause.start : clause.end] = bytes([_CLAUSE]) * units
            self._owners[clause] = owner

    def steps(self) -> Iterator[Step]:
        """The CF instructions, in the order of their addresses."""
        unit = -1
        while (unit := self._uses.find(_CONTROL, unit + 1)) >= 0:
            control = self._control(unit)
            if control.clause:
                yield self._clause_step(unit, control, control.clause)
            elif control.target and control.target >= len(self._uses) and not control.ends_program:
                yield Step(unit, control, remark="the target is outside the code", is_faulty=True)
            else:
                yield Step(unit, control, None, "", control.mnemonic == UNDECODED)

    def _clause_step(self, unit: int, control: Control, clause: Clause) -> Step:
        owner = self._owners.get(clause)
        if owner == unit:
            return Step(unit, control, clause)
        if owner is not None:
            return Step(unit, control, remark=f"the clause is listed under {owner:02}")
        if clause.end > len(self._uses):
            return Step(unit, control, remark="the clause is outside the code", is_faulty=True)
        return Step(unit, control, remark="the clause overlaps other code", is_faulty=True)

    def data(self) -> Iterator[Instruction]:
        """The bytes that the program cannot reach. Zeros are padding."""
        for run in _FREE_RUN.finditer(self._uses):
            for piece in _ZEROS_OR_UNIT.finditer(self._code, run.start() * UNIT, run.end() * UNIT):
                if piece.lastgroup == "zeros":
                    size = piece.end() - piece.start()
                    yield Instruction(piece.start(), size, ".zero", (str(size),))
                else:
                    yield Instruction(piece.start(), UNIT, UNDECODED, hex_words(piece.group()))
        end = len(self._uses) * UNIT
        if rest := self._code[end:]:
            yield Instruction(end, len(rest), ".byte", tuple(f"0x{byte:02x}" for byte in rest))
