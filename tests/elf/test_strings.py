import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bifconv
from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Section, Symbol
from bifconv.elf.reader import read
from bifconv.elf.strings import edited, names_by_table, string_table
from bifconv.elf.writer import write
from bifconv.text import c_string
from tests.support import Outside, make, real, real_bifs, run_tool


def shuffled(data, seed):
    """The same file with the strings of its tables in another order."""
    elf = read(data)
    sections = list(elf.sections)
    for index, names in names_by_table(elf).items():
        order = random.Random(seed).sample(range(len(names)), len(names))
        table, offsets = string_table([names[n] for n in order], Section(""))
        offsets = tuple(offset for _, offset in sorted(zip(order, offsets, strict=True)))
        sections[index] = sections[index]._replace(data=table, name_offsets=offsets)
    return write(elf._replace(sections=tuple(sections)))


def there_and_back(data, via):
    binary = bifconv.load(data)
    there = bifconv.load(bifconv.convert(binary, via).binary.to_bytes())
    return bifconv.convert(there, binary.version).binary.to_bytes()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["amdil", "cpu"])
def test_a_round_trip_keeps_any_order(family, seed):
    usual = make(["a", "ba"], family=family, source="text", compile_options="-O").to_bytes()
    data = shuffled(usual, seed)
    assert data != usual
    assert Outside(data).symbols == Outside(usual).symbols
    assert there_and_back(data, "3.0") == data


@real_bifs("amdil", "cpu")
def test_so_does_that_of_a_real_file(expected):
    usual = real(expected["file"]).read_bytes()
    if bifconv.load(usual).version < "3":
        data = shuffled(usual, 1)
        assert there_and_back(data, "3.1") == data


def test_so_does_that_of_a_file_that_llvm_has_laid_out(tmp_path):
    (tmp_path / "in").write_bytes(make(["a", "ba"]).to_bytes())
    run_tool("llvm-objcopy-14", tmp_path / "in", tmp_path / "out")
    data = (tmp_path / "out").read_bytes()
    assert there_and_back(data, "3.0") == data


def test_a_removed_name_leaves_the_file():
    data = shuffled(make(["keep", "secret"], source="text").to_bytes(), 1)
    editor = ElfEditor(read(data))
    editor.remove_section(editor.find(".source"))
    for number, symbol in list(editor.symbols.items()):
        if "secret" in symbol.name:
            editor.remove_symbol(number)
    editor.add_symbol(Symbol("new"), None)
    before, after = Outside(data), Outside(write(editor.finish()))
    for table, gone, new in ((".shstrtab", b".source", []), (".strtab", b"secret", [b"new"])):
        kept = [name for name in before.sections[table].split(b"\0")[:-1] if gone not in name]
        assert after.sections[table].split(b"\0") == [*kept, *new, b""]


SHARED = Section("", b"\0zz\0.rel.text\0spare\0xxaa\0\0", name_offsets=(0, 8, 4, 22, 1))
NAMES = ["", ".text", ".rel.text", "aa", "zz"]


@pytest.mark.parametrize(
    ("number", "name", "table"),
    [
        (1, ".code", b"\0zz\0.rel.text\0.code\0spare\0xxaa\0\0"),
        (2, ".r", b"\0zz\0.r\0.text\0spare\0xxaa\0\0"),
        (2, ".rela.text", b"\0zz\0.rela.text\0spare\0xxaa\0\0"),
        (3, "b", b"\0zz\0.rel.text\0spare\0xxb\0\0"),
        (4, "y", b"\0y\0.rel.text\0spare\0xxaa\0\0"),
        (0, "n", b"\0n\0zz\0.rel.text\0spare\0xxaa\0\0"),
    ],
)
def test_a_renamed_name_keeps_its_place_and_comes_back(number, name, table):
    there = edited(SHARED, [*NAMES[:number], name, *NAMES[number + 1 :]], SHARED.name_offsets)
    assert there.data == table
    assert edited(there, NAMES, there.name_offsets) == SHARED


def test_removing_a_name_keeps_the_one_that_shared_its_end():
    table = edited(SHARED, ["", ".text", "new", "zz"], [0, 8, None, 1])
    assert table.data == b"\0zz\0.text\0new\0spare\0xx\0\0"


def test_a_spare_copy_of_a_removed_name_goes_too():
    old = Section("", b"\0gone\0a\0gone\0", name_offsets=(0, 6, 1))
    assert edited(old, ["", "a"], [0, 6]).data == b"\0a\0"


WORDS = st.text("ab", max_size=3)


@given(st.lists(WORDS, min_size=1), WORDS, st.data())
def test_every_name_reads_back_whatever_the_edit(strings, unterminated, choose):
    data = "".join(f"{string}\0" for string in strings).encode()
    offsets = choose.draw(st.lists(st.integers(0, len(data) - 1), min_size=1))
    old = Section("", data + unterminated.encode(), name_offsets=tuple(offsets))
    assert edited(old, [c_string(data, offset) for offset in offsets], offsets) == old
    uses = choose.draw(st.lists(st.tuples(WORDS, st.sampled_from([None, *offsets]))))
    names = [name for name, _ in uses]
    new = edited(old, names, [offset for _, offset in uses])
    assert string_table(names, new) == (new.data, new.name_offsets)
    assert [c_string(new.data, offset) for offset in new.name_offsets] == names


def test_a_description_that_no_longer_matches_its_table_gets_a_drivers():
    table, offsets = string_table(
        ["", "b", "c"], Section("", b"\0b\0a\0s\0", name_offsets=(0, 3, 1))
    )
    assert (table, offsets) == (b"\0b\0c\0s\0", [0, 1, 3])
