"""What a code object's notes say."""

from typing import Any

import construct as cs
import msgpack

from bifconv.elf.notes import Note
from bifconv.errors import DamagedError, LimitError
from bifconv.limits import YAML_DEPTH
from bifconv.structs.hsa import NOTE_TYPES, NOTES
from bifconv.text import c_string, decode, encode
from bifconv.yaml_reader import Document

ALIGNMENT = 4
"""Even in version 1, whose `.note` claims 8."""

_OWNER, _MSGPACK_OWNER = b"AMD\0", b"AMDGPU\0"
_KINDS = {
    (_MSGPACK_OWNER if kind == "msgpack" else _OWNER, number): kind
    for kind, number in NOTE_TYPES.items()
}
_LENGTHS = ("vendor_size", "architecture_size", "name_size", "size", "unused")
_BOOLEANS = {"true": True, "false": False}
_ISA_NAMES = b"AMD\0AMDGPU\0"


def kind_of(note: Note) -> str | None:
    """A key of `NOTE_TYPES`, or None for a note that is kept raw."""
    # AMD's own runtime embeds code objects whose owner's size leaves out the NUL.
    return _KINDS.get((note.owner.rstrip(b"\0") + b"\0", note.type))


def decode_note(note: Note) -> Any:
    """A note's fields by name, or its metadata document; the bytes if its layout is unknown."""
    kind = kind_of(note)
    if kind == "yaml":
        return Document(note.data.rstrip(b"\0"), _scalar).value
    if kind == "msgpack":
        return _unpack(note.data)
    # In Catalyst 15.11 the producer note is a stray pointer.
    if kind is None or (kind == "producer" and len(note.data) < 12):
        return note.data
    try:
        parsed = NOTES[kind].parse(note.data)
    except cs.ConstructError:
        raise DamagedError(f"truncated: the {kind} note has only {len(note.data)} bytes") from None
    fields = {
        name: str(value) if isinstance(value, str) else value
        for name, value in parsed.items()
        if name not in (*_LENGTHS, "_io", "text")
    }
    if kind == "isa":
        fields["vendor"] = c_string(parsed.text)
        fields["architecture"] = c_string(parsed.text, parsed.vendor_size)
    elif kind in ("producer", "options", "isa_name"):
        fields["text"] = c_string(parsed.text[: parsed.get("name_size", parsed.get("size"))])
    return fields


def _scalar(text: str) -> Any:
    is_number = text.isascii() and text.isdigit() and len(text) < 21
    return int(text) if is_number else _BOOLEANS.get(text, text)


def _unpack(data: bytes) -> Any:
    try:
        # A first pass that allocates nothing, so that no claimed length drives an allocation.
        checker = msgpack.Unpacker(max_buffer_size=len(data) + 1)
        checker.feed(data)
        checker.skip()
        document = msgpack.unpackb(data[: checker.tell()], unicode_errors="surrogateescape")
    except (ValueError, msgpack.UnpackException) as error:
        raise DamagedError(f"not valid MessagePack: {str(error) or type(error).__name__}") from None
    level = [document]
    for _ in range(YAML_DEPTH):
        nodes = [
            node.values() if isinstance(node, dict) else node
            for node in level
            if isinstance(node, dict | list)
        ]
        if not (level := [child for node in nodes for child in node]):
            return document
    raise LimitError(f"MessagePack nested more than {YAML_DEPTH} deep")


def _note(kind: str, **fields: Any) -> Note:
    return Note(_OWNER, NOTE_TYPES[kind], NOTES[kind].build(fields))


def version_note(major: int, minor: int) -> Note:
    return _note("version", major=major, minor=minor)


def isa_note(isa: tuple[int, ...]) -> Note:
    """In the 27-byte form, which every release of LLVM accepts."""
    major, minor, stepping = isa
    sizes = {"vendor_size": 4, "architecture_size": 7}
    return _note("isa", **sizes, major=major, minor=minor, stepping=stepping, text=_ISA_NAMES)


def with_isa(note: Note, isa: tuple[int, ...]) -> Note:
    """An ISA note with another major, minor and stepping. Any other note stays as it is."""
    if kind_of(note) != "isa":
        return note
    numbers = slice(4, 16)
    data = bytearray(note.data)
    data[numbers] = isa_note(isa).data[numbers]
    return note._replace(data=bytes(data))


def finalizer_notes(isa: tuple[int, ...], bits: int, producer: str, options: str) -> list[Note]:
    """The notes of a version 1 code object, in Catalyst's order."""
    model = "large" if bits == 64 else "small"
    name, flags = encode(producer), encode(options)
    return [
        version_note(1, 0),
        _note("hsail", major=1, minor=0, profile="full", model=model, rounding="zero", text=b"\0"),
        _note("options", size=len(flags), text=flags + b"\0\0"),
        isa_note(isa),
        _note("producer", name_size=len(name), unused=0, major=1, minor=0, text=name + bytes(4)),
    ]


def text_note(kind: str, text: str) -> Note:
    """A `yaml` or `isa_name` note."""
    return Note(_OWNER, NOTE_TYPES[kind], encode(text))


def owner_of(note: Note) -> str:
    return decode(note.owner.rstrip(b"\0"))
