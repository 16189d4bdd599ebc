"""Finding binaries wherever they hide: in caches, programs, disk images, source and archives."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from bifconv import limits
from bifconv.carving.binaries import NOUNS
from bifconv.carving.budget import Budget
from bifconv.carving.buffers import map_file, map_open_file
from bifconv.carving.results import Found, Obstacle
from bifconv.carving.search import search
from bifconv.errors import BifError, Context
from bifconv.formats.loading import Source, read_stream
from bifconv.model import Binary
from bifconv.text import counted

_PEEK_BYTES = 256 * limits.MIB


def carve(
    source: Source, *, on_obstacle: Callable[[Obstacle], object] | None = None
) -> Iterator[Found]:
    """Every BIF, CAL image, code object and bundle in `source`, in order.

    `source` is a path, bytes, an open file or a loaded binary. The images inside a finding are not
    findings. What is recognised and cannot be searched, such as a damaged or encrypted archive,
    goes to `on_obstacle`, and the search goes on. Without `on_obstacle`, the first obstacle that
    is a failure is raised once the search has ended.
    """
    path = _path_of(source)
    first_failure = None
    with Context(path):
        data = _view(source)
        most = max(limits.INFLATED_ARCHIVE_FLOOR, limits.INFLATED_ARCHIVE_RATIO * len(data))
        for item in search(data, path, Budget(most)):
            if isinstance(item, Found):
                yield item
            elif on_obstacle:
                on_obstacle(item)
            elif item.is_failure and first_failure is None:
                first_failure = item
        if first_failure:
            raise type(first_failure.error)(str(first_failure))


def peek(source: Source) -> str | None:
    """What a quick search finds in a file, in words, for another command's error."""
    found: Counter[str] = Counter()
    with suppress(BifError), Context():
        for item in search(_view(source)[:_PEEK_BYTES], None, Budget(_PEEK_BYTES)):
            # A file that is itself a binary, though of the wrong kind, is no wrapper.
            if isinstance(item, Found) and (item.offset or item.within):
                found[NOUNS[item.format]] += 1
    return " and ".join(counted(count, noun) for noun, count in found.items()) or None


def _path_of(source: Source) -> str | None:
    if isinstance(source, Binary):
        return source.path
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else None


def _view(source: Source) -> memoryview:
    if isinstance(source, Binary):
        return memoryview(source.to_bytes())
    if isinstance(source, bytes | bytearray | memoryview):
        return memoryview(source).cast("B").toreadonly()
    if isinstance(source, str | os.PathLike):
        return map_file(os.fspath(source))
    return map_open_file(source) or memoryview(read_stream(source))
