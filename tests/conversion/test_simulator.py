"""convert --for multi2sim."""

import re

import pytest

import bifconv
from bifconv import LossError, RefusedError, UsageError
from tests.support import Outside, make, real, real_bifs

VERSION = "version:3:1:111"
DATA_0 = {0: "00 00 80 3f"}
MARKS_OF_DATA_0 = ["memory:datareqd", "cbid:10"]


def fitted(binary, **options):
    """The result, every kernel of which `check` says that the simulator loads."""
    result = bifconv.convert(binary, consumer="multi2sim", **options)
    verdicts = bifconv.check(result.binary, consumer="multi2sim").verdicts
    assert {verdict.action for verdict in verdicts} == {"load"}
    return result


def kernel(*lines, name="k", **keys):
    return {"name": name, "metadata": {"extra_lines": list(lines)}, **keys}


def lines_of(binary, name="k"):
    return binary.kernel(name).parts["metadata"].decode().splitlines()


def by_the_four_rewrites(text):
    text = re.sub(rb";(cbid|printfid):\d+\n", b"", text)
    text = re.sub(rb"(?m)^(;pointer:.*):\d:\d$", rb"\1:0:0", text)
    text = re.sub(rb"(?m)^(;pointer:\w+:\w+:1:1:\d+):c:", rb"\1:uav:", text)
    return re.sub(rb"(?m)^(;pointer:\w+):(i64|u64|opaque|union)(:1:1:\d+:uav)", rb"\1:u32\3", text)


REFUSED_FOR = {
    "_64": "it takes only 32-bit files",
    "clrx/alltypes.clo": "no image is supported",
    "clrx/amd1": "the file is for Bonaire",
    "clrx/prginfo8_12": "no sampler is supported",
    "clrx/prginfo8": "no image is supported",
    "Image_Kernels": "no image is supported",
    "math_lgamma": "silently wrong: the kernel reads constant data 0",
    "math_sinh": "silently wrong: the kernel reads constant data 0",
}


@real_bifs("amdil")
def test_a_real_file_gets_the_four_rewrites_or_a_reason(expected):
    name = expected["file"]
    source = bifconv.load(real(name))
    reasons = [reason for word, reason in REFUSED_FOR.items() if word in name]
    if source.chip == "Cypress":
        reasons = [r"needs Multi2Sim 4\.2"]
    if reasons:
        with pytest.raises(RefusedError, match=reasons[0]):
            fitted(source, allow_loss=True)
        return
    result, changes = fitted(source)
    verdicts = bifconv.check(source, consumer="multi2sim").verdicts
    if all(verdict.action == "load" for verdict in verdicts):
        assert (result.to_bytes(), changes) == (source.to_bytes(), [])
        return
    old, new = Outside(source), Outside(result)
    assert (new.machine, new.symbol_names) == (old.machine, old.symbol_names)
    assert new.sections[".text"] == old.sections[".text"]
    for symbol, (section, payload) in old.symbols.items():
        wanted = by_the_four_rewrites(payload) if symbol.endswith("_metadata") else payload
        assert new.symbols[symbol] == (section, wanted)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pointer:p:i32:1:1:0:uav:12:4:RW:1:1", "pointer:p:i32:1:1:0:uav:12:4:RW:0:0"),
        ("pointer:p:float:1:1:0:c:12:4:RO:0:0", "pointer:p:float:1:1:0:uav:12:4:RO:0:0"),
        *(
            (f"pointer:p:{wide}:1:1:0:uav:12:8:RW:0:0", "pointer:p:u32:1:1:0:uav:12:8:RW:0:0")
            for wide in ("i64", "u64", "opaque", "union")
        ),
        ("pointer:p:i64:1:1:0:hl:1:8:RW:0:1", "pointer:p:i64:1:1:0:hl:1:8:RW:0:0"),
        *((line, None) for line in ("cbid:10", "printfid:9", "limitwave:4", "wsh:8:8:1")),
        ("function:2:1025:1026", None),
        ("reflection:0:ns::type", None),
    ],
)
def test_a_rewrite_that_keeps_the_meaning_is_no_loss(old, new):
    source = make([{"name": "k", "metadata": [VERSION, old]}])
    result, [change] = fitted(source)
    assert lines_of(result)[1:-1] == [f";{line}" for line in (VERSION, new) if line]
    assert change.endswith("in the metadata of 1 kernel")
    assert result.kernel("k").parts["image"] == source.kernel("k").parts["image"]


