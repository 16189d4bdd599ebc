import re

import pytest
import yaml

import bifconv
from bifconv.formats.hsa import notes, target
from tests.support import Outside, fixture, real, run_tool

TARGETS = {
    "llvm/v2-gfx700.hsaco": ("2", "gfx700"),
    "llvm/v2-gfx803.hsaco": ("2", "gfx803"),
    "llvm/v2-gfx803-rel.o": ("2", "gfx803"),
    "llvm/v3-gfx906.hsaco": ("3", "gfx906:sramecc+:xnack+"),
    "llvm/v4-gfx906.hsaco": ("4", "gfx906:sramecc+:xnack-"),
    "llvm/v5-gfx1030.hsaco": ("5", "gfx1030"),
    "llvm/v6-gfx9-generic.hsaco": ("6", "gfx9-generic"),
    "clrx/vectoradd-rocm.clo.regen": ("2", "gfx803"),
    "clrx/two_kernels-rocm-llvm10.clo": ("3", "gfx1010:xnack-"),
}


@pytest.mark.parametrize("name", TARGETS)
def test_against_llvm_readelf(name):
    binary = bifconv.load(real(name))
    assert (binary.version, binary.target, binary.problems) == (*TARGETS[name], ())
    listing = run_tool("llvm-readelf-22", "-n", real(name))
    document = yaml.safe_load(re.search(r"(?ms)^\s*---\n(.*?)^\.\.\.", listing)[1])
    assert binary.metadata == document
    if binary.version == "2":
        stated = {
            k["Name"]: (k["CodeProps"].get("NumVGPRs"), k["CodeProps"].get("NumSGPRs"))
            for k in document["Kernels"]
        }
    else:
        stated = {
            k[".name"]: (k[".vgpr_count"], k[".sgpr_count"]) for k in document["amdhsa.kernels"]
        }
    assert {kernel.name: (kernel.vgprs, kernel.sgprs) for kernel in binary.kernels} == stated
    symbols = run_tool("llvm-readelf-22", "-sW", real(name))
    for found in binary.definitions:
        binding = "GLOBAL" if found.linkage == "program" else "LOCAL"
        assert re.search(rf" {found.size} \S+ +{binding} .* {re.escape(found.name)}\n", symbols)


@pytest.mark.parametrize("name", [name for name in TARGETS if name.startswith("llvm")])
def test_every_version_says_what_the_source_says(name):
    weigh, flip = map(bifconv.load(real(name).read_bytes()).kernel, ("weigh", "flip"))
    assert weigh.signature == "kernel void weigh(global int*, global const int*, int)"
    assert (
        flip.signature
        == "kernel void flip(global float*, local float*, read_only image2d_t, sampler_t)"
    )
    assert [argument.offset for argument in flip.args] == [0, 8, 16, 24]
    assert (flip.lds, flip.scratch, flip.required_group_size) == (256, 0, (64, 1, 1))
    assert weigh.code.endswith(b"\0\0\x81\xbf")
    assert weigh.code in Outside(real(name).read_bytes()).sections[".text"]


def test_a_stripped_code_object_keeps_its_kernels(tmp_path):
    run_tool("llvm-strip-14", real("llvm/v4-gfx906.hsaco"), "-o", tmp_path / "bare")
    assert (
        bifconv.load(tmp_path / "bare").kernels
        == bifconv.load(real("llvm/v4-gfx906.hsaco")).kernels
    )


def test_without_metadata_there_are_no_arguments():
    binary = bifconv.load(real("clrx/rocm-fiji.hsaco"))
    assert [(k.name, k.args, len(k.code)) for k in binary.kernels] == [
        ("test1", None, 140),
        ("test2", None, 140),
    ]


def test_version_1_data_relocations_and_samplers():
    inner = bifconv.load(real("clrx/samplers4.32.clo.regen")).code_object
    assert (inner.version, inner.target, inner.stamp) == (
        "1",
        "gfx700",
        "AMD HSA Runtime Finalizer",
    )
    assert inner.definitions[2][:7] == (
        "&input_bc::&_.Samp0",
        "variable",
        ".hsadata_readonly_agent",
        "readonly_agent",
        "module",
        128,
        8,
    )
    assert inner.relocations[5] == (
        ".hsatext",
        0x1A8,
        "LOW32",
        "__hsa_section.hsadata_readonly_agent",
        0x90,
    )
    assert inner.initialisers[2][2:] == (
        144,
        {"normalised": 1, "filter": "linear", "addressing": "mirrored"},
    )


@pytest.mark.parametrize(
    ("isa", "named"),
    [
        ((8, 0, 0), "gfx802"),
        ((8, 0, 4), "gfx803"),
        ((9, 0, 0), "gfx900:xnack-"),
        ((9, 0, 7), "gfx906:sramecc-:xnack+"),
        ((9, 0, 12), "gfx90c:xnack-"),
    ],
)
def test_isa_notes(isa, named):
    assert str(target.from_isa(isa)) == named


@pytest.mark.parametrize("data", [b"\xdd\x7f\xff\xff\xff", b"\x91" * 500 + b"\0", b"\xc1"])
def test_messagepack_that_claims_too_much(data):
    with pytest.raises(bifconv.BifError):
        notes.decode_note(notes.Note(b"AMDGPU\0", 32, data))


