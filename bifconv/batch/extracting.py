"""Extracting many binaries, each into a folder of its own with a manifest."""

import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from hashlib import sha256

from bifconv import rules
from bifconv.analysis.extract import extract, parse_parts
from bifconv.batch import mirror, pool
from bifconv.batch.mirror import Task
from bifconv.batch.results import FileResult, result_of_error
from bifconv.errors import BifError, Context, RefusedError, UsageError, WrongFormatError
from bifconv.files import manifests, output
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
) -> Iterator[FileResult]:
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


def _extract(kernel: str | None, parts: list[str], overwrite: bool, task: Task) -> FileResult:
    source, folder, refusal = task
    try:
        with Context(source.path):
            binary = source.load()
            if refusal:
                raise RefusedError(refusal, folder)
            try:
                pieces = extract(binary, kernel=kernel, parts=parts)
            except UsageError as error:
                # In a folder, a file without the kernel is simply not one of those meant.
                raise error if source.is_named else WrongFormatError(error.reason) from None
        problems = [str(found) for found in rules.findings(binary) if found.code in _SPOILING]
        fields = {
            "input": source.path,
            "sha256": sha256(binary.to_bytes()).hexdigest(),
            "problems": problems,
        }
        entries = [
            json.dumps(
                {
                    "name": name,
                    "part": part,
                    "kernel": owner,
                    "size": len(data),
                    "sha256": sha256(data).hexdigest(),
                }
            )
            for name, part, owner, data in pieces
        ]
        output.refuse_link(folder)
        files, mode = [(piece.name, piece.data) for piece in pieces], output.mode_like(source.path)
        output.save_tree(folder, files, overwrite=overwrite, mode=mode)
        manifests.write(
            os.path.join(folder, manifests.NAME), fields, "files", entries, overwrite=overwrite
        )
    except BifError as error:
        return result_of_error(source, error)
    status, damage = "failed" if problems else "done", summarise(problems)
    return FileResult(source.path, folder, status, binary.version, error=damage, value=len(pieces))
