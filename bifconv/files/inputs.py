"""From the paths that a user names to the files that they stand for."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from bifconv.errors import Context, FileError, WrongFormatError, describe_os_error
from bifconv.files import permissions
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
    folder_modes: tuple[int, ...] = ()
    """The modes for copies of the folders that it was found in, from the named one down."""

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
    with Context(path):
        data = loading.read_stream(sys.stdin.buffer)
    return Input(path, "stdin", is_named=True, data=data)


def walk(paths: list[str], exclude: str | None = None) -> Iterator[Input]:
    """Every file in `paths`, in the order of their names. The folder `exclude` is passed over.

    Links to files are followed. Links to folders are not, unless named, so there are no loops.
    """
    for path in paths:
        if path != STANDARD_STREAM and os.path.isdir(path):
            yield from _walk_folder(path, exclude)
        else:
            yield named(path)


class _Folder(NamedTuple):
    path: str
    prefix: str
    """What the relative paths of its files start with."""
    modes_above: tuple[int, ...]


def _walk_folder(root: str, exclude: str | None) -> Iterator[Input]:
    pending = [_Folder(root, "", ())]
    while pending:
        folder = pending.pop()
        try:
            if folder.prefix and exclude and _is_same_folder(folder.path, exclude):
                continue
            modes = (*folder.modes_above, _mode_of(folder))
            with os.scandir(folder.path) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            obstacle = FileError(describe_os_error(error), folder.path)
            yield Input(folder.path, folder.prefix, obstacle=obstacle)
            continue
        subfolders = []
        for entry in entries:
            relative = folder.prefix + entry.name
            if entry.is_dir(follow_symlinks=False) and not _is_junction(entry):
                subfolders.append(_Folder(entry.path, relative + os.sep, modes))
            else:
                yield _found(entry, relative, modes)
        pending += reversed(subfolders)


def _is_same_folder(path: str, other: str) -> bool:
    return os.path.isdir(other) and os.path.samefile(path, other)


def _mode_of(folder: _Folder) -> int:
    if not folder.modes_above:
        return permissions.folder_mode(os.stat(folder.path), permissions.OPEN_FOLDER)
    return permissions.folder_mode(os.stat(folder.path), folder.modes_above[-1])


def _found(entry: os.DirEntry[str], relative: str, modes: tuple[int, ...]) -> Input:
    if entry.is_file(follow_symlinks=False):
        return Input(entry.path, relative, folder_modes=modes)
    if os.path.isfile(entry.path):
        return Input(entry.path, relative, is_link=True, folder_modes=modes)
    what = "a link that leads to no file" if entry.is_symlink() else "not a regular file"
    return Input(entry.path, relative, obstacle=WrongFormatError(what, entry.path))


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder, which `is_symlink` does not report."""
    if sys.platform != "win32":
        return False
    return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def count(paths: list[str], exclude: str | None = None) -> int:
    """How many inputs `walk` will give, without reading standard input."""
    files = [path for path in paths if path != STANDARD_STREAM]
    return len(paths) - len(files) + sum(1 for _ in walk(files, exclude))
