"""What a search turns up."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from bifconv.errors import BifError
from bifconv.formats import loading
from bifconv.model import Binary


@dataclass(frozen=True)
class Found:
    """A binary inside a file."""

    format: str
    """bif, cal, code-object or bundle."""
    path: str | None
    within: tuple[str, ...]
    """The archive members, streams and arrays that lead to it, outermost first."""
    offset: int
    """From the start of the innermost of those, or of the file."""
    section: str | None
    """The section that holds it, if it is in a program."""
    view: memoryview = field(repr=False)
    """Its bytes where they lie, for those too large to copy."""

    @property
    def size(self) -> int:
        return len(self.view)

    @property
    def data(self) -> bytes:
        return bytes(self.view)

    @cached_property
    def sha256(self) -> str:
        return sha256(self.view).hexdigest()

    @cached_property
    def binary(self) -> Binary:
        """The finding, loaded."""
        return loading.load(self.view)


class Obstacle(NamedTuple):
    """Something that could not be searched or taken out whole."""

    within: tuple[str, ...]
    offset: int
    error: BifError
    is_fragment: bool = False
    """A mere header in the middle of other data, as any used disk has."""

    def __str__(self) -> str:
        place = [*self.within, *([f"byte {self.offset:,}"] if self.offset else [])]
        return ": ".join([*place, self.error.reason])
