"""YAML to plain data: the project's own tables, and documents that nobody vouches for."""

import json
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import yaml

from bifconv import limits
from bifconv.errors import DamagedError, LimitError

# PyYAML has its fast classes only where it was built with libyaml.
if TYPE_CHECKING or yaml.__with_libyaml__:
    SafeLoader = yaml.CSafeLoader
    SafeDumper = yaml.CSafeDumper
else:
    SafeLoader = yaml.SafeLoader
    SafeDumper = yaml.SafeDumper

Path = tuple[str | int, ...]

_NULLS = {"", "~", "null", "Null", "NULL"}
_TEXT_TAGS = {None, "!", "!str", *(f"tag:yaml.org,2002:{tag}" for tag in ("str", "map", "seq"))}
_NO_KEY = object()
_TAB_IN_INDENT = re.compile(r"\ufeff?[ -]*\t")


def read_schema(name: str) -> Any:
    """One of the YAML files in `bifconv.schemas`."""
    return yaml.load(pkgutil.get_data("bifconv.schemas", name) or b"", SafeLoader)


def _syntax_error(error: yaml.MarkedYAMLError, text: str | bytes) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if isinstance(text, bytes):
        text = text.decode(json.detect_encoding(text), errors="replace")
    culprit = "".join(text.splitlines()[line - 1 : line])
    if _TAB_IN_INDENT.match(culprit):
        return f"line {line}: it is indented with tabs, and YAML allows only spaces there"
    return f"line {line}: not valid YAML: {error.problem}"


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not come yet."""

    value: Any
    anchor: str | None = None
    key: Any = _NO_KEY
    nodes: int = 1
    characters: int = 0
    merged: list[Any] = field(default_factory=list)


class Document:
    """An untrusted YAML document, as `value`.

    Scalars stay text unless `resolve` says otherwise, so that `no`, `3.0` and `007` reach the
    code that knows what they should be. PyYAML's own composer is not used: it recurses without a
    limit, accepts a repeated key, and lets aliases multiply a document.
    """

    def __init__(self, text: str | bytes, resolve: Callable[[str], Any] = str) -> None:
        self._resolve = resolve
        self._lines: dict[tuple[int, str | int], int] = {}
        self._anchors: dict[str, _Open] = {}
        self._stack = [_Open([])]
        self._aliased_nodes = self._aliased_characters = 0
        try:
            for event in yaml.parse(text, SafeLoader):
                self._take(event)
        except yaml.MarkedYAMLError as error:
            raise DamagedError(_syntax_error(error, text)) from None
        except (yaml.YAMLError, UnicodeError) as error:
            raise DamagedError(
                f"not UTF-8 or UTF-16 text: {' '.join(str(error).split())}"
            ) from None
        documents = [document for document in self._stack[0].value if document is not None]
        if len(documents) > 1:
            raise DamagedError(f"it holds {len(documents)} YAML documents, not one")
        self.value: Any = documents[0] if documents else None

    def line_of(self, path: Path) -> int:
        """The line of the key or item at `path`, or of the nearest one above it."""
        line, node = 1, self.value
        for step in path:
            if (id(node), step) not in self._lines:
                break
            line, node = self._lines[id(node), step], node[step]
        return line

    def _take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None) not in _TEXT_TAGS:
            raise DamagedError(f"line {line}: the tag {event.tag} is not allowed")
        if isinstance(event, yaml.ScalarEvent):
            self._add(_Open(self._scalar(event), event.anchor, characters=len(event.value)), line)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self._stack) > limits.YAML_DEPTH:
                raise LimitError(f"line {line}: nested more than {limits.YAML_DEPTH} deep")
            self._note_line(line)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            self._stack.append(_Open({} if is_mapping else [], event.anchor))
        elif isinstance(event, yaml.CollectionEndEvent):
            node = self._stack.pop()
            for mapping in node.merged:
                node.value.update({k: v for k, v in mapping.items() if k not in node.value})
            self._add(node, line)
        elif isinstance(event, yaml.AliasEvent):
            self._add(self._alias(str(event.anchor), line), line)

    def _scalar(self, event: yaml.ScalarEvent) -> Any:
        """A key, and whatever is quoted or tagged, stays text."""
        top = self._stack[-1]
        is_key = isinstance(top.value, dict) and top.key is _NO_KEY
        if is_key or event.style or event.tag:
            return event.value
        return None if event.value in _NULLS else self._resolve(event.value)

    def _alias(self, anchor: str, line: int) -> _Open:
        if anchor not in self._anchors:
            raise DamagedError(f"line {line}: *{anchor} names nothing that ends above it")
        node = self._anchors[anchor]
        self._aliased_nodes += node.nodes
        self._aliased_characters += node.characters
        if (
            self._aliased_nodes > limits.YAML_ALIASED_NODES
            or self._aliased_characters > limits.BUILT_BYTES
        ):
            raise LimitError(f"line {line}: aliases multiply the document past the limit")
        return node

    def _note_line(self, line: int) -> None:
        top = self._stack[-1].value
        if isinstance(top, list):
            self._lines.setdefault((id(top), len(top)), line)

    def _add(self, node: _Open, line: int) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        top = self._stack[-1]
        top.nodes += node.nodes
        top.characters += node.characters
        if isinstance(top.value, list):
            self._note_line(line)
            top.value.append(node.value)
        elif top.key is _NO_KEY:
            if not isinstance(node.value, str):
                raise DamagedError(f"line {line}: a key must be text")
            if node.value in top.value:
                first = self._lines[id(top.value), node.value]
                raise DamagedError(f"line {line}: {node.value}: repeats the key of line {first}")
            top.key = node.value
            if top.key != "<<":
                self._lines[id(top.value), top.key] = line
        elif top.key == "<<":
            top.key = _NO_KEY
            top.merged += node.value if isinstance(node.value, list) else [node.value]
            if not all(isinstance(mapping, dict) for mapping in top.merged):
                raise DamagedError(f"line {line}: << merges mappings only")
        else:
            top.value[top.key], top.key = node.value, _NO_KEY
