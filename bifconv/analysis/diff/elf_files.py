"""The fields that any ELF file has. Offsets, order and zero padding are layout, and not here."""

from bifconv.analysis.diff.fields import Fields, IfBoth
from bifconv.elf.model import Elf, Section
from bifconv.structs.elf import SHT_REL, SHT_RELA

OTHER_BYTES = "other bytes"

_HEADER_FIELDS = (
    *("ei_data", "ei_version", "ei_osabi", "ei_abiversion", "ei_pad"),
    *("e_version", "e_entry"),
)
_SEGMENT_FIELDS = ("p_type", "p_flags", "p_vaddr", "p_paddr", "p_align")


def headers(elf: Elf) -> Fields:
    """The ELF header but for the file's type and machine, the segments and the tables."""
    fields: Fields = {name: getattr(elf.header, name) for name in _HEADER_FIELDS}
    for number, segment in enumerate(elf.segments):
        name = f"segment {number}"
        fields[name] = {f"{name} {key}": getattr(segment.header, key) for key in _SEGMENT_FIELDS}
    for index in elf.tables():
        table = elf.sections[index]
        label = f"table {table.name}".rstrip()
        fields[f"{label} flags"] = IfBoth(table.flags)
        fields[f"{label} address"] = IfBoth(table.address)
    return fields


def outside_sections(elf: Elf) -> Fields:
    """The bytes between the sections, and those after the last."""
    places = [elf.segment_table, *(section.place for section in elf.sections), elf.section_table]
    gaps = sorted(place.gap.strip(b"\0") for place in places)
    return {"bytes between sections": b"".join(gaps) or None, OTHER_BYTES: elf.tail or None}


def content_sections(elf: Elf) -> dict[int, Section]:
    """The sections other than the tables of names and symbols, by index."""
    tables = elf.tables()
    return {index: section for index, section in enumerate(elf.sections) if index not in tables}


def section_header(elf: Elf, section: Section, label: str) -> Fields:
    is_relocations = section.type in (SHT_REL, SHT_RELA)
    return {
        f"{label} type": section.type,
        f"{label} flags": section.flags,
        f"{label} address": section.address,
        f"{label} link": section_name(elf, section.link),
        f"{label} info": section_name(elf, section.info) if is_relocations else section.info,
        f"{label} entry size": section.entry_size,
        f"{label} size in memory": section.unstored_size,
    }


def section_name(elf: Elf, index: int) -> str | int:
    """The name of a section, or the index if it is a special one."""
    return elf.sections[index].name if 0 < index < len(elf.sections) else index
