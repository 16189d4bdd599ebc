"""`build`: from a description, as text or as a mapping, to a binary."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bifconv.descriptions import schema
from bifconv.descriptions.build import files, soundness
from bifconv.descriptions.schema.mistakes import MistakeError, at
from bifconv.descriptions.schema.validation import validated
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import BifError, Context, DamagedError, DescriptionError, LimitError
from bifconv.formats import loading
from bifconv.model import Binary
from bifconv.rules import Finding
from bifconv.yaml_reader import Document

Description = str | bytes | Mapping[str, Any] | os.PathLike[str]


@dataclass(frozen=True, repr=False, eq=False)
class BrokenFile(Binary):
    """What `build` returns when a description has broken a file so that it does not load."""

    format = "broken"

    reason: str

    @property
    def problems(self) -> tuple[str, ...]:
        return (self.reason,)


@dataclass
class Built:
    """A built file, and what a command has to know about it."""

    spec: schema.AnyFile
    binary: Binary
    paths: list[str]
    """The files that went into it."""

    @cached_property
    def findings(self) -> list[Finding]:
        code = soundness.must_examine_code(self.spec, self.binary)
        return soundness.findings_of(self.binary, code=code)

    def unasked_errors(self) -> list[Finding]:
        """The errors that its description does not name, and that could not refuse it."""
        errors = [finding for finding in self.findings if finding.severity == "error"]
        return [error for error in errors if error.code not in self.spec.findings]


def build(description: Description, *, folder: str | os.PathLike[str] | None = None) -> Binary:
    """Make a BIF, a CAL image, a code object or a bundle from YAML, a mapping or a `pathlib.Path`.

    `{file: ...}` values are read from under `folder`, which for a path is the path's own. A result
    with an error is refused, unless the description names it under `findings`. If the file is so
    broken that it does not load, the result has only `to_bytes()` and `problems`.
    """
    name = None
    if isinstance(description, os.PathLike):
        name = os.fspath(description)
        if folder is None:
            folder = os.path.dirname(name) or os.curdir
        with Context(name):
            description = loading.read_file(name)
    with Context(name):
        return build_in(description, None if folder is None else os.fspath(folder)).binary


def build_in(description: str | bytes | Mapping[str, Any], folder: str | None) -> Built:
    """`build`, for a description that has been read already."""
    try:
        document = None if isinstance(description, Mapping) else Document(description)
    except DamagedError as error:
        raise DescriptionError(error.reason) from None
    sources = Sources(folder)
    try:
        with at():
            spec = validated(document.value if document else description, sources)
            built = Built(spec, _loaded(spec), sources.paths)
            if spec.findings or not soundness.is_exempt(spec):
                soundness.check(spec, built.binary, built.findings)
    except MistakeError as mistake:
        raise DescriptionError(_with_place(mistake, document)) from None
    return built


def _loaded(spec: schema.AnyFile) -> Binary:
    data = files.build(spec)
    try:
        return loading.load(data)
    except BifError as error:
        is_asked_for = "unreadable" in spec.findings or files.has_overrides(spec)
        if isinstance(error, LimitError) and not is_asked_for:
            raise MistakeError(f"the output would pass a limit: {error.reason}") from None
        return BrokenFile(data, None, None, "unknown", None, error.reason)


def _with_place(mistake: MistakeError, document: Document | None) -> str:
    """A message such as `line 5: kernels[0].vgpr: unknown key`."""
    clauses = []
    if document:
        clauses.append(f"line {document.line_of(mistake.path)}")
    if mistake.path:
        steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake.path]
        clauses.append("".join(steps).removeprefix("."))
    return ": ".join([*clauses, mistake.reason])
