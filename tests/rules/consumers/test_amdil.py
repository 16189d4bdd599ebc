import pytest

import bifconv
from bifconv.structs import KernelHeader
from tests.rules.consumers.support import IL_ONLY, IR, actions, assert_verdict, header
from tests.support import fixture, make, real, real_bifs

V3 = {"version": "3.0"}
BONAIRE_3 = {"version": "3.0", "chip": "Bonaire"}
NEW_HEADER = {"kernels": [{"name": "k", "header": {"version": 2}}]}
CUT_IMAGE = {"overrides": {"symbols": {"add.image": {"st_size": 500}}}}
DEBUG_IL = "func 1024 ; __OpenCL_add_kernel\nret\nendfunc\n"


def in_section(index):
    return {"overrides": {"symbols": {"compile_options": {"st_shndx": index}}}}


@real_bifs("amdil", "cpu")
def test_every_real_file_loads_on_its_own_device_in_every_version(expected):
    binary = bifconv.load(real(expected["file"]))
    for version in ("2.0", "2.1", "3.1"):
        assert set(actions(bifconv.convert(binary, version).binary)) == {"load"}


@pytest.mark.parametrize(
    ("keys", "options", "action", "reason"),
    [
        ({}, {}, "load", "an image and a header"),
        (V3, {"device": "tahiti"}, "load", ""),
        (header(e_type=4) | {"llvmir": IR}, {}, "reject", "e_type 4"),
        ({"llvmir": IR}, {"bits": 64}, "reject", "32-bit"),
        ({"llvmir": IR}, {"device": "sse2"}, "reject", "not a GPU"),
        ({"llvmir": IR}, {"device": "gfx906"}, "reject", "ROCm loads no BIF"),
        ({"chip": "Hawaii", "compile_options": "-cl-std=CL2.0"}, {}, "reject", "HSAIL loader"),
        ({"compile_options": "-cl-std=CL2.0"}, {}, "load", ""),
    ],
)
def test_before_the_loader(keys, options, action, reason):
    assert_verdict(make(**keys), action, reason, **options)


@pytest.mark.parametrize(
    ("keys", "options", "action", "reason"),
    [
        ({}, {"device": "Cape Verde"}, "reject", "for Tahiti, not Capeverde"),
        ({}, {"device": "gfx600"}, "load", ""),
        ({"chip": "Baffin"}, {"device": "gfx803"}, "load", "only for Baffin"),
        ({"chip": "Baffin"}, {"device": "polaris10"}, "reject", "not Ellesmere"),
        (V3 | header(e_flags=35), {}, "reject", "the runtime's for Tahiti is 40"),
        (V3 | header(e_flags=35) | {"llvmir": IR}, {}, "recompile-ir", "is 40"),
        (V3, {"driver": 1348}, "load", ""),
        (BONAIRE_3, {}, "load", "only for drivers from 2236 on"),
        (BONAIRE_3, {"driver": "1912.5"}, "reject", "it loads on drivers from 2236 on"),
        (BONAIRE_3 | header(e_flags=64), {}, "reject", "is 75"),
        (BONAIRE_3 | header(e_flags=77), {}, "reject", "is 75"),
        (BONAIRE_3 | header(e_flags=77), {"driver": 1800}, "unknown", "kept moving"),
        ({"chip": "Bonaire"}, {"driver": 1348}, "load", ""),
        (header(e_machine=1090), {}, "unknown", "no known chip"),
        (header(e_machine=1090), {"device": "Tahiti"}, "reject", "an unknown chip"),
    ],
)
def test_the_target_must_be_the_devices_own(keys, options, action, reason):
    assert_verdict(make(**keys), action, reason, **options)


@pytest.mark.parametrize(
    "failure",
    [
        in_section(99),
        in_section(0xFFF1),
        NEW_HEADER,
        CUT_IMAGE,
        {"kernels": []},
        V3 | {"runtime_aliases": False},
    ],
)
@pytest.mark.parametrize("ir", [None, "llvmir", "spir", "spirv"])
def test_a_failure_falls_back_on_ir(failure, ir):
    if ir is None:
        assert_verdict(make(**failure), "reject", "no .llvmir or .spir")
    else:
        assert_verdict(make(**failure, parts={ir: IR}), "recompile-ir", f"it has .{ir}")


def test_one_kernels_failure_fails_them_all():
    assert actions(make(["a", *NEW_HEADER["kernels"]])) == ["reject", "reject"]


def test_machine_0x4155_is_not_even_recompiled():
    assert_verdict(make(**V3, **header(e_machine=0x4155, e_flags=1), llvmir=IR), "reject", "0x4155")


def test_the_last_of_two_symbols_wins():
    assert_verdict(make(overrides={"doubled": ["add.image"]}), "load", "[duplicate-part]")
    data = make([{"name": "a", "header": {"version": 2}}, "b"]).to_bytes()
    good_last = data.replace(b"__OpenCL_b_header", b"__OpenCL_a_header")
    assert "version 2" not in bifconv.check(good_last).verdicts[0].reason
    data = make(["a", {"name": "b", "header": {"version": 2}}]).to_bytes()
    bad_last = data.replace(b"__OpenCL_b_header", b"__OpenCL_a_header")
    assert "kernel a: its header has version 2" in bifconv.check(bad_last).verdicts[0].reason


