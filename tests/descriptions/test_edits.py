"""After `dump` and one edit, every copy of the fact follows, or the build is refused."""

import re

import pytest
import yaml

import bifconv
from bifconv.model import chips
from tests.support import Outside, real

KERNEL = {"name": "add", "args": ["global int* out"], "required_group_size": [64, 1, 1]}
GPU = KERNEL | {"vgprs": 3, "lds": 16, "il": "auto"}
LINES = ["device:tahiti", "memory:hwlocal:0", "pointer:p:i32:1:1:0:uav:12:4:RW:0:0"]
SYNTHETIC = {
    "gcn": {"version": "2.1", "kernels": [GPU]},
    "lines": {"version": "3.0", "kernels": [{"name": "add", "metadata": LINES, "il": "auto"}]},
    "terascale": {"version": "2.0", "chip": "Cypress", "kernels": [GPU]},
    "3.0": {"version": "3.0", "family": "hsail", "kernels": [GPU]},
    "3.1": {"version": "3.1", "family": "hsail", "kernels": [GPU]},
    "cpu": {"version": "2.1", "family": "cpu", "kernels": [KERNEL]},
}
GCN = ["gcn", "lines", "clrx/samplekernels.clo", "m2s-kit/vector-add-si.bin"]
GCN += ["rodinia/kernel_gpu_opencl.cl.bin.GPU"]
TERASCALE = ["terascale", "m2s-kit/vector-add.bin"]
HSAIL = ["3.0", "3.1", "clrx/test3-15_7.clo", "clrx/test3-15_11.clo", "decompiler/copy_x.bin"]
RAW_CODE_OBJECT, RAW_X86 = "clrx/samplers4.clo.regen", "clrx/structkernel2_cpu.clo"


def original(name):
    if name in SYNTHETIC:
        return bifconv.build({"description_version": 2, **SYNTHETIC[name]})
    return bifconv.load(real(name))


def edited(name, pattern, new):
    text, count = re.subn(pattern, new, bifconv.dump(original(name)), count=1)
    assert count
    binary = bifconv.build(text)
    assert bifconv.check(binary).findings == []
    return binary


def program_info(binary):
    return binary.kernels[0].records["image"].encodings[-1].named_program_info()


def kernel_code(binary):
    return binary.kernels[0].records["kernel_code"].header


@pytest.mark.parametrize("name", GCN + TERASCALE + HSAIL)
def test_vector_registers(name):
    binary = edited(name, r" vgprs: \d+", " vgprs: 77")
    assert binary.kernels[0].vgprs == 77
    if name in TERASCALE:
        assert program_info(binary)["sq_pgm_resources_ls"] & 0xFF == 77
    if name in HSAIL:
        assert (kernel_code(binary).rsrc1 & 0x3F, kernel_code(binary).reserved_vgpr_first) == (
            19,
            77,
        )
    with pytest.raises(bifconv.DescriptionError, match=r"line \d+: kernels.0..vgprs: register-lim"):
        edited(name, r" vgprs: \d+", " vgprs: 260")


@pytest.mark.parametrize("name", HSAIL)
def test_scalar_registers(name):
    before, binary = kernel_code(original(name)), edited(name, r" sgprs: \d+", " sgprs: 90")
    after = kernel_code(binary)
    assert after.rsrc1 >> 6 & 0xF == 11
    assert 90 - after.reserved_sgpr_first == before.sgprs - before.reserved_sgpr_first
    if record := binary.kernels[0].records.get("compiler_record"):
        assert (record.words[0x9DC], record.words[0x9EC]) == (90, after.reserved_sgpr_first)


@pytest.mark.parametrize("name", ["3.0", "3.1", "decompiler/copy_x.bin"])
def test_the_group_size(name):
    binary = edited(name, r"\[64, 1, 1\]", "[8, 4, 1]")
    assert binary.kernels[0].required_group_size == (8, 4, 1)
    assert (kernel_code(binary).group_x, kernel_code(binary).group_y) == (8, 4)


