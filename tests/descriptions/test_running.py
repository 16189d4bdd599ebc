"""What real code needs of the file around it."""

import re
import struct

import pytest
import yaml

import bifconv
from bifconv.model import chips
from tests.support import ROOT, Outside, fixture, fixture_set, real, run_tool

SAXPY = ROOT / "examples" / "saxpy.yaml"


def program_info(binary):
    return binary.kernels[0].records["image"].encodings[-1].named_program_info()


def test_the_example_is_what_llvm_makes_of_its_comments(tmp_path):
    assembly = "\n".join(re.findall(r"(?m)^ +[0-9a-f]+ +# (.*)", SAXPY.read_text())) + "\n"
    flags = "-triple=amdgcn", "-mcpu=tahiti", "-filetype=obj", "-o", tmp_path / "k.o"
    run_tool("llvm-mc-14", *flags, stdin=assembly.encode())
    binary = bifconv.build(SAXPY)
    assert binary.kernels[0].code == Outside((tmp_path / "k.o").read_bytes()).sections[".text"]
    assert bifconv.check(binary, consumer="multi2sim").ok


def test_user_data_uav_ids_and_dimensions():
    kernel = {
        "name": "k",
        "args": ["global int* a", "global int* b"],
        "uav_ids": {"a": 10},
        "dimensions": 2,
        "user_data": {"s[4:7]": "uav 10", "s[12:15]": "constant_buffer 1"},
    }
    binary = bifconv.build({"version": "2.1", "kernels": [kernel]})
    assert [argument.resource_id for argument in binary.kernels[0].args] == [10, 13]
    words = (2, 4, 10, 4, 4, 2, 1, 12, 4)
    pairs = b"".join(struct.pack("<II", *pair) for pair in enumerate(words, 0x80001000))
    assert pairs in binary.to_bytes()
    assert program_info(binary)["rsrc2"] == 0x9A0
    assert yaml.safe_load(bifconv.dump(binary))["kernels"][0].items() >= kernel.items()


def test_a_drivers_kernel_can_be_set_up_from_its_plain_keys():
    theirs = bifconv.load(real("m2s-bench/BoxFilter_Kernels.bin"))
    described = yaml.safe_load(bifconv.dump(theirs))["kernels"]
    assert any("user_data" in keys and "dimensions" in keys for keys in described)
    for kernel, keys in zip(theirs.kernels, described, strict=True):
        plain = {key: keys[key] for key in ("name", "user_data", "dimensions") if key in keys}
        ours = program_info(bifconv.build({"version": "2.1", "kernels": [plain]}))
        wanted = kernel.records["image"].encodings[-1].named_program_info()
        assert ours["rsrc2"] == wanted["rsrc2"] & 0x7FFF
        assert all(wanted[key] == value for key, value in ours.items() if "user_data" in key)


@pytest.mark.parametrize("chip", [chip for chip in chips.CHIPS if chip.isa], ids=lambda c: c.name)
def test_hsail_31_takes_any_chip_by_name(chip):
    keys = {"version": "3.1", "family": "hsail", "chip": chip.name, "kernels": ["a"]}
    binary = bifconv.build({"description_version": 2, **keys})
    assert binary.code_object.isa == chip.isa
    assert binary.chip == chip.name
    assert bifconv.build(bifconv.dump(binary)) == binary


def test_the_fixtures_have_the_metadata_that_current_drivers_read():
    def size(binary):
        return int.from_bytes(binary.kernels[0].parts["metadata"][:4], "little")

    assert "matrix/hsail-3.1-64-bonaire.bin" in fixture_set()
    assert size(fixture("hsail-3.1-64-bonaire")) == 272
    assert size(fixture("metadata-224")) == 224