@pytest.mark.parametrize(
    ("described", "lost"),
    [
        ({"name": "k", "required_group_size": [8, 8, 1]}, "the required group size of k"),
        ({"name": "k", "printf": ["%d"]}, "the printf output of k"),
        (kernel("printfid:9", header={"flags": 2}), "the printf output of k"),
        (kernel("lws:64"), "the limit on the group size of k"),
        (kernel("novel:1"), "the line ;novel, of unknown meaning, of k"),
    ],
)
def test_removing_what_a_runtime_acts_on_is_a_loss(described, lost):
    with pytest.raises(LossError, match=lost):
        fitted(make([described]))
    assert f"lost {lost}" in fitted(make([described]), allow_loss=True).changes


def test_a_real_kernel_prints_without_a_line_of_formats():
    with pytest.raises(LossError, match="the printf output of kernelPrintf5"):
        fitted(real("clrx/prginfo8_14_12.clo.1_0.regen"), kernels="kernelPrintf5")


def test_a_file_that_loads_is_unchanged():
    source = make([{"name": "k", "metadata": [VERSION, "uavid:11", "", "cbid:10"]}])
    assert fitted(source) == (source, [])


@pytest.mark.parametrize("version", ["2.0", "2.1", "3.1"])
@pytest.mark.parametrize("chip", ["Oland", "Hainan"])
def test_oland_and_hainan_become_capeverde(chip, version):
    result, _ = fitted(make(chip=chip, version=version))
    expected = make(chip="Capeverde", version=min(version, "2.1"))
    assert result.to_bytes() == expected.to_bytes()
    assert fitted(make(chip=chip), chip="Tahiti").binary.to_bytes() == make().to_bytes()


def test_the_kernels_that_do_not_read_data_0_can_be_kept():
    reader = bifconv.load(real("m2c/math_sinh_float16.bin"))
    source = bifconv.merge([reader, real("m2c/math_tan_float16.bin")]).binary
    with pytest.raises(RefusedError, match="can keep the 1 other: math_tan_float16"):
        fitted(source, allow_loss=True)
    result, _ = fitted(source, kernels="math_tan_float16")
    assert ([k.name for k in result.kernels], result.constants) == (["math_tan_float16"], {})


@pytest.mark.parametrize("constants", [DATA_0, {**DATA_0, 2: "01"}], ids=len)
def test_the_mask_of_uavs_tells_who_reads_data_0(constants):
    reader = kernel(
        *MARKS_OF_DATA_0, name="reader", args=[{"declare": "constant int* c", "id": 10}]
    )
    source = make([reader, kernel(*MARKS_OF_DATA_0, args=["global int* out"])], constants=constants)
    with pytest.raises(RefusedError, match=r"kernel reader.*silently wrong"):
        fitted(source, allow_loss=True)
    result, _ = fitted(source, kernels=["k"])
    assert result.constants.get(2) == source.constants.get(2)
    assert not bifconv.check(result).findings


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ({"kernels": [{"name": "k", "args": ["read_only image2d_t i"]}]}, "no image is supported"),
        ({"kernels": [{"name": "k", "args": ["sampler_t s"]}]}, "no sampler is supported"),
        ({"kernels": [{"name": "k", "args": ["global half* h"]}]}, "unknown type half"),
        ({"kernels": [{"name": "k", "code": "ffffffff"}]}, "no instruction of Tahiti"),
        ({"bits": 64}, "only 32-bit files"),
        ({"chip": "Hawaii"}, "the file is for Hawaii"),
        ({"chip": "Cayman"}, "the file is for Cayman"),
        ({"family": "cpu"}, "AMDIL files only"),
        ({"family": "hsail", "version": "3.1"}, "AMDIL files only"),
    ],
)
def test_what_cannot_be_helped_is_refused(source, reason):
    with pytest.raises(RefusedError, match=reason):
        fitted(make(**source), allow_loss=True)


@pytest.mark.parametrize("other", [{"to": "3.1"}, {"driver": "1912.5"}, {"chip": "Oland"}], ids=str)
def test_targets_that_contradict_the_simulator(other):
    with pytest.raises(UsageError, match="Multi2Sim"):
        fitted(make(), **other)


def test_the_command_lists_its_changes(run, tmp_path):
    (tmp_path / "in.bin").write_bytes(make([kernel("cbid:10")], chip="Oland").to_bytes())
    done = run("convert", "in.bin", "--for", "Multi2Sim", "-o", "out.bin")
    assert done.exit_code == 0
    assert "  relabelled 1 kernel: Oland -> Capeverde\n" in done.stderr
    assert "  removed ;cbid in the metadata of 1 kernel\n" in done.stderr
    assert run("check", "out.bin", "--for", "multi2sim").exit_code == 0
