import pytest

import bifconv
from bifconv.structs import KernelHeader
from tests.support import fixture, make, real

IL_ONLY = {"name": "k", "il": "auto", "parts": {"image": None}}


def actions(binary, **options):
    return [verdict.action for verdict in bifconv.check(binary, **options).verdicts]


@pytest.mark.parametrize(
    ("keys", "options", "expected", "reason"),
    [
        ({}, {}, "load", "an image and a header"),
        ({"version": "3.0"}, {"device": "tahiti"}, "load", ""),
        ({"version": "3.0", "runtime_aliases": False}, {}, "reject", "runtime aliases"),
        ({}, {"device": "Cape Verde"}, "reject", "for Tahiti, not Capeverde"),
        ({"llvmir": b"BC"}, {"device": "Hawaii"}, "recompile-ir", ".llvmir"),
        ({"llvmir": b"BC"}, {"bits": 64}, "reject", "32-bit"),
        ({"llvmir": b"BC"}, {"device": "sse2"}, "reject", "not a GPU"),
        ({"kernels": [IL_ONLY]}, {}, "recompile-il", "no image"),
        (
            {"kernels": [{"name": "k", "header": {"version": 2}}], "llvmir": b"BC"},
            {},
            "reject",
            "version 2",
        ),
        ({"overrides": {"doubled": ["add.image"]}}, {}, "reject", "two symbols"),
        (
            {"version": "3.0", "overrides": {"header": {"e_machine": 0x4155, "e_flags": 1}}},
            {},
            "reject",
            "0x4155",
        ),
        ({}, {"debug_il": True}, "reject", ".debugil"),
        ({"family": "cpu", "features": "sse2,avx"}, {"device": "SSE2"}, "reject", "lacks avx"),
        ({"family": "cpu"}, {"device": "sse2+avx"}, "load", ""),
        ({"family": "hsail", "version": "3.1"}, {}, "unknown", "does not cover"),
    ],
)
def test_amds_runtime(keys, options, expected, reason):
    [verdict] = bifconv.check(make(**keys), **options).verdicts
    assert verdict.action == expected
    assert reason in verdict.reason


def test_a_kernel_with_nothing_is_skipped_beside_one_that_loads():
    assert actions(make(["a", {"name": "b", "parts": {"image": None}}])) == ["load", "skip"]


IL = """;ARGSTART:__OpenCL_k_kernel
;memory:hwlocal:100
;memory:private:8
;memory:64bitABI
;function:1:7
;ARGEND:__OpenCL_k_kernel
;ARGSTART:helper
;uniqueid:7
;memory:hwlocal:28
;memory:hwregion:4
;printf_fmt:0:0:1:x;
;ARGEND:helper
"""


def test_the_derived_header_sums_sizes_and_joins_flags():
    expected = KernelHeader(private_size=8, hw_local_size=128, hw_region_size=4, flags=8 | 2)
    assert bifconv.check(make([IL_ONLY | {"il": IL}])).verdicts[0].header == expected
    unrelated = ";ARGSTART:other\n;uniqueid:9\n;memory:hwlocal:1\n;ARGEND:other\n"
    [verdict] = bifconv.check(make(["k"], debug_il=IL + unrelated), debug_il=True).verdicts
    assert (verdict.action, verdict.header) == ("recompile-il", expected)


def test_the_derived_header_is_the_one_that_a_driver_stored():
    binary = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU"))
    derived = [
        verdict.header for verdict in bifconv.check(bifconv.strip(binary, "code").binary).verdicts
    ]
    assert derived == [kernel.records["header"] for kernel in binary.kernels]


def test_multi2sim_takes_its_own_benchmarks():
    for path in real("m2s-bench").iterdir():
        assert set(actions(bifconv.load(path), consumer="Multi2Sim")) == {"load"}


@pytest.mark.parametrize(
    ("keys", "kernel", "reason"),
    [
        ({"version": "3.0"}, {}, "only BIF 2.x"),
        ({"chip": "Bonaire"}, {}, "machine 33"),
        ({}, {"metadata": {"pointer_form": 9}}, "line 2, ';version:2:0:88'"),
        ({}, {"metadata": {"extra_lines": ["printfid:9"]}}, "line 11, ';printfid:9'"),
        ({}, {"args": ["global int* restrict p"]}, "neither volatile nor restrict"),
        ({"bits": 64}, {}, "kind 64bitABI"),
        ({}, {"metadata": {"extra_lines": ["memory:hwprivate:4"]}}, "must be 0"),
        ({}, {"metadata": {"extra_lines": ["function:2:1:2"]}}, "exactly one"),
        ({}, {"metadata": {"extra_lines": ["value:v:i32:1:2:0"]}}, "constant buffer 1"),
    ],
)
def test_where_multi2sim_stops(keys, kernel, reason):
    [verdict] = bifconv.check(
        make([{"name": "k", **kernel}], **keys), consumer="multi2sim"
    ).verdicts
    assert verdict.action == "reject"
    assert reason in verdict.reason


def test_code_objects_and_bundles():
    assert actions(fixture("code-object-2"), device="gfx803") == ["load"]
    assert actions(fixture("code-object-2"), device="gfx900") == ["reject"]
    assert actions(fixture("plain"), device="gfx906:xnack-") == ["load"]
    assert actions(fixture("plain"), device="gfx906:xnack+") == ["reject"]
