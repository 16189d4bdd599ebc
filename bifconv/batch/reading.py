"""A function over every binary in some paths."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from bifconv.batch import pool
from bifconv.batch.parcels import FunctionParcel, Parcel, ResultParcel
from bifconv.batch.results import FileResult, result_of_crash, result_of_error
from bifconv.errors import BifError, Context
from bifconv.files.inputs import Input, Paths, path_list, walk
from bifconv.model import Binary

if TYPE_CHECKING:
    from concurrent.futures import Executor

Value = TypeVar("Value")


def map_files(
    function: Callable[[Binary], Value],
    inputs: Paths,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult[Value]]:
    """Load each file in `inputs` and call `function` on it, in parallel.

    Yields one result for each file, in order, with the function's return as its `value`.
    `function` may be a lambda, a closure or a notebook's function. A file fails if what it returns
    cannot be pickled for the way back from a worker.
    """
    work = partial(_apply, FunctionParcel(function))
    results = pool.run(work, walk(path_list(inputs)), result_of_crash, jobs=jobs, executor=executor)
    return _opened(results)


def _apply(function: Parcel[Callable[[Binary], Any]], source: Input) -> FileResult:
    try:
        with Context(source.path):
            binary = source.load()
            value = ResultParcel(function.open()(binary))
            return FileResult(source.path, None, "done", binary.version, value=value)
    except BifError as error:
        return result_of_error(source, error)


def _opened(results: Generator[FileResult, None, None]) -> Iterator[FileResult]:
    with closing(results):
        yield from map(_open, results)


def _open(result: FileResult) -> FileResult:
    if result.value is None:
        return result
    try:
        return result._replace(value=result.value.open())
    except Exception as error:
        reason = f"what the function returned cannot be pickled ({error}); return plain data"
        return result._replace(status="failed", error=reason, value=None)
