import pytest

import bifconv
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
            "recompile-ir",
            "version 2",
        ),
        ({"overrides": {"doubled": ["add.image"]}}, {}, "load", "duplicate-part"),
        (
            {"version": "3.0", "overrides": {"header": {"e_machine": 0x4155, "e_flags": 1}}},
            {},
            "reject",
            "0x4155",
        ),
        ({}, {"debug_il": True}, "reject", ".debugil"),
        ({"family": "cpu", "features": "sse2,avx"}, {"device": "SSE2"}, "reject", "lacks avx"),
        ({"family": "cpu"}, {"device": "sse2+avx"}, "load", ""),
        ({"family": "hsail", "version": "3.1"}, {}, "reject", "reads 272"),
    ],
)
def test_amds_runtime(keys, options, expected, reason):
    [verdict] = bifconv.check(make(**keys), **options).verdicts
    assert verdict.action == expected
    assert reason in verdict.reason


def test_a_kernel_with_nothing_is_skipped_beside_one_that_loads():
    assert actions(make(["a", {"name": "b", "parts": {"image": None}}])) == ["load", "skip"]


def test_the_derived_header_is_the_one_that_a_driver_stored():
    binary = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU"))
    derived = [
        verdict.header for verdict in bifconv.check(bifconv.strip(binary, "code").binary).verdicts
    ]
    assert derived == [kernel.records["header"] for kernel in binary.kernels]


@pytest.mark.parametrize(
    ("keys", "kernel", "reason"),
    [
        ({"version": "3.0"}, {}, "only BIF 2.x"),
        ({"chip": "Bonaire"}, {}, "machine 33"),
        ({}, {"metadata": {"pointer_form": 9}}, "line 2, ';version:2:0:88'"),
        ({}, {"metadata": {"extra_lines": ["printfid:9"]}}, "line 11, ';printfid:9'"),
        ({}, {"args": ["global int* restrict p"]}, "neither volatile nor restrict"),
        ({"bits": 64}, {}, "64bitABI"),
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
