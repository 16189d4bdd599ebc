"""The table of `schemas/gcn-opcodes.tsv`. docs/gcn.md explains its columns."""

import pkgutil
from functools import cache
from operator import itemgetter
from typing import NamedTuple


class Operand(NamedTuple):
    role: str
    """The field that holds it, such as `src0`, or the kind of constant, such as `label`."""
    type: str
    """A number of registers, or the type of a source, such as `f32`. It may be empty."""


class Opcode(NamedTuple):
    """An instruction of one generation."""

    name: str
    encoding: str
    operands: tuple[Operand, ...]
    options: frozenset[str]

    def has(self, role: str) -> bool:
        return any(operand.role == role for operand in self.operands)


def find_opcode(generation: int, encoding: str, number: int) -> Opcode | None:
    row = _rows(generation).get((encoding, str(number)))
    if row is None:
        return None
    name, *_, operand_words, option_words = row
    operands = []
    for word in _words(operand_words):
        role, _, operand_type = word.partition(":")
        operands.append(Operand(role, operand_type))
    options = set()
    for word in _words(option_words):
        option, _, generations = word.partition("@")
        if not generations or str(generation) in generations:
            options.add(option)
    return Opcode(name, encoding, tuple(operands), frozenset(options))


def _words(cell: str) -> list[str]:
    return [word for word in cell.split() if word != "-"]


@cache
def _rows(generation: int) -> dict[tuple[str, str], list[str]]:
    """The cells of each row, by its encoding and its number in one generation."""
    table = pkgutil.get_data("bifconv.schemas", "gcn-opcodes.tsv") or b""
    headings, *rows = [line.split("\t") for line in table.decode().splitlines()]
    key = itemgetter(headings.index("encoding"), headings.index(f"gfx{generation}"))
    return dict(zip(map(key, rows), rows, strict=True))
