"""Binaries that are written out in source code: as numbers, as strings, or in base64."""

import codecs
import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from bifconv.carving.buffers import ViewFile, chunks_of, gather
from bifconv.carving.literals import base64_text, numbers, strings

# A few values that spell a magic number are a constant, not a damaged file.
_SHORTEST = 64
_HEAD = 1024
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x19]+")
_UTF_16_STARTS = {
    "utf-16": re.compile(rb"\xff\xfe|\xfe\xff"),
    "utf-16-le": re.compile(rb"(?:[\t-~]\0){16}"),
    "utf-16-be": re.compile(rb"(?:\0[\t-~]){16}"),
}


class Literal(NamedTuple):
    label: str
    """What stands for it in `within`, such as "array at line 3"."""
    content: memoryview


def literals(view: memoryview) -> Iterator[Literal]:
    """The bytes that each long literal stands for, in order, if `view` starts like text."""
    text = _as_text(view)
    if text is None:
        return
    runs = heapq.merge(
        numbers.runs(text), strings.runs(text), base64_text.runs(text), key=lambda run: run.start
    )
    line, counted_until = 1, 0
    for run in runs:
        if len(run.content) >= _SHORTEST:
            skipped = ViewFile(text[counted_until : run.start])
            line += sum(chunk.count(b"\n") for chunk in chunks_of(skipped))
            counted_until = run.start
            yield Literal(f"{run.form} at line {line}", run.content)


def _as_text(view: memoryview) -> memoryview | None:
    """`view` if it starts like text, in UTF-8 if Windows saved it as UTF-16."""
    for encoding, start in _UTF_16_STARTS.items():
        if start.match(view):
            head = bytes(view[:_HEAD]).decode(encoding, "replace").encode()
            if not _TEXT.fullmatch(head):
                return None
            pieces = codecs.iterdecode(chunks_of(ViewFile(view)), encoding, "replace")
            return gather(piece.encode() for piece in pieces)
    return view if _TEXT.fullmatch(view[:_HEAD]) else None
