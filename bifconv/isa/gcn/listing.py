"""The listing of GCN code."""

import re
from collections import Counter
from functools import cached_property

from bifconv.isa.gcn import src2_zero, usage
from bifconv.isa.gcn.decoder import data_line, decoder_for
from bifconv.isa.gcn.flow import follow
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.program import Program
from bifconv.isa.listing import Flow, Instruction, Listing, Summary

# Commas and spaces separate operands and modifiers, except inside brackets.
_WORD = re.compile(r"(?:[^\s,(\[]+|\([^)]*\)|\[[^\]]*\])+")


class GcnListing(Listing):
    def __init__(self, code: bytes, processor: Processor, label_prefix: str) -> None:
        self._code = code
        self._processor = processor
        self._label_prefix = label_prefix

    def __str__(self) -> str:
        labels = self._labels()
        lines = self._labelled_lines(labels)
        if not lines:
            return ""
        # A label is added to the end of the line before its own, so that no line moves.
        heading = ""
        for index, label in labels.items():
            if index == 0:
                heading = f"{label}:\n"
            else:
                lines[index - 1] += f"\n{label}:"
        lines[0] = f"{heading}\t{lines[0]}"
        lines[-1] += "\n"
        text = "\n\t".join(lines)
        if self._processor.generation < 8 and src2_zero.PREFIX in text:
            return src2_zero.MACRO + text
        return text

    def summary(self) -> Summary:
        program = self._program_with_uses()
        data_bytes = len(program.leftover)
        units: Counter[str] = Counter()
        all_uses = 0
        counts = Counter(zip(program.pieces, program.decoded, strict=True))
        for (piece, use), times in counts.items():
            if use == usage.NO_INSTRUCTION:
                data_bytes += len(piece) * times
            else:
                units[program.decoder.form(piece).unit] += times
                all_uses |= use
        registers = usage.count_registers(all_uses)
        by_name = dict(sorted(units.items()))
        return Summary(units.total(), by_name, data_bytes, registers.vgprs, registers.sgprs)

    def flow(self) -> Flow:
        return follow(self._program_with_uses())

    def comparable_lines(self) -> list[str]:
        program = self._program
        lines = self._plain_lines()
        meanings = {line: _meaning(line) for line in set(lines)}
        lines = [meanings[line] for line in lines]
        mnemonics = {}
        for target in program.branch_targets.values():
            mnemonics[target] = lines[target].split()[0] if target < len(lines) else "the end"
        for index, target in program.branch_targets.items():
            direction = "forward" if target > index else "back"
            lines[index] = _with_target(lines[index], f"<{direction} to {mnemonics[target]}>")
        for index in program.relative_addresses():
            lines[index] = re.sub("0x[0-9a-f]+", "<relative address>", lines[index])
        return lines

    def exact_lines(self) -> list[str]:
        return self._labelled_lines(self._labels())

    def _make_instructions(self) -> list[Instruction]:
        lines = self._labelled_lines(self._labels())
        words = {}
        for line in set(lines):
            statement, _, _comment = line.removeprefix(src2_zero.PREFIX).partition(" ;")
            mnemonic, *operands = _WORD.findall(statement)
            words[line] = mnemonic, tuple(operands)
        offsets = self._program.offsets[:-1]
        offsets += range(self._program.offsets[-1], len(self._code), 4)
        ends = [*offsets[1:], len(self._code)]
        return [
            Instruction(offset, end - offset, *words[line])
            for offset, end, line in zip(offsets, ends, lines, strict=False)
        ]

    @cached_property
    def _program(self) -> Program[str]:
        decoder = decoder_for(self._processor)
        return Program(self._code, decoder, decoder.lines)

    def _program_with_uses(self) -> Program[int]:
        decoder = decoder_for(self._processor)
        return Program(self._code, decoder, decoder.uses)

    def _plain_lines(self) -> list[str]:
        """One line for each item. A branch has the distance to its target."""
        lines = self._program.decoded.copy()
        leftover = self._program.leftover
        lines += [data_line(leftover[start : start + 4]) for start in range(0, len(leftover), 4)]
        return lines

    def _labelled_lines(self, labels: dict[int, str]) -> list[str]:
        lines = self._plain_lines()
        for index, target in self._program.branch_targets.items():
            lines[index] = _with_target(lines[index], labels[target])
        return lines

    def _labels(self) -> dict[int, str]:
        """The label of each piece that a branch leads to, by its index."""
        offsets = self._program.offsets
        targets = set(self._program.branch_targets.values())
        return {index: f"{self._label_prefix}{offsets[index]:04x}" for index in targets}


def _meaning(line: str) -> str:
    """The instruction that a line stands for, whatever llvm-mc needs to make its bytes."""
    statement, _, comment = line.partition(" ; ")
    if statement.startswith(".") and comment:
        return comment
    return line.removeprefix(src2_zero.PREFIX)


def _with_target(line: str, target: str) -> str:
    """The line of a branch, with `target` in place of the distance."""
    if line.startswith("."):
        return line
    return f"{line.rpartition(' ')[0]} {target}"
