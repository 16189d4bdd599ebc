"""Notes that a worker makes before it writes a file, so that no killed run leaves it unexplained.

Each worker appends lines of JSON to a hidden file of its own in the output folder. Whichever run
ends next moves them to the manifest.
"""

import contextlib
import json
import os
import re
import threading
from collections.abc import Iterator
from typing import Any

from bifconv.errors import Context
from bifconv.files.output import make_folder

_NAME = re.compile(r"\.bifconv-[0-9a-f]{16}-\d+-\d+\.journal")
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
_PRIVATE = 0o600


class Journal:
    """The notes of one run. It can be sent to a worker."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._run = os.urandom(8).hex()

    def add(self, note: dict[str, Any]) -> None:
        name = f".bifconv-{self._run}-{os.getpid()}-{threading.get_ident()}.journal"
        path = os.path.join(self.folder, name)
        with Context(self.folder):
            make_folder(self.folder)
            with open(os.open(path, _APPEND, _PRIVATE), "wb") as file:
                file.write(json.dumps(note).encode() + b"\n")


@contextlib.contextmanager
def taken(folder: str) -> Iterator[list[dict[str, Any]]]:
    """The notes of every run in a folder. They are removed if the block ends without an error."""
    notes: list[dict[str, Any]] = []
    sizes = {}
    for path in _paths(folder):
        # Another user's journal cannot be read, and is left for that user's next run.
        with contextlib.suppress(OSError), open(path, "rb") as file:
            lines = file.readlines()
            sizes[path] = file.tell()
            notes += _parsed(lines)
    yield notes
    for path, size in sizes.items():
        with contextlib.suppress(OSError):
            # A journal that has grown belongs to a run that is still going.
            if os.path.getsize(path) == size:
                os.unlink(path)


def _paths(folder: str) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        files = (entry for entry in entries if entry.is_file(follow_symlinks=False))
        return sorted(entry.path for entry in files if _NAME.fullmatch(entry.name))
    return []


def _parsed(lines: list[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        # A kill or a full disk can cut the last line short. Its file was then never written.
        with contextlib.suppress(ValueError):
            yield json.loads(line)
