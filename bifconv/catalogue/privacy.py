"""A catalogue names files and kernels, so it is no more open than the files that it describes."""

import os
import sqlite3
import stat

from bifconv.errors import RefusedError
from bifconv.files.inputs import Input
from bifconv.files.output import mode_like

_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


class Privacy:
    """Takes permissions from a catalogue as a scan meets private files. It never adds any."""

    def __init__(self, catalogue: str) -> None:
        self._catalogue = catalogue
        self._mode = stat.S_IMODE(os.stat(catalogue).st_mode)
        self._last: tuple[str, int, int] | None = None

    def admit(self, entry: Input, folder: str, status: os.stat_result) -> None:
        """Call this before anything about the file is written."""
        if not self._mode & _GROUP_AND_OTHERS:
            return
        # Most files are as open as their neighbour, which saves looking at the folders above.
        likeness = (folder, status.st_mode, status.st_gid)
        if entry.is_link:
            self.limit_to(mode_like(entry.path, folder))
        elif likeness != self._last:
            self._last = likeness
            self.limit_to(mode_like(entry.path))

    def limit_to(self, allowed: int) -> None:
        allowed |= stat.S_IRWXU
        if not self._mode & ~allowed:
            return
        # Another scan may have taken permissions meanwhile.
        narrower = stat.S_IMODE(os.stat(self._catalogue).st_mode) & allowed
        try:
            os.chmod(self._catalogue, narrower)
        except PermissionError:
            # Its owner fails only on a file system without permissions, such as FAT.
            if hasattr(os, "geteuid") and os.stat(self._catalogue).st_uid != os.geteuid():
                raise RefusedError(
                    "it would show private files to others, and only its owner can change that"
                ) from None
        self._mode = narrower


def mode_of_old_entries(connection: sqlite3.Connection) -> int:
    """What the files that bifconv 0.1 recorded allow. That release did not look."""
    rows = connection.execute("SELECT path_bytes FROM files WHERE read_by = '0.1'")
    return mode_like(*[os.fsdecode(key) for (key,) in rows])
