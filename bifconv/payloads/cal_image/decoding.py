"""CAL images: a small ELF file with one encoding of a kernel for each machine."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from bifconv import limits
from bifconv.elf.notes import Note, read_notes
from bifconv.elf.tables import Tables, body, read_tables, section_names
from bifconv.errors import Context, DamagedError, LimitError
from bifconv.model import Code, chips
from bifconv.model.chips import Chip
from bifconv.structs import cal, elf
from bifconv.structs.cal import ENCODING_ENTRY, PROGRAM_INFO_KEYS, EncodingEntry
from bifconv.structs.elf import ProgramHeader, SectionHeader
from bifconv.structs.record import Buffer, truncated

TERASCALE_REGISTER_BYTES = 16
IL_START = bytes.fromhex("5901ff3f")
IL_MACHINES = {False: 10, True: 25}
"""The machine number of an IL encoding, by whether the chip is GCN."""

_BLANK_DATA = bytes(cal.DATA_SIZE)
_PAIR = struct.Struct("<II")
_NOTE_SIZE_AND_TYPE = struct.Struct("<4xII8x")
_SECTION_NAMES = b"\0.shstrtab\0.text\0.data\0.symtab\0.strtab\0\0"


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
        return read_notes(self.note_bytes, 1)

    def program_info(self) -> dict[int, int]:
        """The (key, value) pairs of the program info note."""
        data, cursor, found = self.note_bytes, 0, b""
        # Only this note is wanted for every kernel, so the rest are stepped over unread.
        while cursor < len(data):
            start = cursor + _NOTE_SIZE_AND_TYPE.size
            if start > len(data):
                raise truncated("a note's header", start, len(data))
            size, kind = _NOTE_SIZE_AND_TYPE.unpack_from(data, cursor)
            cursor = start + size
            if kind == 1:
                found = data[start:cursor]
        if cursor > len(data):
            raise truncated("the last note", cursor, len(data))
        if len(found) % _PAIR.size:
            raise DamagedError(f"program info of {len(found)} bytes is not whole pairs")
        return dict(_PAIR.iter_unpack(found))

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
    header, _, segments, extent = tables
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
    return Tables(header, tables.sections, segments, extent), entries


def _sections_in(
    entry: EncodingEntry, tables: Tables, names: list[str]
) -> dict[str, SectionHeader]:
    """Section names repeat from one encoding to the next, so they are chosen by range."""
    start, end = entry.offset, entry.offset + entry.size
    return {
        name: section
        for name, section in zip(names, tables.sections, strict=True)
        if start <= section.sh_offset and section.sh_offset + section.sh_size <= end
    }


def decode(data: bytes) -> CalImage:
    """Every encoding of an image."""
    tables, entries = directory(data)
    names = section_names(data, tables)
    encodings = []
    for number, entry in enumerate(entries):
        sections = _sections_in(entry, tables, names)
        if ".text" not in sections:
            raise DamagedError(f"encoding {number}: it has no .text")
        notes = b""
        for kind, offset, _, _, size, _, _, _ in tables.segments:
            if kind == elf.PT_NOTE and 0 <= offset - entry.offset <= entry.size - size:
                notes = data[offset : offset + size]
        bodies = [
            body(data, sections[name]) if name in sections else b""
            for name in (".text", ".data", ".symtab", ".strtab")
        ]
        # It is mostly blank, and larger than the code of a small kernel, so one copy serves.
        bodies[1] = _BLANK_DATA if bodies[1] == _BLANK_DATA else bodies[1]
        encodings.append(Encoding._make((entry.machine, notes, *bodies, entry.type, entry.flags)))
    return CalImage(tuple(encodings), tables.header.e_flags)


def validate(data: bytes) -> CalImage:
    """`decode`, and the notes too, which are otherwise read only when needed."""
    image = decode(data)
    for number, encoding in enumerate(image.encodings):
        with Context(place=f"encoding {number}"):
            encoding.program_info()
    return image


def encode(image: CalImage) -> bytes:
    """An image as AMD's drivers lay it out: all the tables, then each encoding in turn."""
    count = len(image.encodings)
    header = elf.new_header(32, elf.ET_EXEC, cal.EM_CAL, image.flags)
    segment_size = elf.PROGRAM_HEADER[32].size
    directory_at = header.e_ehsize + (1 + 2 * count) * segment_size
    names_at = directory_at + count * ENCODING_ENTRY.size
    header = header._replace(
        ei_osabi=cal.OSABI_CAL,
        ei_abiversion=1,
        e_phoff=header.e_ehsize,
        e_phentsize=segment_size,
        e_phnum=1 + 2 * count,
        e_shoff=names_at + len(_SECTION_NAMES),
        e_shnum=2 + 4 * count,
        e_shstrndx=1,
    )
    segments = [ProgramHeader(cal.PT_ENCODINGS, directory_at, p_filesz=names_at - directory_at)]
    sections = [SectionHeader(), _section(".shstrtab", elf.SHT_STRTAB, names_at, _SECTION_NAMES)]
    entries = []
    chunks: list[bytes] = []
    start = header.e_shoff + header.e_shnum * header.e_shentsize
    for machine, notes, code, data, symbols, strings, kind, flags in image.encodings:
        load_at = start + len(notes)
        data_at = load_at + len(code)
        symbols_at = data_at + len(data)
        strings_at = symbols_at + len(symbols)
        end = strings_at + len(strings)
        entries.append(EncodingEntry(machine, kind, start, end - start, flags))
        segments += [
            ProgramHeader(elf.PT_NOTE, start, p_filesz=len(notes)),
            ProgramHeader(elf.PT_LOAD, load_at, p_filesz=end - load_at, p_memsz=end - load_at),
        ]
        sections += [
            _section(".text", elf.SHT_PROGBITS, load_at, code),
            _section(".data", elf.SHT_PROGBITS, data_at, data)._replace(sh_entsize=len(data)),
            _section(".symtab", elf.SHT_SYMTAB, symbols_at, symbols)._replace(
                sh_link=len(sections) + 3, sh_info=1, sh_entsize=elf.SYMBOL_ENTRY[32].size
            ),
            _section(".strtab", elf.SHT_STRTAB, strings_at, strings),
        ]
        chunks += notes, code, data, symbols, strings
        start = end
    return b"".join([
        elf.ELF_HEADER[32].build(header),
        elf.PROGRAM_HEADER[32].build_table(segments),
        ENCODING_ENTRY.build_table(entries),
        _SECTION_NAMES,
        elf.SECTION_HEADER[32].build_table(sections),
        *chunks,
    ])  # fmt: skip


