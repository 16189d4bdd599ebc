"""Where each input's output goes, so that no two collide and none lands on an input."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from bifconv.batch.results import FileResult, result_of_crash
from bifconv.errors import BifError, Context, RefusedError, UsageError
from bifconv.files import output, permissions
from bifconv.files.guard import Guard
from bifconv.files.inputs import STANDARD_STREAM, Input, walk


class Task(NamedTuple):
    source: Input
    destination: str
    refusal: str | None = None
    """Why the output may not be written. It counts only if the input turns out to have one."""

    @property
    def file(self) -> str | None:
        return self.source.file


def mode_like(source: Input) -> int:
    """The mode for an input's outputs. The folders count from the one that was named down."""
    if source.is_link:
        return output.mode_like(source.path)
    if not source.folder_modes:
        return output.mode_of_copy(source.path)
    return permissions.file_mode(os.stat(source.path), source.folder_modes[-1])


def make_folders(task: Task) -> None:
    """Make the folders around a task's output, as private as those around its input."""
    with Context(task.destination):
        output.make_folder(os.path.dirname(task.destination), *task.source.folder_modes)


def task_crashed(task: Task, reason: str) -> FileResult:
    return result_of_crash(task.source, reason)


def names_a_folder(inputs: list[str], destination: str) -> bool:
    """One input file has one output file, unless the destination is plainly a folder."""
    return (
        len(inputs) != 1
        or (inputs[0] != STANDARD_STREAM and os.path.isdir(inputs[0]))
        or (destination != STANDARD_STREAM and os.path.isdir(destination))
        or destination.endswith(("/", os.sep))
    )


def require_folder(destination: str) -> None:
    if destination in (STANDARD_STREAM, ""):
        raise UsageError("several outputs need a folder, and cannot go to standard output")
    if os.path.lexists(destination) and not os.path.isdir(destination):
        raise UsageError("several outputs need a folder, and this is a file", destination)


def plan(
    inputs: list[str],
    destination: str,
    *,
    is_folder: bool,
    only_bif: bool,
    overwrite: bool,
    dry_run: bool,
) -> Iterator[Task]:
    """A task for each input, whose place under its own folder is its place under `destination`."""
    if inputs.count(STANDARD_STREAM) > 1:
        raise UsageError("standard input can be read only once")
    if is_folder or not destination:
        require_folder(destination)

    def tasks() -> Iterator[Task]:
        folder = destination if is_folder else None
        guard = Guard(inputs, folder, overwrite=overwrite)
        prefix = os.path.join(destination, "")
        claims: dict[str, str] = {}
        swept = None
        for source in walk(inputs, folder):
            path = prefix + source.relative if is_folder else destination
            try:
                if path != STANDARD_STREAM:
                    guard.check(path)
                if len(inputs) > 1:
                    _claim(claims, source, path, only_bif)
            except RefusedError as refusal:
                yield Task(source, path, refusal.reason)
                continue
            parent = os.path.dirname(path)
            if parent != swept and not dry_run and path != STANDARD_STREAM:
                swept = parent
                output.sweep(parent)
            yield Task(source, path)

    return tasks()


def _claim(claims: dict[str, str], source: Input, path: str, only_bif: bool) -> None:
    """The first input that has an output keeps its name. A twin of it may share the name."""
    key = os.path.normcase(source.relative)
    holder = claims.setdefault(key, source.path)
    if holder == source.path:
        return
    held = b""
    try:
        if holder != STANDARD_STREAM:
            held = Input(holder, "").load(only_bif=only_bif).to_bytes()
    except BifError:
        claims[key] = source.path
        return
    try:
        if source.load(only_bif=only_bif).to_bytes() == held:
            return
    except BifError:
        return
    raise RefusedError(f"it is also the output of {holder}", path)
