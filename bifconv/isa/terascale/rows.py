"""What the decoders of clauses return."""

import struct

UNIT = 8
"""Addresses count units of this many bytes."""

Row = tuple[bool, str, str, tuple[str, ...], tuple[str, ...]]
"""Whether it starts a group or is a fetch, then its ALU slot, mnemonic, operands and modifiers.

There is one for every instruction, and a named tuple would cost a fifth of the whole time.
"""

UNDECODED = ".long"
LITERAL = ".literal"


def hex_words(data: bytes) -> tuple[str, ...]:
    return tuple([f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", data)])


def undecoded(data: bytes) -> Row:
    """The row for words that are no instruction."""
    return False, "", UNDECODED, hex_words(data), ()
