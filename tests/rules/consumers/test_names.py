"""The names that people give drivers and devices."""

import pytest

import bifconv
from bifconv.model import chips
from bifconv.payloads.binary_metadata import FORMS
from bifconv.rules.consumers.devices import parse_device
from bifconv.rules.consumers.drivers import DRIVERS, parse_driver
from tests.support import run_tool


@pytest.mark.parametrize(
    ("spellings", "version", "form", "knows_late_ids"),
    [
        (
            ["1800.11", 1800, "Catalyst 15.7", "15.9.1", "1702.3 (VM)", "1912.4"],
            "3.0",
            "3.0",
            False,
        ),
        (
            ["1912.5", "1912", 1912.5, " 1912,5\n", "AMD catalyst-15.11", "2004.5"],
            "3.1",
            "3.1",
            False,
        ),
        (
            ["2004.6", "2004", "2004.10", "Crimson 16.3", "16.10", "\uff12\uff10\uff17\uff19"],
            "3.1",
            "late",
            False,
        ),
        ([None, "last", "2527.8", "Adrenalin 18.1.1"], "3.1", "late", True),
    ],
)
def test_drivers(spellings, version, form, knows_late_ids):
    for spelling in spellings:
        driver = parse_driver(spelling)
        found = driver.hsail_version, driver.metadata_form, driver.knows_late_ids
        assert found == (version, form, knows_late_ids), spelling
    assert {driver.metadata_form for driver in DRIVERS} <= set(FORMS)


@pytest.mark.parametrize("text", ["", "new", "15", "16.40", 16.1, "191205", "3.1", "nan"])
def test_what_is_no_driver(text):
    with pytest.raises(bifconv.UsageError, match=r"such as 1912\.5"):
        parse_driver(text)


@pytest.mark.parametrize(
    ("text", "name", "meant", "target"),
    [
        ("fiji", "Fiji", "Fiji", "gfx803"),
        (" GFX803", "gfx803", "Fiji Ellesmere Baffin gfx804", "gfx803"),
        ("Polaris 10", "Ellesmere", "Ellesmere", "gfx803"),
        ("AMD Kaveri", "gfx700", "Spectre Spooky", "gfx700"),
        ("vega10:XNACK-", "gfx900:xnack-", "gfx900", "gfx900:xnack-"),
        ("gfx702", "gfx702", "Hawaii", "gfx702"),
        ("amdgcn-amd-amdhsa--gfx90a:xnack+", "gfx90a:xnack+", "", "gfx90a:xnack+"),
        ("gfx10-3-generic", "gfx10-3-generic", "", "gfx10-3-generic"),
        ("hemlock", "Cypress", "Cypress", "None"),
        ("AVX, SSE2", "x86+sse2+avx", "", "None"),
    ],
)
def test_devices(text, name, meant, target):
    device = parse_device(text)
    assert (device.name, str(device.target)) == (name, target)
    assert [chip.name for chip in device.chips] == meant.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gfx803:xnack+", "gfx803 has no xnack"),
        ("gfx900:sramecc-", "gfx900 has no sramecc"),
        ("Cypress:xnack+", "no feature"),
        ("gfx906:xnak+", "unknown feature"),
        ("polaris01", "the nearest is polaris1"),
        (" ", "unknown device"),
        ("RX 480", "is a card"),
        ("Radeon HD 7970", "is a card"),
    ],
)
def test_what_is_no_device(text, message):
    with pytest.raises(bifconv.UsageError, match=message):
        parse_device(text)


def test_a_chip_is_found_by_any_of_its_names():
    assert [chip.name for chip in chips.find_chips("Verde")] == ["Capeverde"]
    with pytest.raises(bifconv.UsageError, match="gfx906 is no chip"):
        chips.find_chips("vega20")


@pytest.mark.parametrize(
    "name",
    [
        *("bonaire", "carrizo", "fiji", "hainan", "hawaii", "iceland", "kabini", "kaveri"),
        *("mullins", "oland", "pitcairn", "polaris10", "polaris11", "stoney", "tahiti"),
        *("tonga", "tongapro", "verde"),
    ],
)
def test_llvm_means_the_same_processor_by_each_name(name, tmp_path):
    output = tmp_path / "empty.o"
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={name}", "-filetype=obj", "-o", output]
    run_tool("llvm-mc-22", *options, stdin=b"k: s_endpgm")
    flags = int.from_bytes(output.read_bytes()[48:52], "little")
    assert flags & 0xFF == chips.PROCESSORS[chips.processor_called(name)]
