import pytest

import bifconv
from tests.editing.support import END, FORMS, NOP
from tests.support import Outside, essence, fixture, make, real, real_bifs


@real_bifs("amdil", "hsail")
def test_new_code_in_real_files(expected):
    binary = bifconv.load(real(expected["file"]))
    for kernel in binary.kernels[:1] if "hsail-sim" not in expected["file"] else ():
        assert bifconv.replace_kernel(binary, kernel.name, code=kernel.code) == binary
        ending = make(chip=binary.chip).kernels[0].code if kernel.sgprs is None else END
        for code in (ending, kernel.code + NOP * 334):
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
        return make([*first, {"name": "b", "code": NOP * 3 + END}], **keys)

    assert bifconv.replace_kernel(built("a"), "a", code=NOP * 100 + END) == built(
        {"name": "a", "code": NOP * 100 + END}
    )
    donor = built({"name": "a", "args": ["int n"], "vgprs": 40, "code": NOP * 70 + END})
    assert bifconv.replace_kernel(built("a"), "a", donor) == donor
    assert essence(bifconv.remove_kernel(built("a"), "a")) == essence(built())
    assert b"_a_" not in bifconv.remove_kernel(built("a"), "a").to_bytes()


def test_relocations_follow_their_kernel_and_are_never_left_dangling():
    binary = bifconv.load(real("clrx/samplers4.32.clo.regen"))
    first, second = binary.kernels
    with pytest.raises(bifconv.LossError, match="5 relocations"):
        bifconv.replace_kernel(binary, first.name, code=NOP * 200 + END)

    def in_second(bif):
        start = next(d.offset for d in bif.code_object.definitions if second.name in d.name)
        patches = [
            r for r in bif.code_object.relocations if r.section == ".hsatext" and r.offset >= start
        ]
        return start % 256, [(r.offset - start, r.symbol, r.addend) for r in patches]

    for new in (
        bifconv.replace_kernel(binary, first.name, code=NOP * 200 + END, allow_loss=True),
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
    new = b"\x10" + binary.kernel("a").parts["header"][1:]
    a, b = bifconv.replace_part(binary, "header", new, owner="a").kernels
    assert (a.parts["header"], b.parts["header"]) == (new, binary.kernel("b").parts["header"])
    assert a.parts["header"] != b.parts["header"]


@pytest.mark.parametrize("version", ["2.1", "3.0"])
def test_the_listing_of_a_cpu_file_goes_and_its_kernels_stay(version):
    binary = make(["a", "b"], version=version, family="cpu")
    listed = bifconv.replace_part(binary, "assembly", b"<listing>")
    new = bifconv.remove_part(listed, "assembly")
    assert b"<listing>" not in new.to_bytes()
    assert essence(new) == essence(binary)
    assert bifconv.check(new).ok
    with pytest.raises(bifconv.RefusedError, match="inside the x86 image"):
        bifconv.replace_part(binary, "metadata", b"1234", owner="a")


@pytest.mark.parametrize("owner", ["02", " 2", 2])
def test_one_buffer_has_one_symbol_however_its_number_is_spelt(owner):
    new = bifconv.replace_part(make(constants={2: b"old!"}), "constants", b"new!", owner=owner)
    assert [name for name in Outside(new).symbol_names if "global" in name] == ["__OpenCL_2_global"]
    assert new.constants == {2: b"new!"}


def test_a_part_that_a_kernel_needs_is_a_loss():
    with pytest.raises(bifconv.LossError, match="everything that could be loaded of add"):
        bifconv.remove_part(make(), "header", owner="add")
    [kernel] = bifconv.remove_part(make(), "header", owner="add", allow_loss=True).kernels
    assert "header" not in kernel.parts
    needy = make([{"name": "k", "metadata": ["memory:datareqd"]}], constants={2: b"1234"})
    with pytest.raises(bifconv.RefusedError, match="missing-constants"):
        bifconv.remove_part(needy, "constants", owner=2)


def test_more_hidden_arguments_than_the_runtime_takes():
    binary = make([{"name": "k", "args": ["int a", "int b"]}], version="3.1", family="hsail")
    with pytest.raises(bifconv.RefusedError, match="hidden-limit"):
        bifconv.replace_kernel(binary, "k", hidden_args=7)
    with pytest.raises(bifconv.UsageError, match="so 9 cannot be hidden"):
        bifconv.replace_kernel(binary, "k", hidden_args=9)
