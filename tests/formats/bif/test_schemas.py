import contextlib
import io
import random

import construct as cs
import pytest

import bifconv
from bifconv.structs.elf import SHT_NOBITS
from tests.support import ROOT, Outside, fixture_set, make, real

SCHEMAS = {"2.0": bifconv.Bif20, "2.1": bifconv.Bif21, "3.0": bifconv.Bif30, "3.1": bifconv.Bif31}


def compare_with_reader(data):
    """The versions that both the reader and the schemas accept `data` as."""
    try:
        binary = bifconv.load(data)
    except bifconv.BifError:
        binary = None
    versions = binary.versions if isinstance(binary, bifconv.Bif) else ()
    for version, schema in SCHEMAS.items():
        if version not in versions:
            with pytest.raises(cs.ConstructError):
                schema.parse(data)
            continue
        parsed = schema.parse(data)
        assert (parsed.family, parsed.bits) == (binary.family, binary.bits)
        assert parsed.header == binary.elf.header._asdict()
        assert [
            (s.name, s.data, s.sh_type, s.sh_flags, s.sh_link, s.sh_addralign)
            for s in parsed.sections
        ] == [(s.name, s.data, s.type, s.flags, s.link, s.align) for s in binary.sections]
        assert [
            (s.name, s.st_value, s.st_size, s.st_info, s.st_other, s.st_shndx, s.data)
            for s in parsed.symbols
        ] == [(*symbol, binary.elf.payload(symbol)) for symbol in binary.symbols]
        parts = {(part.part, part.owner, part.data) for part in parsed.parts}
        assert parts == set(binary.parts())
    return versions


def test_the_reader_agrees_on_every_fixture():
    files = [fixture.data for fixture in fixture_set().values()]
    files += [path.read_bytes() for path in (ROOT / "fixtures").glob("*.bin")]
    seen = set(map(compare_with_reader, files))
    assert seen == {(), ("2.0",), ("2.1",), ("3.0",), ("3.1",), ("3.0", "3.1")}


def test_the_reader_agrees_on_every_real_file():
    files = [path.read_bytes() for path in real().glob("*/*") if path.is_file()]
    assert sum(bool(compare_with_reader(data)) for data in files) > 50


def test_pyelftools_agrees():
    data = make(["a", "b"], version="3.0", bits=64, source="text").to_bytes()
    parsed, outside = bifconv.Bif30.parse(data), Outside(data)
    assert {section.name: section.data for section in parsed.sections} == outside.sections
    assert {symbol.name: symbol.data for symbol in parsed.symbols[1:]} == {
        name: payload for name, (_, payload) in outside.symbols.items()
    }


def test_files_and_streams_and_printing():
    path = ROOT / "fixtures/add.bin"
    parsed = bifconv.Bif21.parse_file(path)
    stream = io.BytesIO(b"before" + path.read_bytes())
    stream.seek(6)
    assert bifconv.Bif21.parse_stream(stream) == parsed == bifconv.Bif21.parse(path.read_bytes())
    assert "name = '__OpenCL_add_kernel'" in str(parsed).replace("u'", "'")
    assert {"header", "sections", "symbols", "parts"} < {f.name for f in bifconv.Bif21.subcons}
    with pytest.raises(cs.ConstructError, match="only parses"):
        bifconv.Bif21.build(parsed)


def test_a_truncated_file_is_refused():
    data = make().to_bytes()
    for length in (*range(60), *range(60, len(data), 97), len(data) - 1):
        with pytest.raises(cs.ConstructError):
            bifconv.Bif21.parse(data[:length])


def test_the_x86_image_inside_a_bif_is_not_one():
    image = make(family="cpu", version="3.0").part("cpu_image")
    with pytest.raises(cs.ConstructError, match="not a BIF"):
        bifconv.Bif30.parse(image)


def test_a_section_without_bytes_may_claim_any_size():
    overrides = {"sections": {".comment": {"sh_type": SHT_NOBITS, "sh_size": 1 << 31}}}
    assert compare_with_reader(make(overrides=overrides).to_bytes()) == ("2.1",)


@pytest.mark.parametrize("bits", [32, 64])
def test_damage_raises_nothing_but_a_construct_error(bits):
    data, choice = make(bits=bits).to_bytes(), random.Random(bits)
    parsed = 0
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[choice.randrange(-450, 300)] = choice.choice((0, 1, 3, 0x7F, 0xFF))
        with contextlib.suppress(cs.ConstructError):
            parsed += bool(bifconv.Bif21.parse(bytes(damaged)))
    assert 0 < parsed < 300
