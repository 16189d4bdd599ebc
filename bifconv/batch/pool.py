"""Running a function over many items in order, with bounded memory."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING

from bifconv.batch import chunks
from bifconv.batch.chunks import Function, Item, OnCrash, Outcome
from bifconv.errors import UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor


def run(
    function: Function[Item, Outcome],
    items: Iterable[Item],
    on_crash: OnCrash[Item, Outcome],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Generator[Outcome, None, None]:
    """`map(function, items)` on `executor`, or on `jobs` processes, or here if one is enough.

    An item that raises, or takes its worker down, has the outcome `on_crash(item, reason)`.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be 1 or more, not {jobs}")
    return _run(function, iter(items), on_crash, jobs or _cores(), executor)


def _run(
    function: Function[Item, Outcome],
    items: Iterator[Item],
    on_crash: OnCrash[Item, Outcome],
    jobs: int,
    executor: Executor | None,
) -> Generator[Outcome, None, None]:
    first = list(islice(items, jobs))
    work = chunks.split(chain(first, items), jobs)
    if executor is None and len(first) <= 1:
        for chunk in work:
            yield from chunks.outcomes(function, on_crash, chunk)
        return
    # Imported here, so that a command on one file does not wait for it.
    from bifconv.batch.workers import Workers

    count = jobs if executor else len(first)
    with closing(Workers(function, on_crash, count, executor)) as workers:
        yield from workers.map(work)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
