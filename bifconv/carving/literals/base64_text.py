"""Base64, bare or in strings, on one line or many."""

import binascii
import re
import string
from collections.abc import Iterator

from bifconv.carving.buffers import ViewFile, gather
from bifconv.carving.literals.syntax import Cursor, Run, comment
from bifconv.limits import MIB

_SHORTEST_LINE = 32
_GROUP = 4
"""This many digits make three bytes."""

_ALPHABET = (string.ascii_letters + string.digits + "+/").encode()
_DIGITS_AS_ONES = bytes(byte in _ALPHABET for byte in range(256))
# JSON may escape a slash.
_DIGITS = re.compile(rb"(?:[A-Za-z0-9+/]{1,4096}+|\\/){1,256}+")
_NEW_LINE = rb"(?:\r?\n|(?:\\r)?\\n|\\\r?\n)"
_NEXT_STRING = rb"""["'](?:[\s\\,+]++|%b){0,16}+[bu]?["']""" % comment(400)
_JOINT = re.compile(
    rb"%b?%b|[ \t]{0,80}+%b{1,2}(?:[ \t]{0,80}+(?:\#|// )[ \t]?)?[ \t]{0,80}+"
    % (_NEW_LINE, _NEXT_STRING, _NEW_LINE)
)


def runs(text: memoryview) -> Iterator[Run]:
    """The bytes of each run of base64 whose first line is long."""
    cursor = Cursor(text)
    for start in _long_lines(text, cursor):
        cursor.position = start
        yield Run("base64", start, gather(_decoded(cursor)))
        cursor.position = max(cursor.position, start + 1)


def _long_lines(text: memoryview, cursor: Cursor) -> Iterator[int]:
    """Where each long stretch of digits starts, from the cursor on.

    Translating and then finding is many times as fast as a regular expression.
    """
    file = ViewFile(text)
    for window in range(0, len(text), MIB):
        if cursor.position >= window + MIB:
            continue
        file.seek(window)
        flags = file.read(MIB + _SHORTEST_LINE - 1).translate(_DIGITS_AS_ONES)
        while (index := flags.find(b"\1" * _SHORTEST_LINE, max(0, cursor.position - window))) >= 0:
            yield _true_start(text, window + index, cursor.position)


def _true_start(text: memoryview, start: int, earliest: int) -> int:
    """Corrects for a backslash before a stretch: it makes `\\n` a line's end and `\\/` a digit."""
    escape = bytes(text[start - 1 : start + 1])
    if escape == b"\\n":
        return start + 1
    if escape == b"\\/":
        before = bytes(text[max(earliest, start - 1024) : start])
        digits = (before + b"/").replace(b"\\/", b"//")
        return start + 1 - len(digits) + len(digits.rstrip(_ALPHABET))
    return start


def _decoded(cursor: Cursor) -> Iterator[bytes]:
    pending = b""
    for digits in _lines(cursor):
        pending += digits.replace(b"\\", b"")
        whole = len(pending) // _GROUP * _GROUP
        yield binascii.a2b_base64(pending[:whole])
        pending = pending[whole:]
    if len(pending) > 1:
        yield binascii.a2b_base64(pending + b"==")


def _lines(cursor: Cursor) -> Iterator[bytes]:
    """The digits of a run. Padding is no digit, so the run ends there."""
    while digits := cursor.take(_DIGITS):
        yield digits[0]
        cursor.take(_JOINT)
