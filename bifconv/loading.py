"""`load`: from a path or bytes to a `Binary`."""

import mmap
import os
import pkgutil
import stat
from collections.abc import Callable
from functools import cache

from bifconv import formats, limits
from bifconv.bif.file import Bif
from bifconv.collector import without_collection
from bifconv.errors import Context, FileError, LimitError, RefusedError, WrongFormatError
from bifconv.model import Binary
from bifconv.structs.record import Buffer

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# Named and not imported: converting a BIF should not pay for MessagePack or zstd.
_CLASSES = {
    "bif": "bifconv.bif.file:Bif",
    "cal": "bifconv.payloads.cal_file:CalFile",
    "code-object": "bifconv.hsa.code_object:CodeObject",
    "bundle": "bifconv.bundles.bundle:Bundle",
    "host": "bifconv.bundles.bundle:HostProgram",
}
_WHY_NOT_BIF = (
    "its code follows HSA's calling convention and carries other metadata, "
    "so no relabelling could turn it into a BIF or back"
)
# Opening a FIFO must not wait for a writer. Windows has neither FIFOs nor the flag.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_IDENTIFY_BEFORE_READING = 4 * limits.MIB


def load(source: Source) -> Binary:
    """Read a BIF, a CAL image, a code object, a bundle, or a host program with bundles.

    `source` is a path or the file's bytes. The format is told from the content, and payloads are
    decoded when they are first used.
    """
    return _load(source, None, only_bif=False)


def load_bif(source: Source) -> Bif:
    """`load` for callers that take nothing but a BIF, and so need not parse anything else."""
    return require_bif(_load(source, None, only_bif=True))


def parse(data: bytes, name: str, *, only_bif: bool = False) -> Binary:
    """`load` for bytes that have a name to give in errors."""
    return _load(data, name, only_bif)


def require_bif(binary: Binary) -> Bif:
    """`binary`, if it is a BIF."""
    if isinstance(binary, Bif):
        return binary
    kind = formats.KINDS.get(binary.format) or formats.Kind(None, f"broken ({binary.problems[0]})")
    error = _wrong_format(kind, only_bif=True)
    raise RefusedError(error.reason, binary.path)


@without_collection
def _load(source: Source, name: str | None, only_bif: bool) -> Binary:
    if isinstance(source, bytes | bytearray | memoryview):
        with Context(name):
            return _parser(_format(source, only_bif))(bytes(source), name)
    path = os.fspath(source)
    with Context(path):
        data = read_file(path, lambda mapped: _format(mapped, only_bif))
        return _parser(_format(data, only_bif))(data, path)


@cache
def _parser(format_name: str) -> Callable[[bytes, str | None], Binary]:
    parser: Callable[[bytes, str | None], Binary] = pkgutil.resolve_name(
        _CLASSES[format_name]
    ).parse
    return parser


def _format(data: Buffer | bytearray, only_bif: bool) -> str:
    kind = formats.identify(memoryview(data) if isinstance(data, bytearray) else data)
    if kind.format is None or (only_bif and kind is not formats.BIF):
        raise _wrong_format(kind, only_bif)
    return kind.format


def _wrong_format(kind: formats.Kind, only_bif: bool) -> WrongFormatError:
    wanted = "a BIF" if only_bif else "a BIF, CAL image, code object or bundle"
    why = f"; {_WHY_NOT_BIF}" if kind in (formats.CODE_OBJECT, formats.BUNDLE, formats.HOST) else ""
    return WrongFormatError(f"not {wanted}: it is {kind.noun}{why}")


def open_regular(path: str) -> tuple[int, int]:
    """A descriptor for reading a regular file, and its size."""
    descriptor = os.open(path, _OPEN_FLAGS)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise FileError("it is a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file")
    return descriptor, status.st_size


def read_file(path: str, vet: Callable[[mmap.mmap], object] | None = None) -> bytes:
    """A regular file's bytes. `vet` sees a large one first, and may spare us reading it."""
    descriptor, size = open_regular(path)
    try:
        if size <= _IDENTIFY_BEFORE_READING:
            data = os.read(descriptor, size + 1)
            if len(data) == size:
                return data
            os.lseek(descriptor, 0, os.SEEK_SET)
        elif vet:
            with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as mapped:
                vet(mapped)
        if size > limits.FILE_BYTES:
            raise LimitError(f"it has {size:,} bytes; the limit is {limits.FILE_BYTES:,}")
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.readall()
    finally:
        os.close(descriptor)
