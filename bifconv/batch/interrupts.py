"""Ctrl-C that waits for a safe moment.

A KeyboardInterrupt inside the start-up code of a C++ extension, such as lief, aborts the process
with a C++ traceback.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType

_RETRY_SECONDS = 0.02


@contextmanager
def after_imports() -> Iterator[None]:
    """In this block, Ctrl-C raises KeyboardInterrupt as soon as the block is importing nothing."""
    if not _can_be_interrupted():
        yield
        return
    # The whole program may be running inside an import, which will not end.
    outer_imports = _import_depth(sys._getframe())
    previous = signal.signal(signal.SIGINT, partial(_interrupt, outer_imports))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def held_back() -> Iterator[None]:
    """Ctrl-C in this block takes effect when the block has ended."""
    if not _can_be_interrupted():
        yield
        return
    received: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if received:
            signal.raise_signal(signal.SIGINT)


def _can_be_interrupted() -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and signal.getsignal(signal.SIGINT) not in (signal.SIG_IGN, None)


def _interrupt(outer_imports: int, number: int, frame: FrameType | None) -> None:
    if _import_depth(frame) <= outer_imports:
        raise KeyboardInterrupt
    retry = threading.Timer(_RETRY_SECONDS, _interrupt_main_thread)
    retry.daemon = True
    retry.start()


def _interrupt_main_thread() -> None:
    main = threading.main_thread().ident
    if main and hasattr(signal, "pthread_kill"):
        # A real signal also wakes a thread that is waiting for input.
        signal.pthread_kill(main, signal.SIGINT)
    else:
        _thread.interrupt_main()


def _import_depth(frame: FrameType | None) -> int:
    """How many frames of the stack belong to Python's import system."""
    depth = 0
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            depth += 1
        frame = frame.f_back
    return depth
