"""From the paths that a user names to the files that they stand for."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from bifconv import limits
from bifconv.errors import FileError, LimitError, WrongFormatError
from bifconv.formats import loading
from bifconv.model import Binary

STANDARD_STREAM = "-"
PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


class Input(NamedTuple):
    """One file to process, or one reason why a directory entry is not such a file."""

    path: str
    relative: str
    """Its path under an output folder."""
    is_named: bool = False
    """Named by the user, and not merely found in a folder."""
    is_link: bool = False
    """Found in a folder, as a link to a file."""
    data: bytes | None = None
    """The contents, if they came from standard input."""
    obstacle: WrongFormatError | FileError | None = None

    @property
    def file(self) -> str | None:
        return self.path if self.data is None and not self.obstacle else None

    def read(self) -> bytes:
        return loading.read_file(self.path) if self.data is None else self.data

    def load(self, *, only_bif: bool = False) -> Binary:
        if self.obstacle:
            raise self.obstacle
        if self.data is not None:
            return loading.parse(self.data, self.path, only_bif=only_bif)
        return loading.load_bif(self.path) if only_bif else loading.load(self.path)


def path_list(paths: Paths) -> list[str]:
    """One path or several, as a list."""
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def named(path: str) -> Input:
    """The input for a file that the user names."""
    if path != STANDARD_STREAM:
        return Input(path, os.path.basename(path), is_named=True)
    data = bytearray()
    while chunk := sys.stdin.buffer.read(limits.MIB):
        data += chunk
        if len(data) > limits.FILE_BYTES:
            raise LimitError(f"more than the limit of {limits.FILE_BYTES:,} bytes", path)
    return Input(path, "stdin", is_named=True, data=bytes(data))


def walk(paths: list[str], exclude: str | None = None) -> Iterator[Input]:
    """Every file in `paths`, in the order of their names. The folder `exclude` is passed over.

    Links to files are followed. Links to folders are not, unless named, so there are no loops.
    """
    for path in paths:
        if path != STANDARD_STREAM and os.path.isdir(path):
            yield from _walk_folder(path, exclude)
        else:
            yield named(path)


def _walk_folder(root: str, exclude: str | None) -> Iterator[Input]:
    pending = [(root, "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            if prefix and exclude and os.path.isdir(exclude) and os.path.samefile(folder, exclude):
                continue
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            yield Input(folder, prefix, obstacle=FileError(error.strerror or str(error), folder))
            continue
        folders = []
        for entry in entries:
            relative = prefix + entry.name
            if entry.is_file(follow_symlinks=False):
                yield Input(entry.path, relative)
            elif entry.is_dir(follow_symlinks=False) and not _is_junction(entry):
                folders.append((entry.path, relative + os.sep))
            elif os.path.isfile(entry.path):
                yield Input(entry.path, relative, is_link=True)
            else:
                what = (
                    "a link that leads to no file" if entry.is_symlink() else "not a regular file"
                )
                yield Input(entry.path, relative, obstacle=WrongFormatError(what, entry.path))
        pending += reversed(folders)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder, which `is_symlink` does not report."""
    if sys.platform != "win32":
        return False
    return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def count(paths: list[str], exclude: str | None = None) -> int:
    """How many inputs `walk` will give, without reading standard input."""
    files = [path for path in paths if path != STANDARD_STREAM]
    return len(paths) - len(files) + sum(1 for _ in walk(files, exclude))
