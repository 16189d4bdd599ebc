"""Spells instructions, and finds the registers that they name.

Both work on all the instructions of one form at once, a field at a time. That keeps the loops
inside `map`, which is what makes the decoder fast.
"""

import re
import struct
from collections.abc import Collection, Mapping
from itertools import compress
from typing import NamedTuple

from bifconv.isa.gcn.fields import INEXACT, INVALID
from bifconv.isa.gcn.forms import Form

Groups = Mapping[Form, Mapping[bytes, int]]

_LAST_VGPR = re.compile(r"\bv(?:\[\d+:)?(\d+)")
_LAST_SGPR = re.compile(r"\bs(?:\[\d+:)?(\d+)")


class Usage(NamedTuple):
    invalid: set[bytes]
    """The pieces that are no instruction. Their registers are not counted."""
    vgprs: int
    sgprs: int


def spell(groups: Groups) -> dict[bytes, str]:
    """The line for each piece. A branch has the distance to its target, not yet a label."""
    lines: dict[bytes, str] = {}
    for form, words in groups.items():
        texts = _spell_words(form, words.values())
        lines.update(zip(words, texts, strict=True))
        if not "".join(texts).isprintable():
            for piece, text in zip(words, texts, strict=True):
                if not text.isprintable():
                    lines[piece] = _as_data(piece, text)
        for is_refused in form.restrictions:
            for piece in compress(words, map(is_refused, words.values())):
                if not lines[piece].startswith("."):
                    lines[piece] = _as_data(piece, lines[piece])
    return lines


def _spell_words(form: Form, words: Collection[int]) -> list[str]:
    columns = [map(spell, map(mask.__and__, words)) for mask, spell in form.fields]
    return list(map(form.template.__mod__, zip(*columns, strict=True)))


def _as_data(piece: bytes, meaning: str) -> str:
    if INVALID in meaning:
        return data_line(piece)
    return f"{data_line(piece)} ; {meaning.replace(INEXACT, '')}"


def data_line(piece: bytes) -> str:
    if len(piece) < 4:
        return ".byte " + ", ".join(f"{byte:#04x}" for byte in piece)
    return ".long " + ", ".join(f"{word:#010x}" for [word] in struct.iter_unpack("<I", piece))


def find_usage(groups: Groups) -> Usage:
    invalid: set[bytes] = set()
    texts = []
    for form, words in groups.items():
        text = _field_texts(form, words.values())
        if INVALID in text:
            lines = dict(zip(words, _spell_words(form, words.values()), strict=True))
            invalid.update(piece for piece, line in lines.items() if INVALID in line)
            text = _field_texts(form, [words[piece] for piece in words if piece not in invalid])
        texts.append(text)
    names = " ".join(set(" ".join(texts).split()))
    return Usage(invalid, _count(_LAST_VGPR, names), _count(_LAST_SGPR, names))


def _field_texts(form: Form, words: Collection[int]) -> str:
    """The different texts that the fields have in these words."""
    texts: list[str] = []
    for mask, spell in form.fields:
        texts += map(spell, set(map(mask.__and__, words)))
    return " ".join(texts)


def _count(last_register: re.Pattern[str], text: str) -> int:
    return max(map(int, last_register.findall(text)), default=-1) + 1
