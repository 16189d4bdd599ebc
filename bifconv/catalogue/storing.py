"""Writing what was found in a file, and removing it again. The caller holds the transaction."""

import os
import sqlite3
from collections.abc import Iterable

from bifconv.catalogue.records import (
    READER,
    ArgumentRow,
    BinaryRow,
    DecodedBinary,
    FileRow,
    KernelRow,
    LocationRow,
    ObstacleRow,
    Reading,
)
from bifconv.text import storable


def _insert(table: str, *columns: str) -> str:
    marks = ", ".join("?" * len(columns))
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"


_ADD_FILE = _insert("files", "path", "path_bytes", "read_by", *FileRow._fields)
_ADD_BINARY = _insert("binaries", "decoded_by", *BinaryRow._fields)
_ADD_KERNEL = _insert("kernels", "binary_id", *KernelRow._fields)
_ADD_ARGUMENT = _insert("arguments", "kernel_id", "position", *ArgumentRow._fields)
_ADD_LOCATION = _insert("locations", "file_id", "binary_id", "path", *LocationRow._fields)
_ADD_OBSTACLE = _insert("obstacles", "file_id", "path", *ObstacleRow._fields)
_UPDATE_BINARY = (
    f"UPDATE binaries SET decoded_by = ?, {' = ?, '.join(BinaryRow._fields)} = ? WHERE id = ?"
)


def file_id(connection: sqlite3.Connection, path: str) -> int | None:
    query = "SELECT id FROM files WHERE path_bytes = ?"
    for (found,) in connection.execute(query, (os.fsencode(path),)):
        return int(found)
    return None


def store(connection: sqlite3.Connection, reading: Reading) -> int | None:
    """Replace what is recorded of one file. Returns the file's id."""
    job, path = reading.job, storable(reading.job.path)
    stored_id = file_id(connection, job.path)
    if stored_id is not None and not reading.is_complete:
        # The file cannot be read today. What it held last time is the best that is known.
        connection.execute("UPDATE files SET read_by = NULL WHERE id = ?", (stored_id,))
    else:
        stored_id = _replace_file(connection, reading, stored_id)
    if reading.problem:
        connection.execute(
            "INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", (stored_id, path, reading.problem)
        )
    return stored_id


def remove_files(connection: sqlite3.Connection, file_ids: Iterable[int]) -> None:
    """Remove files, and the binaries that no other file holds."""
    for removed_id in file_ids:
        _remove_orphans(connection, _remove_file(connection, removed_id))


def _replace_file(
    connection: sqlite3.Connection, reading: Reading, old_id: int | None
) -> int | None:
    job, path = reading.job, storable(reading.job.path)
    held_before = [] if old_id is None else _remove_file(connection, old_id)
    read_by = READER if reading.is_complete else None
    values = (path, os.fsencode(job.path), read_by, *job.row)
    new_id = connection.execute(_ADD_FILE, values).lastrowid
    for binary in reading.binaries:
        binary_id = _store_binary(connection, binary)
        for location in binary.locations:
            connection.execute(_ADD_LOCATION, (new_id, binary_id, path, *location))
    for obstacle in reading.obstacles:
        connection.execute(_ADD_OBSTACLE, (new_id, path, *obstacle))
    _remove_orphans(connection, held_before)
    return new_id


def _store_binary(connection: sqlite3.Connection, binary: DecodedBinary) -> int | None:
    """A known binary keeps its id. Its rows are renewed if an earlier release decoded it."""
    query = "SELECT id, decoded_by FROM binaries WHERE sha256 = ?"
    known = connection.execute(query, (binary.row.sha256,)).fetchone()
    binary_id: int | None
    if known is None:
        binary_id = connection.execute(_ADD_BINARY, (READER, *binary.row)).lastrowid
    else:
        binary_id, decoded_by = known
        if decoded_by == READER:
            return int(binary_id)
        connection.execute(_UPDATE_BINARY, (READER, *binary.row, binary_id))
        connection.execute("DELETE FROM kernels WHERE binary_id = ?", (binary_id,))
    argument_rows = []
    for kernel, arguments in binary.kernels:
        kernel_id = connection.execute(_ADD_KERNEL, (binary_id, *kernel)).lastrowid
        for position, argument in enumerate(arguments):
            argument_rows.append((kernel_id, position, *argument))
    connection.executemany(_ADD_ARGUMENT, argument_rows)
    return binary_id


def _remove_file(connection: sqlite3.Connection, removed_id: int) -> list[int]:
    """Returns the ids of the binaries that the file held."""
    query = "SELECT DISTINCT binary_id FROM locations WHERE file_id = ?"
    held = [binary_id for (binary_id,) in connection.execute(query, (removed_id,))]
    connection.execute("DELETE FROM files WHERE id = ?", (removed_id,))
    return held


def _remove_orphans(connection: sqlite3.Connection, binary_ids: list[int]) -> None:
    for binary_id in binary_ids:
        connection.execute(
            """DELETE FROM binaries
            WHERE id = :id AND NOT EXISTS (SELECT 1 FROM locations WHERE binary_id = :id)""",
            {"id": binary_id},
        )
