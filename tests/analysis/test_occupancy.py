import re

import pytest

import bifconv
from tests.support import make, run_tool, validator

CHIPS = {"gfx600": "Tahiti", "gfx701": "Hawaii", "gfx803": "Fiji"}


def kernel_with(vgprs=4, sgprs=16, lds=0, group=256, chip="Tahiti"):
    keys = {"name": "k", "vgprs": vgprs, "sgprs": sgprs, "lds": lds}
    if group:
        keys["required_group_size"] = [group, 1, 1]
    return make([keys], chip=chip).kernels[0]


def by_llc(processor, cases):
    """What llc says of kernels that use so many VGPRs, SGPRs besides VCC, and bytes of LDS."""
    module = ""
    for number, (vgprs, sgprs, lds, group) in enumerate(cases):
        store = f"store volatile i8 0, ptr addrspace(3) @lds{number}" if lds else ""
        module += f"""
@lds{number} = addrspace(3) global [{lds} x i8] undef
define amdgpu_kernel void @k{number}() "amdgpu-flat-work-group-size"="{group},{group}" {{
  {store}
  call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgprs - 1}}},~{{vcc}}"()
  ret void
}}"""
    line = ["-mtriple=amdgcn--amdhsa", f"-mcpu={processor}"]
    printed = run_tool("llc-22", *line, stdin=module.encode())
    return [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", printed)]


@pytest.mark.parametrize("processor", CHIPS)
def test_it_agrees_with_llc(processor):
    vgprs = (24, 25, 28, 29, 33, 37, 41, 48, 49, 64, 65, 84, 85, 128, 129, 256)
    cases = [(count, 20, 0, 256) for count in vgprs]
    cases += [(4, count, 0, 256) for count in (46, 47, 54, 55, 62, 63, 70, 71, 78, 87, 94)]
    sizes = (0,) if processor == "gfx600" else (0, 2048, 4096, 12800, 32768)
    cases += [(4, 20, lds, group) for lds in sizes for group in (64, 128, 192, 256, 1024)]
    ours = [bifconv.occupancy(kernel_with(*case, CHIPS[processor])).waves for case in cases]
    assert ours == by_llc(processor, cases)


@pytest.mark.parametrize(
    ("processor", "case", "ours", "theirs"),
    [
        # llc does not round these up to the blocks that the hardware hands out.
        ("gfx600", (4, 100, 0, 256), 4, 5),
        ("gfx803", (4, 80, 0, 256), 8, 9),
        ("gfx803", (4, 96, 0, 256), 7, 8),
        ("gfx803", (4, 20, 13000, 256), 4, 5),
        # It takes the LDS that one group can have for that of the compute unit.
        ("gfx600", (4, 20, 16384, 256), 4, 2),
    ],
)
def test_where_llc_differs(processor, case, ours, theirs):
    assert bifconv.occupancy(kernel_with(*case, CHIPS[processor])).waves == ours
    assert by_llc(processor, [case]) == [theirs]


def test_what_limits_it():
    assert bifconv.occupancy(kernel_with()) == (10, (), 256)
    assert bifconv.occupancy(kernel_with(vgprs=64)) == (4, ("vgprs",), 256)
    assert bifconv.occupancy(kernel_with(vgprs=32, sgprs=62)) == (8, ("vgprs", "sgprs"), 256)
    assert bifconv.occupancy(kernel_with(lds=16384, group=None)) == (4, ("lds",), 256)
    assert bifconv.occupancy(kernel_with(group=128)) == (8, ("group_size",), 128)


def test_hsail_counts_include_vcc():
    binary = make([{"name": "k", "sgprs": 48}], family="hsail", version="3.1", chip="Bonaire")
    assert bifconv.occupancy(binary.kernels[0]).waves == 10
    assert bifconv.occupancy(kernel_with(sgprs=48, chip="Bonaire")).waves == 9


def test_nothing_is_said_of_other_processors():
    for binary in (make(chip="Cypress"), make(family="cpu")):
        assert bifconv.info(binary)["kernels"][0]["occupancy"] is None


def test_info_has_it_and_its_schema_takes_older_output():
    facts = bifconv.info(make([{"name": "k", "vgprs": 64}]))
    validator("info").validate(facts)
    found = facts["kernels"][0].pop("occupancy")
    assert found == {"waves": 4, "limited_by": ["vgprs"], "group_size": 256}
    validator("info").validate(facts)
