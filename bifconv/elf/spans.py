"""Arithmetic on half-open ranges of bytes."""

from collections.abc import Iterable, Iterator

from bifconv.elf.model import Elf

Span = tuple[int, int]


def subtract(spans: Iterable[Span], covers: Iterable[Span]) -> list[Span]:
    """The parts of `spans` that lie in none of `covers`, in order and without overlap."""
    pending = sorted(covers, reverse=True)
    left, cursor = [], 0
    for start, end in sorted(spans):
        cursor = max(cursor, start)
        for low, high in _take_starting_before(end, pending):
            if low > cursor:
                left.append((cursor, low))
            cursor = max(cursor, high)
        if cursor < end:
            left.append((cursor, end))
            cursor = end
    return left


def inside_any(points: list[int], spans: list[Span]) -> set[int]:
    """The points that have bytes of one span on both sides."""
    pending = sorted(spans, reverse=True)
    found, reach = set(), 0
    for point in sorted(points):
        for _start, end in _take_starting_before(point, pending):
            reach = max(reach, end)
        if point < reach:
            found.add(point)
    return found


def _take_starting_before(offset: int, pending: list[Span]) -> Iterator[Span]:
    """Remove and yield the spans that start before `offset`. `pending` is sorted backwards."""
    while pending and pending[-1] < (offset, 0):
        yield pending.pop()


def uncovered(elf: Elf, index: int) -> list[Span]:
    """The bytes of a section that no symbol covers."""
    covers = [(s.value, s.value + s.size) for s in elf.symbols if s.section == index and s.size]
    return subtract([(0, elf.sections[index].size)], covers)
