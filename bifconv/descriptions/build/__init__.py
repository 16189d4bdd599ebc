"""`build`: from a description, as text or as a mapping, to a binary."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import bifs, code_objects, overrides
from bifconv.descriptions.schema.mistakes import MistakeError, at
from bifconv.descriptions.schema.values import Node, Sources
from bifconv.errors import BifError, Context, DamagedError, DescriptionError
from bifconv.formats import loading
from bifconv.formats.bundles import ccob, plain
from bifconv.model import Binary
from bifconv.text import fold, nearest
from bifconv.yaml_reader import Document

Description = str | bytes | Mapping[str, Any] | os.PathLike[str]
N = TypeVar("N", bound=Node)

_EXPECTED = {
    "missing": "this key is required",
    "list_type": "expected a list",
    "tuple_type": "expected a list",
    "dict_type": "expected a mapping",
    "string_type": "expected text",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
}


@dataclass(frozen=True, repr=False, eq=False)
class BrokenFile(Binary):
    """What `build` returns when overrides have broken a file so that it does not load."""

    format = "broken"

    reason: str

    @property
    def problems(self) -> tuple[str, ...]:
        return (self.reason,)


def build(description: Description, *, folder: str | os.PathLike[str] | None = None) -> Binary:
    """Make a BIF, a code object or a bundle from YAML text, a mapping, or a `pathlib.Path`.

    `{file: ...}` values are read from under `folder`, which for a path is the path's own. If
    overrides leave the file unloadable, the result has only `to_bytes()` and `problems`.
    """
    name = None
    if isinstance(description, os.PathLike):
        name = os.fspath(description)
        folder = (os.path.dirname(name) or os.curdir) if folder is None else folder
        with Context(name):
            description = loading.read_file(name)
    with Context(name):
        data, _ = build_with_sources(description, None if folder is None else os.fspath(folder))
    try:
        return loading.load(data)
    except BifError as error:
        return BrokenFile(data, None, None, "unknown", None, error.reason)


def build_with_sources(
    description: str | bytes | Mapping[str, Any],
    folder: str | None,
    files: Mapping[str, bytes] | None = None,
) -> tuple[bytes, list[str]]:
    """The built bytes, and the paths of the files that went into them."""
    try:
        document = None if isinstance(description, Mapping) else Document(description)
    except DamagedError as error:
        raise DescriptionError(error.reason) from None
    sources = Sources(folder, files)
    try:
        with at():
            return _build(
                validated(document.value if document else description, sources)
            ), sources.paths
    except MistakeError as mistake:
        line = f"line {document.line_of(mistake.path)}: " if document else ""
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake.path)
        raise DescriptionError(
            f"{line}{key.removeprefix('.') + ': ' if key else ''}{mistake.reason}"
        ) from None


def validate(model: type[N], value: Any, sources: Sources) -> N:
    """`value` as `model`, or the first mistake in it."""
    try:
        return model.model_validate(value, context=sources)
    except ValidationError as errors:
        error = errors.errors(include_url=False, include_input=False)[0]
    path = [step for step in error["loc"] if step != "[key]"]
    if error["type"] == "key":
        path.append(error["ctx"]["key"])
    reason = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    raise MistakeError(reason, *path)


def validated(value: Any, sources: Sources) -> schema.Bif | schema.CodeObject | schema.Bundle:
    """A whole description, as the model that its `format` names."""
    if not isinstance(value, Mapping):
        raise MistakeError("a description is a mapping with keys such as version, chip and kernels")
    top = {fold(str(key)): item for key, item in value.items()}
    # A later version may have keys that this one would call mistakes, so its number comes first.
    validate(schema.File, {"description_version": top.get("descriptionversion", 1)}, sources)
    formats = {fold(name): model for name, model in schema.FORMATS.items()}
    name = str(top.get("format", "bif"))
    if fold(name) not in formats:
        raise MistakeError(
            f"unknown format {name!r}; the nearest is {nearest(name, schema.FORMATS)}", "format"
        )
    return validate(formats[fold(name)], value, sources)


def _build(spec: schema.Bif | schema.CodeObject | schema.Bundle) -> bytes:
    if isinstance(spec, schema.Bundle):
        data = _bundle(spec)
    else:
        data = bifs.build(spec) if isinstance(spec, schema.Bif) else code_objects.build(spec)
    return overrides.apply(data, spec.overrides)


def _bundle(spec: schema.Bundle) -> bytes:
    entries = [] if spec.host is None else [(spec.host, b"")]
    size = 0
    for position, entry in enumerate(spec.entries):
        with at("entries", position):
            if entry.code_object is None and entry.id is None:
                raise MistakeError("an entry needs a code_object, or an id and its data")
            with at("code_object"):
                data = _build(entry.code_object) if entry.code_object else entry.data
            size += len(data) + spec.align
            if size > limits.BUILT_BYTES or position >= limits.BUNDLE_ENTRIES - 1:
                raise MistakeError("the output would pass the limit on its size or its entries")
        target = entry.code_object.target if entry.code_object else None
        entries.append((entry.id or f"hip-amdgcn-amd-amdhsa--{target}", data))
    data = plain.write(entries, spec.align)
    if spec.compression is None:
        return data
    return ccob.compress(data, ccob.Compression(spec.compression.version, spec.compression.method))
