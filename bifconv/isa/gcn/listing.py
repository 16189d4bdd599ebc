"""The listing of GCN code."""

import re
from collections import Counter
from functools import cached_property

from bifconv.isa.gcn.decoding import data_line, find_usage, spell
from bifconv.isa.gcn.flow import follow
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.program import Program
from bifconv.isa.listing import Flow, Instruction, Listing, Summary

# Commas and spaces separate operands and modifiers, except inside brackets.
_WORD = re.compile(r"(?:[^\s,(\[]+|\([^)]*\)|\[[^\]]*\])+")


class GcnListing(Listing):
    def __init__(self, code: bytes, processor: Processor, label_prefix: str) -> None:
        self._program = Program(code, processor)
        self._label_prefix = label_prefix

    def __str__(self) -> str:
        # With an empty line in front, a label can always be added to the line before its own.
        lines = ["", *self._labelled_lines()]
        for target in set(self._program.branch_targets.values()):
            lines[target] += f"\n{self._label(target)}:"
        text = "\n\t".join(lines).removeprefix("\n")
        return f"{text}\n" if text else ""

    def summary(self) -> Summary:
        program = self._program
        usage = find_usage(program.groups)
        uses = Counter(program.pieces)
        data_bytes = len(program.leftover)
        for piece in usage.invalid:
            data_bytes += len(piece) * uses.pop(piece)
        units: Counter[str] = Counter()
        for form, words in program.groups.items():
            units += {form.unit: sum(map(uses.__getitem__, words))}
        by_name = dict(sorted(units.items()))
        return Summary(units.total(), by_name, data_bytes, usage.vgprs, usage.sgprs)

    def flow(self) -> Flow:
        return follow(self._program)

    def comparable_lines(self) -> list[str]:
        program = self._program
        lines = self._plain_lines()
        mnemonics = {}
        for target in program.branch_targets.values():
            mnemonics[target] = lines[target].split()[0] if target < len(lines) else "the end"
        for index, target in program.branch_targets.items():
            direction = "forward" if target > index else "back"
            lines[index] = _with_target(lines[index], f"<{direction} to {mnemonics[target]}>")
        for index in program.relative_addresses:
            instruction = lines[index].rpartition("; ")[2]
            lines[index] = re.sub("0x[0-9a-f]+", "<relative address>", instruction)
        return lines

    def _make_instructions(self) -> list[Instruction]:
        lines = self._labelled_lines()
        words = {}
        for line in set(lines):
            mnemonic, *operands = _WORD.findall(line.partition(" ;")[0])
            words[line] = mnemonic, tuple(operands)
        offsets = self._program.offsets[:-1]
        offsets += range(self._program.offsets[-1], len(self._program.code), 4)
        ends = [*offsets[1:], len(self._program.code)]
        return [
            Instruction(offset, end - offset, *words[line])
            for offset, end, line in zip(offsets, ends, lines, strict=False)
        ]

    @cached_property
    def _line_of_piece(self) -> dict[bytes, str]:
        return spell(self._program.groups)

    def _plain_lines(self) -> list[str]:
        """One line for each item. A branch has the distance to its target."""
        lines = list(map(self._line_of_piece.__getitem__, self._program.pieces))
        leftover = self._program.leftover
        lines += [data_line(leftover[start : start + 4]) for start in range(0, len(leftover), 4)]
        return lines

    def _labelled_lines(self) -> list[str]:
        lines = self._plain_lines()
        for index, target in self._program.branch_targets.items():
            lines[index] = _with_target(lines[index], self._label(target))
        return lines

    def _label(self, index: int) -> str:
        return f"{self._label_prefix}{self._program.offsets[index]:04x}"


def _with_target(line: str, target: str) -> str:
    """The line of a branch, with `target` in place of the distance."""
    if line.startswith("."):
        return line
    return f"{line.rpartition(' ')[0]} {target}"
