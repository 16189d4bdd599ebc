"""Each encoder must give back the bytes that a driver wrote."""

import pytest

import bifconv
from bifconv.payloads import binary_metadata, cal_image, compiler_record
from tests.support import Outside, make, real, real_bifs, run_tool

NOT_A_DRIVERS_IMAGES = ("amd1.clo", ".opt.bin")


@real_bifs("amdil")
def test_cal_images(expected):
    for kernel in bifconv.load(real(expected["file"])).kernels:
        stored = kernel.parts["image"]
        rebuilt = cal_image.encode(cal_image.decode(stored))
        assert (rebuilt == stored) != expected["file"].endswith(NOT_A_DRIVERS_IMAGES)
        assert cal_image.decode(rebuilt) == cal_image.decode(stored)


@real_bifs("hsail")
def test_binary_metadata_and_compiler_records(expected):
    for kernel in bifconv.load(real(expected["file"])).kernels:
        assert binary_metadata.encode(kernel.records["metadata"]) == kernel.parts["metadata"]
        record = kernel.records.get("compiler_record")
        if record and record.kernel:
            assert set(record.departures()) <= set(compiler_record.STATISTICS)


def test_the_code_is_the_chips_own_and_not_the_first_text():
    kernel = bifconv.load(real("m2s-kit/vector-add.bin")).kernels[0]
    il, own = kernel.records["image"].encodings
    assert (il.machine, il.is_il, own.machine, own.is_il) == (10, True, 9, False)
    assert (kernel.code, kernel.vgprs, kernel.sgprs) == (own.code, 3, None)


def test_a_bare_cal_image():
    binary = bifconv.load(real("m2c/math_cos_float16.text"))
    [kernel] = binary.kernels
    assert (binary.format, binary.chip, kernel.args) == ("cal", "Capeverde", None)
    assert kernel.code == Outside(binary).sections[".text"]


@pytest.mark.parametrize(
    "name", ["alltypes_cpu.clo", "alltypes_cpu64.clo", "alltypes-15_7.clo", "alltypes-15_11.clo"]
)
def test_one_source_has_the_same_arguments_in_every_family(name):
    def arguments(file):
        kernel = bifconv.load(real(f"clrx/{file}")).kernels[0]
        # The last few differ between the programs, and HSAIL drivers mark more things const.
        return [
            (a.name, a.type, a.kind, a.address_space, a.kind == "image" and a.access)
            for a in kernel.args[:68]
        ]

    assert arguments(name) == arguments("alltypes.clo")


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        (
            "m2s-kit/vector-add-x86.bin",
            "vector_add(global int* src1, global int* src2, global int* dst)",
        ),
        (
            "clrx/structkernel2_cpu64.clo",
            "myKernel1(struct mystruct b, uint n, global float* inout, union myunion ddv, "
            "struct mystructsub2 xdf, EnumX enumx)",
        ),
    ],
)
def test_cpu_descriptors_in_a_library_and_an_object(name, signature):
    assert bifconv.load(real(name)).kernels[0].signature == f"kernel void {signature}"


@pytest.mark.parametrize(
    ("bits", "triple", "word", "under"), [(64, "x86_64", "quad", ""), (32, "i686", "long", "_")]
)
def test_cpu_descriptors_in_a_dll(tmp_path, bits, triple, word, under):
    source = f"""
        .section .rdata,"dr"
        name: .asciz "data"
        type: .asciz "float*"
        .data
        .globl {under}__OpenCL_k_metadata
        {under}__OpenCL_k_metadata: .{word} 0, 64, 4, 2, 1, 0, 0, 0
        .long 7, 3, 4; .{word} name
        .long 0, 0, 0; .{word} type
        .long 0, 0, 0; .{word} 0
    """
    run_tool(
        "llvm-mc-14",
        f"-triple={triple}-windows-msvc",
        "-filetype=obj",
        "-o",
        tmp_path / "k.obj",
        stdin=source.encode(),
    )
    flags = [
        "/dll",
        "/noentry",
        "/safeseh:no",
        "/export:__OpenCL_k_metadata,DATA",
        f"/out:{tmp_path / 'k.dll'}",
    ]
    run_tool("lld-link-14", *flags, tmp_path / "k.obj")
    image = (tmp_path / "k.dll").read_bytes()
    [kernel] = make(["k"], family="cpu", bits=bits, parts={"cpu_image": image}).kernels
    assert kernel.signature == "kernel void k(global const float* data)"
    assert (kernel.lds, kernel.required_group_size, kernel.code) == (64, (4, 2, 1), None)
