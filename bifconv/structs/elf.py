"""The records of an ELF32 or ELF64 file, of which a BIF file consists (System V gABI, ch. 4)."""

from typing import Annotated, NamedTuple

import construct as cs

from bifconv.structs.record import I64, U8, U16, U32, Record, Word, by_bits

MAGIC = b"\x7fELF"

ET_NONE, ET_REL, ET_EXEC, ET_DYN = range(4)
FILE_TYPES = {"none": ET_NONE, "rel": ET_REL, "exec": ET_EXEC, "dyn": ET_DYN}
EM_386, EM_X86_64 = 3, 62

SHT_NULL, SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA = range(5)
SHT_NOTE, SHT_NOBITS, SHT_REL, SHT_DYNSYM = 7, 8, 9, 11
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_STRINGS, SHF_INFO_LINK = 1, 2, 4, 0x20, 0x40
SHN_LORESERVE = 0xFF00

STT_NOTYPE, STT_OBJECT, STT_FUNC, STT_SECTION = range(4)
STB_LOCAL, STB_GLOBAL, STB_WEAK = range(3)

PT_LOAD, PT_NOTE = 1, 4


class ElfHeader(NamedTuple):
    magic: Annotated[bytes, cs.Bytes(4)] = MAGIC
    ei_class: U8 = 1
    ei_data: U8 = 1
    ei_version: U8 = 1
    ei_osabi: U8 = 0
    ei_abiversion: U8 = 0
    ei_pad: Annotated[bytes, cs.Bytes(7)] = bytes(7)
    e_type: U16 = ET_EXEC
    e_machine: U16 = 0
    e_version: U32 = 1
    e_entry: Word = 0
    e_phoff: Word = 0
    e_shoff: Word = 0
    e_flags: U32 = 0
    e_ehsize: U16 = 0
    e_phentsize: U16 = 0
    e_phnum: U16 = 0
    e_shentsize: U16 = 0
    e_shnum: U16 = 0
    e_shstrndx: U16 = 0

    @property
    def bits(self) -> int:
        return 32 * self.ei_class


class SectionHeader(NamedTuple):
    sh_name: U32 = 0
    sh_type: U32 = SHT_NULL
    sh_flags: Word = 0
    sh_addr: Word = 0
    sh_offset: Word = 0
    sh_size: Word = 0
    sh_link: U32 = 0
    sh_info: U32 = 0
    sh_addralign: Word = 0
    sh_entsize: Word = 0


class ProgramHeader(NamedTuple):
    p_type: U32 = 0
    p_offset: Word = 0
    p_vaddr: Word = 0
    p_paddr: Word = 0
    p_filesz: Word = 0
    p_memsz: Word = 0
    p_flags: U32 = 0
    p_align: Word = 0


class SymbolEntry(NamedTuple):
    st_name: U32
    st_value: Word
    st_size: Word
    st_info: U8
    st_other: U8
    st_shndx: U16


class Rel(NamedTuple):
    r_offset: Word
    r_info: Word


class Rela(NamedTuple):
    r_offset: Word
    r_info: Word
    r_addend: I64


class NoteHeader(NamedTuple):
    n_namesz: U32
    n_descsz: U32
    n_type: U32


ELF_HEADER = by_bits(ElfHeader)
SECTION_HEADER = by_bits(SectionHeader)
PROGRAM_HEADER = {
    32: Record(ProgramHeader),
    64: Record(
        ProgramHeader,
        bits=64,
        order=(
            *("p_type", "p_flags", "p_offset", "p_vaddr"),
            *("p_paddr", "p_filesz", "p_memsz", "p_align"),
        ),
    ),
}
SYMBOL_ENTRY = {
    32: Record(SymbolEntry),
    64: Record(
        SymbolEntry,
        bits=64,
        order=("st_name", "st_info", "st_other", "st_shndx", "st_value", "st_size"),
    ),
}
REL = by_bits(Rel)
RELA = {32: Record(Rela, types={"r_addend": cs.Int32sl}), 64: Record(Rela, bits=64)}
NOTE_HEADER = Record(NoteHeader)


def new_header(bits: int, e_type: int, e_machine: int, e_flags: int = 0) -> ElfHeader:
    """The header of a new file, before its tables are placed."""
    return ElfHeader(
        ei_class=bits // 32,
        e_type=e_type,
        e_machine=e_machine,
        e_flags=e_flags,
        e_ehsize=ELF_HEADER[bits].size,
        e_shentsize=SECTION_HEADER[bits].size,
    )
