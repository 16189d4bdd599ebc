"""The two forms of a listing: one to read, and one to compare."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from bifconv.isa.listing import Instruction
from bifconv.isa.terascale.layout import Step
from bifconv.isa.terascale.rows import LITERAL, UNDECODED, UNIT, Row

_DEEPEST_INDENT = 16
"""Without a limit, the text of nested loops would grow with the square of their number."""
_MNEMONIC_WIDTH = 11


def listing(blocks: Iterable[tuple[Step, list[Row]]], data: Iterable[Instruction]) -> str:
    """Each CF instruction with its clause below it, and then the bytes that nothing reaches."""
    parts = []
    depth = number = 0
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
            text, number = _clause(rows, indent, number)
            parts.append(text)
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


def _clause(rows: list[Row], indent: str, number: int) -> tuple[str, int]:
    """The text of a clause whose first group or fetch has `number`, and the next number."""
    lines = []
    unnumbered = indent + " " * 7
    for starts, slot, mnemonic, operands, modifiers in rows:
        if starts:
            margin = indent + str(number).rjust(7)
            number += 1
        elif mnemonic == LITERAL and not modifiers:
            continue  # The instructions that read it have shown it.
        else:
            margin = unnumbered
        if not slot:
            line = f"{margin}  {mnemonic} {', '.join(operands)}"
        elif operands:
            line = f"{margin}  {slot}: {mnemonic.ljust(_MNEMONIC_WIDTH)} {', '.join(operands)}"
        else:
            line = f"{margin}  {slot}: {mnemonic}"
        if modifiers:
            line = f"{line} {' '.join(modifiers)}"
        lines.append(line)
    lines.append("")
    return "\n".join(lines), number


def comparable_lines(
    blocks: Iterable[tuple[Step, list[Row]]], data: Iterable[Instruction], targets: set[int]
) -> list[str]:
    """The lines of the listing without numbers, addresses, sizes and indents of loops.

    A line that a branch leads to starts with `>`, and the branch counts such lines: `TARGET(+2)`
    is the second below it. That tells where it leads, and holds when other code is added.
    """
    lines = []
    ordered = sorted(targets)
    for step, rows in blocks:
        addresses: tuple[str, ...] = ()
        if step.control.target in targets:
            addresses = (f"TARGET({_distance(ordered, step.unit, step.control.target):+})",)
        mark = "> " if step.unit in targets else ""
        lines.append(mark + _control_line(step, addresses))
        for starts, slot, mnemonic, operands, modifiers in rows:
            margin = "    "
            if slot:
                margin = f"    {slot}: " if starts else f" || {slot}: "
            lines.append(" ".join((margin + mnemonic, ", ".join(operands), *modifiers)).rstrip())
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