@pytest.mark.parametrize("name", HSAIL)
def test_one_more_argument(name):
    keys = yaml.safe_load(bifconv.dump(original(name)))
    kernel = keys["kernels"][0]
    if "args" in kernel:
        kernel["args"].append("int4 more")
    else:
        fields = {"elements": 4, "constant_buffer": 1, "offset": 4096, "data_type": 4}
        more = {"name": "more", "type": "int4", "kind": "value", "fields": fields}
        kernel["metadata"]["record"]["arguments"].append(more)
    before = kernel_code(original(name)).kernarg_bytes
    assert kernel_code(bifconv.build(keys)).kernarg_bytes >= before + 16


@pytest.mark.parametrize("name", GCN)
def test_local_memory_in_a_cal_image(name):
    binary = edited(name, r"(?m)( lds: |- memory:hwlocal:)\d+$", r"\g<1>1280")
    info = program_info(binary)
    assert (binary.kernels[0].lds, info["lds"], info["rsrc2"] >> 15) == (1280, 1280, 5)
    assert binary.kernels[0].records["header"].hw_local_size == 1280


@pytest.mark.parametrize("name", ["3.0", "clrx/test3-15_7.clo"])
def test_local_memory_in_a_compiler_record(name):
    records = edited(name, r" lds: \d+", " lds: 1024").kernels[0].records
    words = records["compiler_record"].words
    assert (words[0xA0C], words[0xA48] >> 15 & 0x1FF) == (1024, 2)
    assert records["metadata"].header.local in (0, 1024)


@pytest.mark.parametrize("name", GCN)
def test_the_chip_of_a_cal_image(name):
    binary = edited(name, r"chip: \w+", "chip: Capeverde")
    assert set(re.findall(rb";device:(\w+)", binary.to_bytes())) == {b"capeverde"}
    for kernel in binary.kernels:
        assert kernel.records["image"].encodings[-1].machine == chips.find_chip("Capeverde").inner


@pytest.mark.parametrize("name", ["3.1", "clrx/test3-15_11.clo"])
def test_the_chip_of_a_code_object(name):
    binary = edited(name, "chip: Bonaire", "chip: Hawaii")
    assert (binary.chip, binary.code_object.isa) == ("Hawaii", (7, 0, 1))


@pytest.mark.parametrize("name", [*GCN, *TERASCALE, *HSAIL, "cpu"])
def test_the_name(name):
    old = original(name).kernels[0].name
    binary = edited(name, f"- name: {old}", "- name: renamed")
    assert binary.kernels[0].name == "renamed"
    assert len(binary.kernels) == len(original(name).kernels)
    sections = Outside(binary).sections
    if "m2s-kit" in name:
        del sections[".text"]  # Its binary IL keeps the old name.
    for section in (".text", ".rodata", ".amdil", ".internal", ".cg"):
        assert f"__OpenCL_{old}_kernel".encode() not in sections.get(section, b"")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (RAW_CODE_OBJECT, r"- name: \w+", "- name: renamed", "missing-part"),
        (RAW_X86, r"- name: \w+", "- name: renamed", "kernel renamed"),
        (RAW_CODE_OBJECT, "chip: Bonaire", "chip: Hawaii", "chip: "),
        (RAW_CODE_OBJECT, r"(- name: \w+)", r"\1\n  lds: 64", "lds: it has no effect"),
        ("decompiler/copy_x.bin", "chip: Ellesmere", "chip: Fiji", "would be for Ellesmere"),
        ("m2c/operator_pre_increment_int.opt.bin", "chip: Tahiti", "chip: Oland", "chip-mismatch"),
        ("lines", "- device:{chip}", "- device:oland", "stale-copy"),
        ("lines", r"(- name: \w+)", r"\1\n  lds: 64", "change the line there"),
    ],
)
def test_what_cannot_follow_is_refused(name, old, new, message):
    with pytest.raises(bifconv.DescriptionError, match=message):
        edited(name, old, new)


@pytest.mark.parametrize("name", ["3.1", "cpu"])
def test_a_name_cannot_change_beside_raw_code(name):
    binary = original(name)
    part = "cpu_image" if name == "cpu" else "code_object"
    keys = {key: SYNTHETIC[name][key] for key in ("version", "family")}
    keys["parts"] = {part: binary.part(part)}
    assert bifconv.build(keys | {"kernels": ["add"]}).kernels[0].code == binary.kernels[0].code
    with pytest.raises(bifconv.DescriptionError, match="kernel renamed"):
        bifconv.build(keys | {"kernels": ["renamed"]})
