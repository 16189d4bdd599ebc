import io

import pytest
import yaml

import bifconv
from tests.support import fixture_set, make, real, real_bifs, validator


@real_bifs()
def test_real_files_and_their_conversions_build_back(expected):
    binary = bifconv.load(real(expected["file"]))
    for each in (
        binary,
        *([bifconv.convert(binary, "3.1").binary] if binary.family != "hsail" else []),
    ):
        text = bifconv.dump(each)
        assert bifconv.build(text).to_bytes() == each.to_bytes()
    spec = yaml.load(text, yaml.CSafeLoader)
    validator("description").validate(spec)
    assert [kernel["name"] for kernel in spec.get("kernels", [])] == [
        k["name"] for k in expected["kernels"]
    ]
    assert not [
        kernel for kernel in spec.get("kernels", []) if "metadata" in kernel.get("parts", {})
    ]


@pytest.mark.parametrize(
    "name", [n for n in fixture_set() if n.endswith(".bin") and "unreadable" not in n]
)
def test_so_does_every_fixture_that_loads(name):
    binary = bifconv.load(fixture_set()[name].data)
    assert bifconv.build(bifconv.dump(binary)) == binary


def test_text_that_yaml_would_bend():
    source = b"  lead\r\ntrail \n\ttab\xc2\x85\xe2\x80\xa8\xef\xbb\xbf\n\n"
    binary = make(
        ["null", "~", "a: b", "void f()", "f(\t)", "{name}", {"name": {"hex": "ff41"}}],
        source=source,
        compile_options=b"\xff\0",
        stamp="",
    )
    assert bifconv.build(bifconv.dump(binary)) == binary


def test_a_built_file_comes_back_in_its_own_terms():
    kernel = {
        "name": "add",
        "args": ["global const float* in", "uint n"],
        "vgprs": 3,
        "sgprs": 16,
        "code": "00 00 81 bf",
    }
    head = {
        "description_version": 2,
        "version": "2.1",
        "family": "amdil",
        "bits": 32,
        "chip": "Tahiti",
    }
    assert yaml.safe_load(bifconv.dump(make([kernel]))) == head | {"kernels": [kernel]}


def test_large_payloads_go_to_files(run, tmp_path):
    binary = make([{"name": "../k", "code": b"\1\2\3\4" * 9000}], source="line\r\n" * 999)
    (tmp_path / "k.bin").write_bytes(binary.to_bytes())
    assert run("dump", "k.bin", "-o", "out/k.yaml", "--payload-files").exit_code == 0
    assert len((tmp_path / "out/k.yaml").read_text()) < 600
    assert len(list((tmp_path / "out/k.payloads").iterdir())) == 2
    assert bifconv.build(tmp_path / "out/k.yaml") == binary


def test_it_takes_a_path_bytes_or_an_open_file(tmp_path):
    binary = make()
    (tmp_path / "k").write_bytes(binary.to_bytes())
    for source in (tmp_path / "k", binary.to_bytes(), io.BytesIO(binary.to_bytes())):
        assert bifconv.dump(source) == bifconv.dump(binary)


def test_text_that_looks_like_a_placeholder():
    il = "device:{chip} __OpenCL_{name}_kernel device:tahiti"
    binary = make([{"name": "a", "il": il, "metadata": ["device:{chip}"]}])
    assert bifconv.build(bifconv.dump(binary)) == binary


@pytest.mark.parametrize("tail", [b"", b"more"])
@pytest.mark.parametrize("chip", ["Oland", "Cypress", "RV770"])
def test_a_bare_cal_image(chip, tail):
    image = make([{"name": "k", "args": ["global int* p"], "lds": 64}], chip=chip).part(
        "image", "k"
    )
    text = bifconv.dump(image + tail)
    assert bifconv.build(text).to_bytes() == image + tail
    assert ("parts" in text) == bool(tail)
    validator("description").validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "name", ["math_cos_float16.text", "workitem_get_num_groups_2.workitem_get_num_groups_2.kernel"]
)
def test_a_real_bare_cal_image(name, run):
    path = real(f"m2c/{name}")
    text = run("dump", path).stdout
    assert "vgprs" in yaml.safe_load(text)["kernel"]
    assert bifconv.build(text).to_bytes() == path.read_bytes()


@pytest.mark.parametrize("number", [-1, 1000, 1 << 32, 10**200])
@pytest.mark.parametrize(
    "line",
    ["pointer:p:i32:1:1:0:uav:{}:4", "memory:hwlocal:{}", "memory:uavprivate:{}", "cws:{}:1:1"],
)
def test_metadata_with_numbers_that_fit_nowhere(line, number):
    kernel = {"name": "a", "metadata": [line.format(number)], "parts": {"header": bytes(32)}}
    binary = make([kernel])
    assert bifconv.build(bifconv.dump(binary)) == binary
