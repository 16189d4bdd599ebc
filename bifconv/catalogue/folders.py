"""Telling a disk that is not plugged in from a folder whose files were deleted.

A scan records each folder's inode, and whether it is a mount point. A folder is absent if none of
its recorded files is there, and either it was a mount point or something else has taken its place.
"""

import os
import sqlite3
import stat
from typing import NamedTuple

from bifconv.catalogue import paths
from bifconv.files.inputs import walk


class Folder(NamedTuple):
    inode: str | None
    is_mount_point: bool


def observe(path: str) -> Folder | None:
    """The folder that is at `path` now, if any."""
    try:
        status = os.lstat(path)
        parent = os.lstat(os.path.dirname(path))
    except OSError:
        return None
    if not stat.S_ISDIR(status.st_mode):
        return None
    return Folder(str(status.st_ino), status.st_dev != parent.st_dev)


def record(connection: sqlite3.Connection, folder_paths: list[str]) -> None:
    for path in folder_paths:
        if folder := observe(path):
            # An update is made only where it changes something, so a quiet scan writes nothing.
            connection.execute(
                """INSERT INTO folders VALUES (?, ?, ?) ON CONFLICT (path_bytes) DO UPDATE
                SET inode = excluded.inode, is_mount_point = excluded.is_mount_point
                WHERE inode IS NOT excluded.inode OR is_mount_point != excluded.is_mount_point""",
                (os.fsencode(path), *folder),
            )


def prune(connection: sqlite3.Connection) -> None:
    """Remove the folders in which no file is recorded any more."""
    for (key,) in connection.execute("SELECT path_bytes FROM folders").fetchall():
        query = f"SELECT 1 FROM files WHERE {paths.INSIDE} LIMIT 1"
        if not connection.execute(query, paths.bounds(os.fsdecode(key))).fetchone():
            connection.execute("DELETE FROM folders WHERE path_bytes = ?", (key,))


def absent(connection: sqlite3.Connection, root: str, ignored_files: set[str]) -> list[str]:
    """The outermost folders, `root` included, that look like a disk that is not plugged in."""
    query = f"SELECT path_bytes, inode, is_mount_point FROM folders WHERE {paths.AT_OR_INSIDE}"
    recorded = {
        os.fsdecode(key): Folder(inode, bool(is_mount_point))
        for key, inode, is_mount_point in connection.execute(query, paths.bounds(root))
    }
    suspects = [
        path
        for path, folder in recorded.items()
        if _is_unplugged(path, folder, ignored_files) or (path == root and observe(path) != folder)
    ]
    if os.path.isdir(root) and _is_empty(root, ignored_files):
        suspects.append(root)
    return paths.outermost([path for path in suspects if _has_lost_its_files(connection, path)])


def _is_unplugged(path: str, recorded: Folder, ignored_files: set[str]) -> bool:
    if recorded.is_mount_point:
        # Two disks may show the same inode, and some systems remove an unused mount point.
        return not os.path.islink(path)
    present = observe(path)
    return present is not None and present != recorded and _is_empty(path, ignored_files)


def _is_empty(folder: str, ignored_files: set[str]) -> bool:
    return not any(entry.file and entry.path not in ignored_files for entry in walk([folder]))


def _has_lost_its_files(connection: sqlite3.Connection, folder: str) -> bool:
    """Files with binaries decide, if there are any: most disks share names such as .DS_Store."""
    with_binaries = "EXISTS (SELECT 1 FROM locations WHERE file_id = files.id)"
    for condition in (with_binaries, "size IS NOT NULL"):
        query = f"SELECT path_bytes FROM files WHERE {paths.INSIDE} AND {condition}"
        is_any_recorded = False
        for (key,) in connection.execute(query, paths.bounds(folder)):
            if not is_gone(os.fsdecode(key)):
                return False
            is_any_recorded = True
        if is_any_recorded:
            return True
    return False


def is_gone(path: str) -> bool:
    """Whether it is certain that no file is at `path`. A folder that cannot be read hides that."""
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
