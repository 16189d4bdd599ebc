import struct

import pytest

import bifconv
from tests.support import Outside, essence, make, real, real_bifs, run_tool

REFUSED = {
    **dict.fromkeys(
        ("clrx/argtypes.clo", "clrx/atomics", "clrx/samplers4"), "data, samplers or relocations"
    ),
    "clrx/simplecopy": "work_group_size_hint",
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
    assert essence(source) == essence(there) == essence(back)
    assert bifconv.check(there).findings == bifconv.check(back).findings == []
    if source.kernels:
        assert [difference.field for difference in bifconv.diff(source, there)] == ["version"]
        packed = there if other == "3.1" else back
        (tmp_path / "inner").write_bytes(Outside(packed).sections[".text"])
        listing = run_tool("llvm-readelf-14", "-hlSsnW", tmp_path / "inner")
        assert "Major: 7, Minor: 0, Stepping: 0" in listing
        assert all(f"&__OpenCL_{kernel.name}_kernel\n" in listing for kernel in source.kernels)


def test_packing_gives_what_the_next_driver_made():
    ours = Outside(bifconv.convert(bifconv.load(real("clrx/test3-15_7.clo")), "3.1").binary)
    theirs = Outside(real("clrx/test3-15_11.clo").read_bytes())
    assert (ours.symbol_names, ours.section_names) == (theirs.symbol_names, theirs.section_names)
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


def test_a_round_trip_from_3_0_loses_only_the_statistics():
    source = bifconv.load(real("clrx/test3-15_7.clo"))
    packed, changes = bifconv.convert(source, "3.1")
    assert "dropped the instruction statistics of 1 kernel" in changes
    old, new = Outside(source).symbols, Outside(bifconv.convert(packed, "3.0").binary).symbols
    name = "__ISA_&__OpenCL_Piper_kernel_binary"
    record = bytearray(old[name][1])
    for offset in (4, 0x24, 0x28, 0x2C, 0x34):
        record[offset : offset + 4] = bytes(4)
    assert new == old | {name: (".text", bytes(record))}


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
