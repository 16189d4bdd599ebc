import json

import pytest

import bifconv
from tests.support import fixture_set, real, real_bifs, validator


def assert_agrees(facts, expected):
    validator("info").validate(json.loads(json.dumps(facts)))
    for key in expected.keys() & {
        "format",
        "version",
        "valid_as",
        "family",
        "bits",
        "chip",
        "sha256",
    }:
        assert facts[key] == expected[key], key
    for found, wanted in zip(facts["kernels"], expected["kernels"], strict=True):
        found = found | {"args": found["args"] and [argument["name"] for argument in found["args"]]}
        assert {key: found[key] for key in wanted} == wanted
        assert found["problems"] == []


@real_bifs()
def test_real_files(expected):
    assert_agrees(bifconv.info(bifconv.load(real(expected["file"])), verbose=True), expected)


@pytest.mark.parametrize("name", [name for name in fixture_set() if not name.startswith("broken/")])
def test_the_fixture_set_is_what_its_manifest_says(name):
    _, _, data, expected = fixture_set()[name]
    assert_agrees(bifconv.info(bifconv.load(data), verbose=True), expected)


def test_verbose_has_the_decoded_fields():
    [kernel] = bifconv.info(bifconv.load(real("clrx/test3-15_7.clo")), verbose=True)["kernels"]
    details = kernel["details"]
    assert details["kernel_code"]["rsrc1"]["vgpr_blocks"] == 4
    assert details["compiler_record"]["0xa0c"] == kernel["lds"] == 4096
    assert details["metadata"]["header"]["struct_size"] == 216
    assert "hidden_count" not in details["metadata"]["header"]
    assert [argument["kind"] for argument in kernel["args"]] == [
        "pipe",
        "pipe",
        "pointer",
        "queue",
        "value",
        "pointer",
        "image",
    ]
    assert len(kernel["hidden_args"]) == 6


def test_what_a_file_holds():
    facts = bifconv.info(bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU")))
    assert {kind: facts["holds"][kind] for kind in ("ir", "il", "code")} == {
        "ir": 12300,
        "il": 47911,
        "code": 42076,
    }
    assert (facts["driver"], "source" in facts["holds"]) == ("1113.2", False)
