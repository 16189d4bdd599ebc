"""A description as text that a person can read: text as blocks, other bytes as hex."""

import re
from typing import Any

import yaml

from bifconv.text import encode
from bifconv.yaml_reader import SafeDumper

_BYTES_A_LINE = 32
_LARGE = 1024
_NOT_TEXT = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f\x7f]")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_]+")


class Hex(bytes):
    """Bytes under a key whose bare string is hex. Plain `bytes` are under one where it is text."""


class Flow(dict[str, Any]):
    """A mapping to write on one line."""


class FlowList(list[Any]):
    """A list to write on one line."""


class _Dumper(SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _string(dumper: Any, value: str) -> Any:
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", value, style="|" if "\n" in value else None
    )


def _number(dumper: Any, value: int) -> Any:
    return dumper.represent_scalar(
        "tag:yaml.org,2002:int", hex(value) if value > 0xFFFF else str(value)
    )


_Dumper.add_representer(str, _string)
_Dumper.add_representer(int, _number)
_Dumper.add_representer(
    Flow, lambda d, value: d.represent_mapping("tag:yaml.org,2002:map", value.items(), True)
)
_Dumper.add_representer(
    FlowList, lambda d, value: d.represent_sequence("tag:yaml.org,2002:seq", value, True)
)


class Writer:
    """With a `folder`, large payloads become `files` in it."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self.files: dict[str, bytes] = {}

    def write(self, spec: dict[str, Any]) -> str:
        plain = self._plain(spec, "")
        return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)

    def _plain(self, value: Any, label: str) -> Any:
        if isinstance(value, dict):
            owner = value.get("name") if isinstance(value.get("name"), str) else label
            items = {
                key: self._plain(item, f"{owner[:40]} {key}" if owner else str(key))
                for key, item in value.items()
            }
            return type(value)(items)
        if isinstance(value, list):
            is_flow = isinstance(value, FlowList) or all(isinstance(item, int) for item in value)
            return (FlowList if is_flow else list)(self._plain(item, label) for item in value)
        if isinstance(value, bytes):
            return self._bytes(value, label)
        if isinstance(value, str) and not value.isprintable():
            return self._bytes(encode(value), label)
        return value

    def _bytes(self, data: bytes, label: str) -> Any:
        text = _as_text(data)
        if len(data) > _BYTES_A_LINE and not data.strip(b"\0"):
            return Flow(zeros=len(data))
        if self._folder and len(data) > _LARGE:
            stem = _NOT_PLAIN.sub("-", label).strip("-")[:80]
            name = f"{self._folder}/{len(self.files):03}-{stem}.{'bin' if text is None else 'txt'}"
            self.files[name] = bytes(data)
            return Flow(file=name)
        if text is not None and (not isinstance(data, Hex) or len(data) > 8):
            return {"text": text} if isinstance(data, Hex) else text
        digits = data.hex(" ") if len(data) <= 16 else data.hex("\n", -_BYTES_A_LINE)
        digits += "\n" * (len(data) > _BYTES_A_LINE)
        return digits if isinstance(data, Hex) else {"hex": digits}


def _as_text(data: bytes) -> str | None:
    try:
        return None if _NOT_TEXT.search(data) else data.decode()
    except UnicodeDecodeError:
        return None
