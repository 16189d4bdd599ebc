"""The records of clang's offload bundles, plain and compressed (CCOB)."""

from typing import Annotated, NamedTuple

import construct as cs

from bifconv.structs.record import U16, U32, U64, Record, Word, by_bits

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
CCOB_MAGIC = b"CCOB"
FATBIN_SECTION = ".hip_fatbin"
METHODS = ("zlib", "zstd")


class BundleHeader(NamedTuple):
    magic: Annotated[bytes, cs.Bytes(24)]
    entry_count: U64


class BundleEntry(NamedTuple):
    """The entry's ID follows, with no NUL."""

    offset: U64
    size: U64
    id_length: U64


class CcobPrefix(NamedTuple):
    magic: Annotated[bytes, cs.Bytes(4)]
    version: U16
    method: U16


class Ccob1Sizes(NamedTuple):
    plain_size: U32
    hash: Annotated[bytes, cs.Bytes(8)]


class CcobSizes(NamedTuple):
    total_size: Word
    plain_size: Word
    hash: Annotated[bytes, cs.Bytes(8)]


BUNDLE_HEADER = Record(BundleHeader)
BUNDLE_ENTRY = Record(BundleEntry)
CCOB_PREFIX = Record(CcobPrefix)
CCOB_1_SIZES = Record(Ccob1Sizes)
CCOB_SIZES = dict(zip((2, 3), by_bits(CcobSizes).values(), strict=True))
"""What follows the prefix, by version."""
