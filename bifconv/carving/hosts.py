"""The sections of an ELF, PE or Mach-O program, to say which one holds a finding."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from bifconv import limits
from bifconv.elf.quiet_lief import name_of, parse_mach_o, parse_pe
from bifconv.elf.tables import UNSTORED, read_tables, section_names
from bifconv.errors import BifError
from bifconv.structs.elf import MAGIC

# lief copies what it is given, and programs run to gigabytes. PE and Mach-O have their section
# tables at the front; an ELF's is at the back, so the ELF layer's own tables are used for that.
_HEAD = limits.MIB
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")
_UNIVERSAL = b"\xca\xfe\xba\xbe"
_UNIVERSAL_SLICE = struct.Struct(">8xI8x")
_MOST_SLICES = 16


class Section(NamedTuple):
    start: int
    end: int
    name: str


def sections_of(view: memoryview) -> list[Section]:
    """The sections of a program. There are none if `view` is not a readable one."""
    try:
        return list(_sections(view))
    except (BifError, struct.error):
        return []


def _sections(view: memoryview) -> Iterator[Section]:
    magic = bytes(view[:4])
    if magic == MAGIC:
        tables = read_tables(view)
        for name, header in zip(section_names(view, tables), tables.sections, strict=True):
            if header.sh_type not in UNSTORED:
                yield Section(header.sh_offset, header.sh_offset + header.sh_size, name)
    elif magic.startswith(b"MZ"):
        program = parse_pe(bytes(view[:_HEAD]))
        for section in program.sections:
            yield Section(section.offset, section.offset + section.size, name_of(section.name))
    elif magic in _MACH_O:
        yield from _mach_o(view, 0)
    elif magic == _UNIVERSAL:
        for number in range(min(int.from_bytes(view[4:8], "big"), _MOST_SLICES)):
            (start,) = _UNIVERSAL_SLICE.unpack_from(view, 8 + number * _UNIVERSAL_SLICE.size)
            if bytes(view[start : start + 4]) in _MACH_O:
                yield from _mach_o(view, start)


def _mach_o(view: memoryview, base: int) -> Iterator[Section]:
    programs = parse_mach_o(bytes(view[base : base + _HEAD]))
    for program in programs:
        for section in program.sections:
            start = base + section.offset
            if section.offset:
                name = f"{name_of(section.segment_name)},{name_of(section.name)}"
                yield Section(start, start + section.size, name)
