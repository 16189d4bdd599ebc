import pytest

import bifconv
from tests.rules.consumers.support import IR, actions, assert_verdict, header
from tests.support import make, real, real_bifs

DRIVER_OF_SIZE = {216: "1800", 224: "1912.5", 272: "2004.6", 164: "2004.6"}


def hsail(size=272, fields=None, names=("k",), **keys):
    record = {"size": size, "bits": keys.get("bits", 64), "fields": fields or {}}
    kernels = [{"name": name, "metadata": {"record": record}} for name in names]
    defaults = {"version": "3.1", "family": "hsail", "compile_options": "-cl-std=CL2.0"}
    return make(kernels, **defaults | keys)


@real_bifs("hsail")
def test_a_real_file_loads_on_the_drivers_that_wrote_its_form_and_no_others(expected):
    binary = bifconv.load(real(expected["file"]))
    sizes = {kernel.records["metadata"].header.struct_size for kernel in binary.kernels}
    own = DRIVER_OF_SIZE.get(min(sizes, default=0))
    for driver in set(DRIVER_OF_SIZE.values()):
        assert set(actions(binary, driver=driver)) == {"load" if driver == own else "reject"}


@pytest.mark.parametrize(
    ("keys", "driver", "action", "reason"),
    [
        ({}, None, "load", "only for drivers from 2004.6 on"),
        ({}, "1912.5", "reject", "272 bytes, and this driver reads 224"),
        ({}, "Catalyst 15.7", "reject", "it loads on drivers from 2004.6 on"),
        ({"size": 224}, None, "reject", "it loads on drivers from 1912.5 and before 2004.6"),
        ({"size": 224}, 1912.5, "load", "only for drivers from 1912.5 and before 2004.6"),
        ({"size": 164, "bits": 32}, None, "load", ""),
        ({"size": 216, "version": "3.0"}, None, "reject", "this driver reads 3.1"),
        ({"size": 216, "version": "3.0"}, 1800, "load", "from 1702 and before 1912.5"),
        ({"size": 224, "version": "3.0"}, 1800, "reject", "reads 216"),
        ({"size": 216, "version": "3.0"}, 1573, "reject", "needs .llvmir"),
        ({"size": 216, "version": "3.0", "llvmir": IR}, 1573, "load", "drivers before 1912.5"),
    ],
)
def test_code_and_metadata_must_have_the_drivers_form(keys, driver, action, reason):
    assert_verdict(hsail(**keys), action, reason, driver=driver)


def test_early_drivers_need_the_option_that_chooses_the_loader():
    assert_verdict(hsail(224, compile_options=""), "load", "must give -cl-std", driver=1912.5)
    assert "-cl-std" not in assert_verdict(hsail(224), "load", driver=1912.5).reason
    assert "-cl-std" not in assert_verdict(hsail(compile_options=""), "load").reason


def test_before_gfx7_it_is_the_wrong_target_for_the_amdil_loader():
    assert_verdict(hsail(chip="Tonga"), "reject", "gfx7 or later", device="Tahiti")
    assert_verdict(hsail(llvmir=IR), "recompile-ir", device="Tahiti")


def without_code(*sections, **keys):
    named = [{"name": name, "data": IR} for name in sections]
    return hsail(names=(), version="3.0", sections=named, **keys)


NO_COMMENT = {"stamp": None, "compile_options": None}


def in_cg(name):
    return {"symbols": [{"name": name, "section": ".cg", "data": b"x"}]}


@pytest.mark.parametrize(
    ("sections", "keys", "action", "reason"),
    [
        ((), {}, "reject", "no .brig"),
        ((".spirv",), {}, "recompile-ir", ".spirv"),
        ((".spirv", ".spir"), {}, "recompile-ir", "has .spir"),
        ((".spir", ".llvmir"), {}, "recompile-ir", ".llvmir"),
        ((".llvmir",), NO_COMMENT, "reject", "only beside .comment"),
        ((".llvmir", ".brig"), {}, "recompile-il", "BRIG"),
        ((".llvmir",), in_cg("__HSAIL_main_text"), "recompile-il", "HSAIL text"),
        ((), in_cg("__HSAIL_other_text"), "reject", ""),
        ((".brig",), in_cg("__Loader_Map"), "recompile-il", "BRIG"),
        ((".llvmir",), in_cg("__Loader_Map"), "reject", "__Loader_Map"),
    ],
)
def test_the_build_starts_from_the_latest_stage(sections, keys, action, reason):
    assert_verdict(without_code(*sections, **keys), action, reason, device="Fiji")


def test_code_has_no_fallback():
    binary = hsail(chip="Tonga", llvmir=IR, sections=[{"name": ".brig", "data": b"HSA BRIG"}])
    assert_verdict(binary, "reject", "Hawaii takes 7.0.0, 7.0.1", device="Hawaii")


def test_one_bad_kernel_rejects_the_program():
    def two(**keys):
        return hsail(names=("a", "b"), **keys)

    assert actions(two()) == ["load", "load"]
    assert actions(two(fields={"hidden_count": 7})) == ["reject", "reject"]
    assert actions(two(overrides={"symbols": {"b.metadata": {"st_size": 0}}})) == ["reject"] * 2
    renamed = two().to_bytes().replace(b"_b_kernel_metadata", b"_c_kernel_metadata")
    assert "kernel c has no code" in bifconv.check(renamed).verdicts[0].reason
    assert actions(two(overrides={"missing": ["b.metadata"]})) == ["load", "skip"]


NOTES_TAKEN = {
    **dict.fromkeys(("Spectre", "Spooky", "Hawaii", "Kalindi", "Mullins", "Bonaire"), "700 701"),
    **dict.fromkeys(("Iceland", "Tonga"), "800"),
    **dict.fromkeys(("Fiji", "Ellesmere", "Baffin"), "800 801 804"),
    "Carrizo": "801",
    "Stoney": "810",
    "gfx900": "900 901",
}


def with_note(digits):
    old, new = (b"".join(bytes([int(d), 0, 0, 0]) for d in n) + b"AMD" for n in ("700", digits))
    data = hsail(chip="Bonaire").to_bytes()
    assert old in data
    return bifconv.load(data.replace(old, new))


@pytest.mark.parametrize("note", ["700", "701", "800", "801", "803", "804", "810", "900", "901"])
def test_the_isa_note_decides_and_the_chip_id_is_never_read(note):
    binary = with_note(note)
    takers = {chip for chip, notes in NOTES_TAKEN.items() if note in notes}
    for chip in NOTES_TAKEN:
        reason = bifconv.check(binary, device=chip).verdicts[0].reason
        assert ("ISA note" not in reason) == (chip in takers)
    assert ("ISA note" not in bifconv.check(binary).verdicts[0].reason) == bool(takers)


def test_late_files_with_the_wrong_id_load_and_pal_is_mentioned():
    assert_verdict(with_note("804"), "load", device="polaris11")
    assert_verdict(hsail(chip="Tonga", **header(e_flags=17)), "load")
    assert_verdict(with_note("800"), "reject", "PAL", device="Carrizo")


def test_the_chip_of_30_code_is_not_compared():
    binary = hsail(216, version="3.0", chip="Bonaire")
    assert_verdict(binary, "load", device="Hawaii", driver=1800)
    assert_verdict(binary, "reject", "cannot run on Tonga", device="Tonga", driver=1800)
