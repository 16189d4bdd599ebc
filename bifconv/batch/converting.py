"""Batches that turn each BIF into another: convert and strip."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from bifconv.batch import mirror, pool
from bifconv.batch.chunks import Stages
from bifconv.batch.mirror import Task
from bifconv.batch.results import FileResult, result_of_error
from bifconv.conversion import convert
from bifconv.errors import BifError, Context, RefusedError
from bifconv.files import output
from bifconv.files.inputs import STANDARD_STREAM, PathLike, Paths, path_list
from bifconv.formats.bif.editor import Result
from bifconv.formats.bif.layouts import parse_version
from bifconv.model import Binary

# A larger file is finished before the next is begun, so that memory holds one at a time.
_MOST_TO_HOLD = 256 * 1024


class _Job(NamedTuple):
    change: Callable[[Binary], Result]
    version: str | None
    overwrite: bool
    dry_run: bool
    checksums: bool


def convert_files(
    inputs: Paths,
    destination: PathLike,
    to: str,
    *,
    allow_loss: bool = False,
    runtime_aliases: bool = True,
    overwrite: bool = False,
    dry_run: bool = False,
    checksums: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult]:
    """Convert files and folders into `destination`, as `bifconv convert` does.

    Yields one result for each file, in order. The work is done as the results are taken, on
    `executor` if there is one, or else on `jobs` processes (by default, one for each core).
    `checksums` fills in the results' SHA-256s.
    """
    version = parse_version(to)
    change = partial(convert, to=version, allow_loss=allow_loss, runtime_aliases=runtime_aliases)
    return _run(
        _Job(change, version, overwrite, dry_run, checksums), inputs, destination, jobs, executor
    )


def strip_files(
    inputs: Paths,
    destination: PathLike,
    remove: str | Iterable[str] | None = None,
    *,
    allow_loss: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    checksums: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult]:
    """Strip files and folders into `destination`, as `bifconv strip` does. See `convert_files`."""
    from bifconv.editing.stripping import parse_groups, strip

    change = partial(strip, remove=parse_groups(remove), allow_loss=allow_loss)
    return _run(
        _Job(change, None, overwrite, dry_run, checksums), inputs, destination, jobs, executor
    )


def _run(
    job: _Job, inputs: Paths, destination: PathLike, jobs: int | None, executor: Executor | None
) -> Iterator[FileResult]:
    paths, target = path_list(inputs), os.fspath(destination)
    is_folder = mirror.names_a_folder(paths, target)
    tasks = mirror.plan(
        paths,
        target,
        is_folder=is_folder,
        only_bif=True,
        overwrite=job.overwrite,
        dry_run=job.dry_run,
    )
    return pool.run(
        partial(_rewrite, job), tasks, mirror.task_crashed, jobs=jobs, executor=executor
    )


def _rewrite(job: _Job, task: Task) -> Stages[FileResult]:
    source, destination, refusal = task
    version = before = None
    try:
        with Context(source.path):
            old = source.load(only_bif=True)
            version, mode = old.version, output.mode_like(source.path)
            before = hashlib.sha256(old.to_bytes()).hexdigest() if job.checksums else None
            if refusal:
                raise RefusedError(refusal, destination)
            if is_small := len(old.to_bytes()) <= _MOST_TO_HOLD:
                yield
            new, changes = job.change(old)
            data = new.to_bytes()
        if is_small:
            yield
        is_new = _save(job, destination, data, mode) and data != old.to_bytes()
    except BifError as error:
        return result_of_error(source, error)._replace(input_version=version, input_sha256=before)
    return FileResult(
        source.path,
        destination,
        "converted" if is_new else "unchanged",
        version,
        job.version or new.version,
        before,
        hashlib.sha256(data).hexdigest() if job.checksums else None,
        tuple(changes),
    )


def _save(job: _Job, destination: str, data: bytes, mode: int) -> bool:
    if destination == STANDARD_STREAM:
        if not job.dry_run:
            output.to_standard_output(data)
        return True
    return output.save(destination, data, overwrite=job.overwrite, dry_run=job.dry_run, mode=mode)
