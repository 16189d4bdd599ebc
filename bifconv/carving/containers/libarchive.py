"""The few calls of libarchive that read an archive in memory, with one format enabled.

On Linux the library comes in the wheel of `archi`. That package's own classes are not used: they
enable every format and filter, so any text is an mtree file and some filters start programs.
macOS and Windows come with libarchive.
"""

import ctypes
import ctypes.util
import os
import stat
import sys
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_ushort, c_void_p
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from stringzilla import Str

from bifconv.errors import RefusedError
from bifconv.text import decode

_EOF, _OK, _WARN = 1, 0, -20
_FIRST_FILTER = 0
_READER = [c_void_p]
_PROTOTYPES = {
    "archive_read_new": (c_void_p, []),
    "archive_read_free": (c_int, _READER),
    "archive_read_open_memory": (c_int, [*_READER, c_void_p, c_size_t]),
    "archive_read_next_header": (c_int, [*_READER, POINTER(c_void_p)]),
    "archive_read_data_block": (
        c_int,
        [*_READER, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_int64)],
    ),
    "archive_filter_bytes": (c_int64, [*_READER, c_int]),
    "archive_error_string": (c_char_p, _READER),
    "archive_entry_pathname": (c_char_p, [c_void_p]),
    "archive_entry_pathname_utf8": (c_char_p, [c_void_p]),
    "archive_entry_filetype": (c_ushort, [c_void_p]),
    "archive_entry_size": (c_int64, [c_void_p]),
    "archive_entry_is_encrypted": (c_int, [c_void_p]),
}


class ArchiveError(Exception):
    """libarchive's own words for a failure."""


class Entry(NamedTuple):
    name: str
    size: int
    is_encrypted: bool


@cache
def _library() -> ctypes.CDLL:
    if sys.platform == "win32":
        path = os.path.join(
            os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "archiveint.dll"
        )
    elif sys.platform == "darwin":
        path = "/usr/lib/libarchive.2.dylib"
    elif (archi := find_spec("archi")) and archi.origin:
        # A symbol is also sought in the libraries that an extension links to.
        path = archi.origin
    else:
        path = ctypes.util.find_library("archive") or "libarchive.so"
    library = ctypes.CDLL(path)
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Archive:
    """An open archive, to be used in `contextlib.closing`."""

    def __init__(self, view: memoryview, features: tuple[str, ...]) -> None:
        """`features` end the names of `archive_read_support_` functions, as "format_cab" does."""
        try:
            self._library = _library()
            enablers = [self._library[f"archive_read_support_{name}"] for name in features]
        except (OSError, AttributeError) as error:
            raise RefusedError(f"it is not opened: libarchive is not usable ({error})") from None
        # ctypes cannot take the address of a read-only buffer.
        self._text = Str(view)
        self._addresses = range(self._text.address, self._text.address + len(view))
        self._handle = c_void_p(self._library.archive_read_new())
        for enable in enablers:
            enable(self._handle)

    def close(self) -> None:
        self._library.archive_read_free(self._handle)

    @property
    def position(self) -> int:
        """How many bytes of the view have been consumed."""
        return max(0, int(self._library.archive_filter_bytes(self._handle, _FIRST_FILTER)))

    def entries(self) -> Iterator[Entry]:
        """The entries that can hold data."""
        library, entry = self._library, c_void_p()
        start, size = self._addresses.start, len(self._addresses)
        if library.archive_read_open_memory(self._handle, start, size) != _OK:
            raise self._error()
        while (status := library.archive_read_next_header(self._handle, byref(entry))) != _EOF:
            # A warning here is about a name or an attribute. The data can still be read.
            if status not in (_OK, _WARN):
                raise self._error()
            if library.archive_entry_filetype(entry) in (stat.S_IFDIR, stat.S_IFLNK):
                continue
            name = library.archive_entry_pathname_utf8(entry)
            name = name or library.archive_entry_pathname(entry) or b"(no name)"
            is_encrypted = bool(library.archive_entry_is_encrypted(entry))
            yield Entry(decode(name), library.archive_entry_size(entry), is_encrypted)

    def blocks(self) -> Iterator[bytes | range]:
        """The current entry's data. An uncompressed block comes as its place in the view."""
        address, size, offset = c_void_p(), c_size_t(), c_int64()
        results = byref(address), byref(size), byref(offset)
        while (status := self._library.archive_read_data_block(self._handle, *results)) != _EOF:
            # A wrong checksum is only a warning.
            if status != _OK:
                raise self._error()
            if not address.value or not size.value:
                continue
            if address.value in self._addresses:
                start = address.value - self._addresses.start
                yield range(start, start + size.value)
            else:
                yield ctypes.string_at(address, size.value)

    def _error(self) -> ArchiveError:
        words = self._library.archive_error_string(self._handle) or b"it cannot be read"
        return ArchiveError(decode(words).strip())
