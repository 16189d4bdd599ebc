"""The plain data that `dump` makes, with marks that tell the YAML writer how to show it."""

from typing import Any

Keys = dict[str, Any]


class Hex(bytes):
    """Bytes under a key whose bare string is hex. Plain `bytes` are under one where it is text."""


class Labelled(bytes):
    """Bytes that are never a bare string, but `{text: ...}` or `{hex: ...}`."""


class Flow(dict[Any, Any]):
    """A mapping to write in braces."""


class FlowList(list[Any]):
    """A list to write in brackets. A list of numbers always is."""


def present(**keys: Any) -> Keys:
    """The keys whose values are not empty or zero."""
    return {key: value for key, value in keys.items() if value}
