"""Paths as the catalogue records them: absolute, with no link among their folders."""

import os
from collections.abc import Container

from bifconv.files.permissions import ancestors

INSIDE = "(path_bytes > :first AND path_bytes < :last)"
AT_OR_INSIDE = f"(path_bytes = :path OR {INSIDE})"


def bounds(path: str) -> dict[str, bytes]:
    """The parameters of INSIDE and AT_OR_INSIDE. A range of keys lets SQLite use its index."""
    prefix = os.fsencode(os.path.join(path, ""))
    after_prefix = prefix[:-1] + bytes([prefix[-1] + 1])
    return {"path": os.fsencode(path), "first": prefix, "last": after_prefix}


def is_within(path: str, folders: Container[str]) -> bool:
    """Whether `path` is one of `folders` or lies inside one."""
    return any(candidate in folders for candidate in ancestors(path))


def outermost(paths: list[str]) -> list[str]:
    """`paths` without repeats, and without those that lie inside another."""
    distinct = dict.fromkeys(paths)
    return [
        path
        for path in distinct
        if not any(folder in distinct for folder in ancestors(path) if folder != path)
    ]
