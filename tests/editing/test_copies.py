"""A new name, register count or LDS size reaches every copy. Other readers than ours say so."""

import re
import struct

import pytest

import bifconv
from bifconv.isa import amdil
from tests.editing.support import FORMS
from tests.support import Outside, make, real, real_bifs, run_tool

NEW = "a_longer_name_"
COMPILED_AGAIN = (".source", ".llvmir", ".brig", ".brig_strtab")
WITH_2012_RECORD = "hsail-sim"


def comment(text):
    words = len(text) // 4 + 1
    return struct.pack("<II", 15, words) + text.ljust(4 * words, b"\0")


def described(name, **keys):
    """A file with a copy of the kernel's metadata in each place that can have one."""
    kernel = {"name": name, "args": ["global int* p"], "il": "auto", **keys.pop("kernel", {})}
    if keys.get("family") == "hsail":
        kernel["il"] = f"prog kernel &__OpenCL_{name}_kernel() {{ ret; }};"
        return make([kernel, "other"], **keys)
    plain = make([kernel, "other"], **keys).kernels[0]
    lines = [line.removeprefix(b";") for line in plain.parts["metadata"].splitlines()]
    stream = bytes.fromhex("00000000 00020300") + b"".join(map(comment, lines))
    kernel["image"] = {"il_encoding": stream}
    return make([kernel, "other"], debug_il=plain.il, **keys)


EVERY_FORM = [*FORMS, {"version": "2.0", "chip": "Cypress"}, {"version": "3.1", "chip": "Cayman"}]


@pytest.mark.parametrize("keys", EVERY_FORM)
def test_a_rename_gives_what_building_would(keys):
    new = bifconv.replace_kernel(described("old", **keys), "old", rename=NEW)
    assert b"_old_" not in new.to_bytes()
    assert new == described(NEW, **keys)


@pytest.mark.parametrize("keys", EVERY_FORM)
def test_new_metadata_and_lds_reach_each_il(keys):
    new = bifconv.replace_kernel(described("k", kernel={"lds": 64}, **keys), "k", lds=4096)
    assert new.kernel("k").lds == 4096
    assert bifconv.check(new).findings == []
    if new.family == "amdil":
        assert b"hwlocal:64" not in new.to_bytes()
        assert new.to_bytes().count(b"hwlocal:4096") >= 4
        assert struct.pack("<I", 4096) in new.kernel("k").parts["header"]
        metadata = new.kernel("k").parts["metadata"].replace(b";ARGEND", b";lws:64\n;ARGEND")
        [kernel, _] = bifconv.replace_kernel(new, "k", metadata=metadata).kernels
        assert metadata.decode() in str(amdil.disassemble(kernel.binary_il))
        assert metadata.decode() in kernel.il


def test_a_binary_record_that_names_its_kernel():
    def built(name):
        record = {"kernel_name": f"&__OpenCL_{name}_kernel"}
        kernel = {"name": name, "args": ["int n"], "metadata": {"record": record}}
        return make([kernel], version="3.1", family="hsail")

    assert bifconv.replace_kernel(built("old"), "old", rename=NEW) == built(NEW)


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ({"rename": "b"}, "called b already"),
        ({"rename": "kernel void a(int n)"}, "not a kernel's name"),
        ({"rename": ""}, "not a kernel's name"),
        ({"vgprs": 257}, "register-limit"),
        ({"sgprs": 111}, "register-limit"),
        ({"lds": 65537}, "lds-limit"),
        ({"lds": -1}, "cannot be -1"),
        ({"vgprs": 1 << 16}, "register-limit|does not fit"),
    ],
)
@pytest.mark.parametrize("keys", FORMS)
def test_what_cannot_be(keys, edits, reason):
    with pytest.raises(bifconv.BifError, match=reason):
        bifconv.replace_kernel(make(["a", "b"], **keys), "a", **edits)


@pytest.mark.parametrize("sgprs", [20, 100])
def test_tonga_has_one_count_of_sgprs(sgprs):
    binary = make([{"name": "k", "sgprs": 94}], chip="Tonga")
    with pytest.raises(bifconv.RefusedError, match="Tonga gives every kernel 94 SGPRs"):
        bifconv.replace_kernel(binary, "k", sgprs=sgprs)


def test_metadata_and_lds_in_one_call():
    metadata = make([{"name": "add", "lds": 512}]).kernels[0].parts["metadata"]
    assert bifconv.replace_kernel(make(), "add", metadata=metadata, lds=0) == make()


