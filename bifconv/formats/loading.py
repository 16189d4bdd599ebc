"""`load`: from a path, bytes or an open file to a `Binary`."""

import mmap
import os
import pkgutil
import stat
from collections.abc import Callable
from functools import cache
from typing import IO, TypeGuard

from bifconv import limits
from bifconv.errors import (
    Context,
    FileError,
    LimitError,
    RefusedError,
    UsageError,
    WrongFormatError,
)
from bifconv.formats import detection
from bifconv.formats.bif.file import Bif
from bifconv.model import Binary
from bifconv.structs.elf import MAGIC as ELF_MAGIC
from bifconv.structs.record import Buffer

Source = Binary | str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
"""What every function takes for a binary: a loaded one, a path, bytes, or an open file."""

# Named and not imported: converting a BIF should not pay for MessagePack or zstd.
_CLASSES = {
    "bif": "bifconv.formats.bif.file:Bif",
    "cal": "bifconv.formats.cal:CalFile",
    "code-object": "bifconv.formats.hsa.code_object:CodeObject",
    "bundle": "bifconv.formats.bundles.bundle:Bundle",
    "host": "bifconv.formats.bundles.bundle:HostProgram",
}
_SUCCESSORS = (detection.CODE_OBJECT, detection.BUNDLE, detection.HOST)
_WHY_NOT_BIF = (
    "its code follows HSA's calling convention and carries other metadata, "
    "so no relabelling could turn it into a BIF or back"
)
# Opening a FIFO must not wait for a writer. Windows has neither FIFOs nor the flag.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_IDENTIFY_BEFORE_READING = 4 * limits.MIB


def load(source: Source) -> Binary:
    """Read a BIF, a CAL image, a code object, a bundle, or a host program with bundles.

    `source` is a path, the file's bytes, or a file that is open in binary mode. The format is told
    from the content, and payloads are decoded when they are first used.
    """
    return _load(source, only_bif=False)


def is_source(value: object) -> TypeGuard[Source]:
    """Whether `value` is one binary, and not a collection of them."""
    kinds = Binary, str, os.PathLike, bytes, bytearray, memoryview
    return isinstance(value, kinds) or hasattr(value, "read")


def load_bif(source: Source) -> Bif:
    """`load`, for callers that take nothing but a BIF."""
    binary = _load(source, only_bif=True)
    if isinstance(binary, Bif):
        return binary
    kind = detection.KINDS.get(binary.format)
    if kind is None:
        kind = detection.Kind(None, f"broken ({binary.problems[0]})")
    raise RefusedError(_wrong_format(kind, only_bif=True), binary.path)


def parse(data: bytes, name: str | None, *, only_bif: bool = False) -> Binary:
    """`load`, for bytes that have a name to give in errors."""
    with Context(name):
        return _parser(_format(data, only_bif))(data, name)


def _load(source: Source, only_bif: bool) -> Binary:
    if isinstance(source, Binary):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return parse(bytes(source), None, only_bif=only_bif)
    if isinstance(source, str | os.PathLike):
        name: str | None = os.fspath(source)
        with Context(name):
            data = read_file(os.fspath(source), lambda mapped: _format(mapped, only_bif))
    else:
        name = _name_of(source)
        with Context(name):
            data = read_stream(source)
    return parse(data, name, only_bif=only_bif)


def _name_of(file: IO[bytes]) -> str | None:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else None


@cache
def _parser(format_name: str) -> Callable[[bytes, str | None], Binary]:
    binary_class = pkgutil.resolve_name(_CLASSES[format_name])
    parser: Callable[[bytes, str | None], Binary] = binary_class.parse
    return parser


def _format(data: Buffer, only_bif: bool) -> str:
    kind = detection.identify(data)
    if kind.format is None or (only_bif and kind is not detection.BIF):
        raise WrongFormatError(_wrong_format(kind, only_bif))
    return kind.format


def _wrong_format(kind: detection.Kind, only_bif: bool) -> str:
    wanted = "a BIF" if only_bif else "a BIF, CAL image, code object or bundle"
    message = f"not {wanted}: it is {kind.noun}"
    if kind in _SUCCESSORS:
        message += f"; {_WHY_NOT_BIF}"
    return message


def open_regular(path: str) -> tuple[int, int]:
    """A descriptor for reading a regular file, and its size."""
    descriptor = os.open(path, _OPEN_FLAGS)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise FileError("it is a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file")
    return descriptor, status.st_size


def read_file(path: str, vet: Callable[[Buffer], object] | None = None) -> bytes:
    """A regular file's bytes. `vet` sees a large file first, and raises if it is not wanted."""
    descriptor, size = open_regular(path)
    with open(descriptor, "rb", buffering=0) as file:
        if vet and size > _IDENTIFY_BEFORE_READING:
            _vet_large(file, vet)
        if size > limits.FILE_BYTES:
            raise LimitError(f"it has {size:,} bytes; the limit is {limits.FILE_BYTES:,}")
        return file.readall()


def _vet_large(file: IO[bytes], vet: Callable[[Buffer], object]) -> None:
    try:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, OverflowError):
        # There is no room to map it. Its start tells what it is, but an ELF's tables lie anywhere.
        start = file.read(_IDENTIFY_BEFORE_READING)
        file.seek(0)
        if not start.startswith(ELF_MAGIC):
            vet(start)
    else:
        with mapped:
            vet(mapped)


def read_stream(file: IO[bytes]) -> bytes:
    """The rest of an open file, which may be a pipe."""
    if not hasattr(file, "read"):
        raise UsageError(f"expected a path, bytes or an open file, not {type(file).__name__}")
    if isinstance(file.read(0), str):
        raise UsageError("it is open as text; open it with mode 'rb'")
    data = bytearray()
    while chunk := file.read(limits.MIB):
        data += chunk
        if len(data) > limits.FILE_BYTES:
            raise LimitError(f"more than the limit of {limits.FILE_BYTES:,} bytes")
    return bytes(data)
