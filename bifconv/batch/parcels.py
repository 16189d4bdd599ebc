"""Sending a caller's function to a worker, and its result back.

pickle sends a function or class by its name, and a worker cannot look up a lambda or what a
notebook defines. cloudpickle sends the definition itself.
"""

import pickle
from functools import cached_property
from typing import Any, Generic, TypeVar

from bifconv.errors import UsageError

Contents = TypeVar("Contents")


class Parcel(Generic[Contents]):
    """Holds an object. It is pickled only if the parcel really goes to another process."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def open(self) -> Contents:
        return self._contents

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        pickled: bytes = cloudpickle.dumps(self._contents)
        return pickled


class FunctionParcel(Parcel[Contents]):
    """If the function cannot be pickled, the whole batch is a mistake."""

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _Arrived, (self._pickled,)
        except Exception as error:
            raise UsageError(
                f"the function cannot be pickled for a worker ({error}); jobs=1 needs no worker"
            ) from None


class ResultParcel(Parcel[Contents]):
    """If a result cannot be pickled, `open` raises, and only that file fails."""

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _Arrived, (self._pickled,)
        except Exception as error:
            return _Lost, (str(error),)


class _Arrived:
    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def open(self) -> Any:
        return self._contents

    @cached_property
    def _contents(self) -> Any:
        return pickle.loads(self._pickled)


class _Lost:
    def __init__(self, reason: str) -> None:
        self._reason = reason

    def open(self) -> Any:
        raise pickle.PicklingError(self._reason)
