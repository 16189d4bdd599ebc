"""Files with a BIF's e_machine that are not BIFs, told apart by their tables alone."""

from bifconv.elf.tables import body, read_header, read_tables, section_names
from bifconv.errors import BifError
from bifconv.structs.elf import SHT_SYMTAB, SYMBOL_ENTRY
from bifconv.structs.record import Buffer

OPENCL_MARK, STAMP_MARK = b"__OpenCL_", b"acl_version_string\0"
_HEAD = 4096


def is_cpu_bif(data: Buffer) -> bool:
    """Whether an x86 ELF file is a BIF 3.x.

    `__OpenCL_` symbols are not enough: the image inside a CPU BIF has those too, but in code
    and data sections.
    """
    try:
        header, sections, _, _ = tables = read_tables(data)
    except BifError:
        return _starts_like_one(data)
    symbol_table = next((section for section in sections if section.sh_type == SHT_SYMTAB), None)
    if symbol_table is None or symbol_table.sh_link >= len(sections):
        return False
    names = section_names(data, tables)
    if ".comment" not in names and ".cg" not in names:
        return False
    strings = body(data, sections[symbol_table.sh_link])
    if OPENCL_MARK not in strings and STAMP_MARK not in strings:
        return False
    record = SYMBOL_ENTRY[header.bits]
    symbols = record.parse_table(data, symbol_table.sh_offset, symbol_table.sh_size // record.size)
    return any(
        (names[symbol.st_shndx] == ".comment" and strings.startswith(STAMP_MARK, symbol.st_name))
        or (
            names[symbol.st_shndx] in (".cg", ".comment")
            and strings.startswith(OPENCL_MARK, symbol.st_name)
        )
        for symbol in symbols
        if symbol.st_shndx < len(names)
    )


def _starts_like_one(data: Buffer) -> bool:
    """A damaged BIF must be reported, not skipped. No linker puts the section names first."""
    head = bytes(data[:_HEAD])
    return head.startswith(b"\0.shstrtab\0", read_header(data).e_ehsize) and b".cg\0" in head


def is_hsail_debug_file(data: Buffer) -> bool:
    """Whether a file with the HSAIL e_machine is the debug information that BRIG can carry."""
    return ".brigcode" in section_names(data, read_tables(data))
