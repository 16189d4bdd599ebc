import json
import struct
import tracemalloc
from hashlib import sha256

import pytest

import bifconv
from tests.support import Outside, essence, make, real, real_bifs, run_tool

REFUSED = {
    **dict.fromkeys(
        ("clrx/argtypes.clo", "clrx/atomics", "clrx/samplers4"), "data, samplers or relocations"
    ),
    "decompiler/": "chip id",
    "hsail-sim/VectorCopy.4": "no amd_kernel_code_t",
}


@real_bifs("hsail")
def test_real_files_go_both_ways_or_are_refused_with_the_reason(expected, tmp_path):
    source = bifconv.load(real(expected["file"]))
    other = {"3.0": "3.1", "3.1": "3.0"}[source.version]
    assert bifconv.convert(source, source.version) == (source, [])
    for start, reason in REFUSED.items():
        if expected["file"].startswith(start):
            with pytest.raises(bifconv.RefusedError, match=reason):
                bifconv.convert(source, other)
            return
    there = bifconv.convert(source, other).binary
    back = bifconv.convert(there, source.version).binary
    assert back.to_bytes() == source.to_bytes()
    assert essence(source) == essence(there)
    assert bifconv.check(there).findings == []
    if source.kernels:
        assert [difference.field for difference in bifconv.diff(source, there)] == ["version"]
    if source.kernels and other == "3.1":
        (tmp_path / "inner").write_bytes(Outside(there).sections[".text"])
        listing = run_tool("llvm-readelf-14", "-hlSsnW", tmp_path / "inner")
        assert "Major: 7, Minor: 0, Stepping: 0" in listing
        assert all(f"&__OpenCL_{kernel.name}_kernel\n" in listing for kernel in source.kernels)


def test_packing_gives_what_the_next_driver_made():
    ours = Outside(bifconv.convert(real("clrx/test3-15_7.clo"), "3.1", driver="1912.5").binary)
    theirs = Outside(real("clrx/test3-15_11.clo").read_bytes())
    assert (ours.symbol_names, ours.section_names) == (
        theirs.symbol_names,
        [*theirs.section_names, ".note"],
    )
    inner, reference = Outside(ours.sections[".text"]), Outside(theirs.sections[".text"])
    assert inner.section_names == reference.section_names
    for field in ("p_type", "p_flags", "p_offset", "p_align"):
        assert inner.elf.get_segment(0)[field] == reference.elf.get_segment(0)[field]
    metadata = ours.symbols["__OpenCL_&__OpenCL_Piper_kernel_metadata"][1]
    assert struct.unpack_from("<QQ", metadata) + struct.unpack_from("<I", metadata, 216) == (
        224,
        1807,
        6,
    )


def counted(name, instructions=7):
    return {"name": name, "args": ["int n"], "compiler_record": {4: instructions}}


def hsail(kernels, version="3.0", **keys):
    return make(kernels, version=version, family="hsail", **keys)


def note_of(binary):
    """Our note as pyelftools finds it."""
    section = Outside(binary).elf.get_section_by_name(".note")
    notes = (
        [note for note in section.iter_notes() if note["n_name"] == "bifconv"] if section else []
    )
    return json.loads(notes[0]["n_descdata"]) if notes else None


def struct_size(binary):
    return struct.unpack_from("<I", binary.kernels[0].parts["metadata"])[0]


@pytest.mark.parametrize(
    ("bits", "driver", "size"),
    [(64, None, 272), (64, "1912.5", 224), (64, 2482, 272), (32, None, 164)],
)
@pytest.mark.parametrize("kernel", ["k", counted("k")])
def test_the_metadata_has_the_form_that_the_driver_reads(kernel, bits, driver, size):
    source = hsail([kernel], bits=bits)
    packed = bifconv.convert(source, "3.1", driver=driver).binary
    assert struct_size(packed) == size
    assert bifconv.check(packed, driver=driver).ok
    assert bifconv.convert(packed, "3.0").binary == source


def test_a_driver_that_reads_the_other_version_is_refused():
    with pytest.raises(bifconv.RefusedError, match=r"driver 1800 reads HSAIL code of 3\.0"):
        bifconv.convert(hsail(["k"]), "3.1", driver="1800")


def test_the_note_has_facts_and_only_where_there_are_some():
    assert note_of(bifconv.convert(hsail(["k"]), "3.1").binary) is None
    [facts] = note_of(bifconv.convert(hsail([counted("k"), "plain"]), "3.1").binary)["kernels"]
    assert (facts["name"], facts["compiler_record"]) == ("k", {"4": 7})


STORED_NOTE = (
    b'{"kernels":[{"name":"k","code_sha256":"%s","compiler_record":{"4":730}}],'
    b'"code_object":{"layout":"usual"}}'
)


def with_note(data, version=1):
    note = struct.pack("<III", 8, len(data), version) + b"bifconv\0" + data + bytes(-len(data) % 4)
    return hsail(["k"], "3.1", sections=[{"name": ".note", "type": "note", "data": note}])


