"""Runs of numbers or characters: arrays in C and its relatives, and an assembler's data lines.

Most runs of numbers are tables, so one is decoded only from a magic number on. That also tells
how wide its values are.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from bifconv.carving.buffers import gather
from bifconv.carving.literals.syntax import ESCAPE, Cursor, Run, comment, unescape
from bifconv.formats.detection import BRIG_MAGIC, ENCRYPTED_BIF_MAGIC
from bifconv.structs import bundles, cal, elf, hsa

_WIDTHS = (1, 2, 4, 8)
_VALUES_TO_JUDGE = 8
_HEADS = (
    *(
        elf.MAGIC + bytes([elf_class, 1, 1, abi])
        for elf_class in (1, 2)
        for abi in (0, hsa.OSABI_HSA, cal.OSABI_CAL)
    ),
    *(
        bundles.CCOB_MAGIC + bytes([version, 0, method, 0])
        for version in (1, 2, 3)
        for method in range(len(bundles.METHODS))
    ),
    bundles.BUNDLE_MAGIC[:8],
    BRIG_MAGIC,
    ENCRYPTED_BIF_MAGIC,
    b"\x1f\x8b\x08\0\0\0\0\0",
    b"\x1f\x8b\x08\x08",
    b"\xfd7zXZ\0\0\1",
    b"\xfd7zXZ\0\0\4",
    b"\x28\xb5\x2f\xfd",
    b"BZh9",
    b"PK\3\4",
    b"7z\xbc\xaf\x27\x1c\0\4",
)
"""How the files start that are worth decoding. A 64-bit word in decimal needs all eight bytes."""
_MAGICS = tuple(dict.fromkeys(head[:4] for head in _HEADS))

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


_AFTER_VALUE = _SUFFIX + _filler(4000) + b"*+"
_ONE_VALUE = re.compile(rb"(%b|%b)%b" % (_NUMBER, _CHARACTER, _AFTER_VALUE))
_MANY_VALUES = re.compile(rb"(?:(?:%b|%b)%b){1,65536}+" % (_NUMBER, _CHARACTER, _AFTER_VALUE))


def runs(text: memoryview) -> Iterator[Run]:
    """The bytes of each run of values, from the first magic number in it."""
    cursor = Cursor(text)
    while start := _magic_number().search(text, cursor.position):
        cursor.position = start.start()
        first_values = b"".join(islice(cursor.take_all(_ONE_VALUE), _VALUES_TO_JUDGE))
        if width := _width(first_values):
            cursor.position = start.start()
            pieces = (_decode(values, width) for values in cursor.take_all(_MANY_VALUES))
            yield Run("array", start.start(), gather(pieces))
        cursor.position = max(cursor.position, start.end())


def _width(values: bytes) -> int | None:
    """The fewest bytes for each value that hold them all and give a magic number."""
    numbers = [_number(value) for value in _ONE_VALUE.findall(values)]
    for width in _WIDTHS:
        fits = all(abs(number) < 1 << 8 * width for number in numbers)
        if fits and _decode(values, width).startswith(_MAGICS):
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
    """Matches the first character of a magic number, in values of any width."""
    gap = _SUFFIX + _filler(200) + b"{1,8}+"
    hexadecimal, others = [], []
    for first, *rest in _magics_as_values():
        # Two values are enough to pass over nearly all that is not a magic number.
        tail = b"".join(gap + _any_spelling(value) for value in rest[:2]) or rb"(?![0-9a-fA-F])"
        hexadecimal.append(_hex_digits(first) + tail)
        others += [spelling + tail for spelling in _other_spellings(first)]
    # In hexadecimal, a 64-bit word ends with the magic number, whatever its other half is.
    hexadecimal.append(rb"[0-9a-fA-F]{1,8}(?:%b)" % b"|".join(map(_low_half, _MAGICS)))
    choices = rb"0[xX]0*+(?:%b)|%b" % (b"|".join(hexadecimal), b"|".join(others))
    # Matching one character before the rest lets re skip ahead, which is ten times as fast.
    return re.compile(rb"[-0-9'](?<![\w.].)(?<=(?=%b).)" % choices)


def _magics_as_values() -> list[list[bytes]]:
    """Each magic number, split into values of each width."""
    magics = []
    for magic in _MAGICS:
        for width in (1, 2, 4):
            magics.append([magic[at : at + width] for at in range(0, len(magic), width)])
    return magics + [[head] for head in _HEADS if len(head) == 8]


def _low_half(magic: bytes) -> bytes:
    return b"(?i:%b)" % magic[::-1].hex().encode()


def _any_spelling(value: bytes) -> bytes:
    return rb"(?:0[xX]0*+%b|%b)" % (_hex_digits(value), b"|".join(_other_spellings(value)))


def _hex_digits(value: bytes) -> bytes:
    return b"(?i:%b)" % value[::-1].hex().lstrip("0").encode()


def _other_spellings(value: bytes) -> list[bytes]:
    """Patterns for a value in decimal and, if it is one byte, in octal and as a character."""
    number = int.from_bytes(value, "little")
    spellings = [b"%d" % number]
    if (signed := int.from_bytes(value, "little", signed=True)) < 0:
        spellings.append(b"%d" % signed)
    if len(value) == 1:
        spellings.append(b"00*+%o" % number)
        escaped = rb"\\x0?%b|\\0{0,2}%o|\\[a-z]" % (_hex_digits(value), number)
        spellings.append(b"'(?:%b|%b)'" % (re.escape(value), escaped))
    return spellings
