"""Binaries written out in C or C++ source, as arrays of hex or decimal values."""

import codecs
import re
from collections.abc import Iterator

from bifconv.carving.archives import GZIP_MAGIC
from bifconv.carving.buffers import gather
from bifconv.limits import MIB
from bifconv.structs.bundles import BUNDLE_MAGIC, CCOB_MAGIC
from bifconv.structs.elf import MAGIC

_COMMENT = rb"/\*(?s:.){0,400}?\*/|//[^\n]{0,400}+"
_CAST = rb"\([a-z_][\w ]{0,30}\)"
_NOISE = re.compile(rb"%b|%b" % (_COMMENT, _CAST))
_SPACE = rb"(?:[\s\\]++|%b)*+" % _NOISE.pattern
_COMMA = rb"[uUlL]{0,3}+%b,%b" % (_SPACE, _SPACE)
_NUMBER = rb"[-+]?+(?:0[xX][0-9a-fA-F]{1,16}+|[0-9]{1,20}+)"
# A run is taken a stretch at a time, so that an array of any length needs little memory.
_STRETCH = re.compile(rb"(?:%b(?:%b)?+){1,65536}+" % (_NUMBER, _COMMA))
_VALUE = re.compile(_NUMBER)
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x19]+")
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _spellings(value: int, bits: int) -> bytes:
    signed = value - (1 << bits) if value >> bits - 1 else value
    return rb"(?:%d|%d|0[xX]0{0,7}(?i:%x))" % (value, signed, value)


_MAGICS = (MAGIC, BUNDLE_MAGIC[:4], CCOB_MAGIC)
_AS_BYTES = b"|".join(
    _COMMA.join(_spellings(byte, 8) for byte in magic) for magic in (*_MAGICS, GZIP_MAGIC)
)
_AS_WORD = b"|".join(_spellings(int.from_bytes(magic, "little"), 32) for magic in _MAGICS)
# Matching the first digit before the rest lets re skip ahead, which is ten times as fast.
_START = re.compile(rb"[01369](?<=(?=%b|(%b)).)" % (_AS_BYTES, _AS_WORD))
"""A magic number as bytes or, in the group, as one 32-bit word."""


def as_text(view: memoryview) -> memoryview | None:
    """`view` if it starts like text, in UTF-8 if Windows saved it as UTF-16."""
    if bytes(view[:2]) in _UTF_16:
        pieces = (bytes(view[at : at + MIB]) for at in range(0, len(view), MIB))
        return gather(text.encode() for text in codecs.iterdecode(pieces, "utf-16", "replace"))
    return view if _TEXT.fullmatch(view[:1024]) else None


def arrays(text: memoryview) -> Iterator[tuple[str, memoryview]]:
    """The bytes of each run of values, from the first magic number in it, with its line."""
    cursor, counted, line = 0, 0, 1
    while start := _START.search(text, cursor):
        for at in range(counted, start.start(), MIB):
            line += bytes(text[at : min(at + MIB, start.start())]).count(b"\n")
        counted = cursor = start.start()
        width = 4 if start[1] else 1

        def stretches(width: int = width) -> Iterator[bytes]:
            nonlocal cursor
            while stretch := _STRETCH.match(text, cursor):
                cursor = stretch.end()
                values = _VALUE.findall(_NOISE.sub(b" ", stretch[0]))
                packed = {value: _pack(value, width) for value in set(values)}
                yield b"".join(map(packed.__getitem__, values))

        yield f"array at line {line}", gather(stretches())


def _pack(value: bytes, width: int) -> bytes:
    digits = value.lstrip(b"+-").lower()
    is_octal = digits.startswith(b"0") and not digits.strip(b"01234567")
    number = int(value, 16 if digits.startswith(b"0x") else 8 if is_octal else 10)
    return (number % (1 << 8 * width)).to_bytes(width, "little")
