"""Carving many files into one folder, each finding once, with a manifest."""

import json
import os
from collections.abc import Generator, Iterator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial

from bifconv.batch import mirror, pool
from bifconv.batch.results import FileResult, result_of_crash
from bifconv.carving import carve
from bifconv.carving.results import Found, Obstacle
from bifconv.errors import BifError, Context, WrongFormatError
from bifconv.files import journals, manifests, output
from bifconv.files.guard import Guard
from bifconv.files.inputs import Input, PathLike, Paths, path_list, walk
from bifconv.text import summarise

_EXTENSIONS = {"bif": ".bif", "cal": ".cal", "code-object": ".hsaco", "bundle": ".bundle"}
_NAME_DIGITS = 32
_KEY = "findings"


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
    Its `error` is the first thing that could not be searched, and its `changes` name the others.
    The manifest is written when the results end or are closed, and keeps what other runs put in it.
    """
    paths, target = path_list(inputs), os.fspath(folder)
    mirror.require_folder(target)
    manifest = os.path.join(target, manifests.NAME)
    Guard(paths, target, overwrite=True).check(manifest)
    manifests.read(manifest, _KEY, overwrite=overwrite)
    results = pool.run(
        partial(_carve, journals.Journal(target), overwrite),
        walk(paths, target),
        result_of_crash,
        jobs=jobs,
        executor=executor,
    )
    return _recorded(results, target, overwrite)


def _recorded(
    results: Generator[FileResult, None, None], folder: str, overwrite: bool
) -> Iterator[FileResult]:
    output.sweep(folder)
    entries: list[manifests.Entry] = []
    try:
        # The workers stop first, so that their journals are complete.
        with closing(results):
            for result in results:
                entries += result.value or ()
                yield result
    finally:
        _add_to_manifest(folder, entries, overwrite)


def _add_to_manifest(folder: str, entries: list[manifests.Entry], overwrite: bool) -> None:
    """Record `entries`, and the files whose results never arrived, in this run or a killed one."""
    mode = output.mode_like(*{entry["input"] for entry in entries})
    with journals.taken(folder) as notes:
        for note in notes:
            if os.path.exists(os.path.join(folder, note["entry"]["name"])):
                entries.append(note["entry"])
                mode &= note["mode"]
        path = os.path.join(folder, manifests.NAME)
        manifests.merge(path, _KEY, entries, identity=json.dumps, overwrite=overwrite, mode=mode)


def _carve(journal: journals.Journal, overwrite: bool, source: Input) -> FileResult:
    entries = []
    obstacles: list[Obstacle] = []
    errors = []
    mode = None
    try:
        with Context(source.path):
            if source.obstacle:
                raise source.obstacle
            data = source.path if source.data is None else source.data
            for found in carve(data, on_obstacle=obstacles.append):
                # A name that follows from the bytes makes workers agree without talking.
                name = found.sha256[:_NAME_DIGITS] + _EXTENSIONS[found.format]
                entry = _entry(name, source.path, found)
                mode = mode or output.mode_like(source.path)
                journal.add({"entry": entry, "mode": mode})
                path = os.path.join(journal.folder, name)
                output.save(path, found.view, overwrite=overwrite, mode=mode)
                entries.append(entry)
    except WrongFormatError as skipped:
        return FileResult(source.path, None, "skipped", error=skipped.reason)
    except BifError as failure:
        errors.append(failure.reason if failure.file == source.path else str(failure))
    errors += [str(obstacle) for obstacle in obstacles if obstacle.is_failure]
    notes = [_note(obstacle) for obstacle in obstacles if not obstacle.is_failure]
    return FileResult(
        source.path,
        journal.folder,
        "failed" if errors else "done",
        changes=(*errors[1:], *notes),
        error=summarise(errors),
        value=entries,
    )


def _note(obstacle: Obstacle) -> str:
    return f"a fragment at {obstacle}" if obstacle.is_fragment else str(obstacle)


def _entry(name: str, path: str, found: Found) -> manifests.Entry:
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
