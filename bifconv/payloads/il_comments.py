"""The comments of binary IL, which repeat a kernel's name and metadata."""

from collections.abc import Callable
from itertools import groupby

from bifconv.structs.record import padding

_WORD = 4
_OPCODE = (15).to_bytes(_WORD, "little")
_TEXT_START = 2 * _WORD
"""After the opcode comes the number of words, and then the text with a NUL."""


def edited(stream: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """`stream` with `edit` applied to each run of comments, as the IL text that it stands for."""
    # Imported here, because the decoder loads its tables.
    from bifconv.isa import amdil

    chunks = []
    runs = groupby(amdil.disassemble(stream), lambda item: item.mnemonic == ".comment")
    for are_comments, items in runs:
        pieces = [stream[item.offset : item.offset + item.size] for item in items]
        chunks += _edited_run(pieces, edit) if are_comments else pieces
    return b"".join(chunks)


def _edited_run(comments: list[bytes], edit: Callable[[bytes], bytes]) -> list[bytes]:
    old = b";" + b"\n;".join(map(_text, comments))
    new = edit(old)
    if new == old:
        return comments
    texts = new.removeprefix(b";").split(b"\n;")
    if len(texts) == len(comments):
        return [_with_text(comment, text) for comment, text in zip(comments, texts, strict=True)]
    by_text = {_text(comment): comment for comment in comments}
    return [by_text.get(text) or _comment(text) for text in texts]


def _text(comment: bytes) -> bytes:
    text, _, _leftover = comment[_TEXT_START:].partition(b"\0")
    return text


def _with_text(comment: bytes, text: bytes) -> bytes:
    """Drivers leave old memory after the NUL. It stays, so that an edit can be undone exactly."""
    old, _, leftover = comment[_TEXT_START:].partition(b"\0")
    return comment if text == old else _comment(text, leftover.lstrip(b"\0"))


def _comment(text: bytes, leftover: bytes = b"") -> bytes:
    body = text + b"\0" + padding(len(text) + 1 + len(leftover), _WORD) + leftover
    return _OPCODE + (len(body) // _WORD).to_bytes(_WORD, "little") + body
