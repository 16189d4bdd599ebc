"""The compressed bundle (CCOB), versions 1 to 3, in zlib or zstd."""

import hashlib
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple

from bifconv import limits
from bifconv.errors import DamagedError, LimitError, TruncatedError
from bifconv.inflating import ZlibDecompressor
from bifconv.structs.bundles import CCOB_1_SIZES, CCOB_MAGIC, CCOB_PREFIX, CCOB_SIZES, METHODS
from bifconv.structs.record import Buffer, truncated

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STEP = 1 << 16
_CHUNK = 4 * limits.MIB


class Compression(NamedTuple):
    version: int
    method: str


def inflate(data: Buffer, take: Callable[[bytes], object]) -> tuple[Compression, int]:
    """Pass the plain bundle to `take` piece by piece, then check its size and hash.

    Returns how it was compressed, and the length of the CCOB that starts `data`.
    """
    _, version, method = CCOB_PREFIX.parse(data)
    if version not in (1, *CCOB_SIZES) or method >= len(METHODS):
        raise DamagedError(f"byte 4: unknown CCOB version {version} or method {method}")
    if version == 1:
        cursor, end = CCOB_PREFIX.size + CCOB_1_SIZES.size, len(data)
        plain_size, expected_hash = CCOB_1_SIZES.parse(data, CCOB_PREFIX.size)
    else:
        cursor = CCOB_PREFIX.size + CCOB_SIZES[version].size
        end, plain_size, expected_hash = CCOB_SIZES[version].parse(data, CCOB_PREFIX.size)
    if end > len(data):
        raise truncated("the compressed bundle", end, len(data))
    most = max(limits.INFLATED_BUNDLE_FLOOR, limits.INFLATED_BUNDLE_RATIO * end)
    if plain_size > min(most, limits.INFLATED_BUNDLE_BYTES):
        raise LimitError(
            f"{end:,} bytes claim to inflate to {plain_size:,}, which is past the limit"
        )

    digest, produced = hashlib.md5(usedforsecurity=False), 0
    stream = zstd.ZstdDecompressor() if METHODS[method] == "zstd" else ZlibDecompressor()
    while not stream.eof:
        piece = b""
        if stream.needs_input:
            if cursor >= end:
                raise TruncatedError(
                    f"truncated: the {METHODS[method]} stream stops at byte {end:,}"
                )
            piece = bytes(data[cursor : min(cursor + _STEP, end)])
            cursor += len(piece)
        try:
            chunk = stream.decompress(piece, _CHUNK)
        except (zlib.error, zstd.ZstdError) as error:
            raise DamagedError(f"the {METHODS[method]} stream is damaged: {error}") from None
        produced += len(chunk)
        if produced > plain_size:
            break
        digest.update(chunk)
        take(chunk)
    if produced != plain_size:
        raise DamagedError(
            f"it does not inflate to the {plain_size:,} bytes that its header states"
        )
    if digest.digest()[:8] != expected_hash:
        raise DamagedError("the hash in its header is not that of its contents")
    length = cursor - len(stream.unused_data) if version == 1 else end
    return Compression(version, METHODS[method]), length


def compress(plain: bytes, compression: Compression) -> bytes:
    """A CCOB of a plain bundle."""
    version, method = compression
    packed = zstd.compress(plain) if method == "zstd" else zlib.compress(plain)
    digest = hashlib.md5(plain, usedforsecurity=False).digest()[:8]
    prefix = CCOB_PREFIX.build((CCOB_MAGIC, version, METHODS.index(method)))
    if version == 1:
        return prefix + CCOB_1_SIZES.build((len(plain), digest)) + packed
    total = len(prefix) + CCOB_SIZES[version].size + len(packed)
    return prefix + CCOB_SIZES[version].build((total, len(plain), digest)) + packed
