"""Changes to a CAL image of any producer's layout. Every other byte is kept."""

from collections.abc import Mapping

from bifconv.elf.notes import Note, write_notes
from bifconv.elf.tables import Tables, section_names
from bifconv.errors import DamagedError, RefusedError
from bifconv.model.chips import Chip
from bifconv.payloads.cal_image.decoding import (
    Encoding,
    decode,
    directory,
    note_segment,
    program_info_entries,
    sections_in,
)
from bifconv.structs import cal, elf
from bifconv.structs.cal import ENCODING_ENTRY, PROGRAM_INFO_ENTRY, PROGRAM_INFO_KEYS
from bifconv.structs.elf import ProgramHeader


def set_program_info(image: bytes, chip: Chip | None, values: Mapping[str, int]) -> bytes:
    """`image` with new values in the program info of its machine code.

    The names are those of PROGRAM_INFO_KEYS. A key that the image lacks is refused.
    """
    number, encoding = _machine_code(image, chip)
    present = encoding.program_info()
    for name, value in values.items():
        if PROGRAM_INFO_KEYS.get(name) not in present:
            raise RefusedError(f"the image's program info has no {name}")
        if not 0 <= value < 1 << 32:
            raise RefusedError(f"{value} does not fit in {name} of the image's program info")
    by_key = {PROGRAM_INFO_KEYS[name]: value for name, value in values.items()}
    notes = [_with_values(note, by_key) for note in encoding.notes()]
    tables, entries = directory(image)
    segment = note_segment(entries[number], tables) or ProgramHeader()
    return _overwritten(image, {segment.p_offset: write_notes(notes, cal.NOTE_ALIGNMENT)})


def set_machine(image: bytes, old: int, new: int) -> bytes:
    """`image` with machine number `new` wherever its list of encodings has `old`."""
    tables, entries = directory(image)
    if all(entry.machine != old for entry in entries):
        raise RefusedError(f"the image has no encoding for machine {old}")
    for number, entry in enumerate(entries):
        if entry.machine == old:
            entries[number] = entry._replace(machine=new)
    return _overwritten(image, {_directory_offset(tables): ENCODING_ENTRY.build_table(entries)})


def replace_code(data: bytes, chip: Chip | None, code: bytes) -> bytes:
    """The image with new machine code, and every offset repaired."""
    own, encoding = _machine_code(data, chip)
    tables, entries = directory(data)
    old = sections_in(entries[own], tables, section_names(data, tables))[".text"]
    start, end = old.sh_offset, old.sh_offset + old.sh_size
    if old.sh_size != len(encoding.code):
        raise DamagedError("the image's .text is of a type that holds no bytes")
    growth = len(code) - old.sh_size

    def moved(offset: int) -> int:
        return offset + growth if offset >= end else offset

    def stretched(offset: int, size: int) -> tuple[int, int]:
        if offset <= start < offset + size and end <= offset + size:
            return offset, size + growth
        return moved(offset), size

    header, sections, segments = tables.header, tables.sections, tables.segments
    for number, section in enumerate(sections):
        if section is old:
            sections[number] = section._replace(sh_size=len(code))
        else:
            sections[number] = section._replace(sh_offset=moved(section.sh_offset))
    for number, segment in enumerate(segments):
        offset, size = stretched(segment.p_offset, segment.p_filesz)
        in_memory = segment.p_memsz and segment.p_memsz + size - segment.p_filesz
        segments[number] = segment._replace(p_offset=offset, p_filesz=size, p_memsz=in_memory)
    for number, entry in enumerate(entries):
        offset, size = stretched(entry.offset, entry.size)
        entries[number] = entry._replace(offset=offset, size=size)
    header = header._replace(e_phoff=moved(header.e_phoff), e_shoff=moved(header.e_shoff))

    new_tables = {
        0: elf.ELF_HEADER[32].build(header),
        header.e_phoff: elf.PROGRAM_HEADER[32].build_table(segments),
        header.e_shoff: elf.SECTION_HEADER[32].build_table(sections),
        _directory_offset(tables): ENCODING_ENTRY.build_table(entries),
    }
    return _overwritten(data[:start] + code + data[end:], new_tables)


def _machine_code(data: bytes, chip: Chip | None) -> tuple[int, Encoding]:
    """The encoding that holds the chip's machine code, and its number."""
    image = decode(data)
    own = image.own(chip)
    if own is None:
        raise DamagedError("the image holds IL alone, and no machine code to replace")
    number = next(n for n, encoding in enumerate(image.encodings) if encoding is own)
    return number, own


def _with_values(note: Note, values: Mapping[int, int]) -> Note:
    if note.type != cal.NOTE_TYPES["program_info"]:
        return note
    entries = [(key, values.get(key, old)) for key, old in program_info_entries(note)]
    return note._replace(data=PROGRAM_INFO_ENTRY.build_table(entries))


def _directory_offset(tables: Tables) -> int:
    """The list of encodings is the first segment."""
    return tables.segments[0].p_offset


def _overwritten(data: bytes, patches: Mapping[int, bytes]) -> bytes:
    result = bytearray(data)
    for offset, patch in patches.items():
        result[offset : offset + len(patch)] = patch
    return bytes(result)
