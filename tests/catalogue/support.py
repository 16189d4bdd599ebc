"""Looking into a catalogue without bifconv."""

import io
import os
import sqlite3
import struct
import zipfile
from contextlib import closing
from pathlib import Path


def rows(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def places(catalogue, base):
    """The files with a binary, relative to `base`."""
    found = rows(catalogue, "SELECT path FROM locations")
    return sorted(Path(path).relative_to(base).as_posix() for (path,) in found)


def version_1(path, archive="/archive"):
    """The catalogue that 0.1.1 made, as if its files had been in the folder `archive`."""
    script = (Path(__file__).parent / "version-1.sql").read_text()
    script = script.replace("'/archive/", f"'{archive}/")
    script = script.replace(b"/archive/".hex().upper(), os.fsencode(f"{archive}/").hex())
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def locked_zip():
    """A zip archive whose only member is marked as encrypted."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("secret.bin", bytes(100))
    data = bytearray(buffer.getvalue())
    data[6] |= 1
    data[data.find(b"PK\1\2") + 8] |= 1
    return bytes(data)


BRIG = b"HSA BRIG" + struct.pack("<IIQ", 1, 0, 200) + bytes(176)
