import struct

import pytest

import bifconv
from bifconv.elf.reader import read
from bifconv.elf.spans import inside_any, subtract
from bifconv.elf.writer import write
from tests.support import Outside, fixture_set, make, real, run_tool


def test_every_real_elf_file_is_written_back_exactly():
    files = [path.read_bytes() for path in real().glob("*/*")]
    elves = [data for data in files if data.startswith(b"\x7fELF")]
    assert len(elves) > 100
    assert [write(read(data)) == data for data in elves] == [True] * len(elves)


def test_so_is_every_oddity():
    for name, fixture in fixture_set().items():
        if name.startswith("oddities/"):
            assert write(read(fixture.data)) == fixture.data, name


def test_so_is_a_file_that_llvm_has_laid_out(tmp_path):
    (tmp_path / "in").write_bytes(make(["a", "ba"]).to_bytes())
    run_tool("llvm-objcopy-14", tmp_path / "in", tmp_path / "out")
    data = (tmp_path / "out").read_bytes()
    assert data != (tmp_path / "in").read_bytes()
    assert write(read(data)) == data
    assert bifconv.build(bifconv.dump(bifconv.load(data))).to_bytes() == data
    back = bifconv.convert(bifconv.convert(bifconv.load(data), "3.0").binary, "2.1").binary
    assert Outside(back).symbols == Outside(data).symbols


def test_a_new_file_has_a_drivers_layout():
    data = make(kernels=[], stamp="S", compile_options="-O").to_bytes()
    header = bytes.fromhex("7f454c46 01010100 00000000 00000000 0100 fd03 01000000") + bytes(8)
    header += struct.pack("<IIHHHHHH", 156, 0, 52, 0, 0, 40, 5, 1)
    names = b"\0.shstrtab\0.strtab\0.symtab\0.comment\0\0__OpenCL_compile_options\0"
    symbols = bytes(16) + struct.pack("<IIIBBH", 1, 0, 2, 1, 0, 4)
    sections = [
        (0,) * 10,
        (1, 3, 0x20, 0, 52, 36, 0, 0, 1, 0),
        (11, 3, 0x20, 0, 88, 26, 0, 0, 1, 0),
        (19, 2, 0, 0, 120, 32, 2, 0, 8, 16),
        (27, 1, 0, 0, 152, 3, 0, 0, 1, 0),
    ]
    table = b"".join(struct.pack("<10I", *section) for section in sections)
    assert data == header + names + bytes(6) + symbols + b"-OS\0" + table


def test_span_arithmetic():
    assert subtract([(0, 10), (8, 20)], [(2, 4), (3, 5), (18, 30)]) == [(0, 2), (5, 10), (10, 18)]
    assert inside_any([0, 1, 4, 5, 8], [(0, 4), (4, 8)]) == {1, 5}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"header": {"e_shentsize": 41}}, "section headers of 41 bytes"),
        ({"header": {"e_shstrndx": 60}}, "section names are in section 60"),
        ({"header": {"e_shnum": 0}}, "e_shnum is 0"),
        ({"header": {"e_shnum": 60000}}, "truncated: the section table"),
        ({"sections": {".text": {"sh_size": 1 << 31}}}, "truncated: section 6"),
        ({"sections": {".symtab": {"sh_size": 17}}}, "not whole symbols"),
        ({"sections": {".symtab": {"sh_link": 5}}}, "not a string table"),
        ({"symbols": {"add.image": {"st_name": 9999}}}, "runs past its end"),
    ],
)
def test_damaged_tables_never_reach_lief(overrides, message):
    with pytest.raises(bifconv.DamagedError, match=message):
        bifconv.load(make(overrides=overrides).to_bytes())
