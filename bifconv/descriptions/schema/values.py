"""The kinds of value in a description. YAML hands every scalar over as text."""

import base64
import binascii
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from bifconv import limits, text
from bifconv.errors import BifError, Context
from bifconv.formats.loading import open_regular, read_file

BLOB_KEYS = ("text", "hex", "base64", "file", "zeros")

_DECLARATION = re.compile(r"[()\s]")
_REGISTERS = re.compile(r"s(?:(\d{1,3})|\[(\d{1,3}):(\d{1,3})\])", re.IGNORECASE | re.ASCII)


class Sources:
    """What one description may read, and how much it has asked for so far."""

    def __init__(self, folder: str | None) -> None:
        self._folder = None if folder is None else os.path.realpath(folder)
        self._bytes = 0
        self.paths: list[str] = []
        self.is_version_1 = False
        """Whether it says `description_version: 1`, and so may have what that version took."""

    def spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > limits.BUILT_BYTES:
            raise ValueError(f"the output would pass the limit of {limits.BUILT_BYTES:,} bytes")

    def read(self, name: str) -> bytes:
        if self._folder is None:
            raise ValueError("a description with no folder of its own cannot read files")
        path = os.path.realpath(os.path.join(self._folder, name.replace("\\", "/")))
        if not path.startswith(os.path.join(self._folder, "")):
            raise ValueError(f"{name} is outside the description's folder")
        try:
            with Context(name):
                descriptor, size = open_regular(path)
                os.close(descriptor)
                self.spend(size)
                self.paths.append(path)
                return read_file(path)
        except BifError as error:
            raise ValueError(str(error)) from None


def wrong_key(key: object, message: str) -> PydanticCustomError:
    """An error about one key of the mapping that is being validated."""
    return PydanticCustomError("key", "{message}", {"key": key, "message": message})


def _known_keys(value: Any, keys: Set[str]) -> Any:
    """A mapping with its keys in their usual spelling. An unknown one is an error."""
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a mapping with keys such as {text.listed(keys, 4)}")
    if value.keys() <= keys:
        return value
    spelt, tidy = {text.fold(key): key for key in keys}, {}
    for key, item in value.items():
        known = spelt.get(text.fold(str(key)))
        if known is None:
            raise wrong_key(
                key, f"unknown key; the nearest is {text.nearest(str(key), spelt.values())}"
            )
        if known in tidy:
            raise wrong_key(key, f"repeats the key {known}")
        tidy[known] = item
    return tidy


class Node(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    nullable: ClassVar[tuple[str, ...]] = ()
    """The keys where null means that there is none. Elsewhere it would hide a default."""

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """pydantic copies each default for each use, which a frozen node does not need."""
        return self

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, cls):
            return value
        fields = cls.__pydantic_fields__
        tidy = dict(_known_keys(value, fields.keys()))
        for key in [key for key, item in tidy.items() if item is None]:
            default = fields[key].default
            if isinstance(default, list | dict | Node):
                # `args:` with nothing after it is an empty list, not a mistake.
                del tidy[key]
            elif default is None and key not in cls.nullable and not _sources(info).is_version_1:
                raise wrong_key(key, "it has no value; give one, or remove the key for the default")
        return tidy


def _sources(info: ValidationInfo) -> Sources:
    sources: Sources = info.context  # type: ignore[assignment]
    return sources


