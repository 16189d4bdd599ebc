"""The manifest.json of extract, carve and fixtures: JSON with a line for each entry."""

import contextlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from bifconv.errors import Context, RefusedError
from bifconv.files import output
from bifconv.files.permissions import OPEN_FILE

NAME = "manifest.json"
MANIFEST_VERSION = 1

Entry = dict[str, Any]


def merge(
    path: str,
    key: str,
    entries: Iterable[Entry],
    *,
    identity: Callable[[Entry], Hashable],
    overwrite: bool,
    mode: int = OPEN_FILE,
    fields: Mapping[str, Any] | None = None,
    kept: Callable[[dict[str, Any]], Iterable[Entry]] | None = None,
) -> None:
    """Add `entries` to the list under `key`. Two runs that do so at once lose nothing.

    An entry replaces the earlier one that has the same `identity`. `fields` stand beside the
    list. `kept` is given the earlier manifest and returns the entries that still hold; without it,
    all do. A file that is not such a manifest is replaced only if `overwrite`.
    """
    added = {identity(entry): entry for entry in entries}

    def merged(existing: bytes | None) -> bytes:
        manifest = {"manifest_version": MANIFEST_VERSION, key: []}
        if existing is not None:
            manifest = _parse(existing, key, overwrite) or manifest
        earlier: Any = kept(manifest) if kept else manifest[key]
        by_identity = {identity(entry): entry for entry in earlier} | added
        return _encode({**manifest, **(fields or {})}, key, by_identity.values())

    output.update(path, merged, mode=mode)


def read(path: str, key: str, *, overwrite: bool) -> list[Any]:
    """The entries that an earlier run left. Somebody else's file is refused before any work."""
    with Context(path):
        existing = output.contents(path)
        manifest = None if existing is None else _parse(existing, key, overwrite)
    return manifest[key] if manifest else []


def _parse(data: bytes, key: str, overwrite: bool) -> dict[str, Any] | None:
    """The manifest in `data`, or None for some other file that may be replaced."""
    with contextlib.suppress(ValueError, RecursionError):
        manifest = json.loads(data)
        if isinstance(manifest, dict) and _is_manifest(manifest, key):
            return manifest
    if overwrite:
        return None
    raise RefusedError("it exists, and is not a manifest to add to (--overwrite replaces it)")


def _is_manifest(manifest: dict[str, Any], key: str) -> bool:
    entries = manifest.get(key)
    if manifest.get("manifest_version") != MANIFEST_VERSION or not isinstance(entries, list):
        return False
    return all(isinstance(entry, dict) for entry in entries)


def _encode(manifest: dict[str, Any], key: str, entries: Iterable[Entry]) -> bytes:
    fields = {name: value for name, value in manifest.items() if name != key}
    head = json.dumps({**fields, key: []}).removesuffix("]}")
    lines = ",".join(f"\n {json.dumps(entry)}" for entry in entries)
    return f"{head}{lines}\n]}}\n".encode()
