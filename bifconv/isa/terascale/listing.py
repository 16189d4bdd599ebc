"""A decoded program: as text, as instructions, and as what it uses."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from operator import attrgetter

from bifconv.isa.listing import Flow, Instruction, Listing, Summary
from bifconv.isa.terascale import text
from bifconv.isa.terascale.alu import AluDecoder
from bifconv.isa.terascale.alu_forms import AluForm
from bifconv.isa.terascale.control import EXPORT_ROLES, ControlDecoder
from bifconv.isa.terascale.fetch import FETCH_SIZE, FetchDecoder
from bifconv.isa.terascale.layout import Layout, Step
from bifconv.isa.terascale.rows import UNDECODED, UNDECODED_FORM, UNIT, Row

_REGISTER = re.compile(r"R(?<!\wR)(\d+)")
_FIRST_UNCOUNTED_REGISTER = 122
"""From here on, registers are clause temporaries or take results that nobody reads."""


class _Decoders:
    def __init__(self, generation: str) -> None:
        self.control = ControlDecoder(generation)
        self.alu = AluDecoder(generation)
        self.fetch = FetchDecoder(generation)


_decoders = cache(_Decoders)


class TerascaleListing(Listing):
    """Clauses are decoded for each use and not kept, so that large code needs little memory."""

    def __init__(self, code: bytes, generation: str) -> None:
        self._code = code
        self._generation = generation
        self._decoders = _decoders(generation)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._code, self._decoders.control)

    def _blocks(self) -> Iterator[tuple[Step, list[Row]]]:
        """Each CF instruction, with the rows of its clause."""
        for step in self._layout.steps():
            if clause := step.clause:
                decoder = self._decoders.alu if clause.is_alu else self._decoders.fetch
                yield step, decoder.decode(self._code[clause.start * UNIT : clause.end * UNIT])
            else:
                yield step, []

    def __str__(self) -> str:
        return text.listing(self._blocks(), self._layout.data())

    def comparable_lines(self) -> list[str]:
        return text.comparable_lines(self._blocks(), self._layout.data(), self._layout.targets)

    def _make_instructions(self) -> list[Instruction]:
        items = list(self._layout.data())
        for step, rows in self._blocks():
            control = step.control
            operands = control.addresses + control.operands + control.modifiers
            items.append(Instruction(step.unit * UNIT, UNIT, control.mnemonic, operands))
            offset, size = _first_offset_and_size(step)
            for _starts, form, own in rows:
                operands = form.destination + own + form.modifiers
                items.append(Instruction(offset, size, form.mnemonic, operands))
                offset += size
        return sorted(items, key=attrgetter("offset"))

    def flow(self) -> Flow:
        undecoded = []
        named: set[str] = set()
        for step, rows in self._blocks():
            if step.is_faulty:
                undecoded.append(step.unit * UNIT)
            named.update(step.control.operands)
            for index, (_starts, form, operands) in enumerate(rows):
                if form is UNDECODED_FORM:
                    offset, size = _first_offset_and_size(step)
                    undecoded.append(offset + index * size)
                else:
                    named.update(form.destination, operands)
        first = min(undecoded, default=None)
        return Flow(first, self._layout.reaches_end, _register_count(named), sgprs=None)

    def summary(self) -> Summary:
        units: Counter[str] = Counter()
        named: set[str] = set()
        groups = 0
        for step, rows in self._blocks():
            if step.control.mnemonic != UNDECODED:
                units["export" if step.control.role in EXPORT_ROLES else "control flow"] += 1
                named.update(step.control.operands)
            for starts, form, operands in rows:
                if isinstance(form, AluForm):
                    units["LDS" if form.opcode.kind == "LDS" else "ALU"] += 1
                    groups += starts
                elif starts:
                    units["fetch"] += 1
                named.update(form.destination, operands)
        instructions = units.total()
        code_bytes = instructions * UNIT + units["fetch"] * (FETCH_SIZE - UNIT)
        return Summary(
            instructions,
            dict(units),
            data_bytes=len(self._code) - code_bytes,
            vgprs=_register_count(named),
            groups=groups,
            slots=4 if self._generation == "cayman" else 5,
            filled_slots=units["ALU"] + units["LDS"],
        )


def _first_offset_and_size(step: Step) -> tuple[int, int]:
    """Where the first row of a step's clause lies, and the size of each row."""
    if step.clause is None:
        return 0, 0
    return step.clause.start * UNIT, UNIT if step.clause.is_alu else FETCH_SIZE


def _register_count(operands: set[str]) -> int:
    """The highest register that the operands name, plus one, as drivers count it."""
    numbers = map(int, set(_REGISTER.findall(" ".join(operands))))
    return max((number + 1 for number in numbers if number < _FIRST_UNCOUNTED_REGISTER), default=0)
