"""The payload of a kernel's `header` symbol."""

from typing import NamedTuple

import construct as cs

LIMIT_WORK_GROUP, PRINTF, ADDRESSES_64 = 1, 2, 8
NEWEST_VERSION = 1
SIZE = 32


class KernelHeader(NamedTuple):
    """A kernel's memory needs in bytes. Version 0 leaves both region sizes zero."""

    private_size: int = 0
    local_size: int = 0
    hw_private_size: int = 0
    hw_local_size: int = 0
    flags: int = 0
    """Those above; 4 is fixed private memory, 0x40 reads images and 0x80 writes them."""
    version: int = NEWEST_VERSION
    region_size: int = 0
    hw_region_size: int = 0
    length: int = SIZE
    """Bytes stored, up to 32. AMD reads a shorter header as if zeros followed."""
    extra: bytes = b""
    """What follows the 32nd byte, which AMD ignores."""


WORDS = KernelHeader._fields[:8]
_SCHEMA = cs.Struct(*(name / cs.Int32ul for name in WORDS))
_COMPILED = _SCHEMA.compile()


def decode(data: bytes) -> KernelHeader:
    """A header of any length."""
    fields = _COMPILED.parse(data.ljust(SIZE, b"\0"))
    return KernelHeader._make((*map(fields.get, WORDS), min(len(data), SIZE), data[SIZE:]))


def encode(header: KernelHeader) -> bytes:
    """The inverse of `decode`."""
    data: bytes = _SCHEMA.build(header._asdict())
    return data + header.extra if header.length >= SIZE else data[: header.length]


KernelHeaderSymbol: "cs.Construct[KernelHeader, KernelHeader]" = cs.ExprAdapter(
    cs.GreedyBytes, lambda data, _: decode(data), lambda header, _: encode(header)
)
"""Parses a header of any length to a `KernelHeader`, and builds the same bytes from that."""
