"""The version 1 code object inside a BIF 3.1: making one, and changing a kernel in one."""

from collections.abc import Iterable

from bifconv.elf.assembly import Entry, assemble, table_sections
from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Elf, Section, Segment, Symbol
from bifconv.elf.notes import Note, write_notes
from bifconv.elf.relocations import read_relocations, write_relocations
from bifconv.elf.writer import write
from bifconv.errors import DamagedError, RefusedError
from bifconv.formats.hsa import notes
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.formats.hsa.data import segment_of
from bifconv.model.names import hsail_name, source_name
from bifconv.structs import elf, hsa
from bifconv.structs.elf import ProgramHeader
from bifconv.structs.record import padding

TEXT = Section(
    ".hsatext",
    flags=hsa.SHF_CODE | hsa.SHF_AGENT | elf.SHF_WRITE | elf.SHF_ALLOC | elf.SHF_EXECINSTR,
    align=hsa.KERNEL_ALIGNMENT,
)
KERNEL_INFO = elf.STB_GLOBAL << 4 | hsa.STT_KERNEL
SECTION_SYMBOL_PREFIX = "__hsa_section"
CALL_CONVENTION = "-hsa_call_convention=0"
PRODUCER = "bifconv"


def new_header(file_type: int = elf.ET_REL, flags: int = 0) -> elf.ElfHeader:
    """The ELF header of a new code object of version 1 or 2."""
    return elf.new_header(64, file_type, hsa.EM_AMDGPU, flags)._replace(ei_osabi=hsa.OSABI_HSA)


def kernel_entry(name: str, kernel: bytes, section: str = TEXT.name) -> Entry:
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
    return tuple(
        covering(
            index, section, hsa.PT_HSA + hsa.SEGMENTS.index(segment_of(section.flags)), flags=6
        )
        for index, section in enumerate(image.sections)
        if section.flags & elf.SHF_ALLOC
    )


def covering(index: int, section: Section, kind: int, flags: int) -> Segment:
    """A segment that is one section."""
    return Segment(
        ProgramHeader(kind, 0, section.address, p_flags=flags, p_align=section.align), index, index
    )


def pack(kernels: Iterable[tuple[str, bytes]], described: Iterable[Note]) -> bytes:
    """A code object of kernels alone, each a name and its amd_kernel_code_t and code."""
    entries = [kernel_entry(hsail_name(name), kernel) for name, kernel in kernels]
    sections = with_tables({TEXT.name: TEXT}, described)
    image = assemble(new_header(), sections, [*entries, section_entry(TEXT.name)])
    return write(image._replace(segments=segments(image)))


def splice(code_object: CodeObject, name: str, kernel: bytes | None) -> tuple[bytes, list[str]]:  # noqa: C901
    """The code object with a kernel replaced or removed, and what that loses."""
    image = code_object.elf
    number, old = next(
        (
            (number, symbol)
            for number, symbol in enumerate(image.symbols)
            if symbol.type == hsa.STT_KERNEL and source_name(symbol.name) == name
        ),
        (None, Symbol(name)),
    )
    if number is None or image.header.e_type != elf.ET_REL or not image.payload(old):
        raise DamagedError(f"the code object has no code for {name}")
    text = image.sections[old.section].data
    start, end = old.value, old.value + old.size
    others = [s for s in image.symbols if s.section == old.section and s.size and s is not old]
    if any(s.value < end and start < s.value + s.size for s in others):
        raise RefusedError(f"the code of {name} is shared with another symbol")
    # What follows moves by whole multiples of its alignment, padding included.
    resume = min((s.value for s in others if s.value >= end), default=len(text))
    if text[end:resume].strip(b"\0"):
        resume = end
    middle = kernel or b""
    if resume < len(text):
        middle += padding(len(middle) - (resume - start), hsa.KERNEL_ALIGNMENT)
    growth = len(middle) - (resume - start)

    rewrite = ElfEditor(image)
    rewrite.set_section(old.section, text[:start] + middle + text[resume:])
    for other, symbol in enumerate(image.symbols):
        if symbol.section == old.section and symbol.value >= resume:
            rewrite.symbols[other] = symbol._replace(value=symbol.value + growth)
    if kernel is None:
        rewrite.remove_symbol(number, keep_bytes=True)
    else:
        rewrite.symbols[number] = old._replace(size=len(kernel))

    # New code of the same length is a patch, whose relocations still hold.
    is_patch = kernel is not None and len(kernel) == old.size
    dropped = 0
    for index, section in enumerate(image.sections):
        if section.type not in (elf.SHT_REL, elf.SHT_RELA):
            continue
        kept = []
        for entry in read_relocations(image._replace(sections=(section,))):
            in_text = entry.section == old.section
            if in_text and start <= entry.offset < resume and not is_patch:
                dropped += 1
                continue
            if kernel is None and entry.symbol == number:
                raise RefusedError(f"a relocation needs the address of {name}")
            if entry.symbol < len(image.symbols) and (entry.addend or 0) >= resume:
                base = image.symbols[entry.symbol]
                if base.type == elf.STT_SECTION and base.section == old.section:
                    entry = entry._replace(addend=(entry.addend or 0) + growth)
            offset = entry.offset + growth * (in_text and entry.offset >= resume)
            symbol_number = entry.symbol - (kernel is None and entry.symbol > number)
            kept.append(entry._replace(offset=offset, symbol=symbol_number))
        rewrite.set_section(index, write_relocations(kept, 64))
    losses = [f"{dropped} relocations that point into the old code of {name}"]
    return write(rewrite.finish()), losses if dropped and kernel is not None else []
