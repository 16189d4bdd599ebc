"""Content as named fields, and the comparison of two sets of them.

A field's value is plain data, bytes, a dict of further fields, a `Payload` or an `IfBoth`.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from bifconv.errors import BifError

Fields = dict[str, Any]
Contents = dict[str | None, Fields]
"""The fields of each kernel by its name, and those of the whole program under None."""


class Payload(NamedTuple):
    """Bytes that are decoded only to say how they differ.

    If no decoded field differs, the bytes themselves are the difference. So nothing that a
    decoder passes over is lost.
    """

    data: bytes
    decode: Callable[[bytes], Fields]
    form: Callable[[bytes], object] | None = None
    """Set where one content has several forms. Two forms are compared by their fields alone."""
    supplement: object = None
    """Whatever `decode` adds from elsewhere in the file."""


class IfBoth(NamedTuple):
    """A field that some versions have no place for. It counts only if both sides have it."""

    value: Any


class Change(NamedTuple):
    field: str
    a: Any
    b: Any


def compare(a: Fields, b: Fields) -> Iterator[Change]:
    """The fields that differ, as plain data. A side that lacks one has None."""
    for field in a | b:
        left, right = a.get(field), b.get(field)
        is_on_one_side = field not in a or field not in b
        if is_on_one_side and (isinstance(left, IfBoth) or isinstance(right, IfBoth)):
            continue
        yield from _compare_values(field, _unwrapped(left), _unwrapped(right))


def _unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, IfBoth) else value


def _compare_values(field: str, a: Any, b: Any) -> Iterator[Change]:
    if a == b:
        return
    if isinstance(a, Payload) and isinstance(b, Payload):
        yield from _compare_payloads(field, a, b)
    elif isinstance(a, dict) and isinstance(b, dict):
        yield from compare(a, b)
    else:
        yield Change(field, _shown(a), _shown(b))


def _compare_payloads(field: str, a: Payload, b: Payload) -> list[Change]:
    if a.data == b.data and a.supplement == b.supplement:
        return []
    whole = [] if a.data == b.data else [Change(field, digest(a.data), digest(b.data))]
    try:
        changes = list(compare(a.decode(a.data), b.decode(b.data)))
        if a.form and b.form and a.form(a.data) != b.form(b.data):
            return changes
    except BifError:
        return whole
    return changes or whole


def _shown(value: Any) -> Any:
    if isinstance(value, Payload):
        return digest(value.data)
    if isinstance(value, bytes):
        return digest(value)
    if isinstance(value, dict):
        return "present"
    return value


def digest(data: bytes) -> str:
    return f"{len(data):,} bytes, SHA-256 {sha256(data).hexdigest()[:16]}"


def prefixed(prefix: str, fields: Fields) -> Fields:
    return {prefix + name: value for name, value in fields.items()}


class Names:
    """Numbers the repeats of a name: `k`, `k (2)`, `k (3)`."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def unique(self, name: str) -> str:
        numbered = name
        # A file may itself use a name such as `k (2)`.
        while numbered in self._uses:
            self._uses[name] += 1
            numbered = f"{name} ({self._uses[name]})"
        self._uses[numbered] = 1
        return numbered
