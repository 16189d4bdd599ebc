"""What a search turns up."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal, NamedTuple

from bifconv.errors import BifError, LimitError, RefusedError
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


ObstacleKind = Literal["damaged", "limit", "fragment", "unopened", "foreign"]


class Obstacle(NamedTuple):
    """Something that was recognised, and could not be searched or taken out whole."""

    within: tuple[str, ...]
    offset: int
    error: BifError
    kind: ObstacleKind = "damaged"
    """
    - damaged: it breaks its format's rules.
    - limit: it is past one of the limits.
    - fragment: a mere header in the middle of other data, as any used disk has.
    - unopened: it may be sound, but it is encrypted or of a kind that is not opened.
    - foreign: GPU code of a format that bifconv does not load.
    """
    what: str = "data"
    """A short noun, such as "7z archive" or "BRIG module"."""

    @property
    def is_fragment(self) -> bool:
        return self.kind == "fragment"

    @property
    def is_failure(self) -> bool:
        """Whether a binary may have been missed here. Fragments and foreign code hide none."""
        return self.kind not in ("fragment", "foreign")

    def __str__(self) -> str:
        place = list(self.within)
        if self.offset:
            place.append(f"byte {self.offset:,}")
        return ": ".join([*place, self.error.reason])


def failure(within: tuple[str, ...], offset: int, error: BifError, what: str = "data") -> Obstacle:
    """The obstacle that an error makes."""
    kind: ObstacleKind = "damaged"
    if isinstance(error, LimitError):
        kind = "limit"
    elif isinstance(error, RefusedError):
        kind = "unopened"
    # Obstacles may be kept by the thousand, and a traceback holds its frames' data.
    return Obstacle(within, offset, type(error)(error.reason), kind, what)