def _distinct_keys(value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    mapping = validate(value)
    if len(mapping) < len(value) and not _sources(info).is_version_1:
        raise ValueError("two of its keys are spellings of one number")
    return mapping


DISTINCT_KEYS = WrapValidator(_distinct_keys)
"""For a mapping by number, where `02` would silently take the place of `2`."""


def integer(value: Any) -> int:
    """Decimal, even with leading zeros, or 0x, 0o or 0b."""
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    try:
        digits = value.strip()
        return int(digits, 10 if digits.lstrip("+-").isdigit() else 0)
    except (AttributeError, ValueError):
        raise ValueError(f"expected a whole number, not {_brief(value)}") from None


def _brief(value: Any) -> str:
    if isinstance(value, Mapping | list):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    return "nothing" if value is None else repr(value)[:60]


def _ranged(low: int, high: int) -> Callable[[Any], int]:
    def check(value: Any) -> int:
        number = value if type(value) is int else integer(value)
        if not low <= number <= high:
            raise ValueError(f"{str(value)[:40]} is not between {low:,} and {high:,}")
        return number

    return check


def _from_hex(digits: Any) -> bytes:
    if not isinstance(digits, str):
        raise ValueError(f"expected hex digits as text, not {_brief(digits)}")
    if "#" in digits:
        digits = re.sub("#.*", "", digits)
    try:
        return bytes.fromhex(digits.replace("0x", "").replace(",", " "))
    except ValueError:
        raise ValueError("expected pairs of hex digits; for text, write {text: ...}") from None


def _from_text(value: Any) -> bytes:
    if not isinstance(value, str | int | float):
        raise ValueError(f"expected text, not {_brief(value)}")
    return text.encode(str(value))


def _blob(plain: Callable[[Any], bytes]) -> Callable[[Any, ValidationInfo], bytes]:
    def read(value: Any, info: ValidationInfo) -> bytes:
        sources = _sources(info)
        if isinstance(value, bytes | bytearray):
            data = bytes(value)
        elif isinstance(value, str) or not isinstance(value, Mapping):
            data = plain(value)
        else:
            if len(value := _known_keys(value, dict.fromkeys(BLOB_KEYS).keys())) != 1:
                raise ValueError(f"give exactly one of {', '.join(BLOB_KEYS)}")
            [(form, given)] = value.items()
            if form == "file":
                return sources.read(text.decode(_from_text(given)))
            if form == "zeros":
                sources.spend(size := _ranged(0, 1 << 64)(given))
                return bytes(size)
            data = {"text": _from_text, "hex": _from_hex, "base64": _from_base64}[form](given)
        sources.spend(len(data))
        return data

    return read


def _from_base64(value: Any) -> bytes:
    try:
        return base64.b64decode(b"".join(_from_text(value).split()), validate=True)
    except binascii.Error as error:
        raise ValueError(f"not base64: {error}") from None


_text_blob = _blob(_from_text)


def _name(value: Any, info: ValidationInfo) -> str:
    if isinstance(value, str) and value.isprintable():
        _sources(info).spend(len(value))
        return value
    if value is None:
        raise ValueError("expected a name; put null in quotes if that is the name")
    if 0 in (data := _text_blob(value, info)):
        raise ValueError("a name cannot hold a NUL")
    return text.decode(data)


def is_declaration(name: str) -> bool:
    """Whether a kernel's name is more than a name, as a declaration in OpenCL C is."""
    return _DECLARATION.search(name) is not None


def _kernel_name(value: Any, info: ValidationInfo) -> str:
    if isinstance(value, str) and is_declaration(value) and not _sources(info).is_version_1:
        raise ValueError(
            f"{_brief(value)} is more than a name; give it alone and the arguments under args, "
            "as in {name: add, args: [global int* p]}, or write name: {text: ...} to keep it"
        )
    return _name(value, info)


def _registers(value: Any) -> range:
    match = _REGISTERS.fullmatch(str(value).replace(" ", ""))
    if match:
        single, first, last = match.groups()
        if registers := range(int(single or first), int(single or last) + 1):
            return registers
    raise ValueError(f"expected scalar registers such as s[4:7] or s2, not {_brief(value)}")


def one_of(*words: str) -> Any:
    """Metadata for a `str` that must be one of `words`, in any case."""
    spelt = {text.fold(word): word for word in words}

    def check(value: Any) -> str:
        if (word := spelt.get(text.fold(str(value)))) is None:
            guess = text.nearest(str(value), words)
            raise ValueError(
                f"{_brief(value)} is not one of {text.listed(words, 8)}; the nearest is {guess}"
            )
        return word

    return PlainValidator(
        check, json_schema_input_type=Annotated[str, WithJsonSchema({"enum": list(words)})]
    )


def parsed_by(parse: Callable[[str], Any]) -> Any:
    """Metadata for a value that one of the library's own parsers reads."""

    def check(value: Any) -> Any:
        try:
            return parse(text.decode(_from_text(value)))
        except BifError as error:
            raise ValueError(error.reason) from None

    return PlainValidator(check, json_schema_input_type=str | float)


def keyed_by(keys: Iterable[str]) -> Any:
    """Metadata for a mapping from some of `keys` to numbers."""
    known = dict.fromkeys(keys).keys()
    schema = {
        "type": "object",
        "propertyNames": {"enum": list(known)},
        "additionalProperties": _NUMBER,
    }
    shape = Annotated[dict[str, int], WithJsonSchema(schema)]
    return BeforeValidator(lambda value: _known_keys(value, known), json_schema_input_type=shape)


_NUMBER = {"type": ["integer", "string"]}
_BLOB = {
    "type": ["string", "number", "object"],
    "propertyNames": {"enum": list(BLOB_KEYS)},
    "minProperties": 1,
    "maxProperties": 1,
}

Number = Annotated[int, PlainValidator(_ranged(-(1 << 64), 1 << 480)), WithJsonSchema(_NUMBER)]
U8 = Annotated[int, PlainValidator(_ranged(0, 0xFF)), WithJsonSchema(_NUMBER)]
U16 = Annotated[int, PlainValidator(_ranged(0, 0xFFFF)), WithJsonSchema(_NUMBER)]
U32 = Annotated[int, PlainValidator(_ranged(0, 0xFFFFFFFF)), WithJsonSchema(_NUMBER)]
U64 = Annotated[int, PlainValidator(_ranged(0, (1 << 64) - 1)), WithJsonSchema(_NUMBER)]
Alignment = Annotated[int, PlainValidator(_ranged(1, 1 << 16)), WithJsonSchema(_NUMBER)]
Name = Annotated[str, PlainValidator(_name), WithJsonSchema(_BLOB)]
KernelName = Annotated[str, PlainValidator(_kernel_name), WithJsonSchema(_BLOB)]
Registers = Annotated[range, PlainValidator(_registers, json_schema_input_type=str)]
Text = Annotated[bytes, PlainValidator(_text_blob), WithJsonSchema(_BLOB)]
"""Bytes; a bare string is text."""
Hex = Annotated[bytes, PlainValidator(_blob(_from_hex)), WithJsonSchema(_BLOB)]
"""Bytes; a bare string is hex digits."""


def number_among(*numbers: int) -> Any:
    """Metadata for an `int` that must be one of `numbers`."""

    def check(value: Any) -> int:
        if (number := integer(value)) not in numbers:
            raise ValueError(f"{number} is not one of {', '.join(map(str, numbers))}")
        return number

    return PlainValidator(
        check, json_schema_input_type=Annotated[int, WithJsonSchema({"enum": list(numbers)})]
    )


def parse_named(value: Any, names: Mapping[str, int], most: int = 0xFFFFFFFF) -> int:
    """A number, given as such or by one of `names`."""
    if not isinstance(value, str) or value[:1].isdigit():
        return _ranged(0, most)(value)
    word = value.lower().replace("-", "_")
    if word not in names:
        raise ValueError(f"unknown name {value!r}; the nearest is {text.nearest(word, names)}")
    return names[word]


def named_number(names: Mapping[str, int], most: int = 0xFFFFFFFF) -> Any:
    """Metadata for an `int` that may be given by one of `names`."""
    return PlainValidator(
        lambda value: parse_named(value, names, most), json_schema_input_type=int | str
    )
