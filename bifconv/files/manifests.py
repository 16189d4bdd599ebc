"""The manifest.json of extract, carve and fixtures: JSON with a line for each entry."""

import contextlib
import json
import os
from collections.abc import Iterable
from typing import Any

from bifconv.errors import Context, RefusedError
from bifconv.files.output import save
from bifconv.limits import MIB

NAME = "manifest.json"
MANIFEST_VERSION = 1

_MANIFEST_START = b'{"manifest_version": %d,' % MANIFEST_VERSION


def write(
    path: str, fields: dict[str, Any], key: str, entries: Iterable[str], *, overwrite: bool
) -> None:
    """Write `fields` and, a line each under `key`, `entries` that are already JSON.

    A manifest of this version is replaced; any other file only if `overwrite`.
    """
    head = json.dumps({"manifest_version": MANIFEST_VERSION, **fields, key: []}).removesuffix("]}")
    data = (head + ",".join(f"\n {entry}" for entry in entries) + "\n]}\n").encode()
    save(path, data, overwrite=overwrite or _is_manifest(path, key))


def _is_manifest(path: str, key: str) -> bool:
    if not os.path.isfile(path):
        return False
    with Context(path), open(path, "rb") as file:
        line = file.readline(MIB)
    return line.startswith(_MANIFEST_START) and line.rstrip().endswith(f'"{key}": ['.encode())


def read(path: str, key: str, *, overwrite: bool) -> list[Any]:
    """The entries that an earlier run left. Somebody else's file is refused before any work."""
    if _is_manifest(path, key):
        with Context(path), open(path, "rb") as file, contextlib.suppress(ValueError):
            return list(json.load(file)[key])
    if os.path.lexists(path) and not overwrite:
        raise RefusedError(
            "it exists, and is not a manifest to add to (--overwrite replaces it)", path
        )
    return []
