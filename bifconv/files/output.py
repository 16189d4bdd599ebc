"""The one place that writes files. Each appears whole or not at all, and never over an input."""

import contextlib
import errno
import os
import re
import stat
import sys
from collections.abc import Iterable

from bifconv.errors import Context, FileError, RefusedError
from bifconv.files.guard import Guard
from bifconv.limits import MIB
from bifconv.structs.record import Buffer

_PARTIAL = re.compile(r"\.bifconv-[0-9a-f]{16}\.partial")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_ATTEMPTS = 8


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


def to_standard_output(data: bytes) -> None:
    """What `-` means as an output."""
    with Context("standard output"):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def sweep(folder: str) -> None:
    """Remove what a killed run left unfinished. A live run whose file goes writes it again."""
    with contextlib.suppress(OSError), os.scandir(folder or os.curdir) as entries:
        for entry in entries:
            if _PARTIAL.fullmatch(entry.name):
                with contextlib.suppress(OSError):
                    os.unlink(entry.path)


def mode_like(path: str) -> int:
    """Permissions for what is made from the file at `path`: a private input stays private."""
    try:
        return os.stat(path).st_mode & 0o666 | 0o600
    except OSError:
        return 0o666


def save_one(path: str, data: Buffer, inputs: list[str], *, overwrite: bool) -> bool:
    """`save` for a command with a single output, which is made mainly from the first input."""
    Guard(inputs, overwrite=False).check(path)
    sweep(os.path.dirname(path))
    return save(path, data, overwrite=overwrite, mode=mode_like(inputs[0]) if inputs else 0o666)


def save_tree(
    folder: str, files: Iterable[tuple[str, bytes]], *, overwrite: bool, mode: int = 0o666
) -> None:
    """Write files under `folder`. No link leads them out of it."""
    prepared: set[str] = set()
    for name, data in files:
        *folders, _ = components = name.split("/")
        for depth in range(len(folders) + 1):
            if (parent := os.path.join(folder, *folders[:depth])) not in prepared:
                if depth:
                    refuse_link(parent)
                sweep(parent)
                prepared.add(parent)
        path = os.path.join(folder, *components)
        save(path, data, overwrite=overwrite, mode=mode)


def refuse_link(folder: str) -> None:
    """A folder that bifconv names, and not the user, must not lead somewhere else."""
    if os.path.islink(folder):
        raise RefusedError("it is a link, which outputs do not follow", folder)
