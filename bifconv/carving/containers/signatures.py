"""How a kind of container is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from bifconv.carving.containers.container import Reader


class Place(Enum):
    """Where a kind of container is sought."""

    START = auto()
    """At the start of a file or member."""
    SECTOR = auto()
    """There, and at each multiple of 512 bytes: where a file or partition starts on a disk."""
    ANYWHERE = auto()
    """At any offset. Each of these costs one more pass over the data."""


@dataclass(frozen=True)
class Signature:
    what: str
    magic: bytes
    read: Reader
    place: Place = Place.START
    magic_offset: int = 0
    header: bytes = b""
    """A regular expression that must also match, from the container's first byte."""
    confirm: Callable[[memoryview, int], bool] | None = None
    """A checksum or the like. Programs that read a format have its magic number as a constant."""
    is_guess: bool = False
    """Other data can start like this, so a failure to read anything is no damage."""

    def matches(self, view: memoryview, start: int) -> bool:
        position = start + self.magic_offset
        if view[position : position + len(self.magic)] != self.magic:
            return False
        if not re.match(self.header, view[start:], re.DOTALL):
            return False
        # A file that starts with a long magic number and fails its checksum is a damaged one.
        if self.confirm is None or (start == 0 and self.place is Place.ANYWHERE):
            return True
        return self.confirm(view, start)
