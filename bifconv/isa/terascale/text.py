"""The two forms of a listing: one to read, and one to compare."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import count, repeat

from bifconv.isa.listing import Instruction
from bifconv.isa.terascale.layout import Step
from bifconv.isa.terascale.rows import LITERAL_FORM, UNDECODED, UNIT, Row

_UNNUMBERED = " " * 7
_DEEPEST_INDENT = 16
"""Without a limit, the text of nested loops would grow with the square of their number."""


def listing(blocks: Iterable[tuple[Step, list[Row]]], data: Iterable[Instruction]) -> str:
    """Each CF instruction with its clause below it, and then the bytes that nothing reaches."""
    parts = []
    depth = 0
    numbers = map(str.rjust, map(str, count()), repeat(len(_UNNUMBERED)))
    for step, rows in blocks:
        control = step.control
        if control.role == "loop_end" and depth:
            depth -= 1
        indent = "    " * min(depth, _DEEPEST_INDENT)
        if control.role == "loop_start":
            depth += 1
        line = _control_line(step, control.addresses)
        if step.remark:
            line += f"  ; {step.remark}"
        parts.append(f"{indent}{step.unit:02} {line}\n")
        if rows:
            parts.append(_clause(rows, indent, numbers))
    for item in data:
        parts.append(f"{item.mnemonic} {', '.join(item.operands)}  ; ADDR({item.offset // UNIT})\n")
    return "".join(parts)


def _control_line(step: Step, addresses: tuple[str, ...]) -> str:
    control = step.control
    words = [*addresses, *control.modifiers]
    if control.operands:
        words.insert(0, ", ".join(control.operands))
    if not words:
        return control.mnemonic
    colon = "" if control.mnemonic == UNDECODED else ":"
    return f"{control.mnemonic}{colon} {' '.join(words)}"


def _clause(rows: list[Row], indent: str, numbers: Iterator[str]) -> str:
    """The text of a clause. Literals need no line, because their readers show them."""
    lines = [
        f"{indent}{next(numbers) if starts else _UNNUMBERED}  "
        f"{form.head}{', '.join(operands)}{form.tail}\n"
        for starts, form, operands in rows
        if form is not LITERAL_FORM
    ]
    return "".join(lines)


def comparable_lines(
    blocks: Iterable[tuple[Step, list[Row]]], data: Iterable[Instruction], targets: set[int]
) -> list[str]:
    """The lines of the listing without numbers, addresses, sizes and indents of loops.

    A line that a branch leads to starts with `>`, and the branch counts such lines: `TARGET(+2)`
    is the second below it. That tells where it leads, and holds when other code is added.
    `||` joins an ALU instruction to the group of the one above.
    """
    lines = []
    ordered = sorted(targets)
    for step, rows in blocks:
        addresses: tuple[str, ...] = ()
        if step.control.target in targets:
            addresses = (f"TARGET({_distance(ordered, step.unit, step.control.target):+})",)
        mark = "> " if step.unit in targets else ""
        lines.append(mark + _control_line(step, addresses))
        for starts, form, operands in rows:
            margin = " || " if form.slot and not starts else "    "
            lines.append(f"{margin}{form.head}{', '.join(operands)}{form.tail}")
    for item in data:
        if item.mnemonic == ".zero":
            lines.append(item.mnemonic)
        else:
            lines.append(f"{item.mnemonic} {', '.join(item.operands)}")
    return lines


def _distance(targets: list[int], branch: int, target: int) -> int:
    """How many targets lie between a branch and its own, that one included."""
    if target > branch:
        return bisect_right(targets, target) - bisect_right(targets, branch)
    return bisect_left(targets, target) - bisect_left(targets, branch)
