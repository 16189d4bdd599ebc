"""Bringing a catalogue of an earlier format version up to date."""

import os
import pkgutil
import sqlite3

from bifconv.files.permissions import ancestors
from bifconv.model import Argument

CATALOGUE_VERSION = 2


def is_current(connection: sqlite3.Connection) -> bool:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    return bool(version == CATALOGUE_VERSION)


def upgrade(connection: sqlite3.Connection) -> None:
    """Migrate inside the caller's transaction, so that it happens whole or not at all."""
    if is_current(connection):
        return
    script = pkgutil.get_data(__package__, "version-1-to-2.sql") or b""
    # executescript would commit the transaction first.
    for statement in script.decode().split(";"):
        connection.execute(statement)
    _add_signatures(connection)
    _add_folders(connection)
    connection.execute(f"PRAGMA user_version = {CATALOGUE_VERSION}")


def _add_signatures(connection: sqlite3.Connection) -> None:
    """Version 1 has no type for some arguments. Those read `?` until the file is read again."""
    kernels = connection.execute("SELECT id, name, argument_count FROM kernels").fetchall()
    for kernel_id, kernel_name, argument_count in kernels:
        rows = connection.execute(
            """SELECT name, coalesce(type, '?'), kind, address_space, access, qualifiers
            FROM arguments WHERE kernel_id = ? ORDER BY position""",
            (kernel_id,),
        )
        declarations = ", ".join(
            str(Argument(name, c_type, kind, space, access, tuple(qualifiers.split())))
            for name, c_type, kind, space, access, qualifiers in rows
        )
        if argument_count is None:
            declarations = "?"
        signature = f"kernel void {kernel_name}({declarations})"
        connection.execute("UPDATE kernels SET signature = ? WHERE id = ?", (signature, kernel_id))


def _add_folders(connection: sqlite3.Connection) -> None:
    """List the folders, without an inode, so that the next scan looks whether each is absent."""
    files = connection.execute("SELECT path_bytes FROM files")
    parents = {os.path.dirname(os.fsdecode(key)) for (key,) in files}
    folders = {folder for parent in parents for folder in ancestors(parent)}
    connection.executemany(
        "INSERT INTO folders VALUES (?, NULL, FALSE)", [(os.fsencode(path),) for path in folders]
    )
