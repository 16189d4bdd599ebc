"""`scan`: bring a catalogue up to date with some folders, reading only what has changed."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from datetime import date
from functools import cache
from typing import NamedTuple

from bifconv.batch import pool
from bifconv.catalogue import database, folders, migration, paths, storing
from bifconv.catalogue.privacy import Privacy, mode_of_old_entries
from bifconv.catalogue.records import READER, FileRow, Job, Reading
from bifconv.catalogue.roots import follow_links
from bifconv.errors import Context, FileError, RefusedError, UsageError
from bifconv.files.inputs import STANDARD_STREAM, Input, PathLike, Paths, path_list, walk
from bifconv.files.output import mode_like
from bifconv.text import storable, summarise

_COMMIT_SECONDS = 0.5
_MOST_UNWRITTEN_IDS = 4096
_UNCHANGED = """SELECT id FROM files WHERE path_bytes = ? AND read_by = ?
    AND size = ? AND modified_ns = ? AND changed_ns = ? AND link_target IS ?"""
_ABSENT = (
    "the files recorded here are missing, as when a disk is not plugged in, and their entries are "
    "kept (`bifconv forget` removes them, and `bifconv relocate` says where they went)"
)

OnFile = Callable[[str, str | None], object]


class ScanSummary(NamedTuple):
    """What a scan did, and what the catalogue then holds."""

    read: int
    unchanged: int
    gone: int
    binaries: int
    kernels: int
    problems: int
    unopened: int
    """Archives and binaries that were recognised and not opened."""
    foreign: int
    """BRIG modules and Mesa binaries."""
    absent: int
    """Folders that were passed over, because their disk seems not to be plugged in."""


def scan(
    inputs: Paths,
    catalogue: PathLike,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_file: OnFile = lambda path, problem: None,
) -> ScanSummary:
    """Record every binary in or under `inputs` in `catalogue`, which is made if it is absent.

    Only new and changed files are read, and those that have gone from under `inputs` are
    forgotten. An input that looks like an unplugged disk is refused. `on_file` hears of each file,
    with what has just been found to be damaged or unopened in it.
    """
    named, target = path_list(inputs), os.fspath(catalogue)
    if STANDARD_STREAM in (*named, target):
        raise UsageError("a catalogue is a file that records files; - has no place in it")
    for path in named:
        _require_readable(path)
    mode = mode_like(*named)
    roots = paths.outermost([os.path.realpath(path) for path in named])
    database.create(target, mode)
    with database.writing(target) as connection:
        run = _Scan(connection, target, roots, on_file)
        run.start(named, mode)
        readings = pool.run(_read, run.jobs(), _unread, jobs=jobs, executor=executor)
        with closing(readings):
            run.store(readings)
        return run.finish()


def _require_readable(path: str) -> None:
    with Context(path):
        os.stat(path)
        if os.path.isdir(path):
            os.scandir(path).close()


def _read(job: Job) -> Reading:
    if job.problem:
        return _unread(job, job.problem)
    # A scan that finds nothing changed never needs the decoders.
    from bifconv.catalogue import rows

    return rows.read(job)


def _unread(job: Job, reason: str) -> Reading:
    return Reading(job, [], [], storable(reason), is_complete=False)


def _remark(reading: Reading) -> str | None:
    """What a user should hear of a file at once."""
    remarks = [reading.problem] if reading.problem else []
    for obstacle in reading.obstacles:
        if obstacle.kind == "unopened":
            place = f"{obstacle.within}: " if obstacle.within else ""
            if obstacle.reason and "not opened" in obstacle.reason:
                remarks.append(place + obstacle.reason)
            else:
                remarks.append(f"{place}{obstacle.what} not opened: {obstacle.reason}")
    return summarise(remarks)


def _file_row(entry: Input, status: os.stat_result) -> FileRow:
    return FileRow(
        size=status.st_size,
        modified_ns=status.st_mtime_ns,
        changed_ns=status.st_ctime_ns,
        # Some file systems have no inode numbers, and give 0 for every file.
        inode=f"{status.st_dev}:{status.st_ino}" if status.st_ino else None,
        link_target=_link_target(entry),
    )


def _link_target(entry: Input) -> str | None:
    return storable(os.path.realpath(entry.path)) if entry.is_link else None


class _Scan:
    """One run. Each transaction holds whole files, so a kill at any moment leaves true entries."""

    def __init__(
        self, connection: sqlite3.Connection, catalogue: str, roots: list[str], on_file: OnFile
    ) -> None:
        self._connection, self._roots, self._on_file = connection, roots, on_file
        self._own_files = database.own_files(catalogue)
        self._privacy = Privacy(catalogue)
        self._read = self._unchanged = 0
        self._absent: set[str] = set()
        self._met_folders = {os.path.dirname(root) for root in roots} - set(roots)
        self._unwritten_folders: list[str] = []
        self._unwritten_ids: list[int | None] = []
        # A table, not a set, so that memory does not grow with the number of files.
        connection.execute("CREATE TEMP TABLE seen (id INTEGER PRIMARY KEY)")

    def start(self, named: list[str], mode: int) -> None:
        """Enter the roots in the catalogue. A refusal leaves it exactly as it was."""
        is_old = not migration.is_current(self._connection)
        with database.transaction(self._connection):
            follow_links(self._connection, named, self._roots)
            self._find_absent_folders()
            if is_old:
                mode &= mode_of_old_entries(self._connection)
            self._privacy.limit_to(mode)
            self._connection.executemany(
                "INSERT OR IGNORE INTO roots VALUES (?, ?, NULL)",
                [(storable(root), os.fsencode(root)) for root in self._roots],
            )

    def _find_absent_folders(self) -> None:
        for root in self._roots:
            self._absent.update(folders.absent(self._connection, root, self._own_files))
            if root in self._absent:
                raise RefusedError(_ABSENT, root)

    def jobs(self) -> Iterator[Job]:
        """The files that must be read."""
        for entry in walk(self._roots):
            if self._absent and paths.is_within(entry.path, self._absent):
                continue
            if isinstance(entry.obstacle, FileError):
                yield self._unreadable(entry.path, entry.obstacle.reason)
            elif entry.file and entry.path not in self._own_files and (job := self._job(entry)):
                yield job

    def _job(self, entry: Input) -> Job | None:
        try:
            status = os.stat(entry.path)
        except FileNotFoundError:
            return None
        except OSError as error:
            return self._unreadable(entry.path, error.strerror or str(error))
        folder = os.path.dirname(entry.path)
        self._privacy.admit(entry, folder, status)
        self._meet_folder(folder)
        # The inode is left out: a disk gets another device number each time that it is plugged in.
        likeness = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, _link_target(entry))
        key = os.fsencode(entry.path)
        unchanged = self._connection.execute(_UNCHANGED, (key, READER, *likeness)).fetchone()
        if unchanged is None:
            return Job(entry.path, _file_row(entry, status))
        self._unchanged += 1
        self._unwritten_ids.extend(unchanged)
        if len(self._unwritten_ids) >= _MOST_UNWRITTEN_IDS:
            self._commit([])
        self._on_file(entry.path, None)
        return None

    def _unreadable(self, path: str, reason: str) -> Job:
        """Only its name is recorded, and that is as private as the folder that lists it."""
        self._privacy.limit_to(mode_like(os.path.dirname(path)))
        return Job(path, problem=reason)

    def _meet_folder(self, path: str) -> None:
        while path not in self._met_folders:
            self._met_folders.add(path)
            self._unwritten_folders.append(path)
            path = os.path.dirname(path)

    def store(self, readings: Iterator[Reading]) -> None:
        waiting: list[Reading] = []
        due = time.monotonic() + _COMMIT_SECONDS
        for reading in readings:
            self._read += 1
            waiting.append(reading)
            self._on_file(reading.job.path, _remark(reading))
            if time.monotonic() > due:
                self._commit(waiting)
                waiting = []
                due = time.monotonic() + _COMMIT_SECONDS
        self._commit(waiting)

    def _commit(self, readings: list[Reading]) -> None:
        with database.transaction(self._connection):
            folders.record(self._connection, self._unwritten_folders)
            for reading in readings:
                self._unwritten_ids.append(storing.store(self._connection, reading))
            self._connection.executemany(
                "INSERT OR IGNORE INTO seen VALUES (?)", [(n,) for n in self._unwritten_ids]
            )
        self._unwritten_folders.clear()
        self._unwritten_ids.clear()

    def finish(self) -> ScanSummary:
        """Forget the files that have gone, and note the folders that were passed over."""
        with database.transaction(self._connection):
            gone = self._gone_files()
            if gone:
                # A disk may have been unplugged while the scan ran.
                self._find_absent_folders()
                gone = {p: n for p, n in gone.items() if not paths.is_within(p, self._absent)}
                storing.remove_files(self._connection, gone.values())
                folders.prune(self._connection)
            for folder in sorted(self._absent):
                storing.store(self._connection, _unread(Job(folder), _ABSENT))
                self._on_file(folder, _ABSENT)
            self._connection.executemany(
                "UPDATE roots SET scanned_on = ?1 WHERE path_bytes = ?2 AND scanned_on IS NOT ?1",
                [(date.today().isoformat(), os.fsencode(root)) for root in self._roots],
            )
        return ScanSummary(
            read=self._read,
            unchanged=self._unchanged,
            # A folder has an entry while it is absent or cannot be read.
            gone=sum(not os.path.isdir(path) for path in gone),
            binaries=self._count("binaries"),
            kernels=self._count("kernels"),
            problems=self._count("problems"),
            unopened=self._count("obstacles WHERE kind != 'foreign'"),
            foreign=self._count("obstacles WHERE kind = 'foreign'"),
            absent=len(self._absent),
        )

    def _gone_files(self) -> dict[str, int]:
        """Each unseen file is looked for, because another scan may have just recorded it anew."""
        query = f"SELECT path_bytes, id FROM files WHERE {paths.AT_OR_INSIDE} AND id NOT IN seen"
        real_folder = cache(os.path.realpath)
        gone = {}
        for root in self._roots:
            for key, file_id in self._connection.execute(query, paths.bounds(root)):
                path = os.fsdecode(key)
                folder = os.path.dirname(path)
                # A scan follows no link to a folder, so what lies behind one is not here.
                if folders.is_gone(path) or real_folder(folder) != folder:
                    gone[path] = file_id
        return gone

    def _count(self, rows: str) -> int:
        (count,) = self._connection.execute(f"SELECT count(*) FROM {rows}").fetchone()
        return int(count)
