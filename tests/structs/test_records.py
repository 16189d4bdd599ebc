import importlib
import pkgutil
import random
import struct

import construct as cs
import pytest

import bifconv
from bifconv import structs
from bifconv.structs import KernelHeader, KernelHeaderSymbol, acl, elf, hsa
from bifconv.structs.record import Record


def every_record():
    for module in pkgutil.iter_modules(structs.__path__):
        for name, value in vars(importlib.import_module(f"bifconv.structs.{module.name}")).items():
            for key, record in value.items() if isinstance(value, dict) else [("", value)]:
                if isinstance(record, Record):
                    yield pytest.param(record, id=f"{name}{key}")


@pytest.mark.parametrize("record", list(every_record()))
def test_the_compiled_form_agrees_with_construct(record):
    data = random.Random(1).randbytes(record.size)
    parsed, reference = record.parse(data), record.schema.parse(data)
    assert parsed._asdict() == {name: reference[name] for name in parsed._fields}
    assert record.build(parsed) == record.schema.build(reference)
    with pytest.raises(bifconv.TruncatedError):
        record.parse(data[:-1])


def test_sizes_are_the_published_ones():
    tables = (elf.ELF_HEADER, elf.SECTION_HEADER, elf.PROGRAM_HEADER, elf.SYMBOL_ENTRY)
    tables += (acl.ACL_HEADER, acl.ACL_ARGUMENT, acl.ACL_PRINTF)
    assert [(table[32].size, table[64].size) for table in tables] == [
        (52, 64), (40, 64), (32, 56), (16, 24), (164, 272), (64, 88), (24, 48),
    ]  # fmt: skip
    assert (hsa.KERNEL_CODE.size, hsa.KERNEL_DESCRIPTOR.size, acl.SIZE_2012) == (256, 64, 192)
    offsets = hsa.KERNEL_CODE.offsets
    assert [offsets[f] for f in ("rsrc1", "sgprs", "control_mask", "group_x")] == [48, 84, 128, 184]


def test_a_64_bit_symbol_has_its_own_field_order():
    data = bytes.fromhex("01000000 12 03 0400 0500000000000000 0600000000000000")
    assert elf.SYMBOL_ENTRY[64].parse(data) == (1, 5, 6, 0x12, 3, 4)


def test_a_value_that_does_not_fit_names_its_field():
    with pytest.raises(bifconv.RefusedError, match="70000 does not fit in e_machine"):
        elf.ELF_HEADER[32].build(elf.ElfHeader(e_machine=70000))


@pytest.mark.parametrize(
    ("data", "header"),
    [
        (struct.pack("<8I", 1, 2, 3, 4, 8, 1, 6, 7), KernelHeader(1, 2, 3, 4, 8, 1, 6, 7)),
        (struct.pack("<8I", 1, 2, 3, 4, 2, 0, 0, 0), KernelHeader(1, 2, 3, 4, 2, version=0)),
        (struct.pack("<5I", 1, 2, 3, 4, 2), KernelHeader(1, 2, 3, 4, 2, version=0, length=20)),
        (b"\x09\0\0\0\x07", KernelHeader(9, 7, version=0, length=5)),
        (struct.pack("<8I", 0, 0, 0, 0, 0, 1, 0, 0) + b"more", KernelHeader(extra=b"more")),
    ],
    ids=["version 1", "version 0", "short", "part of a word", "long"],
)
def test_kernel_headers(data, header):
    assert KernelHeaderSymbol.parse(data) == header
    assert KernelHeaderSymbol.build(header) == data


def test_the_kernel_header_is_a_struct_of_eight_words():
    assert isinstance(KernelHeaderSymbol, cs.Struct)
    assert KernelHeaderSymbol.sizeof() == 32
    for position, field in enumerate(KernelHeaderSymbol.subcons):
        data = KernelHeaderSymbol.build({"version": 0, field.name: 7})
        assert data == bytes(4 * position) + b"\7" + bytes(31 - 4 * position)
        assert getattr(KernelHeaderSymbol.parse(data), field.name) == 7
    assert KernelHeaderSymbol.build({"version": 1}) == struct.pack("<8I", 0, 0, 0, 0, 0, 1, 0, 0)
    with pytest.raises(cs.ConstructError, match="flags"):
        KernelHeaderSymbol.build({"flags": -1})


def test_the_kernel_header_can_be_part_of_another_schema():
    pair = cs.FixedSized(32, KernelHeaderSymbol)[2]
    assert [h.flags for h in pair.parse(pair.build([{"flags": 2}, {"flags": 8}]))] == [2, 8]
