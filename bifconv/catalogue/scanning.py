"""`scan`: bring a catalogue up to date with some folders, reading only what has changed."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bifconv.batch import pool
from bifconv.catalogue import database
from bifconv.catalogue.records import BinaryRows, Job, Reading
from bifconv.errors import Context, FileError, UsageError
from bifconv.files.inputs import STANDARD_STREAM, PathLike, Paths, path_list, walk
from bifconv.text import storable

_COMMIT_SECONDS = 0.5
_FILES_UNDER = "files WHERE path_bytes > ? AND path_bytes < ?"


class ScanSummary(NamedTuple):
    """What a scan did, and what the catalogue then holds."""

    read: int
    unchanged: int
    gone: int
    binaries: int
    kernels: int
    problems: int


def scan(
    inputs: Paths,
    catalogue: PathLike,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_file: Callable[[str, str | None], object] = lambda path, problem: None,
) -> ScanSummary:
    """Record every binary in or under `inputs` in `catalogue`, which is made if it is absent.

    Only new and changed files are read, and those that have gone from under `inputs` are
    forgotten. `on_file` hears of each file, with its problem if it has just been found to have one.
    """
    paths, target = path_list(inputs), os.fspath(catalogue)
    if STANDARD_STREAM in (*paths, target):
        raise UsageError("a catalogue is a file that records files; - has no place in it")
    # A missing folder may be a disk that is not plugged in, whose entries must not be forgotten.
    for path in paths:
        with Context(path):
            os.stat(path)
    named = dict.fromkeys(Path(os.path.realpath(path)) for path in paths)
    roots = [str(root) for root in named if not any(parent in named for parent in root.parents)]
    database.create(target)
    with database.opened(target) as connection:
        run = _Scan(connection, os.path.realpath(target), on_file)
        readings = pool.run(_read, run.stale(roots), _crashed, jobs=jobs, executor=executor)
        with closing(readings):
            run.store(readings)
        gone = run.forget(roots)
        totals = [
            connection.execute(f"SELECT count(*) FROM {t}").fetchone()[0]
            for t in ScanSummary._fields[3:]
        ]
        return ScanSummary(run.read, run.unchanged, gone, *totals)


def _read(job: Job) -> Reading:
    if job.problem:
        return _crashed(job, job.problem)
    # A scan that finds nothing changed never needs the decoders.
    from bifconv.catalogue import rows

    return rows.read(job)


def _crashed(job: Job, reason: str) -> Reading:
    return Reading(job._replace(signature=None), [], {}, storable(reason))


def _under(folder: str) -> tuple[bytes, bytes]:
    """The bounds of `path_bytes` for everything in a folder."""
    prefix = os.fsencode(os.path.join(folder, ""))
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


class _Scan:
    def __init__(
        self,
        connection: sqlite3.Connection,
        own_path: str,
        on_file: Callable[[str, str | None], object],
    ) -> None:
        self._connection, self._on_file = connection, on_file
        self._own_files = {own_path + suffix for suffix in ("", "-journal", "-wal", "-shm")}
        self.read = self.unchanged = 0
        # A table, not a set, so that memory does not grow with the archive.
        connection.execute("CREATE TEMP TABLE seen (id INTEGER PRIMARY KEY)")
        self._seen: list[tuple[int]] = []

    def stale(self, roots: list[str]) -> Iterator[Job]:
        """The files whose size or times are not those recorded."""
        execute = self._connection.execute
        for source in walk(roots):
            path = source.path
            if isinstance(source.obstacle, FileError):
                # What is in a folder that cannot be listed has not been seen to go.
                execute(f"INSERT OR IGNORE INTO seen SELECT id FROM {_FILES_UNDER}", _under(path))
                yield Job(path, None, source.obstacle.reason)
                continue
            if source.obstacle or path in self._own_files:
                continue
            try:
                status = os.stat(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                yield Job(path, None, error.strerror)
                continue
            signature = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            query = "SELECT id, size, modified_ns, changed_ns FROM files WHERE path_bytes = ?"
            row = execute(query, (os.fsencode(path),)).fetchone()
            if row is None or row[1:] != signature:
                yield Job(path, signature)
                continue
            self.unchanged += 1
            self._see(row[0])
            self._on_file(path, None)

    def _see(self, file_id: int | None) -> None:
        if file_id is not None:
            self._seen.append((file_id,))
        if file_id is None or len(self._seen) >= 4096:
            self._connection.execute("SAVEPOINT seen")
            self._connection.executemany("INSERT OR IGNORE INTO seen VALUES (?)", self._seen)
            self._connection.execute("RELEASE seen")
            self._seen.clear()

    def store(self, readings: Iterator[Reading]) -> None:
        """Each transaction holds whole files, so a kill at any moment leaves a true catalogue."""
        waiting: list[Reading] = []
        due = time.monotonic() + _COMMIT_SECONDS
        for reading in readings:
            waiting.append(reading)
            self._on_file(reading.job.path, reading.problem)
            if time.monotonic() > due:
                self._commit(waiting)
                due = time.monotonic() + _COMMIT_SECONDS
        self._commit(waiting)

    def _commit(self, readings: list[Reading]) -> None:
        if readings:
            self._connection.execute("BEGIN IMMEDIATE")
            for reading in readings:
                self._store_file(reading)
            self._connection.execute("COMMIT")
            self.read += len(readings)
            readings.clear()

    def _store_file(self, reading: Reading) -> None:
        execute = self._connection.execute
        job, locations, binaries, problem = reading
        key, path = os.fsencode(job.path), storable(job.path)
        execute("DELETE FROM files WHERE path_bytes = ?", (key,))
        row = path, key, *(job.signature or (None, None, None))
        file_id = execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
        self._see(file_id)
        ids = {digest: self._store_binary(digest, rows) for digest, rows in binaries.items()}
        for digest, *place in locations:
            execute(
                "INSERT INTO locations VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (file_id, ids[digest], path, *place),
            )
        if problem:
            execute("INSERT INTO problems VALUES (?, ?, ?)", (file_id, path, problem))

    def _store_binary(self, digest: str, rows: BinaryRows) -> int | None:
        execute = self._connection.execute
        if known := execute("SELECT id FROM binaries WHERE sha256 = ?", (digest,)).fetchone():
            return int(known[0])
        binary_id = execute(
            f"INSERT INTO binaries VALUES (NULL{', ?' * len(rows.row)})", rows.row
        ).lastrowid
        every = []
        for kernel, arguments in rows.kernels:
            kernel_id = execute(
                f"INSERT INTO kernels VALUES (NULL, ?{', ?' * len(kernel)})", (binary_id, *kernel)
            ).lastrowid
            every += [
                (kernel_id, position, *argument) for position, argument in enumerate(arguments)
            ]
        self._connection.executemany("INSERT INTO arguments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", every)
        return binary_id

    def forget(self, roots: list[str]) -> int:
        """Remove the files that have gone from under `roots`, and the binaries now in no file."""
        execute = self._connection.execute
        self._see(None)
        execute("BEGIN IMMEDIATE")
        unseen = f"SELECT id, path_bytes FROM {_FILES_UNDER} AND id NOT IN seen"
        # Another scan of this catalogue may have just recorded a file anew, so each is looked for.
        gone = [
            (file_id,)
            for root in roots
            for file_id, path in execute(unseen, _under(root))
            if not os.path.isfile(path)
        ]
        self._connection.executemany("DELETE FROM files WHERE id = ?", gone)
        execute("DELETE FROM binaries WHERE id NOT IN (SELECT binary_id FROM locations)")
        execute("COMMIT")
        return len(gone)
