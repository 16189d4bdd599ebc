"""What the forms of literal share: comments, escapes, and reading a long run in pieces."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

ESCAPE = rb"\\(?:x[0-9a-fA-F]{1,2}|[0-7]{1,3}|u00[0-9a-fA-F]{2}|\r\n|(?s:.))"
"""C's \\x takes any number of digits, but only two fit in a char. Python's takes two."""

_NAMED_ESCAPES = dict(zip(b"abefnrtv\\'\"?/", b"\a\b\x1b\f\n\r\t\v\\'\"?/", strict=True))


class Run(NamedTuple):
    """A literal, decoded."""

    form: str
    start: int
    content: memoryview


class Cursor:
    """A place in a text. It only moves forward, so reading takes linear time."""

    def __init__(self, text: memoryview) -> None:
        self.text = text
        self.position = 0

    def take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Step over a match that starts here."""
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def take_all(self, pattern: re.Pattern[bytes]) -> Iterator[bytes]:
        """Step over adjacent matches. A bounded pattern reads a run of any length in pieces."""
        while match := self.take(pattern):
            yield match[0]


def comment(longest: int) -> bytes:
    """A pattern for a comment. The bound keeps one that never ends from being read many times."""
    return rb"/\*(?s:.){0,%d}?\*/|(?://|\#)[^\r\n]{0,%d}+" % (longest, longest)


@lru_cache(maxsize=4096)
def unescape(escape: bytes) -> bytes:
    """The bytes that one match of ESCAPE stands for."""
    letter, digits = escape[1:2], escape[2:]
    if letter in b"\r\n":
        return b""
    if letter in b"xu" and digits:
        return bytes([int(digits, 16)])
    if letter in b"01234567":
        return bytes([int(letter + digits, 8) % 256])
    if ord(letter) in _NAMED_ESCAPES:
        return bytes([_NAMED_ESCAPES[ord(letter)]])
    return escape