@real_bifs("amdil", "hsail")
def test_an_edit_and_its_inverse_give_the_real_file(expected):
    binary = bifconv.load(real(expected["file"]))
    for kernel in binary.kernels[-1:]:
        old = {key: getattr(kernel, key) for key in ("vgprs", "sgprs", "lds")}
        old = {key: value for key, value in old.items() if value is not None}
        if WITH_2012_RECORD in expected["file"]:
            old = {}
        new = {key: value + 5 for key, value in old.items()}
        edited = bifconv.replace_kernel(binary, kernel.name, rename=NEW, **new)
        assert {key: getattr(edited.kernel(NEW), key) for key in new} == new
        assert bifconv.check(edited).findings == []
        old_name = re.compile(rf"__OpenCL_{kernel.name}_kernel\b".encode())
        for section, data in Outside(edited).sections.items():
            assert section in COMPILED_AGAIN or not old_name.search(data), section
        assert bifconv.replace_kernel(edited, NEW, rename=kernel.name, **old) == binary


def program_info(binary, name):
    """The keys and values in the last notes of an image, by pyelftools and `struct`."""
    image = Outside(Outside(binary).symbols[f"__OpenCL_{name}_kernel"][1])
    notes = [segment for segment in image.elf.iter_segments() if segment["p_type"] == "PT_NOTE"]
    data = notes[-1].data()
    while True:
        _, size, kind = struct.unpack_from("<III", data)
        if kind == 1:
            return dict(struct.iter_unpack("<II", data[20 : 20 + size]))
        data = data[20 + size :]


def changed_keys(binary, **edits):
    name = binary.kernels[0].name
    old = program_info(binary, name)
    new = program_info(bifconv.replace_kernel(binary, name, **edits), name)
    return {key: value for key, value in new.items() if old[key] != value}, old


def test_the_words_of_a_gcn_image():
    binary = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU"))
    changed, old = changed_keys(binary, vgprs=84, sgprs=50, lds=1000)
    assert changed == {
        0x80001041: 84,
        0x80001042: 50,
        0x80000082: 1024,
        0x2E13: old[0x2E13] | 4 << 15,
    }


def test_the_words_of_a_terascale_image():
    changed, old = changed_keys(bifconv.load(real("m2s-kit/vector-add.bin")), vgprs=84, lds=1000)
    assert changed == {
        0x80000080: 84,
        0xA235: old[0xA235] & ~0xFF | 84,
        0x80000082: 250,
        0xA23A: old[0xA23A] | 250,
    }


@pytest.mark.parametrize("version", ["3.0", "3.1"])
def test_the_words_of_amd_kernel_code_t(version):
    marks = {"reserved_vgpr_first": 1, "reserved_sgpr_first": 14}
    binary = make([{"name": "k", "kernel_code": marks}], version=version, family="hsail")
    new = Outside(bifconv.replace_kernel(binary, "k", vgprs=84, sgprs=50, lds=1000))
    if version == "3.1":
        header = Outside(new.sections[".text"]).symbols["&__OpenCL_k_kernel"][1]
    else:
        record = new.sections[".text"]
        assert struct.unpack_from("<II", record, 0x9D8) == (84, 50)
        assert struct.unpack_from("<I", record, 0xA0C) == (1000,)
        header = record[-260:]
    assert struct.unpack_from("<I", header, 48)[0] & 0x3FF == 20 | 6 << 6
    assert struct.unpack_from("<I", header, 64) == (1000,)
    assert struct.unpack_from("<5H", header, 84) == (50, 84, 84, 0, 48)


def test_llvm_reads_the_same_data_and_relocations_after_an_edit(tmp_path):
    binary = bifconv.load(real("clrx/samplers4.32.clo.regen"))
    name = binary.kernels[0].name
    printed = []
    for each in (binary, bifconv.replace_kernel(binary, name, rename=NEW, vgprs=84, lds=64)):
        (tmp_path / "o").write_bytes(Outside(each).sections[".text"])
        text = run_tool("llvm-readelf", "-Wrs", "-x", ".hsadata_readonly_agent", tmp_path / "o")
        printed.append(re.sub(r"at offset 0x\w+", "", text))
    old, new = printed
    assert "Relocation section" in old
    assert new == old.replace(f"_{name}_kernel", f"_{NEW}_kernel") != old


@pytest.mark.parametrize(
    "name",
    ["rodinia/kernel_gpu_opencl.cl.bin.GPU", "m2s-kit/vector-add.bin", "clrx/test3-15_7.clo"],
)
def test_editing_and_converting_a_real_file_in_either_order(name):
    binary = bifconv.load(real(name))
    kernel, edits = binary.kernels[0].name, {"rename": NEW, "vgprs": 100, "lds": 2048}
    late = bifconv.replace_kernel(bifconv.convert(binary, "3.1").binary, kernel, **edits)
    early = bifconv.convert(bifconv.replace_kernel(binary, kernel, **edits), "3.1").binary
    assert Outside(late).symbols == Outside(early).symbols
    assert not [symbol for symbol in Outside(late).symbol_names if f"_{kernel}_meta" in symbol]
