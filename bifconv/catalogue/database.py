"""Opening a catalogue, and nothing that is not one."""

import os
import pkgutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bifconv.errors import Context, DamagedError, FileError, RefusedError
from bifconv.files import output

CATALOGUE_VERSION = 1
APPLICATION_ID = int.from_bytes(b"BIFC", "big")

_HEADER = struct.Struct(">16s44xI4xI")
_SQLITE_MAGIC = b"SQLite format 3\0"
_PATIENCE_SECONDS = 60


def create(path: str) -> None:
    """Make an empty catalogue, whole or not at all, unless something is there."""
    if os.path.lexists(path):
        return
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((pkgutil.get_data(__package__, "schema.sql") or b"").decode())
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {CATALOGUE_VERSION}")
        output.save_one(path, database.serialize(), [], overwrite=False)


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode. SQLite's errors join ours."""
    with Context(path):
        _require_catalogue(path)
        try:
            # Even to read it must be writable if it can be: a killed scan leaves a journal to undo.
            address = Path(path).absolute().as_uri() + "?mode=rw"
            with closing(
                sqlite3.connect(address, timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True)
            ) as database:
                database.execute("PRAGMA foreign_keys = ON")
                yield database
        except sqlite3.OperationalError as error:
            raise FileError(str(error)) from None
        except sqlite3.DatabaseError as error:
            raise DamagedError(f"the catalogue is damaged: {error}") from None


def _require_catalogue(path: str) -> None:
    """Decided from the bytes, because SQLite may write to a database merely to open it."""
    head = b""
    if os.path.isfile(path) or not os.path.exists(path):
        with open(path, "rb") as file:
            head = file.read(_HEADER.size)
    magic, version, application = _HEADER.unpack(head.ljust(_HEADER.size, b"\0"))
    if (magic, application) != (_SQLITE_MAGIC, APPLICATION_ID):
        raise RefusedError("it is not a bifconv catalogue, and is left as it is")
    if version != CATALOGUE_VERSION:
        raise RefusedError(
            f"it is a catalogue of version {version}; this bifconv knows {CATALOGUE_VERSION}"
        )
