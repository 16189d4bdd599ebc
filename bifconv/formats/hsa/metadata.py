"""The YAML metadata of version 2 and the MessagePack of later versions, in common terms."""

import re
from typing import Any, NamedTuple, TypeVar

from bifconv.errors import DamagedError
from bifconv.model.interface import KIND_SPACES, Argument, Interface, Printf

T = TypeVar("T")

_KINDS = {
    "by_value": "value",
    "global_buffer": "pointer",
    "dynamic_shared_pointer": "pointer",
}
_QUALIFIERS = ("const", "restrict", "volatile")
# Version 2 keys that are not simply the later ones in another case.
_RENAMED = {
    "addr_space_qual": "address_space",
    "acc_qual": "access",
    "reqd_work_group_size": "reqd_workgroup_size",
    "num_sgprs": "sgpr_count",
    "num_vgprs": "vgpr_count",
}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
# The only escapes that clang writes. A digit after `\72`, the colon, is not a part of it.
_ESCAPE = re.compile(r"\\(72|[abfnrtv])")


class KernelEntry(NamedTuple):
    name: str
    interface: Interface
    vgprs: int | None
    sgprs: int | None
    fields: dict[str, Any]
    """The entry as stored, unknown keys included."""


def kernel_entries(document: Any) -> dict[str, KernelEntry]:
    """The metadata of each kernel, by the name of its symbol."""
    top = _keys(document, "the document")
    entries = {}
    for stored in _get(top, "kernels", list) or ():
        fields = _keys(stored, "a kernel")
        for group in ("attrs", "code_props"):
            fields |= _keys(fields.get(group) or {}, group)
        name = _name(fields, "name")
        if name is None:
            raise DamagedError("a kernel has no name")
        arguments = _arguments(_get(fields, "args", list) or [])
        required = _get(fields, "reqd_workgroup_size", list)
        if required and (len(required) != 3 or not all(isinstance(n, int) for n in required)):
            raise DamagedError(f"kernel {name}: its required group size is not three numbers")
        interface = Interface(
            tuple(argument for argument in arguments if not argument.kind.startswith("hidden")),
            tuple(argument for argument in arguments if argument.kind.startswith("hidden")),
            _get(fields, "group_segment_fixed_size", int),
            tuple(required) if required and any(required) else None,
            None,
        )
        registers = _get(fields, "vgpr_count", int), _get(fields, "sgpr_count", int)
        symbol = (_get(fields, "symbol", str) or name).removesuffix(".kd")
        entries[symbol] = KernelEntry(name, interface, *registers, stored)
    return entries


def printf_formats(document: Any) -> tuple[Printf, ...]:
    """The printf formats, which the document lists for the whole program."""
    return tuple(map(_printf, _get(_keys(document, "the document"), "printf", list) or ()))


def _snake(word: str) -> str:
    return word if word.islower() else _WORD_START.sub("_", word).lower()


def _keys(mapping: Any, what: str) -> dict[str, Any]:
    """`.type_name` and `TypeName` are both `type_name`."""
    if not isinstance(mapping, dict):
        raise DamagedError(f"{what} is not a mapping")
    words = {_snake(str(key).rpartition(".")[2]): value for key, value in mapping.items()}
    return {_RENAMED.get(word, word): value for word, value in words.items()}


def _get(fields: dict[str, Any], key: str, kind: type[T]) -> T | None:
    value = fields.get(key)
    if value is None or isinstance(value, kind):
        return value
    raise DamagedError(f"{key} is not of type {kind.__name__}")


def _name(fields: dict[str, Any], key: str) -> str | None:
    """YAML does not quote a name that looks like a number or a boolean."""
    value = fields.get(key)
    return str(value).lower() if isinstance(value, int) else _get(fields, key, str)


def _arguments(stored: list[Any]) -> list[Argument]:
    arguments, end = [], 0
    for entry in stored:
        fields = _keys(entry, "an argument")
        # Version 2 gives alignments, and leaves the reader to sum them up.
        offset = _get(fields, "offset", int)
        if offset is None:
            offset = end + -end % (_get(fields, "align", int) or 1)
        end = offset + (_get(fields, "size", int) or 0)
        kind = _snake(_get(fields, "value_kind", str) or "unknown")
        kind = _KINDS.get(kind, kind)
        access = _snake(_get(fields, "access", str) or "default")
        space = _snake(_get(fields, "address_space", str) or "")
        arguments.append(
            Argument(
                _name(fields, "name") or None,
                _name(fields, "type_name") or None,
                kind,
                KIND_SPACES.get(kind) or space or None,
                None if access == "default" else access,
                tuple(word for word in _QUALIFIERS if fields.get(f"is_{word}")),
                offset,
                alignment=_get(fields, "pointee_align", int),
            )
        )
    return arguments


def _printf(entry: Any) -> Printf:
    try:
        number, count, rest = entry.split(":", 2)
        *sizes, form = rest.split(":", min(int(count), len(rest)))
        return Printf(int(number), tuple(map(int, sizes)), _ESCAPE.sub(_unescape, form))
    except (AttributeError, TypeError, ValueError):
        raise DamagedError(f"not a valid printf entry: {str(entry)[:80]!r}") from None


def _unescape(match: re.Match[str]) -> str:
    return match[0].encode().decode("unicode_escape")
