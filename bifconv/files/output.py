"""The one place that writes files. Each appears whole or not at all, and never over an input."""

import contextlib
import errno
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from bifconv.errors import Context, FileError, RefusedError
from bifconv.files import permissions
from bifconv.files.guard import Guard
from bifconv.files.inputs import STANDARD_STREAM
from bifconv.files.permissions import OPEN_FILE, OPEN_FOLDER
from bifconv.formats.loading import read_file
from bifconv.limits import MIB
from bifconv.structs.record import Buffer

_PARTIAL = re.compile(r"\.bifconv-[0-9a-f]{16}\.partial")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_ATTEMPTS = 8
_LOCK = ".bifconv.lock"
_LOCK_SECONDS = 120


def save(
    path: str,
    data: Buffer,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    mode: int = OPEN_FILE,
    modified_ns: int | None = None,
) -> bool:
    """Write `data` to `path`. Returns False if the file there already has those bytes."""
    with Context(path):
        for _ in range(_ATTEMPTS):
            exists = os.path.lexists(path)
            if exists:
                if _holds(path, data):
                    return False
                _require_regular(path)
                if not overwrite:
                    raise RefusedError("it exists with other contents (--overwrite replaces it)")
            if dry_run or _publish(path, data, mode, modified_ns, replace=exists):
                return True
        raise FileError("another program keeps changing this folder")


def update(path: str, revise: Callable[[bytes | None], Buffer], *, mode: int) -> None:
    """Replace a file that several runs add to with `revise(its contents)`, losing no run's part.

    `revise` gets None if there is no file yet, and may be called again. The file never becomes
    more open than it was.
    """
    with Context(path):
        # Only a change needs the lock: of two runs that create the file, just one succeeds.
        existing = contents(path)
        revised = revise(existing)
        if existing is None:
            if _publish(path, revised, mode, None, replace=False):
                return
        elif revised == existing:
            return
        with _locked(os.path.dirname(path)):
            existing = contents(path)
            if existing is not None:
                mode &= os.stat(path).st_mode | stat.S_IWUSR
            save(path, revise(existing), overwrite=existing is not None, mode=mode)


def contents(path: str) -> bytes | None:
    """What an output holds now, or None if there is none."""
    if not os.path.lexists(path):
        return None
    _require_regular(path)
    return read_file(path)


@contextlib.contextmanager
def _locked(folder: str) -> Iterator[None]:
    import portalocker

    path = os.path.join(folder, _LOCK)
    refuse_link(path)
    try:
        with portalocker.TemporaryFileLock(
            path, timeout=_LOCK_SECONDS, check_interval=0.02, fail_when_locked=False
        ):
            yield
    except portalocker.LockException as error:
        raise FileError(f"cannot lock its folder against other runs: {error}") from None


def _require_regular(path: str) -> None:
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise RefusedError("it exists, and is a link, folder or device, which is never replaced")


def _holds(path: str, data: Buffer) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) != len(data):
        return False
    with open(path, "rb", buffering=0) as file:
        return all(file.read(MIB) == bytes(data[at : at + MIB]) for at in range(0, len(data), MIB))


def _publish(path: str, data: Buffer, mode: int, modified_ns: int | None, *, replace: bool) -> bool:
    """Write beside `path`, then give that the name. False if another run got in the way."""
    folder = os.path.dirname(path)
    partial = os.path.join(folder, f".bifconv-{os.urandom(8).hex()}.partial")
    try:
        try:
            descriptor = os.open(partial, _CREATE, mode)
        except FileNotFoundError:
            make_folder(folder)
            descriptor = os.open(partial, _CREATE, mode)
        try:
            written = os.write(descriptor, data)
            while written < len(data):
                written += os.write(descriptor, data[written : written + 64 * MIB])
        finally:
            os.close(descriptor)
        try:
            if modified_ns is not None:
                _set_time(partial, modified_ns)
            if replace:
                os.replace(partial, path)
            else:
                _name_if_free(partial, path)
        except (FileExistsError, FileNotFoundError):
            return False
        return True
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)


def _set_time(path: str, modified_ns: int) -> None:
    # Some shares and FAT mounts do not let their users set times. The file is still good.
    with contextlib.suppress(PermissionError):
        os.utime(path, ns=(time.time_ns(), modified_ns))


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


def make_folder(path: str, *modes: int) -> None:
    """Make a folder, and those above it that are missing.

    The last of `modes` is for the folder, the one before it for its parent, and so on. Unlike
    `os.makedirs`, this does not recurse, so it works at any depth.
    """
    remaining = list(modes)
    missing = []
    for folder in permissions.ancestors(path.rstrip("/" + os.sep)):
        if not folder or os.path.isdir(folder):
            break
        missing.append((folder, remaining.pop() if remaining else OPEN_FOLDER))
    for folder, mode in reversed(missing):
        try:
            os.mkdir(folder, mode)
        except FileExistsError:
            if not os.path.isdir(folder):
                raise FileError("it is a file, and a folder is needed here", folder) from None


def mode_like(*paths: str) -> int:
    """The mode for a list of these files, or of what is in them: no more open than any of them.

    A file in a private folder is private too. One call looks at each folder once, so give it
    all the files of a batch together. A file that is not there is ignored.
    """
    folder_mode_at = cache(permissions.folder_mode_at)
    mode = OPEN_FILE
    for path in paths:
        if path == STANDARD_STREAM:
            continue
        with contextlib.suppress(OSError, ValueError):
            target = os.path.realpath(path) if os.path.islink(path) else path
            folder = folder_mode_at(os.path.dirname(target))
            mode &= permissions.file_mode(os.stat(target), folder)
    return mode


def mode_of_copy(*paths: str) -> int:
    """The mode for a file that is made from these named ones. Like cp, it heeds no folder."""
    mode = OPEN_FILE
    for path in paths:
        if path != STANDARD_STREAM:
            with contextlib.suppress(OSError, ValueError):
                mode &= permissions.file_mode(os.stat(path), permissions.OPEN_FOLDER)
    return mode


def save_one(path: str, data: Buffer, inputs: list[str], *, overwrite: bool) -> bool:
    """`save` for a command with a single output, which is made from `inputs`."""
    Guard(inputs, overwrite=False).check(path)
    sweep(os.path.dirname(path))
    return save(path, data, overwrite=overwrite, mode=mode_of_copy(*inputs))


def save_tree(
    folder: str, files: Iterable[tuple[str, bytes]], *, overwrite: bool, mode: int = OPEN_FILE
) -> None:
    """Write files under `folder`. No link leads them out of it."""
    prepared: set[str] = set()
    for name, data in files:
        path = folder
        for component in name.split("/"):
            if path not in prepared:
                if path != folder:
                    refuse_link(path)
                with Context(path):
                    make_folder(path, permissions.folder_mode_for(mode))
                sweep(path)
                prepared.add(path)
            path = os.path.join(path, component)
        save(path, data, overwrite=overwrite, mode=mode)


def refuse_link(folder: str) -> None:
    """A folder that bifconv names, and not the user, must not lead somewhere else."""
    if os.path.islink(folder):
        raise RefusedError("it is a link, which outputs do not follow", folder)
