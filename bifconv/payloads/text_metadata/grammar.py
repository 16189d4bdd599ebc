"""The keys of text metadata, and the fields of each."""

from typing import Any

from bifconv import text
from bifconv.model.interface import ACCESSES, Printf

_PLACE = ("constant_buffer", "offset")
GRAMMAR = {
    "version": ("major", "minor", "revision"),
    "device": ("name",),
    "memory": ("kind", "bytes"),
    "value": ("name", "type", "length", *_PLACE),
    "pointer": (
        *("name", "type", "length", *_PLACE, "memory", "id"),
        *("alignment", "access", "volatile", "restrict"),
    ),
    "image": ("name", "shape", "access", "id", *_PLACE),
    "counter": ("name", "bits", "id", *_PLACE),
    "sema": ("name", "id", *_PLACE),
    "sampler": ("name", "id", "is_literal", "value"),
    "constarg": ("index", "name"),
    "reflection": ("index", "type"),
    "vth": ("type",),
    "limitgroupsize": (),
    **dict.fromkeys(("uniqueid", "uavid", "printfid", "cbid", "privateid"), ("id",)),
    **dict.fromkeys(("lws", "WavesPerSimdHint"), ("number",)),
    **dict.fromkeys(("cws", "wsh", "crs"), ("x", "y", "z")),
    **dict.fromkeys(("error", "warning"), ("text",)),
}
"""The fields of each key. `function`, `intrinsic` and `printf_fmt` have counted lists."""

POINTER_FORMS = (8, 9, 11)
"""Fields in a pointer line: access came with metadata 2:0:88, the qualifiers with 3:1:103."""

_TEXT_FIELDS = {"name", "type", "text", "kind", "memory", "shape", "access"}


def parse_line(line: str) -> tuple[str, Any]:
    """A line's key, and its fields by name. Those of an unknown key are a list."""
    key, _, rest = line.partition(":")
    if key == "printf_fmt":
        return key, parse_printf(rest)._asdict()
    values = rest.split(":") if rest else []
    if key in ("function", "intrinsic"):
        return key, {"ids": [_number(value) for value in values[1:]]}
    if key not in GRAMMAR:
        return key, values
    names = GRAMMAR[key]
    if key == "pointer" and dict(zip(names, values, strict=False)).get("alignment") in ACCESSES:
        # Memory `g` has no alignment, so the access comes one field sooner.
        names = tuple(name for name in names if name != "alignment")
    fields = zip(names, rest.split(":", len(names) - 1), strict=False)
    return key, {name: value if name in _TEXT_FIELDS else _number(value) for name, value in fields}


def _number(field: str) -> int | str:
    return int(field) if field.isascii() and field.isdigit() and len(field) < 21 else field


def parse_printf(fields: str) -> Printf:
    """What follows the key of a `printf_fmt` line."""
    number, count, rest = fields.split(":", 2)
    if not 0 <= int(count) < len(rest):
        raise ValueError
    *sizes, length, stored = rest.split(":", int(count) + 1)
    if len(sizes) != int(count):
        raise ValueError
    stored = stored.removesuffix(";")
    # The length counts an escaped line break as one, which tells it from a real backslash.
    if len(text.encode(stored)) != int(length):
        stored = stored.replace("\\n", "\n").replace("\\r", "\r")
    return Printf(int(number), tuple(map(int, sizes)), stored)
