import io
import json
from contextlib import suppress

import pytest

import bifconv
from bifconv.elf.notes import Note, write_notes
from tests.support import VERSIONS, Outside, fixture, fixture_set, make, real, real_bifs, validator


def content_fields(a, b):
    return [found.field for found in bifconv.diff(a, b, ignore_version=True)]


def conversions(binary):
    for version in VERSIONS:
        for aliases in (True, False):
            with suppress(bifconv.BifError):
                yield bifconv.convert(binary, version, runtime_aliases=aliases).binary.to_bytes()


@real_bifs()
def test_no_conversion_of_a_real_file_changes_its_content(expected):
    binary = bifconv.load(real(expected["file"]))
    converted = set(conversions(binary))
    assert converted
    for data in converted:
        assert content_fields(binary, data) == []


def test_no_conversion_of_a_fixture_changes_its_content():
    compared = 0
    for name, made in fixture_set().items():
        with suppress(bifconv.TruncatedError, bifconv.DamagedError):
            for data in set(conversions(bifconv.load(made.data))):
                assert content_fields(made.data, data) == [], name
                compared += 1
    assert compared > 150


@real_bifs("amdil", "cpu")
def test_a_file_and_its_conversion_differ_in_version_alone(expected):
    binary = bifconv.load(real(expected["file"]))
    assert bifconv.diff(binary, binary) == []
    assert bifconv.diff(binary, bifconv.convert(binary, "3.1").binary) == [
        (None, "version", "2.1", "3.0")
    ]


def test_a_code_object_that_is_only_packed_anew():
    source = bifconv.load(real("clrx/test3-15_11.clo"))
    back = bifconv.convert(bifconv.convert(source, "3.0").binary, "3.1").binary
    assert bifconv.diff(source, back) == []


def test_two_builds():
    old = make([{"name": "k", "args": ["int n"], "vgprs": 8}, "gone"], compile_options="-O2")
    kernel = {
        "name": "k",
        "args": ["uint n", "float x"],
        "vgprs": 90,
        "scratch": 64,
        "code": bytes(8),
    }
    new = make(
        [kernel | {"image": {"program_info": {"float_mode": 240}}}],
        compile_options="-O0",
        stamp="later",
    )
    found = {(d.kernel, d.field): (d.a, d.b) for d in bifconv.diff(old, new)}
    assert found[None, "compile_options"] == ("-O2", "-O0")
    assert found[None, "producer"][1] == "later"
    assert found["k", "argument 0"] == ("int n", "uint n")
    assert found["k", "argument 1"] == (None, "float x")
    assert (found["k", "vgprs"], found["k", "scratch"], found["k", "code_size"]) == (
        (8, 90),
        (0, 64),
        (4, 8),
    )
    assert found["k", "program_info.float_mode"] == (192, 240)
    assert found["gone", "kernel"] == ("present", None)


def test_files_whose_bytes_differ_are_never_called_the_same():
    assert [d.field for d in bifconv.diff(make(), make(layout={"tail": b"x"}))] == ["other bytes"]


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        (b":i32:1:1:16", b":u32:1:1:16", "argument 1 element"),
        (b":i32:1:1:16", b":i32:1:1:32", "argument 1 offset"),
        (b":uav:12:", b":uav:13:", "argument 0 resource_id"),
        (b";uniqueid:1024", b";uniqueid:1025", "metadata.uniqueid"),
    ],
)
def test_a_change_of_version_hides_nothing(old, new, field):
    data = make([{"name": "k", "args": ["global int* p", "int n"]}]).to_bytes()
    assert old in data
    changed = bifconv.convert(bifconv.load(data.replace(old, new)), "3.0").binary
    assert [found.field for found in bifconv.diff(data, changed)] == ["version", field]


def test_constant_data_of_a_code_object_is_compared():
    binary = fixture("hsail-data")
    inner = binary.code_object.to_bytes()
    variable = next(d for d in binary.code_object.definitions if d.kind == "variable")
    section = Outside(inner).elf.get_section_by_name(variable.section)
    data = bytearray(binary.to_bytes())
    data[data.index(inner) + section["sh_offset"] + variable.offset] ^= 1
    assert content_fields(binary, data) == [f"code object symbol {variable.name}"]


def test_text_that_is_not_what_the_record_said():
    record = fixture("binary-metadata")
    text = bifconv.convert(record, "2.1").binary.to_bytes()
    assert content_fields(record, text) == []
    assert content_fields(record, text.replace(b";privateid:", b";privatxid:")) == [
        "metadata.privateid",
        "metadata.privatxid",
    ]


def test_our_own_note_is_no_content_and_any_other_is():
    def with_note(owner):
        data = write_notes([Note(owner, 1, b"1234")], 4)
        return make(sections=[{"name": ".note", "data": data}])

    assert content_fields(make(), with_note(b"bifconv\0")) == []
    assert content_fields(make(), with_note(b"another\0")) == ["section .note"]


def test_a_hint_in_our_note_is_content():
    source = fixture("metadata-sizes")
    with_note = bifconv.convert(source, "3.0").binary.to_bytes()
    assert content_fields(source, with_note) == []
    other_hint = with_note.replace(b'"vector_hint":"6', b'"vector_hint":"7')
    assert content_fields(source, other_hint) == ["metadata.vth"]
    assert content_fields(with_note, other_hint) == ["metadata.vth"]


def test_a_debugil_section_must_repeat_the_debug_il():
    def with_section(data):
        symbol = {"name": "__debugil_text", "section": ".internal", "data": b"il"}
        sections = [{"name": ".debugil", "data": data}] if data else []
        return make(version="3.0", symbols=[symbol], sections=sections)

    assert content_fields(with_section(None), with_section(b"il")) == []
    assert content_fields(with_section(None), with_section(b"IL")) == ["copy 2 of debug_il"]


def test_layout_is_a_difference_only_with_the_version():
    pair = fixture("amdil-3.0-32-tahiti"), fixture("no-aliases")
    assert content_fields(*pair) == []
    assert [found.field for found in bifconv.diff(*pair)] == ["other bytes"]


def test_paths_bytes_and_open_files(tmp_path):
    data = make().to_bytes()
    (tmp_path / "a").write_bytes(data)
    assert bifconv.diff(tmp_path / "a", io.BytesIO(data)) == bifconv.diff(data, make()) == []


def test_any_two_fixtures_have_differences_that_json_can_hold():
    binaries = [fixture(name) for name in ("everything", "hsail-data", "code-object-2", "plain")]
    binaries += [fixture("cpu-3.0-64"), bifconv.load(make().kernels[0].parts["image"])]
    for a in binaries:
        for b in binaries:
            found = [difference._asdict() for difference in bifconv.diff(a, b)]
            line = json.dumps({"diff_version": 1, "a": "a", "b": "b", "differences": found})
            validator("diff").validate(json.loads(line))
            assert bool(found) == (a is not b)


def test_a_bundle_and_its_compressed_form():
    assert bifconv.diff(fixture("plain"), fixture("ccob2-zstd")) == [
        (None, "version", None, "ccob2")
    ]
