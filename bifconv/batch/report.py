"""The JSON Lines report of a batch."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator

from bifconv.batch.results import FileResult
from bifconv.errors import Context, RefusedError, UsageError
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
        reported_inputs = []
        try:
            for result in results:
                with Context(path):
                    spool.write(result.to_json().encode() + b"\n")
                reported_inputs.append(result.input)
                yield result
        finally:
            with Context(path):
                spool.seek(0)
                mode = output.mode_like(*inputs, *reported_inputs)
                _save(path, spool.read(), destination, mode, overwrite)


def _save(path: str, lines: bytes, destination: str, mode: int, overwrite: bool) -> None:
    def merged(existing: bytes | None) -> bytes:
        if not existing:
            return lines
        if existing.startswith(_SIGNATURE):
            return _lines_that_still_hold(existing, lines, destination) + lines
        # One of the batch's own outputs may have taken the name meanwhile.
        if not overwrite or _is_among(path, [destination]):
            raise RefusedError("it exists, and is not an earlier report")
        return lines

    output.sweep(os.path.dirname(path))
    output.update(path, merged, mode=mode)


def _lines_that_still_hold(earlier: bytes, lines: bytes, destination: str) -> bytes:
    """The earlier lines about files that are still in `destination`, and have no new line."""
    folder = os.path.join(os.path.abspath(destination), "")
    superseded = set(map(_output_of, lines.splitlines()))
    kept = []
    for line in earlier.splitlines():
        file = _output_of(line)
        if file and file not in superseded and file.startswith(folder) and os.path.exists(file):
            kept.append(line + b"\n")
    return b"".join(kept)


def _output_of(line: bytes) -> str | None:
    try:
        file: str | None = json.loads(line)["output"]
        return os.path.abspath(file) if file else None
    except (ValueError, LookupError, TypeError):
        return None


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
    """An earlier report is brought up to date. Anything else is somebody's file."""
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
