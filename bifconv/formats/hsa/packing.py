"""The version 1 code object inside a BIF 3.1: making one from kernels and notes."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Literal

from bifconv.elf.assembly import Entry, assemble, table_sections
from bifconv.elf.body import Body, Chunk
from bifconv.elf.model import Elf, Section, Segment, Symbol
from bifconv.elf.notes import Note, write_notes
from bifconv.elf.writer import write_chunks
from bifconv.formats.hsa import notes
from bifconv.formats.hsa.data import segment_of
from bifconv.model.names import hsail_name
from bifconv.structs import elf, hsa
from bifconv.structs.elf import ProgramHeader
from bifconv.text import encode

TEXT = Section(
    ".hsatext",
    flags=hsa.SHF_CODE | hsa.SHF_AGENT | elf.SHF_WRITE | elf.SHF_ALLOC | elf.SHF_EXECINSTR,
    align=hsa.KERNEL_ALIGNMENT,
)
KERNEL_INFO = elf.STB_GLOBAL << 4 | hsa.STT_KERNEL
SECTION_SYMBOL_PREFIX = "__hsa_section"
CALL_CONVENTION = "-hsa_call_convention=0"
PRODUCER = "bifconv"

Layout = Literal["usual", "catalyst", "late"]
"""Catalyst's is the usual one without a null symbol. The drivers after it put the tables first."""

_LATE_ORDER = ("", ".shstrtab", ".strtab", ".note", TEXT.name, ".symtab")
_PT_CODE = hsa.PT_HSA + hsa.SEGMENTS.index("code")
_READ_EXECUTE, _READ_WRITE = 5, 6


def new_header(file_type: int = elf.ET_REL, flags: int = 0) -> elf.ElfHeader:
    """The ELF header of a new code object of version 1 or 2."""
    return elf.new_header(64, file_type, hsa.EM_AMDGPU, flags)._replace(ei_osabi=hsa.OSABI_HSA)


def kernel_entry(name: str, kernel: Chunk, section: str = TEXT.name) -> Entry:
    """A kernel's amd_kernel_code_t and code under the symbol `name`."""
    return Entry(name, section, kernel, KERNEL_INFO, align=hsa.KERNEL_ALIGNMENT, role="kernel")


def section_entry(section: str) -> Entry:
    return Entry(SECTION_SYMBOL_PREFIX + section, section, info=elf.STT_SECTION, role="section")


def with_tables(sections: dict[str, Section], described: Iterable[Note]) -> dict[str, Section]:
    """`sections`, then the notes and the tables, in Catalyst's order."""
    note = Section(".note", write_notes(described, notes.ALIGNMENT), elf.SHT_NOTE, align=8)
    tables = table_sections(64)
    last = {key: tables[key] for key in (".strtab", ".symtab", ".shstrtab")}
    return {"": tables[""], **sections, ".note": note, **last}


def segments(image: Elf) -> tuple[Segment, ...]:
    """A version 1 segment for each section that is loaded."""
    found = []
    for index, section in enumerate(image.sections):
        if section.flags & elf.SHF_ALLOC:
            kind = hsa.PT_HSA + hsa.SEGMENTS.index(segment_of(section.flags))
            found.append(covering(index, section, kind, _READ_WRITE))
    return tuple(found)


def covering(index: int, section: Section, kind: int, flags: int) -> Segment:
    """A segment that is one section."""
    header = ProgramHeader(kind, p_vaddr=section.address, p_flags=flags, p_align=section.align)
    return Segment(header, first=index, last=index)


def pack(
    kernels: Iterable[tuple[str, Chunk]],
    described: Iterable[Note],
    *,
    flags: int = 0,
    layout: Layout = "usual",
) -> Body:
    """A code object of kernels alone, each a name and its amd_kernel_code_t and code."""
    entries = [kernel_entry(hsail_name(name), kernel) for name, kernel in kernels]
    sections = with_tables({TEXT.name: TEXT}, described)
    entries.append(section_entry(TEXT.name))
    if layout == "catalyst":
        sections[".strtab"] = _without_empty_name(sections[".strtab"], entries)
    elif layout == "late":
        sections = {name: sections[name] for name in _LATE_ORDER}
        for name in (".shstrtab", ".strtab"):
            sections[name] = sections[name]._replace(align=8)
    image = assemble(new_header(flags=flags), sections, entries, null_symbol=layout != "catalyst")
    index = list(sections).index(TEXT.name)
    segment = covering(index, TEXT, _PT_CODE, _READ_EXECUTE if layout == "late" else _READ_WRITE)
    return Body(write_chunks(image._replace(segments=(segment,))))


def layout_of(image: Elf) -> Layout:
    if image.header.e_shstrndx == _LATE_ORDER.index(".shstrtab"):
        return "late"
    return "usual" if image.symbols[:1] == (Symbol(""),) else "catalyst"


def _without_empty_name(table: Section, entries: list[Entry]) -> Section:
    """A string table that starts with the first symbol's name, and not with a NUL."""
    names = [encode(entry.name or "") + b"\0" for entry in entries]
    *offsets, _ = accumulate(map(len, names), initial=0)
    return table._replace(data=b"".join(names), name_offsets=tuple(offsets))
