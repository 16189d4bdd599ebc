"""Keeping the time for each kernel flat, however many a file has."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def without_collection(function: Callable[P, T]) -> Callable[P, T]:
    """Pause Python's cycle collector for the length of a call.

    Decoded records form no cycles, yet the collector would look through all of them again and
    again as they pile up, which doubles the time for 10,000 kernels.
    """

    @wraps(function)
    def paused(*arguments: P.args, **keywords: P.kwargs) -> T:
        if not gc.isenabled():
            return function(*arguments, **keywords)
        gc.disable()
        try:
            return function(*arguments, **keywords)
        finally:
            gc.enable()

    return paused
