"""Code, IL and metadata as people hand them in."""

import pytest

import bifconv
from bifconv.editing.kernels import edit_kernel
from tests.editing.support import END, FORMS, NOP, move
from tests.support import Outside, make, real

WANTED = make([{"name": "add", "args": ["global int* p", "int n"], "lds": 512, "il": "auto"}])
METADATA = WANTED.kernels[0].parts["metadata"].decode()
IL = WANTED.kernels[0].il

SAVED = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16BE without a BOM": lambda text: text.encode("utf-16-be"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "indented": lambda text: "  " + text.replace("\n", "\n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "another case": lambda text: text.replace(";value", ";Value").replace("ARGEND", "argend"),
    "words in another case": lambda text: (
        text.replace("hwlocal", "HWLOCAL").replace(":uav:", ":UAV:").replace(":i32:", ":I32:")
    ),
    "spaces after colons": lambda text: text.replace(":", ": "),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize(("keyword", "text"), [("metadata", METADATA), ("il", IL)], ids=["m", "il"])
def test_text_gives_the_same_kernel_however_it_was_saved(keyword, text, way):
    [kernel] = bifconv.replace_kernel(make(), "add", **{keyword: SAVED[way](text)}).kernels
    assert kernel.parts["metadata"].decode() == METADATA
    assert kernel.parts["header"] == WANTED.kernels[0].parts["header"]
    assert keyword == "metadata" or METADATA in kernel.il


@pytest.mark.parametrize(("keyword", "text"), [("metadata", METADATA), ("il", IL)], ids=["m", "il"])
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (";value", ";vaule", "unknown key ;vaule; the nearest is ;value"),
        (";value", ";val", "metadata-line"),
        (";pointer", ";ptr", "metadata-line"),
        (";value:", ";value ", "metadata-line|unknown key"),
        ("hwlocal", "hwlcoal", "unknown kind 'hwlcoal'"),
        (":uav:", ":uva:", "unknown memory 'uva'"),
        (":i32:", ":i23:", "unknown type 'i23'"),
        (":1:1:16", ":1:1:0", "argument-overlap"),
        (":1:1:16", ":1:1:x", "not a valid ;value line"),
        ("hwlocal:512", "hwlocal:99999", "lds-limit"),
        (";ARGEND", ";end", "ARGEND"),
    ],
)
def test_a_mistake_in_metadata_is_refused(keyword, text, old, new, reason):
    with pytest.raises(bifconv.BifError, match=reason):
        bifconv.replace_kernel(make(), "add", **{keyword: text.replace(old, new)})


def test_metadata_of_another_kernel_gets_this_ones_name_and_id():
    binary = make(["a", {"name": "b", "args": ["int n"]}])
    new = bifconv.replace_kernel(binary, "a", metadata=binary.kernel("b").parts["metadata"])
    assert new.kernel("a").args == binary.kernel("b").args
    assert bifconv.check(new).findings == []


@pytest.mark.parametrize("version", ["2.1", "3.0"])
def test_new_il_is_what_a_driver_uses(version):
    new = bifconv.replace_kernel(make(version=version), "add", il=IL)
    assert not [name for name in Outside(new).symbol_names if name.endswith(("kernel", "binary"))]
    assert [verdict.action for verdict in bifconv.check(new).verdicts] == ["recompile-il"]
    [both] = bifconv.replace_kernel(make(version=version), "add", il=IL, code=NOP + END).kernels
    assert (both.il, both.code, both.lds) == (IL, NOP + END, 512)


@pytest.mark.parametrize(
    ("il", "reason"),
    [
        ("kernel void add() {}", "not AMDIL"),
        (IL.replace("_add_", "_sub_"), "that of the kernel sub"),
        (make().to_bytes(), "must be text"),
        (" \n", "empty"),
    ],
    ids=["source", "another kernel", "binary", "empty"],
)
def test_the_image_is_not_given_up_for_what_is_not_its_il(il, reason):
    with pytest.raises(bifconv.UsageError, match=reason):
        bifconv.replace_kernel(make(), "add", il=il)


def test_hsail_text_beside_code_would_have_no_effect():
    with pytest.raises(bifconv.RefusedError, match="no effect"):
        bifconv.replace_kernel(make(version="3.0", family="hsail"), "add", il="module &m;")


