"""Note records."""

from collections.abc import Iterable
from typing import NamedTuple

from bifconv.structs.elf import NOTE_HEADER, NoteHeader
from bifconv.structs.record import padding, truncated


class Note(NamedTuple):
    owner: bytes
    """With its NUL."""
    type: int
    data: bytes


def read_notes(data: bytes, alignment: int, *, only: int | None = None) -> list[Note]:
    """The notes in `data`, or `only` those of one type.

    lief would round their sizes up, and CAL's are not padded.
    """
    notes: list[Note] = []
    cursor = number = 0
    while cursor < len(data):
        owner_size, size, kind = NOTE_HEADER.unpack(data, cursor)
        owner = cursor + NOTE_HEADER.size
        start = owner + owner_size + -owner_size % alignment
        end = start + size
        if end > len(data):
            raise truncated(f"note {number}", end, len(data))
        if only is None or kind == only:
            notes.append(Note(data[owner : owner + owner_size], kind, data[start:end]))
        cursor = end + -size % alignment
        number += 1
    return notes


def write_notes(notes: Iterable[Note], alignment: int) -> bytes:
    """The inverse of `read_notes`."""
    chunks: list[bytes] = []
    for note in notes:
        chunks.append(NOTE_HEADER.build(NoteHeader(len(note.owner), len(note.data), note.type)))
        chunks += note.owner, padding(len(note.owner), alignment)
        chunks += note.data, padding(len(note.data), alignment)
    return b"".join(chunks)
