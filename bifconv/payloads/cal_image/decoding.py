"""Reads a CAL image."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from bifconv import limits
from bifconv.elf.notes import Note, read_notes
from bifconv.elf.tables import Tables, body, read_tables, section_names, stored_size
from bifconv.errors import Context, DamagedError, LimitError
from bifconv.model import Code, chips
from bifconv.model.chips import Chip
from bifconv.structs import cal, elf
from bifconv.structs.cal import (
    ENCODING_ENTRY,
    PROGRAM_INFO_ENTRY,
    PROGRAM_INFO_KEYS,
    EncodingEntry,
)
from bifconv.structs.elf import ProgramHeader, SectionHeader
from bifconv.structs.record import Buffer, truncated

TERASCALE_REGISTER_BYTES = 16
IL_START = bytes.fromhex("5901ff3f")
IL_MACHINES = {False: 10, True: 25}
"""The machine number of an IL encoding, by whether the chip is GCN."""

_BLANK_DATA = bytes(cal.DATA_SIZE)
_ABSENT = SectionHeader()
_PROGRAM_INFO = cal.NOTE_TYPES["program_info"]


class Encoding(NamedTuple):
    """A kernel for one machine. The note segment and each section are kept as bytes."""

    machine: int
    note_bytes: bytes
    code: bytes
    data: bytes = _BLANK_DATA
    symbols: bytes = bytes(elf.SYMBOL_ENTRY[32].size)
    strings: bytes = bytes(2)
    type: int = 4
    flags: int = 0

    def __repr__(self) -> str:
        return f"<Encoding for machine {self.machine}, {len(self.code):,} bytes of code>"

    def notes(self) -> list[Note]:
        """Every note, in order."""
        return read_notes(self.note_bytes, cal.NOTE_ALIGNMENT)

    def program_info(self) -> dict[int, int]:
        """The (key, value) pairs of the program info note."""
        notes = read_notes(self.note_bytes, cal.NOTE_ALIGNMENT, only=_PROGRAM_INFO)
        if not notes:
            return {}
        return dict(program_info_entries(notes[-1]))

    def named_program_info(self) -> dict[str, int]:
        """`program_info` by the keys' names, where they have one."""
        names = cal.PROGRAM_INFO_NAMES
        return {names.get(key) or hex(key): value for key, value in self.program_info().items()}

    @property
    def is_il(self) -> bool:
        """Whether this is the binary IL that drivers of 2012 put before the machine code."""
        if self.machine in chips.BY_INNER and not self.code.startswith(IL_START):
            return False
        return not self.program_info()


class CalImage(NamedTuple):
    encodings: tuple[Encoding, ...]
    flags: int = 1

    def own(self, chip: Chip | None) -> Encoding | None:
        """The encoding with machine code: the chip's own if it is there, never the IL."""
        for encoding in self.encodings:
            if chip and encoding.machine == chip.inner:
                return encoding
        return next((e for e in reversed(self.encodings) if not e.is_il), None)


def program_info_entries(note: Note) -> Iterable[tuple[int, int]]:
    """The (key, value) pairs in a program info note."""
    if len(note.data) % PROGRAM_INFO_ENTRY.size:
        raise DamagedError(f"program info of {len(note.data)} bytes is not whole pairs")
    return PROGRAM_INFO_ENTRY.unpack_table(note.data)


def code_of(encoding: Encoding) -> Code:
    """An encoding's code, and what its program info says that the code uses."""
    info, keys = encoding.program_info(), PROGRAM_INFO_KEYS
    vgprs, scratch, unit = info.get(keys["vgprs"]), info.get(keys["scratch_words"]), 4
    if vgprs is None:
        vgprs, scratch = info.get(keys["gprs"]), info.get(keys["scratch_registers"])
        unit = TERASCALE_REGISTER_BYTES
    scratch = None if scratch is None else scratch * unit
    return Code(encoding.code, vgprs, info.get(keys["sgprs"]), info.get(keys["lds"]), scratch)


