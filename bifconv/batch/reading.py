"""A function over every binary in some paths."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any

from bifconv.batch import pool
from bifconv.batch.results import FileResult, result_of_crash, result_of_error
from bifconv.errors import BifError, Context
from bifconv.files.inputs import Input, Paths, path_list, walk
from bifconv.model import Binary


def map_files(
    function: Callable[[Binary], Any],
    inputs: Paths,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult]:
    """Load each file in `inputs` and call `function` on it, in parallel.

    Yields one result for each file, in order, with the function's return as its `value`.
    `function` and what it returns must be picklable.
    """
    sources = walk(path_list(inputs))
    return pool.run(
        partial(_apply, function), sources, result_of_crash, jobs=jobs, executor=executor
    )


def _apply(function: Callable[[Binary], Any], source: Input) -> FileResult:
    try:
        with Context(source.path):
            binary = source.load()
            return FileResult(source.path, None, "done", binary.version, value=function(binary))
    except BifError as error:
        return result_of_error(source, error)
