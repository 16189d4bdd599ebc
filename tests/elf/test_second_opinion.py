import io
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv.elf.body import LARGE
from bifconv.elf.reader import read
from bifconv.elf.second_opinion import first_disagreement, to_lief
from tests.support import ROOT, Outside, fixture_set, make, real

SIZES = pytest.mark.parametrize("source", ["short", "x" * LARGE], ids=["small", "large"])


def changed(items, index, **fields):
    return (*items[:index], items[index]._replace(**fields), *items[index + 1 :])


def test_lief_agrees_on_every_real_file():
    files = [path.read_bytes() for path in real().glob("*/*")]
    verdicts = [first_disagreement(data, read(data)) for data in files if data[:4] == b"\x7fELF"]
    assert len(verdicts) > 100
    assert set(verdicts) == {None}


def test_lief_agrees_on_every_oddity():
    files = [item.data for name, item in fixture_set().items() if name.startswith("oddities/")]
    assert {first_disagreement(data, read(data)) for data in files} == {None}


@SIZES
@pytest.mark.parametrize("chip", ["Tahiti", "Devastator"])
def test_each_kind_of_disagreement_is_named(source, chip):
    data = make(source=source, chip=chip).to_bytes()
    elf = read(data)
    index = elf.find(".source")
    assert first_disagreement(data, elf) is None
    for fields in ({"name": "x"}, {"value": 7}, {"size": 7}, {"section": 1}, {"info": 9}):
        other = elf._replace(symbols=changed(elf.symbols, 1, **fields))
        assert first_disagreement(data, other) == "the symbol table"
    text = source.encode()
    for fields in ({"data": text[:-1] + b"?"}, {"data": text[:-1]}, {"data": b""}, {"flags": 1}):
        other = elf._replace(sections=changed(elf.sections, index, **fields))
        assert first_disagreement(data, other) == "section .source"
    for sections in (changed(elf.sections, index, name="x"), elf.sections[:-1]):
        assert first_disagreement(data, elf._replace(sections=sections)) == "the section table"


@SIZES
def test_a_wrong_offset_in_the_file_is_seen(source):
    good = make(source=source).to_bytes()
    bad = make(source=source, overrides={"sections": {".source": {"sh_offset": 60}}}).to_bytes()
    assert first_disagreement(bad, read(good)) == "section .source"


@pytest.mark.filterwarnings("ignore:.* is not a valid ARCH")
@pytest.mark.parametrize("chip", ["Tahiti", "Devastator"])
def test_to_lief_gives_what_pyelftools_sees(chip):
    data = make(chip=chip).to_bytes()
    parsed, outside = to_lief(data), Outside(data)
    assert {s.name: bytes(s.content) for s in parsed.sections} == outside.sections
    assert [symbol.name for symbol in parsed.symtab_symbols][1:] == outside.symbol_names
    machine = parsed.header.machine_type
    assert machine == 1021 if chip == "Tahiti" else machine.name == "NONE"


def test_to_lief_reads_segments_and_notes():
    data = bifconv.load(ROOT / "fixtures/hsail.bin")
    data = bifconv.convert(data, "3.1").binary.code_object.to_bytes()
    parsed = to_lief(data)
    assert len(parsed.segments) == Outside(data).elf.num_segments() > 0
    assert len(parsed.notes) > 0


def test_to_lief_reads_dynamic_symbols():
    image = fixture_set()["successors/code-object-2.hsaco"].data
    dynamic = ELFFile(io.BytesIO(image)).get_section_by_name(".dynsym")
    names = [symbol.name for symbol in dynamic.iter_symbols()]
    assert len(names) > 1
    parsed = to_lief(image)
    assert [symbol.name for symbol in parsed.dynamic_symbols] == names


def test_to_lief_refuses_a_truncated_file():
    with pytest.raises(bifconv.TruncatedError):
        to_lief(make().to_bytes()[:-1])


def test_looking_at_a_file_imports_no_lief():
    script = "import bifconv, sys; [bifconv.info(bifconv.load(p)) for p in sys.argv[1:]]"
    script += "; assert 'lief' not in sys.modules"
    files = [ROOT / "fixtures" / name for name in ("add.bin", "hsail.bin", "cpu.bin")]
    subprocess.run([sys.executable, "-c", script, *files], check=True)
