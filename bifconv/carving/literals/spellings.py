"""A regular expression for the magic numbers, in each way that source code can write them."""

import re
from collections.abc import Iterable

from bifconv.formats.detection import BRIG_MAGIC, ENCRYPTED_BIF_MAGIC
from bifconv.structs import bundles, cal, elf, hsa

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
MAGICS = tuple(dict.fromkeys(head[:4] for head in _HEADS))


def magic_number(gap: bytes) -> bytes:
    """Matches the first character of what is likely a magic number, in values of any width.

    `gap` matches what stands between two values. Any magic number's first value may be followed
    by any one's second, which keeps the pattern small.
    """
    first, second, third = (_one_of(magic[at : at + 1] for magic in MAGICS) for at in range(3))
    as_bytes = first + gap + second + gap + third
    as_halves = (
        _one_of(magic[:2] for magic in MAGICS) + gap + _one_of(magic[2:] for magic in MAGICS)
    )
    as_word = _one_of((*MAGICS, *_HEADS))
    # In hexadecimal, a 64-bit word ends with the magic number, whatever its other half is.
    low_halves = b"|".join(_hex_digits(magic[::-1].hex()) for magic in MAGICS)
    as_long_word = rb"0[xX][0-9a-fA-F]{9,16}+(?<=%b)" % low_halves
    choices = b"|".join((as_bytes, as_halves, as_word, as_long_word))
    # Matching one character before the rest lets re skip ahead, which is ten times as fast.
    return rb"[-0-9'](?<![\w.].)(?<=(?=%b).)" % choices


def _one_of(values: Iterable[bytes]) -> bytes:
    """A pattern for any of some little-endian values."""
    decimal, hexadecimal, octal, characters = [], [], [], []
    for value in dict.fromkeys(values):
        number = int.from_bytes(value, "little")
        decimal.append(b"%d" % number)
        if (signed := int.from_bytes(value, "little", signed=True)) < 0:
            decimal.append(b"%d" % signed)
        digits = _hex_digits(f"{number:x}")
        if len(value) <= 4:
            hexadecimal.append(digits)
        if len(value) == 1:
            octal.append(b"%o" % number)
            characters.append(rb"%b|\\x0?%b|\\0{0,2}%o" % (re.escape(value), digits, number))
    choices = [rb"0[xX]0*+(?:%b)" % b"|".join(hexadecimal), *decimal]
    if characters:
        choices.append(rb"00*+(?:%b)" % b"|".join(octal))
        choices.append(rb"'(?:%b|\\[a-z])'" % b"|".join(characters))
    return rb"(?:%b)(?![0-9a-fA-F])" % b"|".join(choices)


def _hex_digits(digits: str) -> bytes:
    """A pattern for digits in either case. re's own flag for that is slower."""
    return re.sub("[a-f]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", digits).encode()
