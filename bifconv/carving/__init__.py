"""Finding binaries wherever they hide: in caches, programs, disk images, C arrays and archives."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from bifconv import limits
from bifconv.carving.buffers import map_file
from bifconv.carving.results import Found, Obstacle
from bifconv.carving.search import Search
from bifconv.errors import BifError, Context
from bifconv.text import counted

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

_PEEK_BYTES = 256 * limits.MIB
_NOUNS = {"bif": "BIF", "cal": "CAL image", "code-object": "code object", "bundle": "bundle"}


def carve(
    source: Source, *, on_obstacle: Callable[[Obstacle], object] | None = None
) -> Iterator[Found]:
    """Every BIF, CAL image, code object and bundle in a file or in bytes, in order.

    The images inside a finding are not findings. What cannot be searched, such as a damaged
    archive or one past the limits, goes to `on_obstacle` and the search goes on; without that,
    the first such obstacle is raised once the search has ended.
    """
    path = None if isinstance(source, bytes | bytearray | memoryview) else os.fspath(source)
    obstacles: list[Obstacle] = []
    with Context(path):
        data = _view(source)
        most = max(limits.INFLATED_ARCHIVE_FLOOR, limits.INFLATED_ARCHIVE_RATIO * len(data))
        for item in Search(path, most).run(data):
            if isinstance(item, Found):
                yield item
            elif on_obstacle:
                on_obstacle(item)
            elif item.is_failure and not obstacles:
                obstacles.append(item)
        for obstacle in obstacles:
            raise type(obstacle.error)(str(obstacle))


def peek(source: str | bytes) -> str | None:
    """What a quick search finds in a file, in words, for another command's error."""
    found: Counter[str] = Counter()
    with suppress(BifError), Context():
        data = _view(source)
        for item in Search(None, _PEEK_BYTES).run(data[:_PEEK_BYTES]):
            # A file that is itself a binary, though of the wrong kind, is no wrapper.
            if isinstance(item, Found) and (item.offset or item.within):
                found[_NOUNS[item.format]] += 1
    return " and ".join(counted(count, noun) for noun, count in found.items()) or None


def _view(source: Source) -> memoryview:
    if isinstance(source, bytes | bytearray | memoryview):
        return memoryview(source).toreadonly()
    return map_file(os.fspath(source))
