"""Telling whether a path is one of the inputs, however either is spelt or linked."""

import os
from collections.abc import Iterable

from bifconv.errors import RefusedError
from bifconv.files.inputs import STANDARD_STREAM, walk
from bifconv.files.permissions import ancestors


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Guard:
    """Keeps outputs off the inputs."""

    def __init__(
        self, inputs: Iterable[str], folder: str | None = None, *, overwrite: bool
    ) -> None:
        """`folder` is where outputs go. It may lie inside an input folder, which then skips it."""
        paths = [path for path in inputs if path != STANDARD_STREAM]
        folders = [path for path in paths if os.path.isdir(path)]
        self._roots = set(map(_identity, folders))
        self._folder = _real(folder) if folder else None
        # Only overwriting can touch the file that a link inside an input folder leads to.
        links = []
        if overwrite:
            links = [found.path for found in walk(folders, folder) if found.is_link]
        # An output may be a folder of pieces, so the folders around an input are kept too.
        around = {ancestor for path in paths + links for ancestor in ancestors(_real(path))}
        self._files = set(map(_identity, around)) - {None}
        self._may_touch = overwrite or len(paths) > len(folders)
        self._among_inputs: dict[str, bool] = {}

    def check(self, path: str) -> None:
        """Refuse `path` if it is an input, or lies among a folder's inputs."""
        if self._may_touch and _identity(path) in self._files:
            raise RefusedError("it is or holds an input, and inputs are never written to", path)
        if self._roots and self._is_among_inputs(os.path.dirname(path)):
            raise RefusedError(
                "it is inside an input folder, and inputs are never written to", path
            )

    def _is_among_inputs(self, folder: str) -> bool:
        if folder not in self._among_inputs:
            self._among_inputs[folder] = self._look_up_from(folder)
        return self._among_inputs[folder]

    def _look_up_from(self, folder: str) -> bool:
        parent = os.path.dirname(folder)
        if self._among_inputs.get(parent) is False and not os.path.islink(folder):
            # The folders above are known, which keeps a deep tree quick.
            return _identity(folder) in self._roots
        for ancestor in ancestors(_real(folder)):
            if _identity(ancestor) in self._roots:
                return True
            if ancestor == self._folder:
                break
        return False
