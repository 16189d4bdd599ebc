import pytest

import bifconv
from bifconv.rules.consumers.amd_runtime import WHOLE_PROGRAM, usable_kernels
from tests.rules.consumers.support import IL_ONLY, IR
from tests.support import fixture_set, make, real, real_bifs

DEBUG_IL = "func 1024 ; __OpenCL_add_kernel\n"
HSAIL = {"family": "hsail", "version": "3.0"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"add"}),
        ({"llvmir": IR, "debug_il": DEBUG_IL}, {"add"}),
        ({"version": "3.0", "chip": "Fiji", "llvmir": IR}, {"add"}),
        ({"kernels": ["a", IL_ONLY, {"name": "b", "parts": {"image": None}}]}, {"a", "k"}),
        ({"version": "3.0", "runtime_aliases": False}, set()),
        ({"version": "3.0", "runtime_aliases": False, "llvmir": IR}, {"add", WHOLE_PROGRAM}),
        ({"kernels": []}, set()),
        ({"kernels": [], "llvmir": IR}, {WHOLE_PROGRAM}),
        ({"kernels": [], "debug_il": DEBUG_IL}, {"add", WHOLE_PROGRAM}),
        ({"family": "cpu"}, {"add"}),
        (HSAIL, {"add"}),
        (HSAIL | {"version": "3.1"}, {"add"}),
        (HSAIL | {"kernels": [], "sections": [{"name": ".brig", "data": IR}]}, {WHOLE_PROGRAM}),
        (HSAIL | {"kernels": [{"name": "k", "metadata": {"record": {"size": 224}}}]}, set()),
    ],
)
def test_what_some_driver_can_use(keys, expected):
    assert usable_kernels(make(**keys)) == expected


@real_bifs()
def test_every_kernel_of_a_real_file_is_usable_but_for_the_hsail_of_2012(expected):
    binary = bifconv.load(real(expected["file"]))
    names = {kernel.name for kernel in binary.kernels}
    assert usable_kernels(binary) == (set() if "hsail-sim" in expected["file"] else names)


@pytest.mark.parametrize("keys", [{"kernels": [IL_ONLY, "b"]}, HSAIL, HSAIL | {"version": "3.1"}])
def test_damage_never_raises(keys):
    data = make(**keys).to_bytes()
    loaded = 0
    for offset in (*range(16, 1400, 7), *range(len(data) - 400, len(data), 3)):
        try:
            binary = bifconv.load(data[:offset] + b"\xff" + data[offset + 1 :])
        except bifconv.BifError:
            continue
        loaded += 1
        assert isinstance(usable_kernels(binary), set)
        assert bifconv.check(binary).verdicts
    assert loaded > 100


def test_no_kernel_is_called_loadable_beside_an_error_without_a_word():
    for name, fixture in fixture_set().items():
        if "unreadable" in fixture.expected["findings"]:
            continue
        for consumer in ("amd-runtime", "multi2sim"):
            result = bifconv.check(fixture.data, consumer=consumer)
            blamed = {error.kernel for error in result.errors}
            for verdict in result.verdicts:
                if verdict.action == "load" and blamed & {None, verdict.kernel}:
                    assert "error" in verdict.reason, name
