"""What passes between a scan and its workers."""

from typing import Any, NamedTuple


class Job(NamedTuple):
    path: str
    signature: tuple[int, int, int] | None
    """Size, mtime and ctime from before the file was read."""
    problem: str | None = None
    """Why it cannot be read at all."""

    @property
    def file(self) -> str | None:
        return None if self.problem else self.path


class Location(NamedTuple):
    sha256: str
    within: str | None
    offset: int
    section: str | None


class BinaryRows(NamedTuple):
    row: tuple[Any, ...]
    kernels: list[tuple[tuple[Any, ...], list[tuple[Any, ...]]]]
    """Each kernel's row, with its arguments' rows."""


class Reading(NamedTuple):
    job: Job
    locations: list[Location]
    binaries: dict[str, BinaryRows]
    problem: str | None
