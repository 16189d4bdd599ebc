"""The bytes of a large section, kept as views of the file so that they are not copied."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

Chunk = bytes | memoryview

LARGE = 1 << 20
"""From this size on, a section is not copied until its `data` is asked for."""


class Body:
    """Chunks of bytes that count as one run."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self.chunks = tuple(chunk for chunk in chunks if len(chunk))
        self._starts = list(accumulate(map(len, self.chunks), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    @cached_property
    def joined(self) -> bytes:
        """All the bytes. The copy is made once."""
        return b"".join(self.chunks)

    def between(self, start: int, end: int) -> Iterator[memoryview]:
        """Views of the bytes from `start` up to `end`."""
        for index in range(bisect_right(self._starts, start) - 1, len(self.chunks)):
            chunk_start = self._starts[index]
            if chunk_start >= end:
                break
            yield memoryview(self.chunks[index])[max(start - chunk_start, 0) : end - chunk_start]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Body):
            other = other.joined
        if not isinstance(other, bytes):
            return NotImplemented
        return len(other) == len(self) and holds(other, 0, self.chunks)

    def __hash__(self) -> int:
        return hash(self.joined)

    def __reduce__(self) -> tuple[type["Body"], tuple[list[bytes]]]:
        return Body, ([b"".join(self.chunks)],)


Payload = Chunk | Body
"""New bytes for a symbol or a section. A `Body` spares the copy that joining its chunks makes."""


def chunks_of(payload: Payload) -> Sequence[Chunk]:
    return payload.chunks if isinstance(payload, Body) else (payload,)


def holds(data: bytes, offset: int, chunks: Iterable[Chunk]) -> bool:
    """Whether `data` has the chunks, one after another, from `offset` on."""
    for chunk in chunks:
        if not data.startswith(chunk, offset):
            return False
        offset += len(chunk)
    return True


def same_bytes(first: Payload | None, second: Payload | None) -> bool:
    """`first == second`, which for views compares one byte at a time and is far slower."""
    if first is None or second is None:
        return first is second
    if isinstance(first, bytes) and isinstance(second, bytes):
        return first == second
    if len(first) != len(second):
        return False
    return all(
        _piece(first, start) == _piece(second, start) for start in range(0, len(first), LARGE)
    )


def _piece(payload: Payload, start: int) -> bytes:
    if isinstance(payload, Body):
        return b"".join(payload.between(start, start + LARGE))
    return bytes(payload[start : start + LARGE])
