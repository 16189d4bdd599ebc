"""The archives that libarchive reads: 7z, cab, rar, deb, rpm, cpio, ISO, and a zip with no end."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice

from bifconv.carving.buffers import ViewFile, chunks_of, release_pages
from bifconv.carving.containers.container import ENCRYPTED, Container, Member
from bifconv.carving.containers.libarchive import Archive, ArchiveError, Entry
from bifconv.errors import BifError, DamagedError, RefusedError, TruncatedError
from bifconv.limits import MIB

# libarchive has one error number for all of these, so only its words tell them from damage.
_SAYS_ENCRYPTED = re.compile("encrypt|passphrase", re.IGNORECASE)
_SAYS_UNSUPPORTED = re.compile(
    "unsupported|not supported|n't support|support unavailable|codec|without deflate", re.IGNORECASE
)
_SPLIT = "is one part of a split archive, and the parts are not joined"
_OLD_RAR = "is in a form from before RAR 3, which is not supported"
_RELEASE_EVERY = 8 * MIB

_7Z_HEADER = struct.Struct("<8xIQQ4x")
"""The CRC of the rest of this header, then the offset and size of the index."""
_7Z_CHECKED = slice(12, 32)
_CAB_HEADER = struct.Struct("<8xI18xH")
"""The cabinet's size, and its flags."""
_CAB_HAS_NEIGHBOUR = 0b11
_RAR4_MAGIC, _RAR5_MAGIC = b"Rar!\x1a\x07\0", b"Rar!\x1a\x07\1\0"
_RAR4_HEADER = struct.Struct("<7xHxHH")
"""The main header's CRC, flags and size."""
_RAR4_IS_VOLUME, _RAR4_HAS_OLD_COMMENT = 1, 2
# A file's header: its type, and then the version of RAR that it needs, if that is below 2.9.
_RAR4_OLD_FILE = re.compile(rb"..\x74.{21}[\x0f-\x1c]", re.DOTALL)
_RAR5_HEADER = struct.Struct("<8xIB")
"""The first header's CRC and size. That header is short, so its size takes one byte."""
# The main header's type and flags, the size of its extra area if it has one, then an odd number.
_RAR5_VOLUME = re.compile(
    rb"\x01(?:[\x01\x05].|[\x00\x04])[\x01\x03\x05\x07\x09\x0b\x0d\x0f]", re.S
)


def seven_zip(container: Container) -> Iterator[Member]:
    if len(container.view) < _7Z_HEADER.size or not has_7z_header(container.view, 0):
        raise DamagedError("the 7z archive is damaged: its header has the wrong checksum")
    _checksum, index_offset, index_size = _7Z_HEADER.unpack_from(container.view)
    size = _7Z_HEADER.size + index_offset + index_size
    if size > len(container.view):
        raise TruncatedError(
            f"truncated, or the first part of a split archive: the 7z archive has"
            f" {len(container.view):,} of its {size:,} bytes"
        )
    container.view = container.view[:size]
    if index_size:
        yield from _compressed(container, "format_7zip")
    container.length = size


def has_7z_header(view: memoryview, start: int) -> bool:
    header = view[start : start + _7Z_HEADER.size]
    if len(header) < _7Z_HEADER.size:
        return False
    checksum, _index_offset, _index_size = _7Z_HEADER.unpack(header)
    return bool(zlib.crc32(header[_7Z_CHECKED]) == checksum)


def cab(container: Container) -> Iterator[Member]:
    size, flags = _CAB_HEADER.unpack_from(container.view)
    container.view = container.view[:size]
    yield from _compressed(container, "format_cab", _SPLIT if flags & _CAB_HAS_NEIGHBOUR else None)


def rar(container: Container) -> Iterator[Member]:
    view = container.view
    if view[: len(_RAR5_MAGIC)] != _RAR5_MAGIC:
        return _compressed(container, "format_rar", _rar4_excuse(view))
    is_split = _RAR5_VOLUME.match(view, _RAR5_HEADER.size)
    return _compressed(container, "format_rar5", _SPLIT if is_split else None)


def _rar4_excuse(view: memoryview) -> str | None:
    _checksum, flags, size = _RAR4_HEADER.unpack_from(view)
    if flags & _RAR4_IS_VOLUME:
        return _SPLIT
    if flags & _RAR4_HAS_OLD_COMMENT or _RAR4_OLD_FILE.match(view, len(_RAR4_MAGIC) + size):
        return _OLD_RAR
    return None


