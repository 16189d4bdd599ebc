"""Opening a catalogue, and nothing that is not one."""

import os
import pkgutil
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from bifconv.catalogue import migration
from bifconv.catalogue.migration import CATALOGUE_VERSION
from bifconv.errors import Context, DamagedError, FileError, RefusedError
from bifconv.files import output

APPLICATION_ID = int.from_bytes(b"BIFC", "big")

_HEADER = struct.Struct(">16s44xI4xI")
_SQLITE_MAGIC = b"SQLite format 3\0"
_PATIENCE_SECONDS = 60


def create(path: str, mode: int) -> None:
    """Make an empty catalogue, whole or not at all, unless something is there."""
    if os.path.lexists(path):
        return
    schema = (pkgutil.get_data(__package__, "schema.sql") or b"").decode()
    with Context(path), tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "empty.sqlite")
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript(
                f"""PRAGMA synchronous = OFF;
                PRAGMA journal_mode = OFF;
                PRAGMA application_id = {APPLICATION_ID};
                PRAGMA user_version = {CATALOGUE_VERSION};
                {schema}"""
            )
        output.sweep(os.path.dirname(path))
        output.save(path, draft.read_bytes(), mode=mode)


def own_files(path: str) -> set[str]:
    """The catalogue, and the files that SQLite may keep beside it."""
    return {os.path.realpath(path) + suffix for suffix in ("", "-journal", "-wal", "-shm")}


@contextmanager
def writing(path: str) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode. Change the catalogue only inside `transaction`."""
    with _our_errors(path):
        _require_catalogue(path)
        with closing(_connect(path, "rw")) as connection:
            # What is forgotten must not stay readable in the file's free pages.
            connection.execute("PRAGMA secure_delete = ON")
            yield connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Changes that happen together or not at all. An older catalogue is migrated with them."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        migration.upgrade(connection)
        yield


@contextmanager
def reading(path: str) -> Iterator[sqlite3.Connection]:
    """One state of a catalogue, in the current format. The file itself is never written to."""
    with _our_errors(path), ExitStack() as stack:
        _require_catalogue(path)
        connection = stack.enter_context(closing(_connect(path, "ro")))
        if _has_unfinished_transaction(connection):
            copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            for suffix in ("", "-journal"):
                shutil.copyfile(os.path.realpath(path) + suffix, copy + suffix)
            connection = stack.enter_context(closing(_connect(copy, "rw")))
        if not migration.is_current(connection):
            in_memory = stack.enter_context(closing(sqlite3.connect(":memory:")))
            in_memory.execute("PRAGMA foreign_keys = ON")
            connection.backup(in_memory)
            connection = in_memory
        connection.execute("BEGIN")
        migration.upgrade(connection)
        yield connection


def _has_unfinished_transaction(connection: sqlite3.Connection) -> bool:
    """A killed scan leaves a journal, which only a connection that may write can undo."""
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
            return True
        raise
    return False


def _connect(path: str, mode: str) -> sqlite3.Connection:
    # Separators are quoted too: SQLite would refuse a UNC path's server as a host in the address.
    quoted = quote(os.fsencode(Path(path).absolute()), safe="")
    address = f"file:{quoted}?mode={mode}"
    connection = sqlite3.connect(address, timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


@contextmanager
def _our_errors(path: str) -> Iterator[None]:
    with Context(path):
        try:
            yield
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
    if not 1 <= version <= CATALOGUE_VERSION:
        raise RefusedError(
            f"it is a catalogue of version {version}; this bifconv knows 1 to {CATALOGUE_VERSION}"
        )
