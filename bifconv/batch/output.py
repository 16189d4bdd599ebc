"""The one place that writes files. Each appears whole or not at all, and never over an input."""

import contextlib
import errno
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import Any

from bifconv.batch.inputs import STANDARD_STREAM, walk
from bifconv.errors import Context, FileError, RefusedError
from bifconv.limits import MIB
from bifconv.structs.record import Buffer

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1

_MANIFEST_START = b'{"manifest_version": '
_PARTIAL = re.compile(r"\.bifconv-[0-9a-f]{16}\.partial")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_ATTEMPTS = 8


def is_partial(path: str) -> bool:
    """Whether a file is one that `save` has not finished."""
    return _PARTIAL.fullmatch(os.path.basename(path)) is not None


def save(
    path: str, data: Buffer, *, overwrite: bool = False, dry_run: bool = False, mode: int = 0o666
) -> bool:
    """Write `data` to `path`. Returns False if the file there already has those bytes."""
    with Context(path):
        for _ in range(_ATTEMPTS):
            try:
                existing = os.lstat(path)
            except FileNotFoundError:
                existing = None
            if existing:
                if _holds(path, data):
                    return False
                if not stat.S_ISREG(existing.st_mode):
                    raise RefusedError(
                        "it exists, and is a link, folder or device, which is never replaced"
                    )
                if not overwrite:
                    raise RefusedError("it exists with other contents (--overwrite replaces it)")
            if dry_run or _publish(path, data, mode, replace=existing is not None):
                return True
        raise FileError("another program keeps changing this folder")


def _holds(path: str, data: Buffer) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) != len(data):
        return False
    with open(path, "rb", buffering=0) as file:
        return all(file.read(MIB) == bytes(data[at : at + MIB]) for at in range(0, len(data), MIB))


def _publish(path: str, data: Buffer, mode: int, replace: bool) -> bool:
    """Write beside `path`, then give that the name. False if another run got in the way."""
    head, separator, _ = path.replace("/", os.sep).rpartition(os.sep)
    partial = f"{head}{separator}.bifconv-{os.urandom(8).hex()}.partial"
    try:
        try:
            descriptor = os.open(partial, _CREATE, mode)
        except FileNotFoundError:
            os.makedirs(head, exist_ok=True)
            descriptor = os.open(partial, _CREATE, mode)
        try:
            written = os.write(descriptor, data)
            while written < len(data):
                written += os.write(descriptor, data[written : written + 64 * MIB])
        finally:
            os.close(descriptor)
        try:
            (os.replace if replace else _name_if_free)(partial, path)
        except (FileExistsError, FileNotFoundError):
            return False
        return True
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)


def _name_if_free(partial: str, path: str) -> None:
    """A link fails if the name has been taken meanwhile, where a rename would replace the file."""
    try:
        os.link(partial, path)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        # FAT and some network shares have no links.
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "File exists") from None
        os.rename(partial, path)


def sweep(folder: str) -> None:
    """Remove what a killed run left unfinished. A live run whose file goes writes it again."""
    with contextlib.suppress(OSError), os.scandir(folder or os.curdir) as entries:
        for entry in entries:
            if entry.name.startswith(".bifconv-") and is_partial(entry.name):
                with contextlib.suppress(OSError):
                    os.unlink(entry.path)


def mode_like(path: str) -> int:
    """Permissions for what is made from the file at `path`: a private input stays private."""
    try:
        return os.stat(path).st_mode & 0o666 | 0o600
    except OSError:
        return 0o666


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Guard:
    """Keeps outputs off the inputs, however either is spelt or linked."""

    def __init__(
        self, inputs: Iterable[str], folder: str | None = None, *, overwrite: bool
    ) -> None:
        """`folder` is where outputs go. It may lie inside an input folder, which then skips it."""
        paths = [path for path in inputs if path != STANDARD_STREAM]
        folders = [path for path in paths if os.path.isdir(path)]
        self._roots = set(map(_identity, folders))
        self._folder = _real(folder) if folder else None
        # Only overwriting can touch the file that a link inside an input folder leads to.
        links = (
            [found.path for found in walk(folders, folder) if found.is_link] if overwrite else []
        )
        # An output may be a folder of pieces, so the folders around an input are kept too.
        around = {ancestor for path in paths + links for ancestor in _ancestors(_real(path))}
        self._files = set(map(_identity, around)) - {None}
        self._may_touch = overwrite or len(paths) > len(folders)
        self._last: tuple[str, bool] | None = None

    def check(self, path: str) -> None:
        """Refuse `path` if it is an input, or lies among a folder's inputs."""
        if self._may_touch and _identity(path) in self._files:
            raise RefusedError("it is or holds an input, and inputs are never written to", path)
        if self._roots:
            folder = os.path.dirname(path)
            if self._last is None or self._last[0] != folder:
                self._last = folder, self._is_among_inputs(folder)
            if self._last[1]:
                raise RefusedError(
                    "it is inside an input folder, and inputs are never written to", path
                )

    def _is_among_inputs(self, folder: str) -> bool:
        for ancestor in _ancestors(_real(folder)):
            if _identity(ancestor) in self._roots:
                return True
            if ancestor == self._folder:
                break
        return False


def _ancestors(path: str) -> Iterator[str]:
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def save_one(path: str, data: Buffer, inputs: Iterable[str], *, overwrite: bool) -> bool:
    """`save` for a command with a single output."""
    Guard([source for source in inputs if not os.path.isdir(source)], overwrite=False).check(path)
    sweep(os.path.dirname(path))
    return save(path, data, overwrite=overwrite)


def save_tree(
    folder: str, files: Iterable[tuple[str, bytes]], *, overwrite: bool, source: str | None = None
) -> None:
    """Write files under `folder`, made from the file `source`. No link leads them out of it."""
    mode = mode_like(source) if source else 0o666
    prepared: set[str] = set()
    for name, data in files:
        *folders, _ = components = name.split("/")
        for depth in range(len(folders) + 1):
            if (parent := os.path.join(folder, *folders[:depth])) not in prepared:
                if os.path.islink(parent) and (depth or source):
                    raise RefusedError("it is a link, which outputs do not follow", parent)
                sweep(parent)
                prepared.add(parent)
        path = os.path.join(folder, *components)
        save(path, data, overwrite=overwrite, mode=mode)


def save_manifest(
    path: str, fields: dict[str, Any], key: str, entries: Iterable[str], *, overwrite: bool
) -> None:
    """Write `fields` and, a line each under `key`, `entries` that are already JSON.

    The manifest of an earlier run is replaced; any other file only if `overwrite`.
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


def read_manifest(path: str, key: str, *, overwrite: bool) -> list[Any]:
    """The entries that an earlier run left. Somebody else's file is refused before any work."""
    if _is_manifest(path, key):
        with Context(path), open(path, "rb") as file, contextlib.suppress(ValueError):
            manifest = json.load(file)
            if manifest["manifest_version"] == MANIFEST_VERSION:
                return list(manifest[key])
    if os.path.lexists(path) and not overwrite:
        raise RefusedError(
            "it exists, and is not a manifest to add to (--overwrite replaces it)", path
        )
    return []