def test_a_note_of_version_1_is_read_unless_the_code_has_changed():
    digest = sha256(hsail(["k"], "3.1").kernels[0].parts["image"]).hexdigest()[:16]
    for stated, count in ((digest, 730), ("0" * 16, 0)):
        back = bifconv.convert(with_note(STORED_NOTE % stated.encode()), "3.0").binary
        assert struct.unpack_from("<I", back.kernels[0].parts["image"], 4) == (count,)


@pytest.mark.parametrize(
    ("data", "version", "reason"),
    [
        (b"{}", 2, "note has version 2"),
        (b"{", 1, "bifconv's note in .note: its data: Invalid JSON"),
        ((STORED_NOTE % b"0").replace(b'"4"', b'"9999"'), 1, "compiler_record"),
    ],
)
def test_a_note_that_cannot_be_read_is_named(data, version, reason):
    with pytest.raises(bifconv.BifError, match=reason):
        bifconv.convert(with_note(data, version), "3.0")


def test_hints_and_the_finalizers_notes_come_back():
    record = {"size": 272, "vector_hint": "float4", "fields": {"hint_x": 8, "waves_hint": 2}}
    notes = {"extra_notes": [{"type": "options", "data": b"\2\0-g"}]}
    source = hsail([{"name": "k", "metadata": {"record": record}}], "3.1", code_object=notes)
    unpacked = bifconv.convert(source, "3.0").binary
    assert struct_size(unpacked) == 216
    assert [difference.field for difference in bifconv.diff(source, unpacked)] == ["version"]
    assert bifconv.convert(unpacked, "3.1").binary == source
    with pytest.raises(bifconv.LossError, match="vec_type_hint of k"):
        bifconv.convert(unpacked, "3.1", driver="1912.5")


@pytest.mark.parametrize(
    "keys",
    [
        {"layout": {"order": ["compile_options", "image 1", "stamp", "image 0", "metadata"]}},
        {"stamp": None},
        {"sections": [{"name": ".note", "type": "note", "data": struct.pack("<III", 0, 0, 5)}]},
    ],
)
def test_another_producers_layout_comes_back(keys):
    source = hsail([counted("a"), counted("b")], **keys)
    assert bifconv.convert(bifconv.convert(source, "3.1").binary, "3.0").binary == source


def test_strip_drops_the_note_and_an_edit_drops_its_kernels_facts():
    packed = bifconv.convert(hsail([counted("a"), counted("b", 9)]), "3.1").binary
    assert ".note" not in Outside(bifconv.strip(packed).binary).sections
    for edited in (
        bifconv.replace_kernel(packed, "a", vgprs=20),
        bifconv.replace_kernel(packed, "a", rename="c"),
        bifconv.remove_kernel(packed, "a"),
    ):
        assert [facts["name"] for facts in note_of(edited)["kernels"]] == ["b"]
        image = bifconv.convert(edited, "3.0").binary.kernel("b").parts["image"]
        assert struct.unpack_from("<I", image, 4) == (9,)


@pytest.mark.parametrize(
    ("version", "keys", "error", "reason"),
    [
        ("3.0", {"parts": {"loader_map": b"x"}}, bifconv.RefusedError, "__Loader_Map"),
        (
            "3.0",
            {"kernels": [{"name": "k", "compiler_record": {0x500: 1}}]},
            bifconv.LossError,
            "0x500",
        ),
        (
            "3.0",
            {"symbols": [{"name": None, "section": ".text", "data": b"x"}]},
            bifconv.LossError,
            "1 byte of",
        ),
        (
            "3.1",
            {"code_object": {"extra_notes": [{"type": 101}]}},
            bifconv.LossError,
            "note of type 101",
        ),
        (
            "3.1",
            {"kernels": [{"name": "k", "metadata": {"record": {"fields": {"hidden_count": 2}}}}]},
            bifconv.LossError,
            "hidden",
        ),
    ],
)
def test_what_the_other_version_has_no_place_for(version, keys, error, reason):
    with pytest.raises(error, match=reason):
        bifconv.convert(
            make(version=version, family="hsail", **keys), {"3.0": "3.1", "3.1": "3.0"}[version]
        )


@pytest.mark.parametrize(("old", "new"), [("3.0", "3.1"), ("3.1", "3.0")])
def test_large_code_is_copied_once(old, new):
    code = bytes.fromhex("000081bf") * (1 << 17)
    kernels = [{"name": f"k{n}", "code": code + n.to_bytes(4, "little")} for n in range(32)]
    binary = make(kernels, version=old, family="hsail")
    converted = bifconv.convert(binary, new).binary
    assert [k.code for k in converted.kernels] == [k["code"] for k in kernels]
    assert bifconv.convert(converted, old).binary.to_bytes() == binary.to_bytes()
    tracemalloc.start()
    bifconv.convert(binary.to_bytes(), new)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * len(binary.to_bytes())
