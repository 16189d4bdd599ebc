"""Batches that turn each BIF into another: convert and strip."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from bifconv.batch import mirror, pool
from bifconv.batch.mirror import Task
from bifconv.batch.results import FileResult, result_of_error
from bifconv.conversion import convert_to
from bifconv.conversion.target import parse_target
from bifconv.errors import BifError, Context, RefusedError
from bifconv.files import output
from bifconv.files.inputs import STANDARD_STREAM, PathLike, Paths, path_list
from bifconv.model import Binary
from bifconv.rules.revision import Result


class _Job(NamedTuple):
    change: Callable[[Binary], Result]
    version: str | None
    overwrite: bool
    dry_run: bool
    checksums: bool


def convert_files(
    inputs: Paths,
    destination: PathLike,
    to: str | None = None,
    *,
    chip: str | None = None,
    consumer: str | None = None,
    driver: str | float | None = None,
    kernels: str | Iterable[str] | None = None,
    allow_loss: bool = False,
    runtime_aliases: bool = True,
    overwrite: bool = False,
    dry_run: bool = False,
    checksums: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult[None]]:
    """Convert files and folders into `destination`, as `bifconv convert` does.

    The targets are those of `convert`.
    Yields one result for each file, in order. The work is done as the results are taken, on
    `executor` if there is one, or else on `jobs` processes (by default, one for each core).
    `checksums` fills in the results' SHA-256s.
    """
    target = parse_target(
        to,
        chip=chip,
        consumer=consumer,
        driver=driver,
        kernels=kernels,
        runtime_aliases=runtime_aliases,
    )
    change = partial(convert_to, target=target, allow_loss=allow_loss)
    job = _Job(change, target.version, overwrite, dry_run, checksums)
    return _run(job, inputs, destination, jobs, executor)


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
) -> Iterator[FileResult[None]]:
    """Strip files and folders into `destination`, as `bifconv strip` does. See `convert_files`."""
    from bifconv.editing.stripping import parse_groups, strip

    change = partial(strip, remove=parse_groups(remove), allow_loss=allow_loss)
    return _run(
        _Job(change, None, overwrite, dry_run, checksums), inputs, destination, jobs, executor
    )


def _run(
    job: _Job, inputs: Paths, destination: PathLike, jobs: int | None, executor: Executor | None
) -> Iterator[FileResult[None]]:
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


def _rewrite(job: _Job, task: Task) -> FileResult[None]:
    source = task.source
    version = input_sha256 = None
    try:
        with Context(source.path):
            old = source.load(only_bif=True)
            version, input_sha256 = old.version, _checksum(job, old.to_bytes())
            if task.refusal:
                raise RefusedError(task.refusal, task.destination)
            new, changes = job.change(old)
            data = new.to_bytes()
            is_new = _save(job, task, data) and data != old.to_bytes()
    except BifError as error:
        failure = result_of_error(source, error)
        return failure._replace(input_version=version, input_sha256=input_sha256)
    return FileResult(
        input=source.path,
        output=task.destination,
        status="converted" if is_new else "unchanged",
        input_version=version,
        output_version=job.version or new.version,
        input_sha256=input_sha256,
        output_sha256=_checksum(job, data),
        changes=tuple(changes),
    )


def _checksum(job: _Job, data: bytes) -> str | None:
    return hashlib.sha256(data).hexdigest() if job.checksums else None


def _save(job: _Job, task: Task, data: bytes) -> bool:
    """Write the output with its input's privacy and modification time. False if it is there."""
    if task.destination == STANDARD_STREAM:
        if not job.dry_run:
            output.to_standard_output(data)
        return True
    if not job.dry_run:
        mirror.make_folders(task)
    file = task.source.file
    return output.save(
        task.destination,
        data,
        overwrite=job.overwrite,
        dry_run=job.dry_run,
        mode=mirror.mode_like(task.source),
        modified_ns=os.stat(file).st_mtime_ns if file else None,
    )
