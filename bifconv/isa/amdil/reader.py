"""Reads the instructions of a stream, one after another."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import length_hint

from bifconv.isa.amdil import special
from bifconv.isa.amdil.opcodes import Opcode, opcodes
from bifconv.isa.amdil.operands import (
    SATURATE,
    NextWord,
    UnknownWordError,
    destination_modifier,
    read_operand,
    source_modifier,
)
from bifconv.isa.amdil.special import Text
from bifconv.isa.amdil.suffixes import suffix

WORD = 4
UNDECODED = ".long"
END = "end"

Item = tuple[int, str, tuple[str, ...], str]
"""The size, mnemonic and operands, then the unit of an instruction or a remark on data."""

_HEADER = 0
_PRECISE_PREFIX = 353
_MODIFIER_WORDS = 0xC000
"""These bits of a control can announce more words, so the length of the instruction is unknown."""
_DATA_WORDS_PER_LINE = 4


@dataclass(frozen=True, slots=True)
class _Form:
    """What an opcode word says."""

    read: Callable[[NextWord], Text]
    unit: str
    is_understood: bool = True


def read_items(stream: bytes) -> Iterator[Item]:
    """Every item. Instructions carry no length, so all is data from the first unknown word."""
    words = struct.unpack_from(f"<{len(stream) // WORD}I", stream)
    remaining = iter(words)
    next_word = remaining.__next__
    start = 0
    mnemonic = ""
    try:
        while mnemonic != END:
            form = _form(next_word())
            mnemonic, operands = form.read(next_word)
            end = len(words) - length_hint(remaining)
            if form.is_understood:
                yield (end - start) * WORD, mnemonic, operands, form.unit
            else:
                remark = f"{mnemonic} {', '.join(operands)}".rstrip()
                yield (end - start) * WORD, UNDECODED, _hex(words[start:end]), remark
            start = end
    except (UnknownWordError, StopIteration):
        pass
    for index in range(start, len(words), _DATA_WORDS_PER_LINE):
        line = words[index : index + _DATA_WORDS_PER_LINE]
        yield len(line) * WORD, UNDECODED, _hex(line), ""
    if rest := stream[len(words) * WORD :]:
        yield len(rest), ".byte", tuple(f"0x{byte:02X}" for byte in rest), ""


def _hex(words: tuple[int, ...]) -> tuple[str, ...]:
    return tuple([f"0x{word:08X}" for word in words])


@lru_cache(maxsize=4096)
def _form(word: int) -> _Form:
    number, control = word & 0xFFFF, word >> 16
    if number == _HEADER:
        return _Form(partial(special.header, control), "declaration")
    if word == _PRECISE_PREFIX:
        return _Form(_read_precise, "arithmetic")
    opcode = opcodes().get(number)
    if opcode is None:
        raise UnknownWordError
    if opcode.control in special.READERS:
        return _Form(partial(special.READERS[opcode.control], control), opcode.unit)
    suffixes = suffix(opcode.control, control)
    if suffixes is not None:
        return _Form(partial(_read_plain, opcode, opcode.name + suffixes), opcode.unit)
    if control & _MODIFIER_WORDS:
        raise UnknownWordError
    read = partial(_read_plain, opcode, f"{opcode.name}_control({control:#x})")
    return _Form(read, opcode.unit, is_understood=False)


def _read_plain(opcode: Opcode, mnemonic: str, next_word: NextWord) -> Text:
    operands = []
    if opcode.destinations:
        destination = read_operand(next_word, destination_modifier)
        if destination.endswith(SATURATE):
            # IL text puts this flag of the destination on the mnemonic.
            mnemonic, destination = mnemonic + SATURATE, destination.removesuffix(SATURATE)
        operands.append(destination)
    for _ in range(opcode.sources):
        operands.append(read_operand(next_word, source_modifier))
    if opcode.words:
        operands += [str(next_word()) for _ in range(opcode.words)]
    return mnemonic, tuple(operands)


def _read_precise(next_word: NextWord) -> Text:
    """A prefix word, and the arithmetic that it marks as precise."""
    word = next_word()
    form = _form(word)
    if word == _PRECISE_PREFIX or form.unit != "arithmetic" or not form.is_understood:
        raise UnknownWordError
    mnemonic, operands = form.read(next_word)
    return f"{mnemonic}_prec", operands
