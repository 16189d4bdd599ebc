"""Working through a chunk of a batch, in the order that suits the disk and the processor."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import cache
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

Stages = Generator[None, None, Outcome]
"""Work that yields between its stages, and returns its outcome.

Several items then go through each stage together, which keeps that stage's code in the
processor's caches. Converting small files this way takes a tenth less time.
"""
Function = Callable[[Item], Outcome | Stages[Outcome]]
OnCrash = Callable[[Item, str], Outcome]

_ABREAST = 16
# Enough for nearly every BIF, and little to waste on a film that shares its folder.
_READ_AHEAD = MIB


def outcomes(
    function: Function[Item, Outcome], on_crash: OnCrash[Item, Outcome], chunk: list[Item]
) -> Iterator[Outcome]:
    """Each item's outcome, in order. That of one which raises is `on_crash(item, reason)`."""
    _keep_freed_memory()
    # The first is read at once, so a hint would come too late.
    for item in chunk[1:]:
        if path := item.file:
            _read_ahead(path)
    for start in range(0, len(chunk), _ABREAST):
        group = chunk[start : start + _ABREAST]
        yield from _in_turns([_guarded(function, on_crash, item) for item in group])


def _guarded(
    function: Function[Item, Outcome], on_crash: OnCrash[Item, Outcome], item: Item
) -> Stages[Outcome]:
    try:
        work = function(item)
        return (yield from work) if isinstance(work, Generator) else work
    except Exception as error:
        return on_crash(item, f"unexpected {type(error).__name__}: {error}")


def _in_turns(works: list[Stages[Outcome]]) -> Iterator[Outcome]:
    """Give each a stage in turn, but only for as long as the next outcome is still to come."""
    waiting = deque(enumerate(works))
    done: dict[int, Outcome] = {}
    for wanted in range(len(works)):
        while wanted not in done:
            number, work = waiting.popleft()
            try:
                next(work)
            except StopIteration as end:
                done[number] = end.value
            else:
                waiting.append((number, work))
        yield done.pop(wanted)


@cache
def _keep_freed_memory() -> None:
    """Or else glibc hands each group's memory back, and the next group faults it in again.

    It keeps up to twice the largest block that it has seen freed: see mallopt(3).
    """
    bytes(8 * MIB)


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
