"""The opcodes of each generation, from schemas/terascale-opcodes.tsv."""

import pkgutil
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

GENERATIONS = ("r700", "evergreen", "cayman")


@dataclass(frozen=True, slots=True)
class Opcode:
    name: str
    kind: str
    """The kind of word that holds it: `CF`, `OP2`, `TEX` and so on."""
    sources: int
    t_only: bool
    """Whether only the transcendental slot can run it."""
    role: str
    """Which fields it has, where its kind does not say."""


@cache
def opcodes(generation: str) -> dict[str, dict[int, Opcode]]:
    """A generation's opcodes, by kind and number."""
    table = pkgutil.get_data("bifconv.schemas", "terascale-opcodes.tsv") or b""
    found: dict[str, dict[int, Opcode]] = defaultdict(dict)
    column = GENERATIONS.index(generation)
    for line in table.decode().splitlines()[1:]:
        kind, name, *numbers, sources, t_only, role = line.split("\t")
        if numbers[column] == "-":
            continue
        opcode = Opcode(name, kind, int(sources), generation in t_only, role)
        for number in numbers[column].split():
            found[kind][int(number)] = opcode
    return found
