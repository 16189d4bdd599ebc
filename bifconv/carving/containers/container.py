"""What every reader of a container is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bifconv.carving.budget import Budget
from bifconv.carving.buffers import gather
from bifconv.errors import BifError

ENCRYPTED = "is encrypted with a password"


class Member(NamedTuple):
    name: str
    content: memoryview | BifError
    """Its bytes, or why they cannot be read."""


@dataclass
class Container:
    """A container that starts a view. Its reader records here how far it has come."""

    what: str
    """A noun for messages, such as "7z archive"."""
    view: memoryview
    budget: Budget
    length: int = 0
    """The search goes on after this many bytes."""
    examined: int = 0
    """How far it was read, though that may have given nothing."""
    stored: list[range] = field(default_factory=list)
    """Where members lie uncompressed, past `length`. The search goes on between them."""

    def inflated(self, chunks: Iterable[bytes]) -> memoryview:
        """Chunks as one buffer, paid for from the budget."""
        return gather(self.budget.metered(chunks))


Reader = Callable[[Container], Iterator[Member]]
"""Yields a container's members. It raises a BifError where it can go no further."""
