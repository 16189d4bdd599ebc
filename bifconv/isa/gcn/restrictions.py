"""Combinations of vector operands that llvm-mc refuses, although each operand is fine alone."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from bifconv.isa.gcn.fields import Bits
from bifconv.isa.gcn.memo import Memo
from bifconv.isa.gcn.opcodes import Opcode
from bifconv.isa.gcn.operands import (
    FIRST_VGPR,
    LDS_DIRECT,
    LITERAL_FOLLOWS,
    M0,
    VCC,
    is_inline_constant,
)

Restriction = Callable[[int], bool]


class Source(NamedTuple):
    """Where a word keeps a source that can be scalar."""

    code: Bits
    """Its lower eight bits."""
    selector: Bits
    """The bit that chooses between a vector register and a scalar value."""
    selects_scalar: int
    registers: int


def nine_bit_source(bits: Bits, registers: int) -> Source:
    return Source(Bits(bits.low, 8), Bits(bits.low + 8), 0, registers)


def constant_bus(opcode: Opcode, sources: Sequence[Source], reads_vcc: bool) -> list[Restriction]:
    """A vector instruction can read only one scalar value, apart from inline constants."""
    implied = set()
    if reads_vcc or opcode.name.startswith("v_div_fmas"):
        implied.add((VCC, 2))
    if opcode.name.startswith(("v_movrel", "v_interp")):
        implied.add((M0, 1))
    if opcode.has("literal"):
        implied.add((LITERAL_FOLLOWS, 1))
    if len(implied) + len(sources) < 2:
        return []
    return [_reads_two_scalars(tuple(sources), frozenset(implied))]


@cache
def _reads_two_scalars(
    sources: tuple[Source, ...], implied: frozenset[tuple[int, int]]
) -> Restriction:
    selectors = sum(source.selector.mask for source in sources)

    def scalar_sources(word: int) -> list[Source]:
        return [source for source in sources if source.selector.of(word) == source.selects_scalar]

    @Memo
    def deciding_bits(selected: int) -> int:
        return selectors | sum(source.code.mask for source in scalar_sources(selected))

    @Memo
    def is_refused(word: int) -> bool:
        values = set(implied)
        for source in scalar_sources(word):
            code = source.code.of(word)
            if not is_inline_constant(code) and code != LDS_DIRECT:
                values.add((code, source.registers))
        return len(values) > 1

    # Without the numbers of vector registers, few different words are left to judge.
    return lambda word: is_refused[word & deciding_bits[word & selectors]]


def overlap(destination: Bits, count: int, sources: Sequence[tuple[Bits, int]]) -> Restriction:
    """For the instructions whose result may not share a register with a source."""

    def is_refused(word: int) -> bool:
        first = FIRST_VGPR + destination.of(word)
        return any(first - size < bits.of(word) < first + count for bits, size in sources)

    return is_refused