def _section(name: str, kind: int, offset: int, data: bytes) -> SectionHeader:
    name_at = _SECTION_NAMES.index(name.encode() + b"\0")
    return SectionHeader(name_at, kind, sh_offset=offset, sh_size=len(data))


def replace_code(data: bytes, chip: Chip | None, code: bytes) -> bytes:
    """An image of any producer's layout with new machine code, and every offset repaired."""
    image = decode(data)
    own = image.own(chip)
    if own is None:
        raise DamagedError("the image holds IL alone, and no machine code to replace")
    tables, entries = directory(data)
    entry = entries[image.encodings.index(own)]
    old = _sections_in(entry, tables, section_names(data, tables))[".text"]
    start, end = old.sh_offset, old.sh_offset + old.sh_size
    if old.sh_size != len(own.code):
        raise DamagedError("the image's .text is of a type that holds no bytes")
    growth = len(code) - old.sh_size

    def moved(offset: int) -> int:
        return offset + growth if offset >= end else offset

    def stretched(offset: int, size: int) -> tuple[int, int]:
        if offset <= start < offset + size and end <= offset + size:
            return offset, size + growth
        return moved(offset), size

    header, sections, segments, _ = tables
    for number, section in enumerate(sections):
        offset, size = (start, len(code)) if section is old else (moved(section[4]), section[5])
        sections[number] = section._replace(sh_offset=offset, sh_size=size)
    for number, segment in enumerate(segments):
        offset, size = stretched(segment.p_offset, segment.p_filesz)
        in_memory = segment.p_memsz and segment.p_memsz + size - segment.p_filesz
        segments[number] = segment._replace(p_offset=offset, p_filesz=size, p_memsz=in_memory)
    for number, entry in enumerate(entries):
        offset, size = stretched(entry.offset, entry.size)
        entries[number] = entry._replace(offset=offset, size=size)
    header = header._replace(e_phoff=moved(header.e_phoff), e_shoff=moved(header.e_shoff))

    result = bytearray(data[:start] + code + data[end:])
    for offset, table in (
        (0, elf.ELF_HEADER[32].build(header)),
        (header.e_phoff, elf.PROGRAM_HEADER[32].build_table(segments)),
        (header.e_shoff, elf.SECTION_HEADER[32].build_table(sections)),
        (segments[0].p_offset, ENCODING_ENTRY.build_table(entries)),
    ):
        result[offset : offset + len(table)] = table
    return bytes(result)


def words(data: bytes) -> list[int]:
    """A note's data as u32."""
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


def pack_words(values: Sequence[int]) -> bytes:
    """The inverse of `words`."""
    return struct.pack(f"<{len(values)}I", *values)
