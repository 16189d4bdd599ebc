"""Note records."""

from collections.abc import Iterable
from typing import NamedTuple

from bifconv.structs.elf import NOTE_HEADER
from bifconv.structs.record import padding, truncated


class Note(NamedTuple):
    owner: bytes
    """With its NUL."""
    type: int
    data: bytes


def read_notes(data: bytes, alignment: int) -> list[Note]:
    """The notes in `data`. lief would round their sizes up, and CAL's are not padded."""
    notes: list[Note] = []
    cursor = 0
    while cursor < len(data):
        owner_size, size, kind = NOTE_HEADER.parse(data, cursor)
        owner = cursor + NOTE_HEADER.size
        start = owner + owner_size + -owner_size % alignment
        if start + size > len(data):
            raise truncated(f"note {len(notes)}", start + size, len(data))
        notes.append(Note(data[owner : owner + owner_size], kind, data[start : start + size]))
        cursor = start + size + -size % alignment
    return notes


def write_notes(notes: Iterable[Note], alignment: int) -> bytes:
    """The inverse of `read_notes`."""
    chunks: list[bytes] = []
    for owner, kind, data in notes:
        chunks += NOTE_HEADER.build((len(owner), len(data), kind)), owner
        chunks += padding(len(owner), alignment), data, padding(len(data), alignment)
    return b"".join(chunks)
