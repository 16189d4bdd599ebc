import bifconv
from tests.support import fixture, make, real, real_bifs


@real_bifs("amdil", "cpu")
def test_a_file_and_its_conversion_differ_in_version_alone(expected):
    binary = bifconv.load(real(expected["file"]))
    assert bifconv.diff(binary, binary) == []
    assert bifconv.diff(binary, bifconv.convert(binary, "3.1").binary) == [
        (None, "version", "2.1", "3.0")
    ]


def test_two_builds():
    old = make([{"name": "k", "args": ["int n"], "vgprs": 8}, "gone"], compile_options="-O2")
    kernel = {
        "name": "k",
        "args": ["uint n", "float x"],
        "vgprs": 90,
        "scratch": 64,
        "code": bytes(8),
    }
    new = make(
        [kernel | {"image": {"program_info": {"float_mode": 240}}}],
        compile_options="-O0",
        stamp="later",
    )
    found = {(d.kernel, d.field): (d.a, d.b) for d in bifconv.diff(old, new)}
    assert found[None, "compile_options"] == ("-O2", "-O0")
    assert found[None, "producer"][1] == "later"
    assert found["k", "argument 0"] == ("int n", "uint n")
    assert found["k", "argument 1"] == (None, "float x")
    assert (found["k", "vgprs"], found["k", "scratch"], found["k", "code_size"]) == (
        (8, 90),
        (0, 64),
        (4, 8),
    )
    assert found["k", "program_info.float_mode"] == (192, 240)
    assert found["gone", "kernel"] == ("present", None)


def test_files_whose_bytes_differ_are_never_called_the_same():
    assert [d.field for d in bifconv.diff(make(), make(layout={"tail": b"x"}))] == ["other bytes"]


def test_a_bundle_and_its_compressed_form():
    assert bifconv.diff(fixture("plain"), fixture("ccob2-zstd")) == [
        (None, "version", None, "ccob2")
    ]
