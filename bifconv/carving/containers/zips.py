"""zip archives, ZIP64 included. Only the record at its end says where one starts."""

import struct
import zipfile
from collections.abc import Iterator
from functools import partial

from bifconv.carving.budget import Patience
from bifconv.carving.buffers import ViewFile, chunks_of
from bifconv.carving.containers import streams
from bifconv.carving.containers.container import ENCRYPTED, Container, Member, Reader
from bifconv.carving.magics import Scanner
from bifconv.errors import BifError, DamagedError, RefusedError
from bifconv.limits import MIB

_END_MAGIC = b"PK\5\6"
_END = struct.Struct("<12xI4xH")
"""The size of the directory, and the length of the comment."""
_DIRECTORY_MAGIC = b"PK\1\2"
_ZIP64_LOCATOR_MAGIC, _ZIP64_LOCATOR_SIZE = b"PK\6\7", 20
_LOCAL_HEADER = struct.Struct("<26xHH")
"""The lengths of the name and of the extra field."""
_IS_ENCRYPTED = 1
_HAS_UTF_8_NAME = 0x800

# zipfile lacks two of these, and inflates bzip2 with no bound on memory.
_STREAMS = {zipfile.ZIP_BZIP2: streams.BZIP2, 93: streams.ZSTD, 95: streams.XZ}
# zipfile inflates all the LZMA that it has read, so it is given little at a time.
_READ_SIZES = {zipfile.ZIP_STORED: MIB, zipfile.ZIP_DEFLATED: MIB, zipfile.ZIP_LZMA: 4096}
_UNSUPPORTED_METHODS = {1: "Shrink", 6: "Implode", 9: "Deflate64", 96: "JPEG", 98: "PPMd"}


class Directories:
    """The zip archives of one buffer. It looks ahead only as far as it is asked to."""

    def __init__(self, view: memoryview, patience: Patience) -> None:
        self._view = view
        self._patience = patience
        self._end_records = Scanner(view).hits([_END_MAGIC])
        self._end_by_start: dict[int, int] = {}

    def reader_at(self, start: int) -> Reader | None:
        """A reader for the archive whose first member is at `start`, if it has a directory."""
        # Most archives are whole files, and need no search for their end.
        size = len(self._view)
        may_be_whole = start == 0 and _has_at(self._view, size - _END.size, _END_MAGIC)
        if may_be_whole and (reader := self._reader(start, size)):
            return reader
        while start not in self._end_by_start:
            hit = next(self._end_records, None)
            if hit is None or self._patience.is_spent:
                return None
            self._note_archive(hit.position)
        return self._reader(start, self._end_by_start[start])

    def _reader(self, start: int, end: int) -> Reader | None:
        archive = _open(ViewFile(self._view[:end]))
        if archive is None or _first_member(archive) != start:
            return None
        return partial(_members, archive, self._view[:end], start)

    def _note_archive(self, end_record: int) -> None:
        view = self._view
        if end_record + _END.size > len(view):
            return
        directory_size, comment_length = _END.unpack_from(view, end_record)
        is_zip64 = _has_at(view, end_record - _ZIP64_LOCATOR_SIZE, _ZIP64_LOCATOR_MAGIC)
        if not is_zip64 and not _has_at(view, end_record - directory_size, _DIRECTORY_MAGIC):
            return
        end = min(len(view), end_record + _END.size + comment_length)
        file = ViewFile(view[:end])
        archive = _open(file)
        self._patience.spend(file.bytes_read)
        if archive:
            self._end_by_start[_first_member(archive)] = end


def _has_at(view: memoryview, position: int, magic: bytes) -> bool:
    return position >= 0 and view[position : position + len(magic)] == magic


def _open(file: ViewFile) -> zipfile.ZipFile | None:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, struct.error):
        return None


def _first_member(archive: zipfile.ZipFile) -> int:
    return min((member.header_offset for member in archive.infolist()), default=-1)


def _members(
    archive: zipfile.ZipFile, view: memoryview, start: int, container: Container
) -> Iterator[Member]:
    """`view` is what `archive` reads: the whole buffer up to the end of the archive."""
    container.length = len(view) - start
    for member in archive.infolist():
        content: memoryview | BifError
        try:
            container.budget.require(member.file_size)
            content = container.inflated(_chunks(archive, view, member, container))
        except BifError as error:
            content = error
        yield Member(_name(member), content)


def _name(member: zipfile.ZipInfo) -> str:
    """Many archivers write UTF-8 and do not set its flag, so zipfile reads code page 437."""
    if member.flag_bits & _HAS_UTF_8_NAME:
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _chunks(
    archive: zipfile.ZipFile, view: memoryview, member: zipfile.ZipInfo, container: Container
) -> Iterator[bytes]:
    method = member.compress_type
    if member.flag_bits & _IS_ENCRYPTED:
        raise RefusedError(f"it {ENCRYPTED}")
    if method not in _STREAMS and method not in _READ_SIZES:
        name = _UNSUPPORTED_METHODS.get(method, f"method {method}")
        raise RefusedError(f"it is compressed with {name}, which is not supported")
    try:
        if method in _STREAMS:
            packed = Container(container.what, _packed(view, member), container.budget)
            yield from _STREAMS[method].chunks(packed)
        else:
            with archive.open(member) as file:
                yield from chunks_of(file, _READ_SIZES[method])
    except (BifError, MemoryError):
        raise
    except RuntimeError as error:
        # A feature that zipfile lacks, or a Python that was built without lzma.
        raise RefusedError(f"it is not opened: {error}") from None
    except Exception as error:
        # zipfile passes on the errors of struct, the codecs and each decompressor.
        raise DamagedError(f"it is damaged: {error}") from None


def _packed(view: memoryview, member: zipfile.ZipInfo) -> memoryview:
    name_length, extra_length = _LOCAL_HEADER.unpack_from(view, member.header_offset)
    start = member.header_offset + _LOCAL_HEADER.size + name_length + extra_length
    return view[start : start + member.compress_size]
