"""Writes a new CAL image."""

import struct
from collections.abc import Sequence

from bifconv.payloads.cal_image.decoding import CalImage
from bifconv.structs import cal, elf
from bifconv.structs.cal import ENCODING_ENTRY, EncodingEntry
from bifconv.structs.elf import ProgramHeader, SectionHeader

_SECTION_NAMES = b"\0.shstrtab\0.text\0.data\0.symtab\0.strtab\0\0"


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
    for encoding in image.encodings:
        notes, code, data = encoding.note_bytes, encoding.code, encoding.data
        symbols, strings = encoding.symbols, encoding.strings
        load_at = start + len(notes)
        data_at = load_at + len(code)
        symbols_at = data_at + len(data)
        strings_at = symbols_at + len(symbols)
        end = strings_at + len(strings)
        entries.append(
            EncodingEntry(encoding.machine, encoding.type, start, end - start, encoding.flags)
        )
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


def pack_words(values: Sequence[int]) -> bytes:
    """The inverse of `words`."""
    return struct.pack(f"<{len(values)}I", *values)
