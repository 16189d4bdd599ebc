"""Carving many files into one folder, each finding once, with a manifest."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any

from bifconv.batch import mirror, pool
from bifconv.batch.results import FileResult, result_of_crash
from bifconv.carving import carve
from bifconv.carving.results import Found, Obstacle
from bifconv.errors import BifError, Context, WrongFormatError
from bifconv.files import manifests, output
from bifconv.files.guard import Guard
from bifconv.files.inputs import Input, PathLike, Paths, path_list, walk
from bifconv.text import summarise

_EXTENSIONS = {"bif": ".bif", "cal": ".cal", "code-object": ".hsaco", "bundle": ".bundle"}
_NAME_DIGITS = 32


def carve_files(
    inputs: Paths,
    folder: PathLike,
    *,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[FileResult]:
    """Write every binary found in `inputs` to `folder`, as `bifconv carve` does.

    Yields one result for each input, in order, with its findings' manifest entries as its `value`.
    The manifest is written when the results end, and keeps what earlier runs put in the folder.
    """
    paths, target = path_list(inputs), os.fspath(folder)
    mirror.require_folder(target)
    manifest = os.path.join(target, manifests.NAME)
    Guard(paths, target, overwrite=True).check(manifest)
    earlier = manifests.read(manifest, "findings", overwrite=overwrite)
    results = pool.run(
        partial(_carve, target, overwrite),
        walk(paths, target),
        result_of_crash,
        jobs=jobs,
        executor=executor,
    )
    return _recorded(results, manifest, earlier, overwrite)


def _recorded(
    results: Iterator[FileResult], manifest: str, earlier: list[Any], overwrite: bool
) -> Iterator[FileResult]:
    output.sweep(os.path.dirname(manifest))
    entries = dict.fromkeys(map(json.dumps, earlier))
    for result in results:
        entries.update(dict.fromkeys(map(json.dumps, result.value or ())))
        yield result
    manifests.write(manifest, {}, "findings", entries, overwrite=overwrite)


def _carve(folder: str, overwrite: bool, source: Input) -> FileResult:
    entries = []
    obstacles: list[Obstacle] = []
    error = None
    try:
        with Context(source.path):
            if source.obstacle:
                raise source.obstacle
            mode = output.mode_like(source.path)
            for found in carve(
                source.path if source.data is None else source.data, on_obstacle=obstacles.append
            ):
                # A name that follows from the bytes makes workers agree without talking.
                name = found.sha256[:_NAME_DIGITS] + _EXTENSIONS[found.format]
                output.save(os.path.join(folder, name), found.view, overwrite=overwrite, mode=mode)
                entries.append(_entry(name, source.path, found))
    except WrongFormatError as skipped:
        return FileResult(source.path, None, "skipped", error=skipped.reason)
    except BifError as failure:
        error = failure.reason if failure.file == source.path else str(failure)
    error = error or summarise(
        [str(obstacle) for obstacle in obstacles if not obstacle.is_fragment]
    )
    notes = tuple(f"a fragment at {obstacle}" for obstacle in obstacles if obstacle.is_fragment)
    status = "failed" if error else "done"
    return FileResult(source.path, folder, status, changes=notes, error=error, value=entries)


def _entry(name: str, path: str, found: Found) -> dict[str, Any]:
    return {
        "name": name,
        "format": found.format,
        "sha256": found.sha256,
        "size": found.size,
        "input": path,
        "within": list(found.within),
        "offset": found.offset,
        "section": found.section,
    }
