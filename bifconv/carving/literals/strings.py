"""String literals of C, Python and their relatives, with those that are joined to them.

A binary in a string needs numeric escapes, so the search looks for one of those, and then for the
start of the string that it is in.
"""

import re
from collections.abc import Iterator

from bifconv.carving.buffers import gather
from bifconv.carving.literals.syntax import ESCAPE, Cursor, Run, comment, unescape

_LOOK_BACK = 4096
_QUOTES = (b'"""', b"'''", b'"', b"'")

# One that is alone between single quotes is a character, and belongs to an array.
_NUMERIC_ESCAPE = re.compile(rb"\\(?=x[0-9a-fA-F]|[0-7]|u00)(?!(?<='.)\w{1,3}')")
_ESCAPE = re.compile(ESCAPE)
# A message that ends with \0 or changes colour has escapes too, but no zero byte in its middle.
_BINARY = re.compile(rb"\0.", re.DOTALL)
_OPENING = rb"(?:u8|[bBuL])?+(?P<quote>%b)" % b"|".join(_QUOTES)
_SPACE = rb"(?:[\s\\]{1,1000}+|%b){0,64}+" % comment(1000)
# Strings are joined by standing side by side, by `+`, by `name +=`, or by an assembler.
_JOINER = rb"\+|(?:;%b)?+\w{1,80}+[ \t]*+\+=|\.ascii" % _SPACE
_JOINT = re.compile(rb"(?:(?:%b)%b)?+%b" % (_JOINER, _SPACE, _OPENING))
_COMMENT_OR_OPENING = re.compile(rb"%b|%b" % (comment(1000), _OPENING))
_SPACE_ONLY = re.compile(_SPACE)


def _body(quote: bytes) -> re.Pattern[bytes]:
    """Matches a piece of what stands between two of these quotes."""
    if len(quote) == 1:
        plain = rb"[^%b\\\r\n]{1,256}+" % quote
    else:
        plain = rb"[^%b\\]{1,256}+|(?!%b)%b" % (quote[:1], quote, quote[:1])
    return re.compile(rb"(?:%b|%b){1,16384}+" % (ESCAPE, plain))


_BODIES = {quote: _body(quote) for quote in _QUOTES}


def runs(text: memoryview) -> Iterator[Run]:
    """The bytes of each string that has a numeric escape."""
    cursor = Cursor(text)
    while escape := _NUMERIC_ESCAPE.search(text, cursor.position):
        cursor.position = _statement_start(text, cursor.position, escape.start())
        while opening := _COMMENT_OR_OPENING.search(text, cursor.position, escape.start()):
            cursor.position = opening.end()
            if opening["quote"]:
                content = gather(_joined(cursor, opening["quote"]))
                if cursor.position > escape.start() and _BINARY.search(content):
                    yield Run("string", opening.start(), content)
        cursor.position = max(cursor.position, escape.end())


def _statement_start(text: memoryview, earliest: int, position: int) -> int:
    """The start of the line, or of an earlier one if a string may run on from there."""
    earliest = max(earliest, position - _LOOK_BACK)
    *earlier_lines, line = bytes(text[earliest:position]).split(b"\n")
    start = position - len(line)
    for line in reversed(earlier_lines):
        if not line.rstrip().endswith(b"\\") and b'"' not in line and b"'" not in line:
            break
        start -= len(line) + 1
    return start


def _joined(cursor: Cursor, quote: bytes) -> Iterator[bytes]:
    """The bytes of the string that the cursor is in, and of those that continue it."""
    while True:
        for piece in cursor.take_all(_BODIES[quote]):
            # Python reads the end of a line inside triple quotes as one byte.
            yield _ESCAPE.sub(lambda escape: unescape(escape[0]), piece.replace(b"\r\n", b"\n"))
        if cursor.text[cursor.position : cursor.position + len(quote)] != quote:
            return
        cursor.position += len(quote)
        cursor.take(_SPACE_ONLY)
        joint = cursor.take(_JOINT)
        if joint is None:
            return
        quote = joint["quote"]
