"""What makes a version 2 code object loadable: addresses, segments and the dynamic tables."""

import struct

from bifconv import limits
from bifconv.elf.model import Elf, Section, Segment, Symbol
from bifconv.elf.relocations import read_relocations, write_relocations
from bifconv.elf.tables import read_tables
from bifconv.elf.writer import string_table, write
from bifconv.formats.hsa.packing import covering
from bifconv.structs import elf

_SHT_HASH, _SHT_DYNAMIC, _PT_DYNAMIC = 5, 6, 2
_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT = 4, 5, 6, 10, 11
_PF_X, _PF_W, _PF_R = 1, 2, 4
_SYMBOL = elf.SYMBOL_ENTRY[64]


def linked_sections(sections: dict[str, Section]) -> dict[str, Section]:
    """`sections` with the dynamic ones, still empty, and the notes first."""
    loaded = elf.SHF_ALLOC
    first = (
        sections[".note"]._replace(flags=loaded, align=4),
        Section(
            ".dynsym", type=elf.SHT_DYNSYM, flags=loaded, info=1, align=8, entry_size=_SYMBOL.size
        ),
        Section(".hash", type=_SHT_HASH, flags=loaded, align=4, entry_size=4),
        Section(".dynstr", type=elf.SHT_STRTAB, flags=loaded),
        Section(
            ".dynamic", type=_SHT_DYNAMIC, flags=loaded | elf.SHF_WRITE, align=8, entry_size=16
        ),
    )
    head = {"": sections[""], **{section.name: section for section in first}}
    return head | {key: section for key, section in sections.items() if key not in head}


def link(image: Elf) -> Elf:
    """Each section's address is its offset, which a first pass with no addresses settles."""
    unplaced = _at(image, [0] * len(image.sections))
    offsets = [
        header.sh_offset for header in read_tables(write(unplaced, limits.BUILT_BYTES)).sections
    ]
    addresses = [
        at if s.flags & elf.SHF_ALLOC else 0 for at, s in zip(offsets, image.sections, strict=True)
    ]
    return _at(image, addresses)


def _at(image: Elf, addresses: list[int]) -> Elf:
    def address(index: int) -> int:
        return addresses[index] if index < len(addresses) else 0

    symbols = tuple(s._replace(value=s.value + address(s.section)) for s in image.symbols)
    exported = [Symbol(""), *(symbol for symbol in symbols if symbol.binding)]
    strings, starts = string_table([symbol.name for symbol in exported], Section(""))
    index = {section.name: number for number, section in enumerate(image.sections)}
    dynsym, table, dynstr = (index.get(name, 0) for name in (".dynsym", ".hash", ".dynstr"))
    tags = (
        *(_DT_SYMTAB, address(dynsym), _DT_SYMENT, _SYMBOL.size, _DT_STRTAB, address(dynstr)),
        *(_DT_STRSZ, len(strings), _DT_HASH, address(table), 0, 0),
    )
    # One bucket, whose chain runs through every symbol, is a valid hash table.
    chain = (1, len(exported), len(exported) - 1, 0, *range(len(exported) - 1))
    entries = [
        (start, symbol.value, symbol.size, symbol.info, symbol.other, symbol.section)
        for start, symbol in zip(starts, exported, strict=True)
    ]
    filled = {
        ".dynsym": (
            _SYMBOL.build_table(entries),
            dynstr,
        ),
        ".hash": (struct.pack(f"<{len(chain)}I", *chain), dynsym),
        ".dynstr": (strings, 0),
        ".dynamic": (struct.pack(f"<{len(tags)}Q", *tags), dynstr),
    }
    sections, segments = [], []
    for number, section in enumerate(image.sections):
        data, linked = filled.get(section.name, (section.data, section.link))
        if section.type == elf.SHT_RELA:
            found = read_relocations(image._replace(sections=(section,)))
            data = write_relocations(
                [r._replace(offset=r.offset + address(r.section)) for r in found], 64
            )
        elif section.type == elf.SHT_SYMTAB:
            section = section._replace(info=len(symbols) - len(exported) + 1)
        section = section._replace(data=data, link=linked, address=addresses[number])
        sections.append(section)
        segments += _segments(number, section)
    segments.sort(key=lambda segment: segment.header.p_type)
    return image._replace(
        sections=tuple(sections), symbols=symbols, segments=image.segments or tuple(segments)
    )


def _segments(number: int, section: Section) -> list[Segment]:
    """The segments that load a section, and that point a loader to it."""
    if not section.flags & elf.SHF_ALLOC:
        return []
    flags = _PF_R
    if section.flags & elf.SHF_WRITE:
        flags |= _PF_W
    if section.flags & elf.SHF_EXECINSTR:
        flags |= _PF_X
    also = {elf.SHT_NOTE: [elf.PT_NOTE], _SHT_DYNAMIC: [_PT_DYNAMIC]}.get(section.type, [])
    return [covering(number, section, kind, flags) for kind in (elf.PT_LOAD, *also)]
