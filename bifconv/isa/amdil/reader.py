"""Reads the instructions of a stream, one after another, into lines of IL text."""

import struct
from contextlib import suppress
from operator import length_hint

from bifconv.isa.amdil.forms import PRECISE_PREFIX, Form, find_form, find_precise_form
from bifconv.isa.amdil.operands import (
    HAS_INDEX,
    HAS_MODIFIER,
    SATURATE,
    UnknownWordError,
    read_index,
    register,
)

WORD = 4
NO_UNIT = "-"
"""The unit of comments and data."""
REMARK = " ; "

_DATA_WORDS_PER_LINE = 4


class Lines:
    """The items of a stream. The three lists have one entry for each."""

    def __init__(self, stream: bytes) -> None:
        self.texts: list[str] = []
        self.units: list[str] = []
        self.ends: list[int] = []
        """The offset after each item."""
        self.undecoded: int | None = None
        """The offset of the first word before `end` that is not understood."""
        self.has_end = False

        words = struct.unpack_from(f"<{len(stream) // WORD}I", stream)
        with suppress(UnknownWordError, StopIteration):
            self._read_instructions(words)
        # Instructions carry no length, so everything from the first unknown word on is data.
        for index in range(self._offset // WORD, len(words), _DATA_WORDS_PER_LINE):
            self._add_words(words[index : index + _DATA_WORDS_PER_LINE])
        if rest := stream[self._offset :]:
            self._add_data(".byte " + ", ".join(f"0x{byte:02X}" for byte in rest), len(rest))

    @property
    def _offset(self) -> int:
        return self.ends[-1] if self.ends else 0

    def _read_instructions(self, words: tuple[int, ...]) -> None:
        remaining, count = iter(words), len(words)
        texts, units, ends = self.texts, self.units, self.ends
        for opcode_word in remaining:
            if opcode_word == PRECISE_PREFIX:
                form = find_precise_form(next(remaining))
            else:
                form = find_form(opcode_word)
            text = form.mnemonic
            # This is `read_operand` written out: a call for each operand is too slow here.
            for separator, spell in form.operands:
                word = next(remaining)
                modifier = spell(next(remaining)) if word & HAS_MODIFIER else ""
                if word & HAS_INDEX:
                    modifier = read_index(remaining, word) + modifier
                text = f"{text}{separator}{register(word)}{modifier}"
            if SATURATE in text:
                text = _move_saturate(form, text)
            if form.read_rest:
                text += form.read_rest(remaining)
            end = count - length_hint(remaining)
            if not form.is_understood:
                self._add_words(words[self._offset // WORD : end], REMARK + text)
                continue
            texts.append(text)
            units.append(form.unit)
            ends.append(end * WORD)
            if text == "end":
                self.has_end = True
                return

    def _add_words(self, words: tuple[int, ...], remark: str = "") -> None:
        text = ", ".join([f"0x{word:08X}" for word in words])
        self._add_data(f".long {text}{remark}", len(words) * WORD)

    def _add_data(self, text: str, size: int) -> None:
        if self.undecoded is None and not self.has_end:
            self.undecoded = self._offset
        self.texts.append(text)
        self.units.append(NO_UNIT)
        self.ends.append(self._offset + size)


def _move_saturate(form: Form, text: str) -> str:
    """IL text puts a destination's `_sat` on the mnemonic, but a source keeps its own."""
    first, comma, rest = text.removeprefix(form.mnemonic).partition(",")
    if form.has_destination and first.endswith(SATURATE):
        return f"{form.mnemonic}{SATURATE}{first.removesuffix(SATURATE)}{comma}{rest}"
    return text
