"""The members of zip, tar and gzip archives, within a budget of inflated bytes."""

import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from lzma import LZMAError

from bifconv.carving.buffers import ViewFile, gather
from bifconv.errors import BifError, DamagedError, LimitError, TruncatedError
from bifconv.limits import MIB

GZIP_MAGIC, ZIP_MAGIC, ZIP_END_MAGIC, TAR_MAGIC = b"\x1f\x8b\x08", b"PK\3\4", b"PK\5\6", b"ustar"
TAR_MAGIC_OFFSET = 257

Member = tuple[str, memoryview | BifError]

_ZIP_END = struct.Struct("<12xIIH")
_STEP = 1 << 16
# zipfile and tarfile have no error of their own for most kinds of damage.
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, LZMAError, struct.error),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError, IndexError),
)


class Budget:
    """How much more one input file may inflate to, all its archives together."""

    def __init__(self, most: int) -> None:
        self._most = self.left = most

    def require(self, size: int) -> None:
        if size > self.left:
            raise LimitError(f"it inflates past the limit of {self._most:,} bytes")

    def spend(self, chunk: bytes) -> bytes:
        self.left -= len(chunk)
        self.require(0)
        return chunk

    def metered(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return map(self.spend, chunks)


class Archive:
    """An archive that starts a view. Once its members are through, `length` is its extent."""

    def __init__(self, view: memoryview, budget: Budget) -> None:
        self._view, self._budget = view, budget
        self.length = 0
        self.examined = 0
        """How far a stream was followed, though it may have given nothing."""

    def zip_members(self) -> Iterator[Member]:
        try:
            archive = zipfile.ZipFile(ViewFile(self._view))
        except _DAMAGE as error:
            raise DamagedError(f"the zip archive is damaged: {error}") from None
        self.length = len(self._view)
        for member in archive.infolist():
            try:
                self._budget.require(member.file_size)
                with archive.open(member) as file:
                    yield (
                        member.filename,
                        gather(self._budget.metered(iter(partial(file.read, MIB), b""))),
                    )
            except LimitError as error:
                yield member.filename, error
                if self._budget.left < 0:
                    return
            except _DAMAGE as error:
                is_locked = member.flag_bits & 1
                yield (
                    member.filename,
                    DamagedError("it is encrypted" if is_locked else f"it is damaged: {error}"),
                )

    def tar_members(self) -> Iterator[Member]:
        try:
            archive = tarfile.TarFile(fileobj=ViewFile(self._view))
            while member := archive.next():
                # tarfile would keep a record of every member.
                archive.members.clear()  # type: ignore[attr-defined]
                if archive.offset <= self.length:
                    raise tarfile.ReadError("a member's size is negative")
                self.length = archive.offset
                if member.issparse() and (file := archive.extractfile(member)):
                    yield (
                        member.name,
                        gather(self._budget.metered(iter(partial(file.read, MIB), b""))),
                    )
                elif member.isfile():
                    yield (
                        member.name,
                        self._view[member.offset_data : member.offset_data + member.size],
                    )
        except _DAMAGE as error:
            raise DamagedError(f"the tar archive is damaged: {error}") from None

    def gzip_members(self) -> Iterator[Member]:
        """What a damaged stream gives before it fails is still searched."""
        failures: list[BifError] = []
        yield "gzip", gather(self._budget.metered(self._inflated(failures)))
        if failures:
            raise failures[0]

    def _inflated(self, failures: list[BifError]) -> Iterator[bytes]:
        """gzip.GzipFile cannot say where a stream ends, which matters inside a disk image."""
        view, cursor = self._view, 0
        file = ViewFile(view)
        while view[cursor : cursor + len(GZIP_MAGIC)] == GZIP_MAGIC:
            stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
            while not stream.eof:
                file.seek(cursor)
                piece = file.read(_STEP)
                try:
                    chunk = stream.decompress(piece, MIB)
                except zlib.error as error:
                    failures.append(DamagedError(f"the gzip stream is damaged: {error}"))
                    return
                if not (piece or chunk or stream.eof):
                    failures.append(TruncatedError("truncated: the gzip stream has no end"))
                    return
                cursor += len(piece) - len(stream.unused_data or stream.unconsumed_tail)
                self.examined = cursor
                self.length = cursor if chunk or stream.eof else self.length
                yield chunk


def zip_extent(view: memoryview, end_record: int) -> tuple[int, int] | None:
    """Where the zip archive lies whose end record is at `end_record`."""
    if end_record + _ZIP_END.size > len(view):
        return None
    size, offset, comment = _ZIP_END.unpack_from(view, end_record)
    start = end_record - size - offset
    # A self-extracting program counts its offsets from its own start.
    if start < 0 or bytes(view[end_record - size :][:4]) != b"PK\1\2":
        return None
    return start, min(len(view), end_record + _ZIP_END.size + comment)


def is_tar_header(block: memoryview) -> bool:
    """Whether the magic number is a header's, and not the middle of some word."""
    return bytes(block[TAR_MAGIC_OFFSET + len(TAR_MAGIC) :][:3]) in (b"\x0000", b"  \0")
