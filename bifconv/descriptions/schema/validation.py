"""From plain data to the classes of the schema, or to the first mistake."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from bifconv.descriptions import schema
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.descriptions.schema.values import Node, Sources
from bifconv.text import fold, nearest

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


def validated(value: Any, sources: Sources) -> schema.AnyFile:
    """A whole description, as the model that its `format` names."""
    if not isinstance(value, Mapping):
        raise MistakeError("a description is a mapping with keys such as version, chip and kernels")
    top = {fold(str(key)): item for key, item in value.items()}
    # A later version may have keys that this one would call mistakes, so its number comes first.
    if "descriptionversion" in top:
        head = validate(schema.File, {"description_version": top["descriptionversion"]}, sources)
        sources.is_version_1 = head.description_version == 1
    formats = {fold(name): model for name, model in schema.FORMATS.items()}
    name = str(top.get("format", "bif"))
    if fold(name) not in formats:
        raise MistakeError(
            f"unknown format {name!r}; the nearest is {nearest(name, schema.FORMATS)}", "format"
        )
    return validate(formats[fold(name)], value, sources)
