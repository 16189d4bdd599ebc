"""The two limits on a search: bytes that are inflated, and work that leads nowhere."""

from collections.abc import Iterable, Iterator

from bifconv import limits
from bifconv.errors import LimitError


class Budget:
    """How much more one input file may inflate to, all its archives together."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._left = most

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def require(self, size: int) -> None:
        """Refuse something that says it will inflate to more than is left."""
        if size > self._left:
            raise LimitError(f"it inflates past the limit of {self._most:,} bytes")

    def spend(self, chunk: bytes) -> bytes:
        self._left -= len(chunk)
        self.require(0)
        return chunk

    def metered(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return map(self.spend, chunks)


class Patience:
    """How many more bytes the false starts in one buffer may make the search read.

    Without this, headers that all point at one long table would take quadratic time.
    """

    FALSE_START = 4096
    """The least that a false start counts for."""

    def __init__(self, buffer_size: int) -> None:
        self._left = limits.shared_bytes(buffer_size)

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def spend(self, size: int) -> None:
        self._left -= size
