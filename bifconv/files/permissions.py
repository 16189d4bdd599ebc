"""Who may read a file or folder, so that what is made from it is no more open than it is."""

import os
import stat
from collections.abc import Iterator

OPEN_FILE = 0o666
OPEN_FOLDER = 0o777


def ancestors(path: str) -> Iterator[str]:
    """`path`, the folder that it is in, and so on up to the root."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        path = parent
        yield path


def file_mode(status: os.stat_result, folder: int) -> int:
    """The mode for a copy of a file. `folder` is the `folder_mode` of the folder that it is in."""
    return _bits(status) & _admitted_by(folder) & OPEN_FILE | stat.S_IRUSR | stat.S_IWUSR


def folder_mode(status: os.stat_result, parent: int) -> int:
    """The mode for a copy of a folder. `parent` is the `folder_mode` of the one above it."""
    return _bits(status) & _admitted_by(parent) | stat.S_IRWXU


def folder_mode_at(path: str) -> int:
    """The `folder_mode` of the folder at `path`, given all the folders above it."""
    mode = OPEN_FOLDER
    for folder in reversed(list(ancestors(os.path.realpath(path)))):
        try:
            mode = folder_mode(os.stat(folder), mode)
        except OSError:
            break
    return mode


def folder_mode_for(mode: int) -> int:
    """The mode of a folder for files of this mode: whoever may read them may enter it."""
    may_read = mode & (stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH)
    return mode | may_read >> 2


def _bits(status: os.stat_result) -> int:
    """A copy belongs to the user's own group, whose members may be strangers to the original."""
    bits = status.st_mode & OPEN_FOLDER
    if hasattr(os, "getegid") and status.st_gid != os.getegid():
        rights_of_strangers = (bits & stat.S_IRWXO) << 3
        bits &= ~stat.S_IRWXG | rights_of_strangers
    return bits


def _admitted_by(folder: int) -> int:
    """All rights for those who may enter a folder of this mode, and none for the rest."""
    rights = stat.S_IRWXU
    if folder & stat.S_IXGRP:
        rights |= stat.S_IRWXG
    if folder & stat.S_IXOTH:
        rights |= stat.S_IRWXO
    return rights
