"""`--ignore-version` passes over no byte but those that pyelftools shows to be layout."""

import io
from contextlib import suppress

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from tests.support import fixture, make

PLACING_FIELDS = {
    *("e_phoff", "e_shoff", "e_ehsize", "e_phentsize", "e_phnum", "e_shentsize"),
    *("p_offset", "p_filesz", "p_memsz", "sh_offset", "sh_addralign"),
}
TABLE_FIELDS = {"sh_name", "sh_size", "sh_link", "sh_info", "sh_entsize"}
TABLE_TYPES = ("SHT_NULL", "SHT_STRTAB", "SHT_SYMTAB")


def field_bytes(struct, start, names):
    """The offsets of some fields of one of pyelftools' structs."""
    for field in struct.subcons:
        if field.name in names:
            yield from range(start, start + field.sizeof())
        start += field.sizeof()


def name_bytes(table, offset, name):
    start = table["sh_offset"] + offset
    return range(start, start + len(name) + 1)


def layout_bytes(data):
    """Offsets, alignments, the tables' own names and shapes, and the places of empty symbols."""
    elf = ELFFile(io.BytesIO(data))
    structs = elf.structs
    found = set(field_bytes(structs.Elf_Ehdr, 0, PLACING_FIELDS))
    for number in range(elf.num_segments()):
        start = elf["e_phoff"] + number * elf["e_phentsize"]
        found.update(field_bytes(structs.Elf_Phdr, start, PLACING_FIELDS))
    section_names = elf.get_section(elf["e_shstrndx"])
    for number, section in enumerate(elf.iter_sections()):
        fields = PLACING_FIELDS
        if section["sh_type"] in TABLE_TYPES:
            fields = fields | TABLE_FIELDS | {"sh_type"}
            found.update(name_bytes(section_names, section["sh_name"], section.name))
        start = elf["e_shoff"] + number * elf["e_shentsize"]
        found.update(field_bytes(structs.Elf_Shdr, start, fields))
    symbols = elf.get_section_by_name(".symtab")
    for number, symbol in enumerate(symbols.iter_symbols()):
        if symbol.name and not symbol["st_size"]:
            start = symbols["sh_offset"] + number * symbols["sh_entsize"]
            found.update(field_bytes(structs.Elf_Sym, start, {"st_value", "st_shndx"}))
    return found


def exempt_bytes(binary):
    if binary.format != "bif":
        return set()
    data = binary.to_bytes()
    exempt = layout_bytes(data)
    if binary.code_object:
        inner = binary.code_object.to_bytes()
        exempt |= {data.index(inner) + offset for offset in layout_bytes(inner)}
    return exempt


def small(version, **keys):
    """A kernel with a little of everything. Its image lacks the usual 4 KiB of zeros."""
    kernel = {"name": "k", "args": ["global const int* p", "float4 x"], **keys.pop("kernel", {})}
    if "family" not in keys:
        kernel |= {"il": "il_cs_2_0\n", "image": {"data": b"data"}}
    return make(
        [kernel],
        version=version,
        source="source",
        compile_options="-O2",
        sections=[{"name": ".unknown", "data": b"a\0b"}],
        symbols=[{"name": "unknown", "section": ".rodata", "data": b"xyz"}],
        layout={"tail": b"\0end"},
        **keys,
    )


CASES = {
    "amdil 2.1": (lambda: small("2.1"), "3.0"),
    "amdil 3.0": (lambda: small("3.0"), "2.0"),
    "cpu": (lambda: small("2.1", family="cpu"), "3.0"),
    "hsail 3.0": (lambda: small("3.0", family="hsail"), None),
    "hsail 3.1 with data": (lambda: fixture("hsail-data"), None),
    "cal": (lambda: bifconv.load(small("2.1").kernels[0].parts["image"]), None),
    "code object": (lambda: fixture("code-object-1"), None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_flipped_byte_is_a_difference_or_trouble(case):
    build, other_version = CASES[case]
    binary = build()
    reference = bifconv.convert(binary, other_version).binary if other_version else binary
    assert bifconv.diff(reference, binary, ignore_version=True) == []
    data, exempt = binary.to_bytes(), exempt_bytes(binary)
    assert len(exempt) < len(data) / 4
    unnoticed = []
    for offset in sorted(set(range(len(data))) - exempt):
        flipped = bytearray(data)
        flipped[offset] ^= 0x40
        with suppress(bifconv.BifError):
            if not bifconv.diff(reference, flipped, ignore_version=True):
                unnoticed.append(offset)
    assert unnoticed == []