def test_a_kernel_with_nothing_is_skipped_beside_one_that_loads():
    assert actions(make(["a", {"name": "b", "parts": {"image": None}}])) == ["load", "skip"]


def test_an_image_without_a_header_is_kept():
    kernel = {"name": "k", "il": "auto", "lds": 64, "parts": {"header": None}}
    verdict = assert_verdict(make([kernel]), "load", "derive a header")
    assert verdict.header == KernelHeader(hw_local_size=64)


def test_metadata_must_be_there_and_be_text():
    assert_verdict(make(overrides={"missing": ["add.metadata"]}), "reject", "no metadata")
    assert_verdict(fixture("binary-metadata"), "reject", "parses text")


def block(name, *lines):
    return "".join(f";{line}\n" for line in (f"ARGSTART:{name}", *lines, f"ARGEND:{name}"))


KERNEL = block("__OpenCL_k_kernel", "memory:hwlocal:100", "memory:private:8", "function:1:7")
FUNCTIONS = [
    {"name": "near", "metadata": block("near", "uniqueid:7", "memory:hwlocal:20", "function:1:8")},
    {
        "name": "far",
        "metadata": block("far", "uniqueid:8", "memory:hwlocal:8", "printf_fmt:0:0:1:x;"),
    },
    {"name": "other", "metadata": block("other", "uniqueid:9", "memory:hwlocal:1")},
]
IL = "func 1 ; __OpenCL_k_kernel\nfunc 7 ; near   ; @near\nmdef(8)_out(1)_in(0) ; far\n" + block(
    "near", "memory:hwlocal:5000"
)
DERIVED = KernelHeader(private_size=8, hw_local_size=128, flags=2)


def test_a_header_is_derived_from_the_symbols_of_the_functions_in_the_il():
    binary = make([IL_ONLY | {"il": IL, "metadata": KERNEL}], functions=FUNCTIONS)
    assert assert_verdict(binary, "recompile-il", "no image").header == DERIVED


def test_with_debug_il_only_the_functions_that_a_kernel_calls_count():
    kernel = {"name": "k", "metadata": KERNEL}
    binary = make([kernel], functions=FUNCTIONS, debug_il=IL + "func 9 ; other\n")
    assert assert_verdict(binary, "recompile-il", debug_il=True).header == DERIVED


def test_the_derived_header_is_the_one_that_a_driver_stored():
    binary = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU"))
    verdicts = bifconv.check(bifconv.strip(binary, "code").binary).verdicts
    assert [v.header for v in verdicts] == [kernel.records["header"] for kernel in binary.kernels]


@pytest.mark.parametrize(
    ("keys", "options", "action", "reason"),
    [
        ({"llvmir": IR}, {}, "reject", "no kernel is in .debugil"),
        ({"llvmir": IR, "debug_il": DEBUG_IL}, {"device": "Fiji"}, "reject", "no fallback"),
        (CUT_IMAGE | {"debug_il": DEBUG_IL}, {}, "recompile-il", ".debugil"),
    ],
)
def test_use_debugil_ignores_the_rest_of_the_file(keys, options, action, reason):
    assert_verdict(make(**keys), action, reason, debug_il=True, **options)


def test_a_kernel_that_is_not_in_the_debug_il_is_skipped():
    binary = make(["add", "b"], debug_il=DEBUG_IL)
    assert actions(binary, debug_il=True) == ["recompile-il", "skip"]


def test_the_files_own_options_count_under_their_2x_name_alone():
    binary = make(compile_options="-use-debugil", debug_il=DEBUG_IL)
    assert_verdict(binary, "recompile-il")
    renamed = binary.to_bytes().replace(b"__OpenCL_compile_options", b"__OpenCL_unknown_options")
    assert_verdict(renamed, "load")


@pytest.mark.parametrize(
    ("keys", "options", "action", "reason"),
    [
        ({"features": "sse2,avx"}, {"device": "SSE2"}, "reject", "lacks avx"),
        ({}, {"device": "sse2+avx"}, "load", ""),
        ({}, {"device": "Fiji"}, "reject", "for a CPU"),
        ({"bits": 32}, {"bits": 64}, "reject", "32-bit"),
        (
            {"kernels": [], "llvmir": IR, "parts": {"cpu_image": None}},
            {},
            "recompile-ir",
            "no x86 image",
        ),
    ],
)
def test_cpu_files(keys, options, action, reason):
    assert_verdict(make(family="cpu", **keys), action, reason, **options)


def test_a_bare_cal_image_is_rejected():
    image = make().kernels[0].parts["image"]
    assert_verdict(image, "reject", "only inside a BIF")
    assert_verdict(image, "reject", consumer="multi2sim")
