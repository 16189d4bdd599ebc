"""`--ignore-version` passes over no byte but those that pyelftools shows to be layout."""

import io
import os
import re
from contextlib import suppress

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv.formats.bundles import plain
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


def layout_bytes(data, replaced=()):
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
        elif section.name in replaced:
            fields = fields | {"sh_type", "sh_flags", "sh_addr", "sh_link", "sh_info", "sh_entsize"}
        start = elf["e_shoff"] + number * elf["e_shentsize"]
        found.update(field_bytes(structs.Elf_Shdr, start, fields))
    symbols = elf.get_section_by_name(".symtab")
    for number, symbol in enumerate(symbols.iter_symbols()):
        start = symbols["sh_offset"] + number * symbols["sh_entsize"]
        if symbol.name in replaced:
            found.update(field_bytes(structs.Elf_Sym, start, {"st_info", "st_other"}))
        if symbol.name and not symbol["st_size"]:
            found.update(field_bytes(structs.Elf_Sym, start, {"st_value", "st_shndx"}))
    return found


def exempt_bytes(binary, reference):
    if binary.format != "bif":
        return set()
    data = binary.to_bytes()
    # A section that the other version does not have is only a place for its parts.
    replaced = {s.name for s in binary.sections} - {s.name for s in reference.sections}
    if reference.version < "3":
        replaced.add("acl_version_string")  # 2.x has no symbol for the stamp.
    exempt = layout_bytes(data, replaced)
    if binary.code_object:
        inner = binary.code_object.to_bytes()
        exempt |= {data.index(inner) + offset for offset in layout_bytes(inner)}
        for kernel in binary.kernels:
            # In a 64-bit host's record, the four bytes after the count of hidden arguments.
            record = data.index(kernel.parts["metadata"])
            exempt.update(range(record + 220, record + 224))
    return exempt


def dull_bytes(data):
    """Most of each long run of zeros. They are flipped too if BIFCONV_EVERY_BYTE is set."""
    if os.environ.get("BIFCONV_EVERY_BYTE"):
        return set()
    runs = [range(run.start() + 8, run.end() - 8) for run in re.finditer(rb"\0{24,}", data)]
    return {offset for run in runs for offset in run if offset % 61}


def small(version, **keys):
    """A kernel with a little of everything."""
    kernel = {"name": "k", "args": ["global const int* p", "float4 x"], **keys.pop("kernel", {})}
    if "family" not in keys:
        kernel |= {"il": "il_cs_2_0\n"}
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


def bundle_of(payload):
    entries = [("host-x86_64-unknown-linux", b""), ("hipv4-amdgcn-amd-amdhsa--gfx900", payload)]
    return bifconv.load(plain.write(entries, alignment=16) + b"end")


DATA = {
    "variables": [{"name": "&table", "segment": "readonly_agent", "data": b"1234"}],
    "samplers": [{"name": "&linear", "filter": "linear"}],
}
CASES = {
    "amdil 2.1": (lambda: small("2.1"), "3.0"),
    "amdil 3.0": (lambda: small("3.0"), "2.0"),
    "cpu": (lambda: small("2.1", family="cpu"), "3.0"),
    "hsail 3.0": (lambda: small("3.0", family="hsail"), None),
    "hsail 3.1 with data": (lambda: small("3.1", family="hsail", code_object=DATA), None),
    "bundle": (lambda: bundle_of(b"bitcode"), None),
    "cal": (lambda: bifconv.load(small("2.1").kernels[0].parts["image"]), None),
    "code object": (lambda: fixture("code-object-1"), None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_flipped_byte_is_a_difference_or_trouble(case):
    build, other_version = CASES[case]
    binary = build()
    reference = bifconv.convert(binary, other_version).binary if other_version else binary
    assert bifconv.diff(reference, binary, ignore_version=True) == []
    data, exempt = binary.to_bytes(), exempt_bytes(binary, reference)
    assert len(exempt) < len(data) / 4
    unnoticed = []
    for offset in sorted(set(range(len(data))) - exempt - dull_bytes(data)):
        flipped = bytearray(data)
        flipped[offset] ^= 0x40
        with suppress(bifconv.BifError):
            if not bifconv.diff(reference, flipped, ignore_version=True):
                unnoticed.append(offset)
    assert unnoticed == []
