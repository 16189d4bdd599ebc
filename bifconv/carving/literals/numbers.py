"""Runs of numbers or characters: arrays in C and its relatives, and an assembler's data lines.

Most runs of numbers are tables, so one is decoded only from a magic number on. That also tells
how wide its values are.
"""

import re
from collections.abc import Iterator
from functools import cache

from bifconv.carving.buffers import gather
from bifconv.carving.literals.spellings import MAGICS, magic_number
from bifconv.carving.literals.syntax import ESCAPE, Cursor, Run, comment, unescape

_WIDTHS = (1, 2, 4, 8)

_DIRECTIVE = rb"(?i:\.(?:[248]?byte|short|[hx]?word|long|int|quad)|d[bwdq])\b"
_CAST = rb"\([a-z_][\w :]{0,30}\)|[A-Za-z_][\w:<>]{0,40}\(|\)"
_NUMBER = rb"[-+]?+(?:0[xX][0-9a-fA-F]{1,16}+|[0-9]{1,22}+)"
_CHARACTER = rb"'(?:%b|[^'\\\r\n])'" % ESCAPE
_SUFFIX = rb"(?:[uUlL]{1,3}+(?![0-9])|_?[ui](?:8|16|32|64))?+"


def _filler(longest: int) -> bytes:
    """A pattern for one of the things that stand between two values."""
    space = rb"[\s,\\]{1,%d}+" % longest
    assembler_comment = rb"[;@](?![ \t]{0,8}+%b)[^\r\n]{0,%d}+|;" % (_DIRECTIVE, longest)
    choices = b"|".join((space, comment(longest), _DIRECTIVE, _CAST, assembler_comment))
    return rb"(?:(?![0-9])(?:%b))" % choices


_AFTER_VALUE = _SUFFIX + _filler(1000) + b"*+"
# What is read before a run is known to start may be read again, so it must be short.
_SHORT_GAP = _SUFFIX + _filler(200) + b"{1,8}+"
_FIRST_VALUES = re.compile(rb"(?:(?:%b|%b)(?:%b)?+){1,8}+" % (_NUMBER, _CHARACTER, _SHORT_GAP))
_ONE_VALUE = re.compile(rb"(%b|%b)%b" % (_NUMBER, _CHARACTER, _AFTER_VALUE))
_MANY_VALUES = re.compile(rb"(?:(?:%b|%b)%b){1,65536}+" % (_NUMBER, _CHARACTER, _AFTER_VALUE))
# Most source has no run of values. re finds that out much faster from one fixed character.
_COMMA = rb",(?:(?=[\s\\]{0,200}+[-+0-9'(/#])|(?<=\),))"
_LIST = re.compile(
    rb"%b%b{0,8}+(?:(?:%b|%b)%b){6}" % (_COMMA, _filler(200), _NUMBER, _CHARACTER, _SHORT_GAP)
)
_DATA_LINE = re.compile(rb"\n[ \t]{0,80}+(?=[.dD])%b[ \t]{1,80}+[-0-9']" % _DIRECTIVE)


def runs(text: memoryview) -> Iterator[Run]:
    """The bytes of each run of values, from the first magic number in it."""
    if not _LIST.search(text) and not _DATA_LINE.search(text):
        return
    cursor = Cursor(text)
    while start := _magic_number().search(text, cursor.position):
        first_values = _FIRST_VALUES.match(text, start.start())
        if first_values and (width := _width(first_values[0])):
            cursor.position = start.start()
            pieces = (_decode(values, width) for values in cursor.take_all(_MANY_VALUES))
            yield Run("array", start.start(), gather(pieces))
        cursor.position = max(cursor.position, start.end())


def _width(values: bytes) -> int | None:
    """The fewest bytes for each value that hold them all and give a magic number."""
    numbers = [_number(value) for value in _ONE_VALUE.findall(values)]
    for width in _WIDTHS:
        fits = all(abs(number) < 1 << 8 * width for number in numbers)
        if fits and _decode(values, width).startswith(MAGICS):
            return width
    return None


def _decode(values: bytes, width: int) -> bytes:
    spellings = _ONE_VALUE.findall(values)
    modulus = 1 << 8 * width
    words = {each: (_number(each) % modulus).to_bytes(width, "little") for each in set(spellings)}
    return b"".join(map(words.__getitem__, spellings))


def _number(value: bytes) -> int:
    if value.startswith(b"'\\"):
        return int.from_bytes(unescape(value[1:-1])[-1:])
    if value.startswith(b"'"):
        return ord(value[1:-1])
    digits = value.lstrip(b"+-").lower()
    if digits.startswith(b"0x"):
        return int(value, 16)
    is_octal = digits.startswith(b"0") and not digits.strip(b"01234567")
    return int(value, 8 if is_octal else 10)


@cache
def _magic_number() -> re.Pattern[bytes]:
    return re.compile(magic_number(_SHORT_GAP))
