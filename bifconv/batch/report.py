"""The JSON Lines report of a batch."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator

from bifconv.batch.results import FileResult
from bifconv.errors import Context, UsageError
from bifconv.files import output
from bifconv.files.inputs import walk

_SIGNATURE = b'{"report_version": '


def reported(
    results: Iterable[FileResult],
    path: str,
    inputs: list[str],
    destination: str,
    *,
    overwrite: bool,
) -> Iterator[FileResult]:
    """Pass `results` on, and write them to `path` when they end or are interrupted."""
    _vet(path, inputs, destination, overwrite)
    with Context(path):
        spool = tempfile.TemporaryFile()  # noqa: SIM115
    with spool:
        try:
            for result in results:
                with Context(path):
                    spool.write(result.to_json().encode() + b"\n")
                yield result
        finally:
            with Context(path):
                spool.flush()
                # One of the batch's own outputs may have taken the name meanwhile.
                may_replace = _is_report(path) or (overwrite and not _is_among(path, [destination]))
                if not spool.tell():
                    output.save_one(path, b"", [], overwrite=may_replace)
                else:
                    with mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ) as lines:
                        output.save_one(path, lines, [], overwrite=may_replace)


def _is_report(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SIGNATURE)) in (_SIGNATURE, b"")


def _is_among(path: str, roots: list[str]) -> bool:
    files = (found.path for found in walk([root for root in roots if os.path.exists(root)]))
    return os.path.exists(path) and any(
        os.path.isfile(f) and os.path.samefile(f, path) for f in files
    )


def _vet(path: str, inputs: list[str], destination: str, overwrite: bool) -> None:
    """An earlier report is replaced. Anything else is somebody's file."""
    if os.path.realpath(path) == os.path.realpath(destination):
        raise UsageError("the report and the output cannot be the same file", path)
    if not os.path.lexists(path):
        return
    with Context(path):
        if os.path.islink(path) or not os.path.isfile(path):
            raise UsageError("a report needs a regular file; - is standard output")
        # An empty file passes for a report, but has nothing to tell it from a folder's inputs.
        named = [name for name in inputs if not os.path.isdir(name)]
        if _is_among(path, named if os.path.getsize(path) else inputs):
            raise UsageError("it is an input, and inputs are never written to")
        if _is_report(path):
            return
        if _is_among(path, [*inputs, destination]):
            raise UsageError("it is one of the batch's files, and not an earlier report")
        if not overwrite:
            raise UsageError("it exists, and is not an earlier report (--overwrite replaces it)")
