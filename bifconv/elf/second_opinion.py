"""lief's reading of an ELF file: as a check on ours, and for users who want lief's objects."""

from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from bifconv.elf.body import LARGE, holds
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.quiet_lief import name_of, parse_elf, parse_whole_elf
from bifconv.elf.reader import read
from bifconv.elf.tables import UNSTORED, body, read_header, read_tables
from bifconv.structs.elf import ELF_HEADER, SECTION_HEADER, ElfHeader

if TYPE_CHECKING:
    import lief

_our_section_fields = attrgetter("flags", "address", "link", "info", "align")
_lief_section_fields = attrgetter("flags", "virtual_address", "link", "information", "alignment")
_lief_symbol_fields = attrgetter("name", "value", "size", "information", "other", "shndx")
"""In the order of `Symbol`."""


def first_disagreement(data: bytes, elf: Elf) -> str | None:
    """Have lief read `data`, and name the first thing that is not as `elf` has it.

    Sections are compared by name, header fields and bytes, and symbols by every field. So if
    nothing is named, each symbol covers the same bytes for lief as for `elf`.
    """
    parsed = parse_elf(_for_checking(data, elf))
    if not _are_the_same(_items(parsed.symtab_symbols), elf.symbols):
        return "the symbol table"
    seen = _items(parsed.sections)
    if [name_of(section.name) for section in seen] != [section.name for section in elf.sections]:
        return "the section table"
    # The writer makes these anew from the names and symbols, which were compared above.
    tables = elf.tables()
    for index, section in enumerate(elf.sections):
        if index not in tables and not _agrees(data, section, seen[index]):
            return f"section {section.name}"
    return None


def to_lief(data: bytes) -> "lief.ELF.Binary":
    """Everything that lief can read of an ELF file. Do not write the file back with lief.

    lief has no names for AMD's machines: `header.machine_type` gives the number, with a
    RuntimeWarning. Where lief would misread the file for its e_machine, it gives ARCH.NONE.

    Keep the result in a variable while you use its parts. In lief 1.0 a loop does not keep the
    binary alive, so `for section in to_lief(data).sections` can crash Python.
    """
    read(data)  # lief would accept a truncated file.
    header = read_header(data)
    if _is_taken_for_big_endian(header):
        data = _with_header(data, header._replace(e_machine=0))
    return parse_whole_elf(data)


def _agrees(data: bytes, section: Section, seen: "lief.ELF.Section") -> bool:
    if _our_section_fields(section) != _lief_section_fields(seen):
        return False
    if section.type in UNSTORED:
        return seen.size == (section.size or section.unstored_size)
    if seen.size != section.size:
        return False
    return not section.size or holds(data, seen.offset, section.chunks)


def _are_the_same(seen: list["lief.ELF.Symbol"], symbols: tuple[Symbol, ...]) -> bool:
    rows = tuple(map(_lief_symbol_fields, seen))
    # lief gives bytes for a name that is not UTF-8, so a mismatch gets a second look.
    return rows == symbols or tuple((name_of(name), *rest) for name, *rest in rows) == symbols


def _items(iterator: Any) -> list[Any]:
    # Running one of lief's iterators to its end costs a C++ exception.
    return list(islice(iterator, len(iterator)))


def _for_checking(data: bytes, elf: Elf) -> bytes:
    """What lief is shown.

    It gets no program headers, or it would follow notes and dynamic entries that nothing has
    checked. And it copies all that it is given, so of a large file it gets only the tables.
    """
    is_large = len(data) >= LARGE
    if not (is_large or elf.segments or _is_taken_for_big_endian(elf.header)):
        return data
    plain_header = read_header(data)._replace(e_machine=0, e_phoff=0, e_phnum=0)
    if is_large:
        return _tables_alone(data, plain_header, elf.tables())
    return _with_header(data, plain_header)


def _tables_alone(data: bytes, header: ElfHeader, wanted: set[int]) -> bytes:
    """A file with the bodies of the `wanted` sections only. The others keep offset and size."""
    sections = read_tables(data).sections
    cursor = ELF_HEADER[header.bits].size
    bodies = []
    for index, section in enumerate(sections):
        if index in wanted:
            bodies.append(body(data, section))
            sections[index] = section._replace(sh_offset=cursor)
            cursor += len(bodies[-1])
    start = ELF_HEADER[header.bits].build(header._replace(e_shoff=cursor))
    return b"".join([start, *bodies, SECTION_HEADER[header.bits].build_table(sections)])


def _is_taken_for_big_endian(header: ElfHeader) -> bool:
    """lief also tries e_machine with its bytes swapped: Devastator's 0x0400 becomes the 68000."""
    return header.e_machine & 0xFF == 0


def _with_header(data: bytes, header: ElfHeader) -> bytes:
    record = ELF_HEADER[header.bits]
    return b"".join([record.build(header), memoryview(data)[record.size :]])
