"""Compressed streams: gzip, zlib, xz, lzma, bzip2 and zstd.

The standard library's file classes cannot say where a stream ends, which matters inside a disk
image, so its decompressors are driven here. Python can be built without lzma, bz2 or zstd, and so
each is imported when a stream needs it.
"""

import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from bifconv.carving.buffers import ViewFile
from bifconv.carving.containers.container import Container, Member
from bifconv.errors import BifError, DamagedError, RefusedError, TruncatedError
from bifconv.inflating import ZlibDecompressor
from bifconv.limits import MIB

_STEP = 1 << 16
_XZ_FLAGS, _XZ_FLAGS_CRC = slice(6, 8), slice(8, 12)


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Decoder(NamedTuple):
    decompressor: Decompressor
    error: type[Exception]
    """What it raises on damage."""


@dataclass(frozen=True)
class Codec:
    name: str
    """What stands in `within` for a stream."""
    new_decoder: Callable[[], Decoder]
    sequel: re.Pattern[bytes] | None = None
    """Matches the padding, if any, before another stream that continues the same data."""

    def members(self, container: Container) -> Iterator[Member]:
        """The stream as one member. What it gives before any damage is still searched."""
        failures: list[BifError] = []

        def until_damage() -> Iterator[bytes]:
            try:
                yield from self.chunks(container)
            except DamagedError as error:
                failures.append(error)

        if content := container.inflated(until_damage()):
            yield Member(self.name, content)
        if failures:
            raise failures[0]

    def chunks(self, container: Container) -> Iterator[bytes]:
        """The inflated bytes of the stream and of those that continue it."""
        file = ViewFile(container.view)
        yield from self._one_stream(container, file)
        while self.sequel and (padding := self.sequel.match(container.view, container.length)):
            file.seek(padding.end())
            yield from self._one_stream(container, file)

    def _one_stream(self, container: Container, file: ViewFile) -> Iterator[bytes]:
        try:
            stream, damage = self.new_decoder()
        except ImportError as error:
            reason = f"the {self.name} stream is not opened: this Python lacks {error.name}"
            raise RefusedError(reason) from None
        has_output = False
        while not stream.eof:
            was_hungry = stream.needs_input
            piece = file.read(_STEP) if was_hungry else b""
            try:
                chunk = stream.decompress(piece, MIB)
            except damage as error:
                raise DamagedError(f"the {self.name} stream is damaged: {error}") from None
            if was_hungry and not (piece or chunk or stream.eof):
                raise TruncatedError(f"truncated: the {self.name} stream has no end")
            has_output = has_output or bool(chunk)
            container.examined = file.tell() - len(stream.unused_data)
            if stream.eof or (has_output and stream.needs_input):
                container.length = container.examined
            yield chunk


def _zlib(window_bits: int) -> Decoder:
    return Decoder(ZlibDecompressor(window_bits), zlib.error)


def _lzma() -> Decoder:
    import lzma

    return Decoder(lzma.LZMADecompressor(), lzma.LZMAError)


def _bzip2() -> Decoder:
    import bz2

    return Decoder(bz2.BZ2Decompressor(), OSError)


def _zstd() -> Decoder:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    # The default refuses what `zstd --long=31` writes.
    window = zstd.DecompressionParameter.window_log_max
    _, largest = window.bounds()
    return Decoder(zstd.ZstdDecompressor(options={window: largest}), zstd.ZstdError)


def has_xz_header(view: memoryview, start: int) -> bool:
    header = view[start:]
    return zlib.crc32(header[_XZ_FLAGS]).to_bytes(4, "little") == header[_XZ_FLAGS_CRC]


GZIP = Codec("gzip", partial(_zlib, zlib.MAX_WBITS | 16), re.compile(rb"(?=\x1f\x8b\x08)"))
ZLIB = Codec("zlib", partial(_zlib, zlib.MAX_WBITS))
XZ = Codec("xz", _lzma, re.compile(rb"(?:\0{4}){0,4096}+(?=\xfd7zXZ\0)"))
LZMA = Codec("lzma", _lzma)
BZIP2 = Codec("bzip2", _bzip2, re.compile(rb"(?=BZh[1-9](?:1AY&SY|\x17rE8P\x90))"))
ZSTD = Codec("zstd", _zstd, re.compile(rb"(?=\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"))
