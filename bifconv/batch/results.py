"""What becomes of each input of a batch."""

import json
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from bifconv.errors import BifError, RefusedError, WrongFormatError
from bifconv.files.inputs import Input

REPORT_VERSION = 1

if TYPE_CHECKING:
    # With a default, a plain `FileResult` is a valid annotation. `typing` has that from 3.13.
    from typing_extensions import TypeVar

    Value = TypeVar("Value", covariant=True, default=Any)
else:
    from typing import TypeVar

    Value = TypeVar("Value", covariant=True)


class FileResult(NamedTuple, Generic[Value]):
    """One input's fate. Problems are data: a bad file has a result like any other."""

    input: str
    output: str | None
    status: str
    """converted, unchanged, skipped, refused or failed; `done` where nothing is converted."""
    input_version: str | None = None
    output_version: str | None = None
    input_sha256: str | None = None
    output_sha256: str | None = None
    changes: tuple[str, ...] = ()
    error: str | None = None
    """Why the file was skipped, refused or failed."""
    value: Value | None = None
    """What the function given to `map_files` returned, or what another batch says it is."""

    @property
    def ok(self) -> bool:
        return self.status not in ("refused", "failed")

    def to_json(self) -> str:
        """A line of a report."""
        fields = self._asdict()
        del fields["value"]
        return json.dumps({"report_version": REPORT_VERSION, **fields})


def result_of_error(source: Input, error: BifError) -> FileResult:
    """A file in a folder that is not of the right kind is skipped; a named one fails."""
    status = "refused" if isinstance(error, RefusedError) else "failed"
    if isinstance(error, WrongFormatError):
        if source.is_named:
            error = with_hint(source, error)
        else:
            status = "skipped"
    about_another = error.file not in (None, source.path)
    return FileResult(
        source.path, None, status, error=str(error) if about_another else error.reason
    )


def result_of_crash(source: Input, reason: str) -> FileResult:
    return FileResult(source.path, None, "failed", error=reason)


def with_hint(source: Input, error: WrongFormatError) -> WrongFormatError:
    """`error`, saying what the file has inside it if it is a wrapper."""
    from bifconv.carving import peek

    inside = peek(source.path if source.data is None else source.data)
    if not inside:
        return error
    return WrongFormatError(
        f"{error.reason}; it holds {inside}, which `bifconv carve` takes out", error.file
    )
