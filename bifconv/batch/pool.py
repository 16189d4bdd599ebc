"""Running a function over many items in order, with bounded memory, whatever workers do."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import chain, islice
from typing import Generic

from bifconv.batch.chunks import Function, Item, OnCrash, Outcome, outcomes
from bifconv.errors import UsageError

_LARGEST_CHUNK = 96
_CHUNKS_PER_WORKER = 4
_MOST_WORKERS_ON_WINDOWS = 61
_interrupted = threading.Event()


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
    items = chain(first, items)
    if executor is None and len(first) <= 1:
        for chunk in _chunks(items, jobs):
            yield from outcomes(function, on_crash, chunk)
        return
    pool = _Pool(function, on_crash, jobs if executor else len(first), executor)
    try:
        yield from pool.map(_chunks(items, jobs))
    finally:
        pool.close()


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS_ON_WINDOWS)


def _chunks(items: Iterator[Item], jobs: int) -> Iterator[list[Item]]:
    """Chunks start small, so that a few large files still spread over every worker."""
    taken = 0
    while chunk := list(islice(items, min(_LARGEST_CHUNK, 1 + taken // (2 * jobs)))):
        taken += len(chunk)
        yield chunk


def _run_chunk(
    function: Function[Item, Outcome], on_crash: OnCrash[Item, Outcome], chunk: list[Item]
) -> list[Outcome]:
    return list(outcomes(function, on_crash, chunk))


def _run_interruptibly(
    function: Function[Item, Outcome], on_crash: OnCrash[Item, Outcome], chunk: list[Item]
) -> list[Outcome]:
    """Ctrl-C ends a worker's chunk at once, however large its file, and every later chunk."""
    if _interrupted.is_set():
        raise KeyboardInterrupt
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return _run_chunk(function, on_crash, chunk)
    except KeyboardInterrupt:
        _interrupted.set()
        raise
    finally:
        signal.signal(signal.SIGINT, _note_interrupt)


def _note_interrupt(*_: object) -> None:
    """Between chunks, a KeyboardInterrupt would print a traceback from the pool's own code."""
    _interrupted.set()


def _start_worker() -> None:
    """A worker does not outlive a parent that is killed."""
    import multiprocessing

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, _note_interrupt)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    # By default the collector would keep looking through the objects that lief makes on import.
    gc.set_threshold(20_000)


class _Pool(Generic[Item, Outcome]):
    def __init__(
        self,
        function: Function[Item, Outcome],
        on_crash: OnCrash[Item, Outcome],
        jobs: int,
        executor: Executor | None,
    ) -> None:
        self._function, self._on_crash, self._jobs = function, on_crash, jobs
        self._is_ours = executor is None
        self._executor = executor
        self._running: deque[tuple[list[Item], Future[list[Outcome]]]] = deque()

    def map(self, chunks: Iterator[list[Item]]) -> Iterator[Outcome]:
        for chunk in chunks:
            self._running.append((chunk, self._submit(chunk)))
            if len(self._running) >= _CHUNKS_PER_WORKER * self._jobs:
                yield from self._next()
        while self._running:
            yield from self._next()

    def close(self) -> None:
        for _, future in self._running:
            future.cancel()
        if self._is_ours and self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _submit(self, chunk: list[Item]) -> Future[list[Outcome]]:
        if self._executor is None:
            from concurrent.futures import ProcessPoolExecutor

            self._executor = ProcessPoolExecutor(self._jobs, initializer=_start_worker)
        runner = _run_interruptibly if self._is_ours else _run_chunk
        try:
            return self._executor.submit(runner, self._function, self._on_crash, chunk)
        except RuntimeError as error:
            broken: Future[list[Outcome]] = Future()
            broken.set_exception(error)
            return broken

    def _next(self) -> Iterator[Outcome]:
        if self._running[0][1].exception() is None:
            yield from self._running.popleft()[1].result()
            return
        # A dead worker fails every chunk under way. Their items run again, one at a time.
        unfinished = [(chunk, future, future.exception()) for chunk, future in self._running]
        self._running.clear()
        self.close()
        for chunk, future, error in unfinished:
            yield from map(self._run_alone, chunk) if error else future.result()

    def _run_alone(self, item: Item) -> Outcome:
        future = self._submit([item])
        if (error := future.exception()) is None:
            return future.result()[0]
        self.close()
        return self._on_crash(item, f"its worker died or failed ({type(error).__name__})")