@pytest.mark.parametrize(("version", "readelf"), [(1, "llvm-readelf-14"), (2, "llvm-readelf-22")])
def test_built_code_objects_are_read_by_llvm(version, readelf, tmp_path):
    binary = bifconv.build(f"""
        format: code-object
        version: {version}
        target: gfx803
        kernels: [{{name: add, args: [global float* sum], vgprs: 9}}]
        variables:
          - {{name: table, segment: readonly_agent, data: 01 02}}
          - {{name: total, linkage: module, data: 00}}
        samplers: [{{name: how, filter: linear}}]
        images: [{{name: picture, width: 16, order: bgra}}]
    """)
    (tmp_path / "k").write_bytes(binary.to_bytes())
    assert "Major: 8, Minor: 0, Stepping: 3" in run_tool(readelf, "-aW", tmp_path / "k")
    assert "s_endpgm" in run_tool(
        "llvm-objdump-14", "-d", "--triple=amdgcn-amd-amdhsa", "--mcpu=gfx803", tmp_path / "k"
    )
    assert (binary.version, binary.kernel("add").vgprs, binary.problems) == (str(version), 9, ())
    found = {d.name: (d.segment, d.linkage) for d in binary.definitions}
    assert (found["table"], found["total"]) == (
        ("readonly_agent", "program"),
        ("global_agent", "module"),
    )
    sampler, image = binary.initialisers
    offsets = {d.name: d.offset for d in binary.definitions}
    assert (sampler.offset, sampler.fields["filter"]) == (offsets["how"], "linear")
    assert (image.offset, image.fields["width"], image.fields["order"]) == (
        offsets["picture"],
        16,
        "bgra",
    )


def test_damaged_metadata_spoils_the_arguments_alone_and_is_one_finding():
    spec = {"target": "gfx803", "kernels": ["a", "b"]}
    data = bifconv.build({"format": "bundle", "entries": [{"code_object": spec}]}).to_bytes()
    binary = bifconv.load(data.replace(b"Kernels:", b"Kernels["))
    assert [(k.args, k.vgprs, len(k.problems)) for k in binary.kernels] == [(None, 1, 1)] * 2
    assert len(bifconv.check(binary).findings) == 1


def test_printf_formats_belong_to_the_whole_code_object():
    kernel = {"name": "k", "printf": [{"format": "a:%d\n", "sizes": [4]}]}
    binary = bifconv.build({"format": "code-object", "target": "gfx803", "kernels": [kernel]})
    assert binary.metadata["Printf"] == ["0:1:4:a\\72%d\\n"]
    assert (binary.printf, binary.kernels[0].printf) == (((0, (4,), "a:%d\n"),), None)


def test_a_built_version_2_has_a_hash_table_that_finds_its_kernel():
    table = Outside(fixture("code-object-2")).elf.get_section_by_name(".hash")
    assert table.get_symbol("add")["st_size"] == 260


def code_object(**keys):
    kernels = [{"name": "a", "code": "000080bf 000081bf"}, "b"]
    description = {"format": "code-object", "target": "gfx803", "kernels": kernels}
    return bifconv.build({"description_version": 1, **description, **keys})


@pytest.mark.parametrize("version", [1, 2])
def test_a_kernel_without_a_size_reaches_to_the_next_symbol_or_the_end(version):
    sized = code_object(version=version)
    names = [symbol.name for symbol in sized.kernel_symbols]
    binary = code_object(version=version, overrides={"symbols": {n: {"st_size": 0} for n in names}})
    a, b = binary.kernels
    assert a.code == sized.kernels[0].code.ljust(256, b"\0")
    assert b.code == sized.kernels[1].code
    assert bifconv.check(binary).findings == []


def test_real_symbols_without_a_size():
    binary = bifconv.load(real("mgpusim/empty-symbol.hsaco"))
    assert binary.kernels[0].code == Outside(binary).sections[".text"][256:]
    sized = bifconv.load(real("llvm/v4-gfx906.hsaco"))
    data, table = bytearray(sized.to_bytes()), Outside(sized).elf.get_section_by_name(".symtab")
    for number in range(table.num_symbols()):
        at = table["sh_offset"] + 24 * number + 16
        data[at : at + 8] = bytes(8)
    for kernel, old in zip(bifconv.load(data).kernels, sized.kernels, strict=True):
        assert (kernel.problems, kernel.lds) == ((), old.lds)
        assert kernel.code.startswith(old.code)


def test_a_notes_owner_may_leave_out_its_nul():
    binary = code_object(version=1)
    data = re.sub(b"(?s)\4\0\0\0(?=.{8}AMD\0)", b"\3\0\0\0", binary.to_bytes())
    assert data != binary.to_bytes()
    assert (bifconv.load(data).version, bifconv.load(data).target) == ("1", "gfx803")


def test_a_digit_after_an_escaped_colon_is_not_a_part_of_it():
    binary = code_object(kernels=[{"name": "k", "printf": ["t=12:30\n"]}])
    assert b"12\\7230" in binary.to_bytes()
    assert [call.format for call in binary.printf] == ["t=12:30\n"]
