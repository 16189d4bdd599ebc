"""The opcodes of binary IL, from schemas/amdil-opcodes.tsv."""

import pkgutil
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, slots=True)
class Opcode:
    name: str
    destinations: int
    sources: int
    words: int
    """How many plain words follow the operands."""
    control: str
    """What the upper half of the opcode word means."""
    unit: str


@cache
def opcodes() -> dict[int, Opcode]:
    table = pkgutil.get_data("bifconv.schemas", "amdil-opcodes.tsv") or b""
    found = {}
    for line in table.decode().splitlines()[1:]:
        number, name, destinations, sources, words, control, unit = line.split("\t")
        counts = int(destinations), int(sources), int(words)
        found[int(number)] = Opcode(name, *counts, control, unit)
    return found
