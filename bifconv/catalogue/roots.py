"""`forget` and `relocate`: telling a catalogue that files have gone for good, or have moved."""

import os
import sqlite3

from bifconv.catalogue import database, folders, paths, storing
from bifconv.catalogue.privacy import Privacy
from bifconv.errors import Context, RefusedError
from bifconv.files.inputs import PathLike, Paths, path_list
from bifconv.files.output import mode_like
from bifconv.text import listed, storable


def forget(catalogue: PathLike, roots: Paths) -> int:
    """Remove from a catalogue the files in or under `roots`. Returns how many there were.

    The files themselves are not touched, and need not exist.
    """
    with database.writing(os.fspath(catalogue)) as connection, database.transaction(connection):
        recorded = [_as_recorded(connection, path) for path in path_list(roots)]
        count = 0
        for root in recorded:
            bounds = paths.bounds(root)
            # A folder that was absent has an entry too, without a size.
            query = f"SELECT count(size) FROM files WHERE {paths.AT_OR_INSIDE}"
            (file_count,) = connection.execute(query, bounds).fetchone()
            count += file_count
            storing.remove_files(connection, _files_in(connection, root).values())
            connection.execute(f"DELETE FROM roots WHERE {paths.AT_OR_INSIDE}", bounds)
        folders.prune(connection)
        return count


def relocate(catalogue: PathLike, old: PathLike, new: PathLike) -> int:
    """Record that what was in or under `old` is now at `new`. Returns the number of files.

    A file that has already been scanned at its new place keeps the newer entry.
    """
    with Context(os.fspath(new)):
        new_root = os.path.realpath(new, strict=True)
    with database.writing(os.fspath(catalogue)) as connection, database.transaction(connection):
        old_root = _as_recorded(connection, os.fspath(old))
        if old_root == new_root:
            raise RefusedError(f"the catalogue already has these files at {new_root}")
        moved = move_entries(connection, old_root, new_root)
        if all(map(folders.is_gone, moved)):
            raise RefusedError(f"it has none of the files recorded in {old_root}", os.fspath(new))
        Privacy(os.fspath(catalogue)).limit_to(mode_like(*moved))
        folders.record(connection, [new_root])
        return len(moved)


def follow_links(connection: sqlite3.Connection, named: list[str], roots: list[str]) -> None:
    """Move the entries of each root that has become a link to somewhere in `roots`."""
    recorded = [os.fsdecode(key) for (key,) in connection.execute("SELECT path_bytes FROM roots")]
    scanned = set(roots)
    for old in dict.fromkeys([*recorded, *map(os.path.abspath, named)]):
        new = os.path.realpath(old)
        is_link_to_file = os.path.islink(old) and os.path.isfile(old)
        if new != old and not is_link_to_file and paths.is_within(new, scanned):
            move_entries(connection, old, new)


def move_entries(connection: sqlite3.Connection, old_root: str, new_root: str) -> list[str]:
    """Give the entries under one root their paths under another. Returns those paths."""
    is_downward = paths.is_within(new_root, {old_root})

    def destination(path: str) -> str:
        return os.path.normpath(os.path.join(new_root, os.path.relpath(path, old_root)))

    def has_arrived(path: str) -> bool:
        """Whether an entry was made after the move into a subfolder."""
        return paths.is_within(path, {new_root}) and not os.path.lexists(destination(path))

    def moving(table: str) -> list[str]:
        query = f"SELECT path_bytes FROM {table} WHERE {paths.AT_OR_INSIDE}"
        found = [os.fsdecode(key) for (key,) in connection.execute(query, paths.bounds(old_root))]
        if is_downward:
            found = [path for path in found if not has_arrived(path)]
        # A path may take the place of another that is moving too, which must go first.
        return sorted(found, key=len, reverse=is_downward)

    ids = _files_in(connection, old_root)
    files = moving("files")
    for path in files:
        _move_file(connection, ids[path], destination(path))
    for root in moving("roots"):
        connection.execute(
            "UPDATE OR REPLACE roots SET path = ?, path_bytes = ? WHERE path_bytes = ?",
            (storable(destination(root)), os.fsencode(destination(root)), os.fsencode(root)),
        )
    for folder in moving("folders"):
        # The root is another folder now. Those inside it may still be mount points.
        if folder != old_root:
            connection.execute(
                "UPDATE OR IGNORE folders SET path_bytes = ? WHERE path_bytes = ?",
                (os.fsencode(destination(folder)), os.fsencode(folder)),
            )
    if files:
        folders.prune(connection)
    return [destination(path) for path in files]


def _move_file(connection: sqlite3.Connection, file_id: int, path: str) -> None:
    if storing.file_id(connection, path) is not None:
        storing.remove_files(connection, [file_id])
        return
    values = {"id": file_id, "path": storable(path), "key": os.fsencode(path)}
    connection.execute("UPDATE files SET path = :path, path_bytes = :key WHERE id = :id", values)
    for table in ("locations", "problems", "obstacles"):
        connection.execute(f"UPDATE {table} SET path = :path WHERE file_id = :id", values)


def _files_in(connection: sqlite3.Connection, root: str) -> dict[str, int]:
    """The id of each file in or under `root`, by path."""
    query = f"SELECT path_bytes, id FROM files WHERE {paths.AT_OR_INSIDE}"
    rows = connection.execute(query, paths.bounds(root))
    return {os.fsdecode(key): file_id for key, file_id in rows}


def _as_recorded(connection: sqlite3.Connection, path: str) -> str:
    """The catalogue's spelling of a path. A link may have been made or removed since the scan."""
    if not path:
        raise RefusedError("an empty path names nothing")
    absolute = os.path.abspath(path)
    parent, name = os.path.split(absolute)
    query = f"""SELECT 1 FROM files WHERE {paths.AT_OR_INSIDE}
        UNION ALL SELECT 1 FROM roots WHERE {paths.AT_OR_INSIDE} LIMIT 1"""
    for spelling in (
        absolute,
        os.path.join(os.path.realpath(parent), name),
        os.path.realpath(path),
    ):
        if connection.execute(query, paths.bounds(spelling)).fetchone():
            return spelling
    reason = f"it has nothing in {absolute}"
    if roots := [root for (root,) in connection.execute("SELECT path FROM roots")]:
        reason += f"; its roots are {listed(roots)}"
    raise RefusedError(reason)
