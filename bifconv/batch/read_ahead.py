"""Keeping the disk busy while the processor works."""

import os
from collections.abc import Iterable

from bifconv.errors import FileError
from bifconv.limits import MIB
from bifconv.loading import open_regular

# Enough for nearly every BIF, and little to waste on a film that shares its folder.
_HEAD = MIB


def read_ahead(paths: Iterable[str]) -> None:
    """Ask the system to fetch files that will soon be read. Windows and macOS cannot be asked."""
    if not hasattr(os, "posix_fadvise"):
        return
    for path in paths:
        try:
            descriptor, _ = open_regular(path)
            try:
                os.posix_fadvise(descriptor, 0, _HEAD, os.POSIX_FADV_WILLNEED)
            finally:
                os.close(descriptor)
        except (OSError, ValueError, FileError):
            continue  # Whoever reads the file reports it.
