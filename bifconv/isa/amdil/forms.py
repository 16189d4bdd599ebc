"""What an opcode word says: the mnemonic, and how to read the rest of the instruction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from bifconv.isa.amdil import special
from bifconv.isa.amdil.opcodes import Opcode, opcodes
from bifconv.isa.amdil.operands import (
    UnknownWordError,
    Words,
    destination_modifier,
    source_modifier,
)
from bifconv.isa.amdil.suffixes import suffix

PRECISE_PREFIX = 353

_HEADER = 0
_MODIFIER_WORDS = 0xC000
"""These bits of a control can announce more words, so the length of the instruction is unknown."""


@dataclass(frozen=True, slots=True)
class Form:
    mnemonic: str
    unit: str
    operands: tuple[tuple[str, Callable[[int], str]], ...] = ()
    """For each: the text before it, and the function that spells its modifier word."""
    read_rest: Callable[[Words], str] | None = None
    """Reads the words after the operands, and returns their text."""
    has_destination: bool = False
    is_understood: bool = True


@lru_cache(maxsize=4096)
def find_form(word: int) -> Form:
    number, control = word & 0xFFFF, word >> 16
    if number == _HEADER:
        return Form("", "declaration", read_rest=partial(special.header, control))
    opcode = opcodes().get(number)
    if opcode is None:
        raise UnknownWordError
    if opcode.control in special.READERS:
        return Form("", opcode.unit, read_rest=partial(special.READERS[opcode.control], control))
    suffixes = suffix(opcode.control, control)
    if suffixes is not None:
        return _plain_form(opcode, suffixes)
    if control & _MODIFIER_WORDS:
        raise UnknownWordError
    return replace(_plain_form(opcode, f"_control({control:#x})"), is_understood=False)


@lru_cache(maxsize=256)
def find_precise_form(word: int) -> Form:
    """The form of the opcode word that follows `PRECISE_PREFIX`."""
    form = find_form(word)
    if form.unit != "arithmetic":
        raise UnknownWordError
    return replace(form, mnemonic=f"{form.mnemonic}_prec")


def _plain_form(opcode: Opcode, suffixes: str) -> Form:
    spellers = [destination_modifier] * opcode.destinations + [source_modifier] * opcode.sources
    operands = tuple((", " if number else " ", spell) for number, spell in enumerate(spellers))
    read_rest = partial(_read_numbers, opcode.words) if opcode.words else None
    return Form(opcode.name + suffixes, opcode.unit, operands, read_rest, opcode.destinations > 0)


def _read_numbers(count: int, words: Words) -> str:
    return " " + ", ".join([str(next(words)) for _ in range(count)])