@pytest.mark.parametrize("keys", FORMS)
@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (make().kernels[0].parts["image"], "a CAL image, not bare machine code"),
        (make(family="cpu").part("cpu_image"), "llvm-objcopy"),
        (b"s_nop 0\ns_endpgm", "text, not machine code"),
        ("s_endpgm\r\n ".encode("utf-16"), "text, not machine code"),
        (make(version="3.1", family="hsail").kernels[0].parts["image"], "amd_kernel_code_t"),
        (make(version="3.0", family="hsail").kernels[0].parts["image"], "a compiler record"),
        ("s_endpgm", "code must be bytes, not str"),
        (END + b"\0", "not whole 4-byte words"),
        (b"", "empty"),
        (NOP, "no-end"),
        (b"\xff" * 4 + END, "bad-code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_code_is_refused(keys, code, reason):
    with pytest.raises(bifconv.BifError, match=reason):
        bifconv.replace_kernel(make(**keys), "add", code=code)


@pytest.mark.parametrize("data", [3, "text"])
def test_a_part_must_be_bytes(data):
    with pytest.raises(bifconv.UsageError, match="must be bytes"):
        bifconv.replace_part(make(), "source", data)


def test_gcn_code_in_a_terascale_file():
    with pytest.raises(bifconv.RefusedError, match=r"bad-code|no-end"):
        bifconv.replace_kernel(make(chip="Cypress"), "add", code=NOP + END)


def test_a_finding_can_be_accepted(run, tmp_path):
    (tmp_path / "k").write_bytes(make().to_bytes())
    (tmp_path / "code").write_bytes(NOP)
    words = ["replace", "k", "-o", "new", "--kernel", "add", "--code", "code"]
    assert run(*words, "--allow-loss").exit_code == 1
    assert run(*words, "--allow-finding", "no-edn").exit_code == 2
    assert not (tmp_path / "new").exists()
    result = run(*words, "--allow-finding", "No-End")
    assert (result.exit_code, "accepted the error [no-end]" in result.stderr) == (0, True)
    assert bifconv.load(tmp_path / "new").kernels[0].code == NOP


@pytest.mark.parametrize("keys", FORMS)
def test_register_counts_rise_to_what_new_code_uses(keys):
    binary, code = make([{"name": "k", "vgprs": 8}], **keys), move(40, 30) + END
    vcc = 2 if keys.get("family") == "hsail" else 0
    raised = bifconv.replace_kernel(binary, "k", code=code)
    assert raised == make([{"name": "k", "vgprs": 41, "sgprs": 31 + vcc, "code": code}], **keys)
    [never_lowered] = bifconv.replace_kernel(raised, "k", code=END).kernels
    assert (never_lowered.vgprs, never_lowered.sgprs) == (41, 31 + vcc)
    for too_few in ({"vgprs": 40}, {"sgprs": 30 + vcc}):
        with pytest.raises(bifconv.RefusedError, match="register-overrun"):
            bifconv.replace_kernel(raised, "k", **too_few)


def test_gprs_rise_on_terascale():
    [donor] = bifconv.load(real("m2s-kit/matrix-mul.1c62c590.bin")).kernels
    [kernel] = bifconv.replace_kernel(make(chip="Cypress"), "add", code=donor.code).kernels
    assert 1 < kernel.vgprs <= donor.vgprs


def test_code_for_an_unknown_chip_is_said_to_be_unexamined():
    binary = make(version="3.0", family="hsail", chip_id=17)
    assert "not examined" in edit_kernel(binary, "add", code=NOP).changes[-1]


def test_a_relocation_stays_only_under_an_unchanged_instruction():
    binary = bifconv.load(real("clrx/samplers4.32.clo.regen"))
    kernel, relocations = binary.kernels[0], binary.code_object.relocations
    longer = bifconv.replace_kernel(binary, kernel.name, code=kernel.code + NOP)
    assert len(longer.code_object.relocations) == len(relocations)
    at = min(entry.offset for entry in relocations if entry.section == ".hsatext") - 256 - 4
    same_length = kernel.code[:at] + NOP * 2 + kernel.code[at + 8 :]
    with pytest.raises(bifconv.LossError, match="1 relocation under"):
        bifconv.replace_kernel(binary, kernel.name, code=same_length)
    new = bifconv.replace_kernel(binary, kernel.name, code=same_length, allow_loss=True)
    assert len(new.code_object.relocations) == len(relocations) - 1
    with pytest.raises(bifconv.LossError, match="5 relocations"):
        bifconv.replace_kernel(binary, kernel.name, code=NOP + kernel.code)
