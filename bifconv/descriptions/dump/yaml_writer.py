"""A description as text that a person can read: text as blocks, other bytes as hex.

PyYAML's emitter took twice as long as all the rest of `dump`, and it quotes a whole program for
one trailing space. The tests hold this writer to PyYAML's parser.
"""

import re
from functools import lru_cache
from typing import Any

from bifconv.descriptions.dump.keys import Flow, FlowList, Hex, Keys, Labelled
from bifconv.text import encode

_WIDTH = 100
_BYTES_A_LINE = 32
_LARGE = 1024
_CONTROL_BYTES = bytes([*range(9), 0x0B, 0x0C, *range(0x0E, 0x20), 0x7F])
_NOT_IN_A_FILE_NAME = re.compile(r"[^A-Za-z0-9_]+")
# What YAML would take for a line break, or does not allow in a document.
_NEEDS_ESCAPE = re.compile("[\r\x80-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# Each pattern is narrower than YAML's own rule, and matches no number, date or boolean.
_HEX_PAIRS = r"[0-9a-f]{2}( [0-9a-f]{2})+"
_START = r"(?!(?i:y|n|yes|no|true|false|on|off|null|\.inf|-\.inf|\.nan)$)[-.]?[A-Za-z_]"
_PLAIN_IN_FLOW = re.compile(rf"{_HEX_PAIRS}|{_START}[\w.*/+= -]*(?<! )", re.ASCII)
_PLAIN_IN_BLOCK = re.compile(rf"{_HEX_PAIRS}|{_START}(?!.*(: | #))[ -~]*(?<![ :])", re.ASCII)


class Writer:
    """With a `folder`, large payloads become `files` in it."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self._chunks: list[str] = []
        self._flows: dict[tuple[int, str], str] = {}
        """The text of each flow so far. Kernels share the very objects for their arguments."""
        self.files: dict[str, bytes] = {}

    def write(self, spec: Keys) -> str:
        self._mapping(spec, "", "", "")
        return "".join(self._chunks)

    def _mapping(self, mapping: Keys, lead: str, indent: str, label: str) -> None:
        """`lead` starts the first line, and `indent` the others. `label` names payload files."""
        name = mapping.get("name")
        owner = name[:40] if isinstance(name, str) else label[:40]
        for key, value in mapping.items():
            self._value(value, f"{lead}{_scalar(key, False)}:", indent, f"{owner} {key}")
            lead = indent

    def _value(self, value: Any, lead: str, indent: str, label: str) -> None:
        """A key's value or a list's item. `lead` is its line up to the colon or the dash."""
        if isinstance(value, str) and not value.isprintable():
            value = encode(value)
        if isinstance(value, bytes):
            self._bytes(value, lead, indent, label)
        elif not isinstance(value, dict | list):
            self._chunks.append(f"{lead} {_scalar(value, False)}\n")
        elif _is_flow(value):
            if (id(value), lead) not in self._flows:
                self._flows[id(value), lead] = _wrapped(lead, value, indent)
            self._chunks.append(self._flows[id(value), lead])
        elif isinstance(value, list):
            self._chunks.append(f"{lead}\n")
            for item in value:
                self._value(item, f"{indent}-", indent, label)
        elif lead.endswith("-"):
            self._mapping(value, f"{lead} ", f"{indent}  ", label)
        else:
            self._chunks.append(f"{lead}\n")
            self._mapping(value, f"{indent}  ", f"{indent}  ", label)

    def _bytes(self, data: bytes, lead: str, indent: str, label: str) -> None:
        if len(data) <= _BYTES_A_LINE and b"\n" not in data:
            self._chunks.append(f"{lead} {_inline_bytes(data, False)}\n")
            return
        if len(data) > _BYTES_A_LINE and data == bytes(len(data)):
            self._chunks.append(f"{lead} {{zeros: {len(data)}}}\n")
            return
        text = _as_text(data)
        if self._folder and len(data) > _LARGE:
            stem = _NOT_IN_A_FILE_NAME.sub("-", label).strip("-")[:80]
            name = f"{self._folder}/{len(self.files):03}-{stem}.{'bin' if text is None else 'txt'}"
            self.files[name] = bytes(data)
            self._chunks.append(f"{lead} {{file: {_scalar(name, True)}}}\n")
            return
        form = "hex" if text is None else "text"
        if form != _bare_form(data):
            indent += "  "
            lead = f"{lead}\n{indent}{form}:"
        indent += "  "
        if text is None:
            digits = data.hex("\n", -_BYTES_A_LINE).replace("\n", f"\n{indent}")
            self._chunks += f"{lead} |\n{indent}", digits, "\n"
        else:
            self._chunks += f"{lead} ", _long_text(text, indent), "\n"


def _is_flow(value: dict[Any, Any] | list[Any]) -> bool:
    if not value or isinstance(value, Flow | FlowList):
        return True
    return isinstance(value, list) and isinstance(value[0], int)


def _wrapped(lead: str, value: dict[Any, Any] | list[Any], indent: str) -> str:
    """A mapping or a list in flow style, broken between its items."""
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    items = _items(value)
    line = f"{lead} {opening}{', '.join(items)}{closing}\n"
    if len(line) <= _WIDTH or not items:
        return line
    lines = [f"{lead} {opening}{items[0]}"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines.append(f"{indent}    {item}")
        else:
            lines[-1] += f", {item}"
    return ",\n".join(lines) + f"{closing}\n"


def _items(value: dict[Any, Any] | list[Any]) -> list[str]:
    if isinstance(value, dict):
        return [f"{_scalar(key, True)}: {_inline(item)}" for key, item in value.items()]
    return [_inline(item) for item in value]


def _inline(value: Any) -> str:
    if isinstance(value, int):
        return _scalar(value, True)
    if isinstance(value, dict):
        return f"{{{', '.join(_items(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(_items(value))}]"
    if isinstance(value, str) and not value.isprintable():
        value = encode(value)
    if isinstance(value, bytes):
        return _inline_bytes(value, True)
    return _scalar(value, True)


def _bare_form(data: bytes) -> str | None:
    """How `build` would read a bare string in the place of `data`."""
    if isinstance(data, Labelled):
        return None
    return "hex" if isinstance(data, Hex) else "text"


def _inline_bytes(data: bytes, in_flow: bool) -> str:
    if len(data) > _BYTES_A_LINE and data == bytes(len(data)):
        return f"{{zeros: {len(data)}}}"
    # A few bytes of code can be printable by chance.
    text = None if isinstance(data, Hex) and len(data) <= 8 else _as_text(data)
    form, string = ("hex", data.hex(" ")) if text is None else ("text", text)
    if form == _bare_form(data):
        return _string(string, in_flow)
    return f"{{{form}: {_string(string, True)}}}"


def _as_text(data: bytes) -> str | None:
    # The first bytes tell for nearly all that is not text, however large.
    for piece in (data[:256], data):
        if len(piece.translate(None, _CONTROL_BYTES)) < len(piece):
            return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=4096, typed=True)
def _scalar(value: str | int | None, in_flow: bool) -> str:
    """Kept, since the same keys, numbers and lines come again in every kernel."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return hex(value) if value > 0xFFFF else str(value)
    return _string(value, in_flow)


def _string(text: str, in_flow: bool) -> str:
    plain = _PLAIN_IN_FLOW if in_flow else _PLAIN_IN_BLOCK
    if plain.fullmatch(text):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    """Each escape that Python writes means the same in YAML."""
    return text.encode("unicode_escape").decode().replace('"', '\\"')


def _long_text(text: str, indent: str) -> str:
    """Text line by line, as it is if YAML allows that."""
    if "\n" not in text or not text.strip():
        return _string(text, False)
    if "\r" in text or (not text.isascii() and _NEEDS_ESCAPE.search(text)):
        # A backslash at the end of a line joins it to the next, whose leading spaces are dropped.
        lines = [re.sub("^ ", r"\\ ", _escaped(line)) for line in text.split("\n")]
        return '"' + f"\\n\\\n{indent}".join(lines) + '"'
    header = "|2" if text[0].isspace() else "|"
    body = text.removesuffix("\n")
    if body == text:
        header += "-"
    elif body.rpartition("\n")[2].strip() == "":
        header += "+"
    body = body.replace("\n", f"\n{indent}").replace(f"\n{indent}\n", "\n\n")
    return f"{header}\n{indent}{body}"
