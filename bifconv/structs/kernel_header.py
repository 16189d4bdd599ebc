"""The payload of a kernel's `header` symbol."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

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


WORDS = tuple(name for name in KernelHeader._fields if name not in ("length", "extra"))
"""The names of the eight 32-bit fields."""


class _KernelHeaderStruct(cs.Struct):
    """A Struct that takes all the rest of its stream, however short or long that is."""

    if TYPE_CHECKING:

        def parse(self, data: Any, **context: Any) -> KernelHeader: ...  # type: ignore[override]

        def build(self, obj: KernelHeader | dict[str, Any] | None, **context: Any) -> bytes: ...

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        data = cs.stream_read_entire(stream, path)
        padded = io.BytesIO(data.ljust(SIZE, b"\0"))
        fields = super()._parse(padded, context, path)
        words = {name: fields[name] for name in WORDS}
        return KernelHeader(**words, length=min(len(data), SIZE), extra=data[SIZE:])

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        fields = obj._asdict() if isinstance(obj, KernelHeader) else obj or {}
        words = io.BytesIO()
        super()._build(fields, words, context, path)
        data = words.getvalue() + fields.get("extra", b"")
        if fields.get("length", SIZE) < SIZE:
            data = data[: fields["length"]]
        cs.stream_write(stream, data, len(data), path)
        return obj


KernelHeaderSymbol = _KernelHeaderStruct(
    *(name / cs.Default(cs.Int32ul, KernelHeader._field_defaults[name]) for name in WORDS)
)
"""Parses a header of any length to a `KernelHeader`. Builds from one, or from a dict of fields."""


# Most kernels have one of a few headers, and parsing one takes a tenth of the time of `info`.
_parse_and_remember = lru_cache(maxsize=256)(KernelHeaderSymbol.parse)


def decode(data: bytes) -> KernelHeader:
    """A header of any length."""
    if len(data) > SIZE:
        return KernelHeaderSymbol.parse(data)
    return _parse_and_remember(bytes(data))


def encode(header: KernelHeader) -> bytes:
    """The inverse of `decode`."""
    return KernelHeaderSymbol.build(header)
