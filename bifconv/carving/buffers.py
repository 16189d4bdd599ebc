"""Views of data too large to hold. A mapping lives for as long as any view of it does."""

import io
import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from bifconv.formats.loading import open_regular
from bifconv.limits import MIB

_IN_MEMORY = 8 * MIB
_MAPPED_AT_ONCE = MIB // 4


def map_file(path: str) -> memoryview:
    """A file's contents."""
    descriptor, size = open_regular(path)
    with open(descriptor, "rb", buffering=0) as file:
        if size <= _IN_MEMORY:
            return memoryview(file.readall())
        return memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))


def map_open_file(file: IO[bytes]) -> memoryview | None:
    """The rest of an open file, if it is a large one on a disk and not a pipe or a wrapper."""
    if not isinstance(file, io.BufferedReader) or not isinstance(file.raw, io.FileIO):
        return None
    if os.fstat(file.fileno()).st_size <= _IN_MEMORY:
        return None
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[file.tell() :]


def gather(chunks: Iterable[bytes]) -> memoryview:
    """Chunks as one buffer: in memory if it is small, or else in a temporary file."""
    rest: Iterator[bytes] = iter(chunks)
    held, size = [], 0
    for chunk in rest:
        held.append(chunk)
        size += len(chunk)
        if size > _IN_MEMORY:
            break
    else:
        return memoryview(b"".join(held))
    with tempfile.TemporaryFile() as file:
        for chunk in chain(held, rest):
            # The empty stretches of a disk image need no room here either.
            if chunk == bytes(len(chunk)):
                file.seek(len(chunk), os.SEEK_CUR)
            else:
                file.write(chunk)
        file.truncate()
        file.flush()
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def release_pages(view: memoryview) -> None:
    """Let the system take back the pages of a mapping that have been looked at."""
    if isinstance(view.obj, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        view.obj.madvise(mmap.MADV_DONTNEED)


def chunks_of(file: "IO[bytes] | ViewFile", size: int = MIB) -> Iterator[bytes]:
    """The rest of a file, a piece at a time."""
    return iter(partial(file.read, size), b"")


class ViewFile(io.RawIOBase):
    """A view as a file, for zipfile and tarfile. BytesIO would copy it."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._position = 0
        self._touched = 0
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: len(self._view)}
        position = origins[whence] + offset
        if position < 0:
            # zipfile expects an OSError here, and our reader of tar a ValueError. This is both.
            raise io.UnsupportedOperation("seek before the start")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> Any:
        end = len(self._view) if size is None or size < 0 else self._position + size
        data = bytes(self._view[self._position : end])
        self._position += len(data)
        self.bytes_read += len(data)
        # The system maps some pages around each that is touched, so a small read counts for more.
        self._touched += max(len(data), _MAPPED_AT_ONCE)
        if self._touched > _IN_MEMORY:
            self._touched = 0
            release_pages(self._view)
        return data
