import dataclasses
import gc
import pickle
import struct
import weakref

import pytest

import bifconv
from bifconv.model import chips
from tests.support import Outside, fixture, make, real, real_bifs


@real_bifs()
def test_real_files_load_as_expected(expected):
    path = real(expected["file"])
    binary = bifconv.load(path)
    assert (binary.version, binary.family, binary.bits) == (
        expected["version"],
        expected["family"],
        expected["bits"],
    )
    assert binary.chip == expected.get("chip", binary.chip)
    assert [kernel.name for kernel in binary.kernels] == [k["name"] for k in expected["kernels"]]
    assert binary.to_bytes() == path.read_bytes()
    assert [section.name for section in binary.sections] == Outside(binary).section_names


def test_the_programs_own_parts():
    binary = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU"))
    assert binary.stamp == "@(#) OpenCL 1.2 AMD-APP (1113.2).  Driver version: 1113.2 (VM)"
    assert (len(binary.compile_options), binary.link_options) == (33, None)
    assert {number: len(data) for number, data in binary.constants.items()} == {2: 1568}
    assert binary.functions["extract_kernel"].startswith(b";ARGSTART:extract_kernel\n")
    assert "il_cs_2_0" in binary.kernel("reduce_kernel").il


def test_lds_is_what_the_kernel_declares_and_not_what_its_image_reserves():
    kernel = bifconv.load(real("rodinia/nw.cl.bin.GPU")).kernels[0]
    assert kernel.records["image"].encodings[0].named_program_info()["lds"] == 32768
    assert kernel.lds == 0


def test_a_late_hsail_id_leaves_the_chip_to_the_options():
    binary = bifconv.load(real("decompiler/copy_x.bin"))
    assert (binary.chip, binary.chip_id, binary.target) == ("Ellesmere", 18, "gfx803")


def test_an_id_that_moved_yields_to_the_images():
    assert make(version="3.0", chip="Iceland", chip_id=75).chip == "Iceland"
    assert make([], version="3.0", chip_id=75).chip == "Bonaire"


def test_3_0_is_also_3_1_unless_it_has_hsail_code():
    assert make(version="3.1").versions == ("3.0", "3.1")
    assert make([], version="3.1", family="hsail").versions == ("3.0", "3.1")
    assert make(version="3.0", family="hsail").versions == ("3.0",)


def test_no_two_chips_share_a_number():
    for column in ("ids", "ids_64", "hsail_ids"):
        numbers = [n for chip in chips.CHIPS if chip.name != "R7XX" for n in getattr(chip, column)]
        assert len(numbers) == len(set(numbers))
    assert [chip.target for chip in chips.CHIPS] == list(range(42))


def test_a_damaged_payload_spoils_only_what_it_holds():
    add, blur = fixture("damaged-payload").kernels
    assert (add.args, add.vgprs, add.code) == (None, 1, b"\0\0\x81\xbf")
    assert add.problems == ("metadata: truncated: the last line is not ;ARGEND",)
    assert (len(blur.args), blur.problems) == (4, ())


def test_records_are_immutable_readable_and_picklable():
    binary = make([{"name": "add", "args": ["global int* p"]}])
    [kernel] = binary.kernels
    assert repr(binary) == "<Binary bif 2.1 amdil 32-bit Tahiti, 1 kernel>"
    assert repr(kernel) == "<Kernel 'add': metadata, image, header>"
    assert repr(kernel.args) == "(<Argument 'global int* p'>,)"
    for record, field in ((binary, "version"), (binary, "kernels"), (kernel, "name")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(record, field, None)
    assert pickle.loads(pickle.dumps(binary)).kernels == binary.kernels


@pytest.mark.parametrize("keys", [{}, {"family": "cpu"}, {"family": "hsail", "version": "3.1"}])
def test_a_file_is_freed_without_the_cycle_collector(keys):
    binary = make(**keys)
    bifconv.info(binary)
    reference = weakref.ref(binary)
    gc.disable()
    try:
        del binary
        assert reference() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("chip_id", "isa", "options", "chip"),
    [
        (8, (8, 0, 0), "", "Iceland"),
        (8, (8, 0, 4), "", None),
        (8, (8, 0, 4), "-D__AMD__=1 -D__Ellesmere__=1 -m64", "Ellesmere"),
        (17, (8, 0, 4), "-D__Baffin__=1", "Baffin"),
        (17, (8, 0, 4), "-D__Tahiti__=1 -D__Hawaii__=1", None),
        (17, (8, 1, 0), "", "Stoney"),
        (7, (7, 0, 0), "", "Hawaii"),
    ],
)
def test_the_isa_note_has_the_last_word_on_an_hsail_chip(chip_id, isa, options, chip):
    data = struct.pack("<HHIII", 4, 7, *isa) + b"AMD\0AMDGPU\0"
    notes = [{"type": "version", "data": struct.pack("<II", 1, 0)}, {"type": "isa", "data": data}]
    keys = {"chip_id": chip_id, "compile_options": options, "code_object": {"notes": notes}}
    binary = make(version="3.1", family="hsail", **keys)
    assert binary.chip == chip
    assert bifconv.check(binary).errors == []


def test_binary_il_counts_as_il():
    stream = bytes.fromhex("5901ff3f 02010000 28000000")
    binary = make([{"name": "k", "image": {"il_encoding": stream}}])
    holds = bifconv.info(binary)["holds"]
    assert holds["il"] == len(stream)
    assert holds["il"] + holds["code"] == len(binary.kernels[0].parts["image"])
