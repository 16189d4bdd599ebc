"""Working through a batch on several processes, in order, whatever becomes of them."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Generic, NamedTuple

from bifconv.batch import interrupts
from bifconv.batch.chunks import Function, Item, OnCrash, Outcome, outcomes
from bifconv.errors import UsageError

_CHUNKS_PER_WORKER = 4
_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more.
_interrupted = threading.Event()


class _Submitted(NamedTuple, Generic[Item, Outcome]):
    chunk: list[Item]
    future: Future[list[Outcome]]


class Workers(Generic[Item, Outcome]):
    """The caller's executor, or a pool of our own that is started again when a worker dies."""

    def __init__(
        self,
        function: Function[Item, Outcome],
        on_crash: OnCrash[Item, Outcome],
        jobs: int,
        executor: Executor | None,
    ) -> None:
        self._function = function
        self._on_crash = on_crash
        self._jobs = jobs
        self._is_ours = executor is None
        self._executor = executor
        self._running: deque[_Submitted[Item, Outcome]] = deque()

    def map(self, chunks: Iterator[list[Item]]) -> Iterator[Outcome]:
        for chunk in chunks:
            self._running.append(_Submitted(chunk, self._submit(chunk)))
            if len(self._running) >= _CHUNKS_PER_WORKER * self._jobs:
                yield from self._next()
        while self._running:
            yield from self._next()

    def close(self) -> None:
        for submitted in self._running:
            submitted.future.cancel()
        if self._is_ours and self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _submit(self, chunk: list[Item]) -> Future[list[Outcome]]:
        if self._executor is None:
            self._executor = _start_pool(self._jobs)
        try:
            if not self._is_ours:
                return self._executor.submit(_run_chunk, self._function, self._on_crash, chunk)
            # This may start workers. A pool that is interrupted halfway can never stop them.
            with interrupts.held_back():
                return self._executor.submit(
                    _run_interruptibly, self._function, self._on_crash, chunk
                )
        except RuntimeError as error:
            broken: Future[list[Outcome]] = Future()
            broken.set_exception(error)
            return broken

    def _next(self) -> Iterator[Outcome]:
        error = self._running[0].future.exception()
        if error is None:
            yield from self._running.popleft().future.result()
            return
        # A dead worker fails every chunk under way. Their items run again, one at a time.
        unfinished = [(submitted, submitted.future.exception()) for submitted in self._running]
        self._running.clear()
        self.close()
        if isinstance(error, UsageError):
            raise error  # The function cannot be sent, so no item would fare better.
        for submitted, failure in unfinished:
            if failure:
                yield from map(self._run_alone, submitted.chunk)
            else:
                yield from submitted.future.result()

    def _run_alone(self, item: Item) -> Outcome:
        future = self._submit([item])
        error = future.exception()
        if error is None:
            return future.result()[0]
        self.close()
        if isinstance(error, BrokenExecutor):
            return self._on_crash(item, "its worker died")
        return self._on_crash(item, f"its worker failed: {type(error).__name__}: {error}")


def _start_pool(jobs: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor

    if sys.platform == "win32":
        jobs = min(jobs, _MOST_WORKERS_ON_WINDOWS)
    return ProcessPoolExecutor(jobs, initializer=_start_worker)


def _start_worker() -> None:
    """A worker does not outlive a parent that is killed."""
    import multiprocessing

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, _note_interrupt)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _note_interrupt(*_: object) -> None:
    """Between chunks, a KeyboardInterrupt would print a traceback from the pool's own code."""
    _interrupted.set()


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
        with interrupts.after_imports():
            return _run_chunk(function, on_crash, chunk)
    except KeyboardInterrupt:
        _interrupted.set()
        raise
