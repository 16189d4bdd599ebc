"""Listing the code of many files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from bifconv.analysis import listings
from bifconv.analysis.listings import Entry, Request
from bifconv.batch import pool
from bifconv.batch.results import FileResult, result_of_crash, result_of_error
from bifconv.errors import BifError, Context, RefusedError, UsageError, WrongFormatError
from bifconv.files.inputs import Input, Paths, path_list, walk
from bifconv.formats.detection import FOREIGN, identify

Page = TypeVar("Page")
Render = Callable[[str, Iterator[Entry], Request], Page]
"""Takes a file's path and its entries."""


def disassemble_files(
    render: Render[Page], inputs: Paths, request: Request, *, jobs: int | None = None
) -> Iterator[FileResult[Page]]:
    """One result for each file, with what `render` makes of its listings as the `value`."""
    work = partial(_disassemble, render, request)
    return pool.run(work, walk(path_list(inputs)), result_of_crash, jobs=jobs)


def _disassemble(render: Render[Page], request: Request, source: Input) -> FileResult[Page]:
    try:
        with Context(source.path):
            page = render(source.path, _entries(source, request), request)
    except BifError as error:
        if isinstance(error, RefusedError | UsageError) and not source.is_named:
            # In a folder, a file without such code is simply not one of those meant.
            return FileResult(source.path, None, "skipped", error=error.reason)
        return result_of_error(source, error)
    return FileResult(source.path, None, "done", value=page)


def _entries(source: Input, request: Request) -> Iterator[Entry]:
    try:
        binary = source.load()
    except WrongFormatError as error:
        if not source.is_named or request.il or request.kernel is not None:
            raise
        data = source.read()
        if identify(data) in FOREIGN:
            raise
        if request.device is None:
            raise WrongFormatError(f"{error.reason} (bare code needs --chip)") from None
        return iter([listings.of_bare_code(data, request.device, request)])
    return listings.of_binary(binary, request)
