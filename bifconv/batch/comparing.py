"""Comparing two folders of binaries, pair by pair."""

import filecmp
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from bifconv.analysis.diff import Difference, diff
from bifconv.batch import pool
from bifconv.batch.results import FileResult
from bifconv.carving import carve
from bifconv.carving.results import Obstacle
from bifconv.errors import BifError, Context, DamagedError, UsageError, WrongFormatError
from bifconv.files.inputs import Input, PathLike, walk
from bifconv.model import Binary
from bifconv.text import summarise

Comparison = FileResult[list[Difference]]

NOT_CONVERTED = "only the first folder has it; it is no BIF, so convert leaves it out"


class _Pair(NamedTuple):
    """One relative path in both folders. A side that has no such file has None."""

    old_path: str
    new_path: str
    old: Input | None
    new: Input | None

    @property
    def file(self) -> str | None:
        return self.old.file if self.old else None


def diff_files(
    old: PathLike,
    new: PathLike,
    *,
    ignore_version: bool = False,
    code: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[Comparison]:
    """Compare the binaries that have the same path under two folders, as `bifconv diff` does.

    Yields one result for each path, with the two files as `input` and `output` and their
    differences as `value`. Its status is `same` or `different`; `removed` or `added` if only
    `old` or only `new` has a binary there; `skipped` if neither has; and `failed` if a file is
    damaged or cannot be read. An archive or other file that may have binaries inside counts too,
    unless both folders have the same bytes there.

    With `ignore_version`, such a file, or a code object, bundle or CAL image, is `skipped` if only
    `old` has it, because `convert` skips it.
    """
    folders = os.fspath(old), os.fspath(new)
    for folder in folders:
        if not os.path.isdir(folder):
            raise UsageError("it is not a folder; compare two files or two folders", folder)
    work = partial(_compare, ignore_version, code)
    return pool.run(work, _pairs(*folders), _failure, jobs=jobs, executor=executor)


def _pairs(old: str, new: str) -> Iterator[_Pair]:
    """Either folder may lie inside the other, which then passes over it."""
    unpaired = {found.relative: found for found in walk([new], exclude=old)}
    for found in walk([old], exclude=new):
        partner = unpaired.pop(found.relative, None)
        yield _Pair(found.path, os.path.join(new, found.relative), found, partner)
    for found in unpaired.values():
        yield _Pair(os.path.join(old, found.relative), found.path, None, found)


def _compare(ignore_version: bool, code: bool, pair: _Pair) -> Comparison:
    try:
        old, new = _binary(pair.old), _binary(pair.new)
        _require_whole(old or new)
        if old is None and new is None:
            return _compare_other_files(pair, ignore_version)
        if old is None:
            return _added(pair)
        if new is None:
            return _removed(pair, is_expected=ignore_version and old.format != "bif")
        with Context(pair.new_path):
            differences = diff(old, new, ignore_version=ignore_version, code=code)
        if differences:
            _require_whole(new)
    except BifError as error:
        return _failure(pair, error.reason if error.file == pair.old_path else str(error))
    return FileResult(
        input=pair.old_path,
        output=pair.new_path,
        status="different" if differences else "same",
        input_version=old.version,
        output_version=new.version,
        value=differences,
    )


def _binary(source: Input | None) -> Binary | None:
    if source is None:
        return None
    try:
        return source.load()
    except WrongFormatError:
        return None


def _require_whole(binary: Binary | None) -> None:
    """Two copies of a damaged file prove nothing, even if they are alike."""
    if binary is None:
        return
    problems = list(binary.problems)
    for kernel in binary.kernels:
        problems += [f"kernel {kernel.name}: {problem}" for problem in kernel.problems]
    if damage := summarise(problems):
        raise DamagedError(damage, binary.path)


def _compare_other_files(pair: _Pair, ignore_version: bool) -> Comparison:
    """Neither file is a binary, but to lose an archive of binaries is to lose them."""
    result: Comparison = FileResult(pair.old_path, pair.new_path, "skipped", error="not a binary")
    old = pair.old.file if pair.old else None
    new = pair.new.file if pair.new else None
    with Context(pair.old_path):
        if old and new and filecmp.cmp(old, new, shallow=False):
            return result
    if not any(_may_hold_binaries(path) for path in (old, new) if path):
        return result
    if old is None:
        return _added(pair)
    if new is None:
        return _removed(pair, is_expected=ignore_version)
    difference = Difference(None, "file", "present", "other bytes")
    return FileResult(pair.old_path, pair.new_path, "different", value=[difference])


def _may_hold_binaries(path: str) -> bool:
    obstacles: list[Obstacle] = []
    if next(carve(path, on_obstacle=obstacles.append), None) is not None:
        return True
    return any(obstacle.kind != "fragment" for obstacle in obstacles)


def _added(pair: _Pair) -> Comparison:
    difference = Difference(None, "file", None, "present")
    return FileResult(pair.old_path, pair.new_path, "added", value=[difference])


def _removed(pair: _Pair, *, is_expected: bool) -> Comparison:
    """`is_expected` says that the second folder may come from `convert`, which skips the file."""
    if is_expected and pair.new is None:
        return FileResult(pair.old_path, pair.new_path, "skipped", error=NOT_CONVERTED)
    difference = Difference(None, "file", "present", None)
    return FileResult(pair.old_path, pair.new_path, "removed", value=[difference])


def _failure(pair: _Pair, reason: str) -> Comparison:
    return FileResult(pair.old_path, pair.new_path, "failed", error=reason)
