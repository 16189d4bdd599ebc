"""Extracting many binaries, each into a folder of its own with a manifest."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from hashlib import sha256
from typing import Any

from bifconv import rules
from bifconv.analysis.extract import Piece, extract, parse_parts
from bifconv.batch import mirror, pool
from bifconv.batch.mirror import Task
from bifconv.batch.results import FileResult, result_of_error
from bifconv.errors import BifError, Context, RefusedError, UsageError, WrongFormatError
from bifconv.files import manifests, output, permissions
from bifconv.files.inputs import PathLike, Paths, path_list
from bifconv.text import summarise

_SPOILING = ("symbol-bounds", "damaged-payload")
"""The findings that leave pieces missing."""


def extract_files(
    inputs: Paths,
    folder: PathLike,
    *,
    kernel: str | None = None,
    parts: str | Iterable[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult[int]]:
    """Write the pieces of each input under `folder`, as `bifconv extract` does.

    Yields one result for each input, in order, with the number of pieces as its `value`.
    """
    wanted = sorted(parse_parts(parts))
    tasks = mirror.plan(
        path_list(inputs),
        os.fspath(folder),
        is_folder=True,
        only_bif=False,
        overwrite=overwrite,
        dry_run=False,
    )
    work = partial(_extract, kernel, wanted, overwrite)
    return pool.run(work, tasks, mirror.task_crashed, jobs=jobs, executor=executor)


def _extract(kernel: str | None, parts: list[str], overwrite: bool, task: Task) -> FileResult[int]:
    source = task.source
    try:
        with Context(source.path):
            binary = source.load()
            if task.refusal:
                raise RefusedError(task.refusal, task.destination)
            try:
                pieces = extract(binary, kernel=kernel, parts=parts)
            except UsageError as error:
                if source.is_named:
                    raise
                # In a folder, a file without the kernel is simply not one of those meant.
                raise WrongFormatError(error.reason) from None
            problems = [str(found) for found in rules.findings(binary) if found.code in _SPOILING]
            fields = {
                "input": source.path,
                "sha256": sha256(binary.to_bytes()).hexdigest(),
                "problems": problems,
            }
            _save(task, pieces, fields, overwrite)
    except BifError as error:
        return result_of_error(source, error)
    return FileResult(
        input=source.path,
        output=task.destination,
        status="failed" if problems else "done",
        input_version=binary.version,
        error=summarise(problems),
        value=len(pieces),
    )


def _save(task: Task, pieces: list[Piece], fields: dict[str, Any], overwrite: bool) -> None:
    folder, mode = task.destination, mirror.mode_like(task.source)
    output.refuse_link(folder)
    mirror.make_folders(task)
    output.make_folder(folder, permissions.folder_mode_for(mode))
    files = [(piece.name, piece.data) for piece in pieces]
    output.save_tree(folder, files, overwrite=overwrite, mode=mode)
    manifests.merge(
        os.path.join(folder, manifests.NAME),
        "files",
        map(_entry, pieces),
        identity=lambda entry: str(entry.get("name")),
        overwrite=overwrite,
        mode=mode,
        fields=fields,
        kept=partial(_still_there, folder, fields["sha256"]),
    )


def _entry(piece: Piece) -> manifests.Entry:
    return {
        "name": piece.name,
        "part": piece.part,
        "kernel": piece.kernel,
        "size": len(piece.data),
        "sha256": sha256(piece.data).hexdigest(),
    }


def _still_there(
    folder: str, input_sha256: str, earlier: dict[str, Any]
) -> Iterator[manifests.Entry]:
    """An earlier run's entries. A piece of another binary than today's says which that was."""
    for entry in earlier["files"]:
        if not os.path.exists(os.path.join(folder, str(entry.get("name")))):
            continue
        if earlier.get("sha256") == input_sha256:
            yield entry
        else:
            yield {"input": earlier.get("input"), "input_sha256": earlier.get("sha256"), **entry}
