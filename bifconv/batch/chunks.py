"""A chunk is the few items of a batch that one worker takes at a time."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol, TypeVar

from bifconv.errors import FileError
from bifconv.formats.loading import open_regular
from bifconv.limits import MIB


class Work(Protocol):
    @property
    def file(self) -> str | None:
        """The file that will be read, if any."""


Item = TypeVar("Item", bound=Work)
Outcome = TypeVar("Outcome")

Function = Callable[[Item], Outcome]
OnCrash = Callable[[Item, str], Outcome]

_LARGEST_CHUNK = 96
# Enough for nearly every BIF, and little to waste on a film that shares its folder.
_READ_AHEAD = MIB


def split(items: Iterator[Item], jobs: int) -> Iterator[list[Item]]:
    """Chunks start small, so that a few large files still spread over every worker."""
    taken = 0
    while chunk := list(islice(items, min(_LARGEST_CHUNK, 1 + taken // (2 * jobs)))):
        taken += len(chunk)
        yield chunk


def outcomes(
    function: Function[Item, Outcome], on_crash: OnCrash[Item, Outcome], chunk: list[Item]
) -> Iterator[Outcome]:
    """Each item's outcome, in order. That of one which raises is `on_crash(item, reason)`."""
    # The first is read at once, so a hint would come too late.
    for item in chunk[1:]:
        if path := item.file:
            _read_ahead(path)
    for item in chunk:
        try:
            outcome = function(item)
        except Exception as error:
            outcome = on_crash(item, f"unexpected {type(error).__name__}: {error}")
        yield outcome


def _read_ahead(path: str) -> None:
    """Ask the system to fetch a file that will soon be read. Windows and macOS cannot be asked."""
    if not hasattr(os, "posix_fadvise"):
        return
    try:
        descriptor, _ = open_regular(path)
        try:
            os.posix_fadvise(descriptor, 0, _READ_AHEAD, os.POSIX_FADV_WILLNEED)
        finally:
            os.close(descriptor)
    except (OSError, ValueError, FileError):
        pass  # Whoever reads the file reports it.