def has_rar_header(view: memoryview, start: int) -> bool:
    head = view[start : start + 256]
    if head[: len(_RAR5_MAGIC)] == _RAR5_MAGIC:
        checksum, size = _RAR5_HEADER.unpack_from(head)
        return bool(zlib.crc32(head[_RAR5_HEADER.size - 1 :][: 1 + size]) == checksum)
    checksum, _flags, size = _RAR4_HEADER.unpack_from(head)
    # RAR 4 keeps the low half of a CRC-32. The header's size counts those two bytes too.
    header = head[len(_RAR4_MAGIC) :][:size]
    return size > 2 and bool(zlib.crc32(header[2:]) & 0xFFFF == checksum)


def zip_without_directory(container: Container) -> Iterator[Member]:
    """What is left of a zip that has lost its end: each member has a header of its own."""
    yield from _compressed(container, "format_zip_streamable")
    raise DamagedError(
        "the zip archive is damaged: the directory at its end is missing or unreadable"
    )


def rpm(container: Container) -> Iterator[Member]:
    """The payload, which is a compressed cpio archive."""
    for member in _stored(container, "filter_rpm", "format_raw"):
        yield Member("payload", member.content)
    if not container.stored:
        raise TruncatedError("truncated: the rpm package has no payload")


def deb(container: Container) -> Iterator[Member]:
    return _stored(container, "format_ar")


def cpio(container: Container) -> Iterator[Member]:
    return _stored(container, "format_cpio")


def iso(container: Container) -> Iterator[Member]:
    return _stored(container, "format_iso9660")


def _stored(container: Container, *features: str) -> Iterator[Member]:
    """The members of an archive that does not compress.

    The bytes between them are searched too: a disc also holds boot images, earlier sessions, and
    files that only its UDF tree names.
    """
    with closing(Archive(container.view, features)) as archive:
        try:
            for entry in archive.entries():
                places: list[range] = []
                content = _content(archive, entry, container, places)
                container.stored += places
                yield Member(entry.name, content)
        except ArchiveError as error:
            raise _explained(error, f"the {container.what}") from None


def _compressed(container: Container, feature: str, excuse: str | None = None) -> Iterator[Member]:
    """The members of an archive in which one member's failure need not be the next one's.

    `excuse` is a reason, known from its header, why a sound archive may look damaged.
    """
    with closing(Archive(container.view, (feature,))) as archive:
        has_failed = False
        try:
            for entry in archive.entries():
                content: memoryview | BifError
                try:
                    content = _content(archive, entry, container, [])
                    container.length = archive.position
                    has_failed = False
                except ArchiveError as error:
                    content = _explained(error, "it", excuse)
                    has_failed = True
                except RefusedError as error:
                    content = error
                container.examined = archive.position
                yield Member(entry.name, content)
            container.length = archive.position
        except ArchiveError as error:
            container.examined = archive.position
            failure = _explained(error, f"the {container.what}", excuse)
            if has_failed:
                failure.reason += "; any later members were not searched"
            raise failure from None


def _content(
    archive: Archive, entry: Entry, container: Container, places: list[range]
) -> memoryview:
    """An entry's bytes. Where they lie in the view as they are, `places` is told."""
    if entry.is_encrypted:
        raise RefusedError(f"it {ENCRYPTED}")
    blocks = archive.blocks()
    first_two = list(islice(blocks, 2))
    match first_two:
        case [range() as place]:
            places.append(place)
            return container.view[place.start : place.stop]
    container.budget.require(entry.size)
    return container.inflated(_copies(chain(first_two, blocks), container.view, places))


def _copies(
    blocks: Iterator[bytes | range], view: memoryview, places: list[range]
) -> Iterator[bytes]:
    unreleased = 0
    for block in blocks:
        if isinstance(block, range):
            places.append(block)
            yield from chunks_of(ViewFile(view[block.start : block.stop]))
        else:
            yield block
        unreleased += len(block)
        if unreleased > _RELEASE_EVERY:
            unreleased = 0
            release_pages(view)


def _explained(error: ArchiveError, subject: str, excuse: str | None = None) -> BifError:
    if _SAYS_ENCRYPTED.search(str(error)):
        return RefusedError(f"{subject} {ENCRYPTED}")
    if excuse:
        return RefusedError(f"{subject} {excuse}")
    if _SAYS_UNSUPPORTED.search(str(error)):
        return RefusedError(f"{subject} uses a method that is not supported: {error}")
    return DamagedError(f"{subject} is damaged: {error}")
