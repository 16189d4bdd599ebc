"""Finding magic numbers in a buffer of any size."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stringzilla import Str

from bifconv.carving.buffers import release_pages
from bifconv.limits import MIB

SECTOR = 512

# A window stays in the processor's cache while each magic number is sought in it.
_WINDOW = MIB
_RELEASE_EVERY = 8 * MIB
_WORD = 4
_LONGEST_MAGIC = 64


class Hit(NamedTuple):
    position: int
    magic: bytes


class Scanner:
    """Searches one buffer. stringzilla's find is several times as fast as Python's own."""

    def __init__(self, view: memoryview) -> None:
        self._view = view
        self._text = Str(view)
        self._unreleased = 0

    def find(self, magic: bytes, start: int, end: int) -> int | None:
        """The first place in a range where `magic` starts."""
        end = min(len(self._view), end + len(magic) - 1)
        if start >= end:
            return None
        position: int = self._text.find(magic, start, end)
        return position if position >= 0 else None

    def hits(
        self,
        anywhere: Sequence[bytes],
        at_sectors: Sequence[bytes] = (),
        *,
        cursor: Callable[[], int] = int,
        end: int | None = None,
    ) -> Iterator[Hit]:
        """Each magic number that starts before `end`, in order.

        Each of `anywhere` costs a pass over the data. Those `at_sectors` are sought only where a
        file can start on a disk, which costs almost nothing. `cursor` is asked before each window
        how far the caller has come, and what lies before that is not read.
        """
        end = len(self._view) if end is None else end
        start = cursor()
        while start < end:
            window = range(start, min(start + _WINDOW, end))
            # Most windows hold no magic number, and `in` is the quickest way to learn that.
            text = self._text[start : window.stop + _LONGEST_MAGIC]
            searches = [self._all(magic, window) for magic in anywhere if magic in text]
            yield from heapq.merge(*searches, self._at_sectors(at_sectors, window))
            self._release(len(window))
            start = max(window.stop, cursor())

    def _all(self, magic: bytes, window: range) -> Iterator[Hit]:
        position = self.find(magic, window.start, window.stop)
        while position is not None:
            yield Hit(position, magic)
            position = self.find(magic, position + 1, window.stop)

    def _at_sectors(self, magics: Sequence[bytes], window: range) -> list[Hit]:
        first = window.start + -window.start % SECTOR
        sectors = self._view[first : window.stop + _WORD - 1]
        if not magics or len(sectors) < _WORD:
            return []
        whole_words = sectors[: len(sectors) // _WORD * _WORD].cast("I")
        first_words = whole_words[:: SECTOR // _WORD].tobytes()
        hits = []
        for magic in magics:
            index = -1
            while (index := first_words.find(magic[:_WORD], index + 1)) >= 0:
                if index % _WORD == 0:
                    hits.append(Hit(first + index // _WORD * SECTOR, magic))
        return sorted(hits)

    def _release(self, size: int) -> None:
        self._unreleased += size
        if self._unreleased >= _RELEASE_EVERY:
            self._unreleased = 0
            release_pages(self._view)
