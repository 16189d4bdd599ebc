"""Fields turn some bits of an instruction into text, and a form lists an instruction's fields.

An instruction is handled as one little-endian integer of up to 64 bits, called a word.
Whole words seldom repeat, but the values of one field do, so each field remembers its texts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from bifconv.isa.gcn.memo import Memo

# A field adds one of these marks to its text.
INEXACT = "\x01"
"""The processor takes these bits, but llvm-mc would not make them from this text."""
INVALID = "\x02"
"""These bits mean nothing to the processor."""


class Bits(NamedTuple):
    """A run of bits in a word."""

    low: int
    width: int = 1

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low

    def of(self, word: int) -> int:
        return word >> self.low & (1 << self.width) - 1


ABSENT = Bits(0, 0)
"""Stands for a field that an encoding lacks. Its value is always 0."""
LITERAL = Bits(32, 32)


@dataclass(frozen=True, eq=False, slots=True)
class Field:
    mask: int
    texts: Memo[str]
    """The text for each value of `word & mask`."""


class Syntax(NamedTuple):
    """How one opcode is written in one encoding."""

    mnemonic: str
    operands: Sequence[Field]
    modifiers: Sequence[Field] = ()
    """The text of each is empty, or starts with a space."""
    restrictions: Sequence[Callable[[int], bool]] = ()
    """Each takes a word and tells whether llvm-mc refuses that combination of operands."""


@cache
def field(spell: Callable[..., str], *arguments: object) -> Field:
    """The field whose text is `spell(*arguments)`, with each `Bits` replaced by its value."""
    places = []
    mask = 0
    for index, bits in enumerate(arguments):
        if isinstance(bits, Bits):
            places.append((index, bits.mask, bits.low))
            mask |= bits.mask

    def spell_word(word: int) -> str:
        values = list(arguments)
        for index, bits_mask, low in places:
            values[index] = (word & bits_mask) >> low
        return spell(*values)

    return Field(mask, Memo(spell_word))


@cache
def joined(fields: tuple[Field, ...], unused_mask: int) -> Field:
    """Several fields as one. It is inexact if a bit of `unused_mask` is set."""
    mask = unused_mask
    for part in fields:
        mask |= part.mask

    def spell_word(word: int) -> str:
        text = "".join([part.texts[word & part.mask] for part in fields])
        return exact_if(not word & unused_mask, text)

    return Field(mask, Memo(spell_word))


def speller(mnemonic: str, operands: Sequence[Field], modifiers: Field) -> Callable[[int], str]:
    """The function from a word to its text. The usual cases have no loop, which is much faster."""
    end_mask, end = modifiers.mask, modifiers.texts
    tables = [(operand.mask, operand.texts) for operand in operands]
    match tables:
        case []:
            return lambda w: mnemonic + end[w & end_mask]
        case [(a_mask, a), (b_mask, b)]:
            return lambda w: f"{mnemonic} {a[w & a_mask]}, {b[w & b_mask]}{end[w & end_mask]}"
        case [(a_mask, a), (b_mask, b), (c_mask, c)]:
            return lambda w: (
                f"{mnemonic} {a[w & a_mask]}, {b[w & b_mask]}, {c[w & c_mask]}{end[w & end_mask]}"
            )
        case [(a_mask, a), (b_mask, b), (c_mask, c), (d_mask, d)]:
            return lambda w: (
                f"{mnemonic} {a[w & a_mask]}, {b[w & b_mask]}, {c[w & c_mask]}, {d[w & d_mask]}"
                f"{end[w & end_mask]}"
            )

    def spell(word: int) -> str:
        text = ", ".join([texts[word & mask] for mask, texts in tables])
        return f"{mnemonic} {text}{end[word & end_mask]}"

    return spell


def exact_if(condition: object, text: str) -> str:
    return text if condition else text + INEXACT


def constant(text: str) -> Field:
    return field(str, text)


def flag(name: str, bit: Bits, exact: bool = True) -> Field:
    """A modifier that is written when its bit is set."""
    return field(_flag, name, bit, exact)


def _flag(name: str, value: int, exact: bool) -> str:
    return exact_if(exact, f" {name}") if value else ""


def number(name: str, bits: Bits) -> Field:
    """A modifier such as `offset:16`, which is left out when it is 0."""
    return field(spell_number, name, bits)


def spell_number(name: str, value: int) -> str:
    return f" {name}:{value}" if value else ""


def signed(value: int, width: int) -> int:
    """`value` as a two's complement number of `width` bits."""
    sign = 1 << width - 1
    return (value ^ sign) - sign
