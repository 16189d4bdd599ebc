import pytest

import bifconv
from tests.support import Outside, essence, fixture, make, real, real_bifs

NOP = bytes.fromhex("000080bf")
FORMS = [
    {"version": "2.1"},
    {"version": "3.0"},
    {"version": "3.0", "family": "hsail"},
    {"version": "3.1", "family": "hsail"},
]


@real_bifs("amdil", "hsail")
def test_new_code_in_real_files(expected):
    binary = bifconv.load(real(expected["file"]))
    for kernel in binary.kernels[:1] if "hsail-sim" not in expected["file"] else ():
        assert bifconv.replace_kernel(binary, kernel.name, code=kernel.code) == binary
        for code in (NOP, kernel.code + NOP * 333):
            new = bifconv.replace_kernel(binary, kernel.name, code=code, allow_loss=True)
            assert new.kernel(kernel.name).code == code
            assert essence(new)[1:] == essence(binary)[1:]
            assert bifconv.check(new).findings == []
            if binary.family == "amdil":
                image = Outside(Outside(new).symbols[f"__OpenCL_{kernel.name}_kernel"][1])
                assert image.sections[".text"] == code
                assert (
                    [*image.elf.iter_segments()][-1]
                    .data()
                    .startswith(code + image.sections[".data"])
                )
                assert bifconv.replace_kernel(new, kernel.name, code=kernel.code) == binary


@pytest.mark.parametrize("keys", FORMS)
def test_an_edit_gives_what_building_would(keys):
    def built(*first):
        return make([*first, {"name": "b", "code": NOP * 3}], **keys)

    assert bifconv.replace_kernel(built("a"), "a", code=NOP * 100) == built(
        {"name": "a", "code": NOP * 100}
    )
    donor = built({"name": "a", "args": ["int n"], "vgprs": 40, "code": NOP * 70})
    assert bifconv.replace_kernel(built("a"), "a", donor) == donor
    assert essence(bifconv.remove_kernel(built("a"), "a")) == essence(built())
    assert b"_a_" not in bifconv.remove_kernel(built("a"), "a").to_bytes()


def test_relocations_follow_their_kernel_and_are_never_left_dangling():
    binary = bifconv.load(real("clrx/samplers4.32.clo.regen"))
    first, second = binary.kernels
    with pytest.raises(bifconv.LossError, match="5 relocations"):
        bifconv.replace_kernel(binary, first.name, code=NOP * 200)

    def in_second(bif):
        start = next(d.offset for d in bif.code_object.definitions if second.name in d.name)
        patches = [
            r for r in bif.code_object.relocations if r.section == ".hsatext" and r.offset >= start
        ]
        return start % 256, [(r.offset - start, r.symbol, r.addend) for r in patches]

    for new in (
        bifconv.replace_kernel(binary, first.name, code=NOP * 200, allow_loss=True),
        bifconv.remove_kernel(binary, first.name),
    ):
        assert in_second(new) == in_second(binary)
        assert new.code_object.initialisers == binary.code_object.initialisers


def test_il_as_an_editor_saves_it_reaches_the_alias_too():
    new = bifconv.replace_kernel(make(version="3.0"), "add", il=b"\xef\xbb\xbfil_cs_2_0\r\nend\r\n")
    symbols = Outside(new).symbols
    assert (
        symbols["__AMDIL_add_text"]
        == symbols["__OpenCL_add_amdil"]
        == (".internal", b"il_cs_2_0\nend\n")
    )


def test_new_metadata_moves_the_header_with_it():
    wanted = make([{"name": "add", "args": ["int n"], "lds": 512}]).kernels[0]
    saved = b"\r\n" + wanted.parts["metadata"].replace(b"\n", b"\r\n\r\n")
    [kernel] = bifconv.replace_kernel(make(), "add", metadata=saved).kernels
    assert (kernel.parts["metadata"], kernel.parts["header"]) == (
        wanted.parts["metadata"],
        wanted.parts["header"],
    )
    with pytest.raises(bifconv.DamagedError, match="the new metadata: line 1"):
        bifconv.replace_kernel(make(), "add", metadata="hello")


def test_the_hidden_count_is_one_word():
    binary = bifconv.load(real("decompiler/copy_x.bin"))
    old, new = binary.to_bytes(), bifconv.replace_kernel(binary, "copy_x", hidden_args=3).to_bytes()
    assert [
        (at - 1347, a, b) for at, (a, b) in enumerate(zip(old, new, strict=True)) if a != b
    ] == [(216, 6, 3)]
    with pytest.raises(bifconv.RefusedError, match=r"convert to 3\.1"):
        bifconv.replace_kernel(make(version="3.0", family="hsail"), "add", hidden_args=3)


def test_a_name_that_matches_nothing_lists_the_kernels():
    with pytest.raises(bifconv.UsageError, match="its kernels are: a, b"):
        bifconv.replace_kernel(make(["a", "b"]), "c", code=NOP)


def test_parts():
    binary = fixture("everything")
    assert bifconv.replace_part(binary, "source", b"new").source == "new"
    assert bifconv.replace_part(binary, "constants", b"abc", owner=5).constants[5] == b"abc"
    longer = bifconv.replace_part(binary, "compile_options", b"-O0 " * 50)
    assert (longer.compile_options, longer.link_options, longer.stamp) == (
        "-O0 " * 50,
        binary.link_options,
        binary.stamp,
    )
    assert bifconv.remove_part(binary, "il", owner="add").kernels[0].il is None
    assert b"kernel void" not in bifconv.remove_part(binary, "source").to_bytes()
    with pytest.raises(bifconv.UsageError, match="it has no llvmir"):
        bifconv.remove_part(binary, "llvmir")


def test_a_payload_that_two_kernels_share_changes_for_one():
    shared = {"name": "__OpenCL_b_header", "section": ".rodata", "alias_of": "__OpenCL_a_header"}
    binary = make(["a", {"name": "b", "parts": {"header": None}}], symbols=[shared])
    a, b = bifconv.replace_part(binary, "header", b"new", owner="a").kernels
    assert (a.parts["header"], b.parts["header"]) == (b"new", binary.kernel("b").parts["header"])
