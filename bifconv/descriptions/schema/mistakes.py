"""Mistakes in a description, each with the path of its key."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from bifconv.descriptions.schema.values import Node
from bifconv.errors import BifError, DescriptionError
from bifconv.yaml_reader import Path

T = TypeVar("T", bound=NamedTuple)


class MistakeError(DescriptionError):
    """Knows its key. `build` adds the line."""

    def __init__(self, reason: str, *path: str | int) -> None:
        super().__init__(reason)
        self.path: Path = path


class at:  # noqa: N801
    """Whatever goes wrong inside is a mistake at `path`, or further down it."""

    def __init__(self, *path: str | int) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, BifError):
            below = error.path if isinstance(error, MistakeError) else ()
            raise MistakeError(error.reason, *self._path, *below) from None


def reject(node: Node, *keys: str, because: str) -> None:
    """A key that would be ignored is a mistake."""
    given = node.model_fields_set
    for key in keys:
        if key in given:
            raise MistakeError(f"it has no effect {because}", key)


def with_fields(record: T, fields: Mapping[str, int]) -> T:
    """`record` with some fields set. A field of bytes is given as a little-endian number."""
    values: dict[str, int | bytes] = dict(fields)
    for name, number in fields.items():
        if isinstance(old := getattr(record, name), bytes):
            if not 0 <= number < 1 << 8 * len(old):
                raise MistakeError(f"{number} does not fit in {len(old)} bytes", name)
            values[name] = number.to_bytes(len(old), "little")
    return record._replace(**values) if values else record


def departures(record: T, default: T) -> dict[str, int]:
    """The inverse of `with_fields`."""
    return {
        name: int.from_bytes(value, "little") if isinstance(value, bytes) else value
        for name, value, usual in zip(record._fields, record, default, strict=True)
        if value != usual
    }
