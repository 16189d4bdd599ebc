"""bifconv's own ELF note: facts for which the file's version has no field.

A conversion between HSAIL 3.0 and 3.1 writes it into `.note`, and the way back uses and removes it.
Its owner is `bifconv`, its type is the version of its format, and its data is JSON.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from bifconv.elf.model import Section
from bifconv.elf.notes import Note, read_notes, write_notes
from bifconv.errors import BifError, RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.structs.elf import SHT_NOTE
from bifconv.text import listed, storable

if TYPE_CHECKING:
    from bifconv.formats.bif.carried_facts import Facts

SECTION = ".note"
OWNER = b"bifconv\0"
NOTE_VERSION = 1
_ALIGNMENT = 4


def _split(bif: Bif) -> tuple[Note | None, bytes]:
    """Our note, which is always the last, and the bytes of the section before it."""
    data = bif.elf.contents(SECTION) or b""
    with suppress(BifError):
        notes = read_notes(data, _ALIGNMENT) if OWNER in data else []
        if notes and notes[-1].owner == OWNER:
            return notes[-1], data.removesuffix(write_notes(notes[-1:], _ALIGNMENT))
    return None, data


def has_note(bif: Bif) -> bool:
    note, _ = _split(bif)
    return note is not None


def read(bif: Bif) -> "Facts | None":
    """The facts that a file carries."""
    note, _ = _split(bif)
    if note is None:
        return None
    if note.type != NOTE_VERSION:
        raise RefusedError(
            f"its bifconv note has version {note.type}, and this bifconv reads {NOTE_VERSION}"
        )
    # Imported here: few files have the note, and pydantic is slow to import.
    from bifconv.formats.bif.carried_facts import parse

    return parse(note.data)


def write(editor: BifEditor, facts: "Facts | None") -> None:
    """Put `facts` in place of those that the file carries, or just remove those."""
    old, others = _split(editor.source)
    if facts is None:
        if old and others:
            editor.set_section(SECTION, others)
        elif old:
            editor.remove_sections(SECTION)
        return
    note = Note(OWNER, NOTE_VERSION, facts.model_dump_json(exclude_defaults=True).encode())
    data = others + write_notes([note], _ALIGNMENT)
    if editor.find_section(SECTION) is None:
        editor.add_section(Section(SECTION, data, SHT_NOTE, align=_ALIGNMENT))
    elif _are_whole_notes(others):
        editor.set_section(SECTION, data)
    else:
        editor.losses.append(
            f"what this version has no field for: {SECTION} is not a list of notes"
        )


def _are_whole_notes(data: bytes) -> bool:
    with suppress(BifError):
        read_notes(data, _ALIGNMENT)
        return len(data) % _ALIGNMENT == 0
    return False


def drop(editor: BifEditor) -> None:
    """Remove the note."""
    if has_note(editor.source):
        write(editor, None)
        editor.changes.append("removed bifconv's note of facts from the other HSAIL version")


def drop_kernel(editor: BifEditor, name: str) -> None:
    """Remove the facts of a kernel that is edited, because they describe it as it was."""
    drop_kernels(editor, [name])


def drop_kernels(editor: BifEditor, names: Iterable[str]) -> None:
    """`drop_kernel`, for several at once."""
    facts, doomed = read(editor.source), set(map(storable, names))
    dropped = [kernel.name for kernel in facts.kernels if kernel.name in doomed] if facts else []
    if facts is None or not dropped:
        return
    rest = facts.model_copy(update={"kernels": [k for k in facts.kernels if k.name not in doomed]})
    write(editor, None if rest.is_empty else rest)
    editor.changes.append(f"dropped the facts of {listed(dropped)} from bifconv's note")


def set_isa(editor: BifEditor, isa: tuple[int, ...]) -> None:
    """Change the ISA note that a 3.0 file carries for the way back to 3.1."""
    facts = read(editor.source)
    if facts is None or facts.code_object.notes is None:
        return
    from bifconv.formats.hsa.notes import with_isa

    notes = []
    for stored in facts.code_object.notes:
        note = with_isa(Note(stored.owner, stored.type, stored.data), isa)
        notes.append(stored.model_copy(update={"data": note.data}))
    code_object = facts.code_object.model_copy(update={"notes": notes})
    write(editor, facts.model_copy(update={"code_object": code_object}))
