import pytest

import bifconv
from tests.rules.consumers.support import actions, assert_verdict
from tests.support import fixture, real


def code(target="gfx803", **keys):
    return {"target": target, "kernels": ["k"], **keys}


def code_object(**keys):
    return bifconv.build({"format": "code-object", "version": 2, **code(**keys)})


def bundle(*entries):
    return bifconv.build({"description_version": 1, "format": "bundle", "entries": list(entries)})


def entry(kind, target, **keys):
    return {"id": f"{kind}-amdgcn-amd-amdhsa--{target}", **(keys or {"code_object": code(target)})}


SPIRV = {"id": "hip-spirv64-amd-amdhsa--amdgcnspirv", "data": b"\x03\x02\x23\x07"}


@pytest.mark.parametrize(
    ("options", "action", "reason"),
    [
        ({}, "load", "gfx803"),
        ({"device": "gfx803"}, "load", ""),
        ({"device": "Fiji"}, "load", ""),
        ({"device": "POLARIS10"}, "load", ""),
        ({"device": "Tonga"}, "reject", "not gfx802"),
        ({"device": "Cypress"}, "reject", "does not drive"),
        ({"device": "sse2"}, "reject", "does not drive"),
        ({"bits": 32}, "reject", "64-bit"),
        ({"driver": 1912.5}, "reject", "needs ROCm"),
    ],
)
def test_a_code_object(options, action, reason):
    assert_verdict(code_object(), action, reason, **options)
    assert_verdict(bundle(entry("hipv4", "gfx803")), action, **options)


def test_from_version_2_on_it_must_be_linked():
    data = code_object().to_bytes()
    assert_verdict(data[:16] + b"\1" + data[17:], "reject", "not linked")
    assert_verdict(fixture("code-object-1"), "load")


@pytest.mark.parametrize("name", ["llvm/v2-gfx803-rel.o", "mgpusim/unlinked.hsaco"])
def test_what_clang_writes_with_c_is_not_loadable(name):
    assert set(actions(real(name))) == {"reject"}


def test_a_feature_that_the_device_leaves_open_is_a_condition():
    assert_verdict(fixture("plain"), "load", "and xnack off", device="vega20")
    assert_verdict(fixture("plain"), "reject", device="gfx906:xnack+")
    both = bundle(entry("hipv4", "gfx900:xnack-"), entry("hipv4", "gfx900:xnack+"))
    assert actions(both, device="gfx900") == ["load", "load"]


def test_hip_passes_over_openmp_entries():
    openmp = entry("openmp", "gfx803")
    assert_verdict(bundle(openmp), "reject", "hip or hipv4", device="gfx803")
    assert_verdict(bundle(openmp), "reject", "hip or hipv4")
    assert bundle(openmp, entry("hipv4", "gfx803")).select("Fiji").kind == "hipv4"


def test_spirv_is_the_last_resort():
    both = bundle(SPIRV, entry("hipv4", "gfx803"))
    assert_verdict(both, "load", device="gfx803")
    assert_verdict(both, "recompile-ir", "amdgcnspirv", device="gfx1030")
    assert both.select("gfx1030").is_spirv


def test_only_the_chosen_entrys_damage_counts():
    damaged = bundle(entry("hipv4", "gfx803"), entry("hipv4", "gfx900", data=b"\x7fELF\2\1"))
    assert_verdict(damaged, "load", "not in this entry", device="gfx803")
    assert_verdict(damaged, "reject", "not a readable code object", device="gfx900")


def test_an_entry_with_another_processors_code_is_rejected():
    assert_verdict(bundle(entry("hipv4", "gfx900", code_object=code())), "reject", "for gfx803")


def test_a_host_program_needs_each_of_its_bundles():
    library = bifconv.load(real("llvm/host-two-plain.so"))
    assert actions(library) == ["load"] * len(library.kernels)
    verdicts = bifconv.check(library, device="Fiji").verdicts
    assert {(v.reason.partition(":")[0], v.action) for v in verdicts} == {
        ("bundle 0", "reject"),
        ("bundle 1", "load"),
    }


def test_a_device_cannot_name_a_feature_that_it_lacks_though_a_description_can():
    with pytest.raises(bifconv.UsageError, match="gfx803 has no xnack"):
        fixture("plain").select("gfx803:xnack+")
    assert code_object(target="gfx803:xnack+").chip == "gfx803"