def directory(data: Buffer) -> tuple[Tables, list[EncodingEntry]]:
    """An image's tables and its list of encodings."""
    tables = read_tables(data)
    header, segments, extent = tables.header, tables.segments, tables.extent
    if header.e_machine != cal.EM_CAL or header.bits != 32:
        raise DamagedError(f"ELF{header.bits} with e_machine {header.e_machine} is not a CAL image")
    if not segments or segments[0].p_type != cal.PT_ENCODINGS:
        raise DamagedError("segment 0 is not the list of encodings")
    count = segments[0].p_filesz // ENCODING_ENTRY.size
    if count > limits.ENCODINGS:
        raise LimitError(f"segment 0: {count:,} encodings; the limit is {limits.ENCODINGS}")
    entries = ENCODING_ENTRY.parse_table(data, segments[0].p_offset, count)
    if not entries:
        raise DamagedError("segment 0: it lists no encoding")
    for number, entry in enumerate(entries):
        if entry.offset + entry.size > len(data):
            raise truncated(f"encoding {number}", entry.offset + entry.size, len(data))
        extent = max(extent, entry.offset + entry.size)
    return tables._replace(extent=extent), entries


def sections_in(entry: EncodingEntry, tables: Tables, names: list[str]) -> dict[str, SectionHeader]:
    """Section names repeat from one encoding to the next, so they are chosen by range."""
    start, end = entry.offset, entry.offset + entry.size
    return {
        name: section
        for name, section in zip(names, tables.sections, strict=True)
        if start <= section.sh_offset and section.sh_offset + section.sh_size <= end
    }


def note_segment(entry: EncodingEntry, tables: Tables) -> ProgramHeader | None:
    """The segment that holds an encoding's notes."""
    for segment in reversed(tables.segments):
        start = segment.p_offset - entry.offset
        if segment.p_type == elf.PT_NOTE and 0 <= start <= entry.size - segment.p_filesz:
            return segment
    return None


def decode(data: Buffer) -> CalImage:
    """Every encoding of an image."""
    return _decode(data, most_code=len(data))


def outline(data: Buffer) -> CalImage:
    """`decode` without a copy of the code: `code` has only the first word, which `is_il` needs."""
    return _decode(data, most_code=len(IL_START))


def _decode(data: Buffer, most_code: int) -> CalImage:
    tables, entries = directory(data)
    names = section_names(data, tables)
    encodings = []
    for number, entry in enumerate(entries):
        sections = sections_in(entry, tables, names)
        if ".text" not in sections:
            raise DamagedError(f"encoding {number}: it has no .text")
        text = sections[".text"]
        code_size = min(stored_size(text), most_code)
        notes = note_segment(entry, tables) or ProgramHeader()
        constants = body(data, sections.get(".data", _ABSENT))
        if constants == _BLANK_DATA:
            # It is mostly blank, and larger than the code of a small kernel, so one copy serves.
            constants = _BLANK_DATA
        encoding = Encoding(
            machine=entry.machine,
            note_bytes=bytes(data[notes.p_offset : notes.p_offset + notes.p_filesz]),
            code=bytes(data[text.sh_offset : text.sh_offset + code_size]),
            data=constants,
            symbols=body(data, sections.get(".symtab", _ABSENT)),
            strings=body(data, sections.get(".strtab", _ABSENT)),
            type=entry.type,
            flags=entry.flags,
        )
        encodings.append(encoding)
    return CalImage(tuple(encodings), tables.header.e_flags)


def validate(data: Buffer) -> CalImage:
    """`decode`, and the notes too, which are otherwise read only when needed."""
    image = decode(data)
    for number, encoding in enumerate(image.encodings):
        with Context(place=f"encoding {number}"):
            encoding.program_info()
    return image


def words(data: bytes) -> list[int]:
    """A note's data as u32."""
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))
