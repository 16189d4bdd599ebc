"""What the decoders of clauses return: a row for each instruction or piece of data."""

import struct

UNIT = 8
"""Addresses count units of this many bytes."""
UNDECODED = ".long"

_MNEMONIC_WIDTH = 11


class Form:
    """The part of a row that many rows share, with its text made once."""

    __slots__ = ("destination", "head", "mnemonic", "modifiers", "slot", "tail")

    def __init__(
        self,
        mnemonic: str,
        modifiers: tuple[str, ...] = (),
        *,
        slot: str = "",
        destination: tuple[str, ...] = (),
        has_operands: bool = True,
    ) -> None:
        self.mnemonic = mnemonic
        self.modifiers = modifiers
        self.slot = slot
        """The slot of an ALU instruction in its group."""
        self.destination = destination
        """The destination of an ALU instruction, if it has one."""
        name = f"{slot}: {mnemonic.ljust(_MNEMONIC_WIDTH)}" if slot else mnemonic
        self.head = f"{name} {', '.join((*destination, ''))}"
        """The text before the row's own operands."""
        if not has_operands:
            self.head = self.head.rstrip(", ")
        self.tail = " ".join(("", *modifiers))
        """The text after them."""


Row = tuple[bool, Form, tuple[str, ...]]
"""Whether it starts a group or is a fetch, its form, and the operands that the form lacks.

It is a plain tuple because a named one takes several times as long to make.
"""

UNDECODED_FORM = Form(UNDECODED)
LITERAL_FORM = Form(".literal")


def hex_words(data: bytes) -> tuple[str, ...]:
    return tuple([f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", data)])


def undecoded(data: bytes) -> Row:
    """The row for words that are no instruction."""
    return False, UNDECODED_FORM, hex_words(data)
