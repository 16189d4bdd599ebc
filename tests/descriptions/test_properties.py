"""What is built loads, says what was described, passes check, converts, and dumps back."""

from hypothesis import given
from hypothesis import strategies as st

import bifconv
from bifconv.descriptions.build.cal_images import only_ends
from bifconv.model import chips
from tests.support import VERSIONS, Outside, essence

NAMES = st.sampled_from(["a_kernel", "b_metadata", "no", "__OpenCL_x", "compile"]) | st.from_regex(
    r"[A-Za-z_]\w{0,12}", fullmatch=True
)
TYPES = st.sampled_from([
    "int", "uchar16", "double3", "global const float*", "global volatile int*", "local short2*",
    "constant char*", "global long4* restrict", "read_only image2d_t", "write_only image3d_t",
    "sampler_t",
])  # fmt: skip


@st.composite
def descriptions(draw):
    family = draw(st.sampled_from(["amdil", "cpu", "hsail"]))
    spec = {"family": family, "bits": draw(st.sampled_from([32, 64]))}
    spec |= draw(st.sampled_from([{}, {"description_version": 2}]))
    spec["version"] = draw(st.sampled_from(VERSIONS[2:] if family == "hsail" else VERSIONS))
    ending = b""
    if family != "cpu":
        usable = [c.name for c in chips.CHIPS if (c.hsail_ids if family == "hsail" else c.inner)]
        spec["chip"] = draw(st.sampled_from(usable))
        ending = only_ends(chips.find_chip(spec["chip"]))
    kernel = {
        "args": st.lists(TYPES, max_size=6).map(
            lambda types: [f"{t} a{n}" for n, t in enumerate(types)]
        ),
        "code": st.integers(1, 40).map(lambda words: ending + b"\1\2\3\4\5\6\7\0" * words),
        "lds": st.integers(0, 32768),
    }
    optional = {"required_group_size": st.tuples(*[st.integers(1, 16)] * 3)}
    if family != "cpu":
        kernel["vgprs"] = st.integers(1, 120)
        optional |= {"il": st.just("auto"), "scratch": st.integers(0, 64).map(lambda n: 16 * n)}
    names = draw(st.lists(NAMES, min_size=1, max_size=4, unique=True))
    spec["kernels"] = [
        {"name": name, **draw(st.fixed_dictionaries(kernel, optional=optional))} for name in names
    ]
    extras = {
        "source": st.text(min_size=1, max_size=60),
        "compile_options": st.none() | st.text(max_size=20),
        "constants": st.dictionaries(st.integers(0, 15), st.binary(max_size=40), max_size=3),
        "sections": st.binary(max_size=20).map(lambda data: [{"name": ".vendor", "data": data}]),
    }
    if family == "amdil":
        extras |= {
            "functions": st.lists(NAMES, max_size=3, unique=True),
            "debug_il": st.binary(max_size=20),
        }
    return spec | draw(st.fixed_dictionaries({}, optional=extras))


@given(descriptions())
def test_it_says_what_was_described(spec):
    binary = bifconv.load(bifconv.build(spec).to_bytes())
    assert binary == bifconv.build(spec)
    assert spec["version"] in binary.versions
    assert (binary.family, binary.bits, binary.chip) == (
        spec["family"],
        spec["bits"],
        spec.get("chip"),
    )
    assert (binary.source, binary.constants) == (spec.get("source"), spec.get("constants", {}))
    for kernel, wanted in zip(binary.kernels, spec["kernels"], strict=True):
        assert [str(argument) for argument in kernel.args] == wanted["args"]
        for key in wanted.keys() - {"args", "il"}:
            assert getattr(kernel, key) == wanted[key]
    assert bifconv.check(binary).findings == []


@given(descriptions())
def test_it_survives_every_conversion(spec):
    binary = bifconv.build(spec)
    for version in VERSIONS[2:] if spec["family"] == "hsail" else VERSIONS:
        there = bifconv.convert(binary, version).binary
        back = bifconv.convert(there, spec["version"]).binary
        assert essence(there) == essence(binary)
        assert bifconv.check(there).findings == []
        # Conversion gives the options a runtime alias, which version 1 of descriptions does not.
        assert Outside(back).symbols.items() >= Outside(binary).symbols.items()
        if "description_version" in spec:
            assert Outside(back).symbols == Outside(binary).symbols
        # Only a later section with symbols can mark the place of .debugil.
        if spec["version"] < "3" and "debug_il" not in spec:
            assert back == binary


@given(descriptions())
def test_it_dumps_back(spec):
    binary = bifconv.build(spec)
    assert bifconv.build(bifconv.dump(binary)) == binary
