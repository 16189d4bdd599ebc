"""convert --for amd-runtime, alone and with the other targets."""

import json
from itertools import product

import pytest

import bifconv
from bifconv import LossError, RefusedError, UsageError
from tests.support import Outside, essence, make, real

DRIVERS = ("1573.4", "1800", "1912.5", "2004.6", "2527.8", None)
IR = "42 43 c0 de"
HSAIL_FORMS = {"1573.4": ("3.0", 216), "1800": ("3.0", 216), "1912.5": ("3.1", 224)}
LAST_FORM = "3.1", 272


def loaded(binary, driver=None, **options):
    """The result, every kernel of which `check` says that the driver loads."""
    result, _ = bifconv.convert(binary, consumer="amd-runtime", driver=driver, **options)
    verdicts = bifconv.check(result, driver=driver).verdicts
    assert {verdict.action for verdict in verdicts} == {"load"}
    assert (
        bifconv.convert(result, consumer="amd-runtime", driver=driver, **options).binary == result
    )
    return result


def form_of(binary):
    """The version, and the size that starts each record of metadata."""
    symbols = Outside(binary).symbols
    records = [data for name, (_, data) in symbols.items() if name.startswith("__OpenCL_&")]
    [size] = {int.from_bytes(record[:4], "little") for record in records}
    return binary.version, size


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("version", ["2.0", "2.1", "3.0"])
@pytest.mark.parametrize(
    "keys", [{"chip": "Bonaire"}, {"chip": "Cypress"}, {"family": "cpu"}], ids=str
)
def test_every_driver_gets_2x_where_the_family_has_it(keys, version, driver):
    result = loaded(make(version=version, **keys), driver)
    assert result.to_bytes() == make(version=min(version, "2.1"), **keys).to_bytes()


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("version", ["3.0", "3.1"])
def test_each_driver_gets_its_form_of_hsail(version, driver):
    source = make(["a", "b"], family="hsail", version=version, llvmir=IR)
    result = loaded(source, driver)
    assert form_of(result) == HSAIL_FORMS.get(driver, LAST_FORM)
    assert essence(result) == essence(source)


@pytest.mark.parametrize("driver", DRIVERS[1:])
@pytest.mark.parametrize("name", ["piper-15_7.clo.regen", "alltypes-15_11.clo", "amdcl2.clo"])
def test_each_driver_gets_its_form_of_a_real_file(name, driver):
    source = bifconv.load(real(f"clrx/{name}"))
    result = loaded(source, driver)
    assert form_of(result) == HSAIL_FORMS.get(driver, LAST_FORM)
    assert essence(result) == essence(source)


def test_a_32_bit_process_has_a_form_of_its_own():
    assert form_of(loaded(make(family="hsail", version="3.0", bits=32))) == ("3.1", 164)


def test_a_real_file_with_data_changes_its_metadata_alone():
    source = bifconv.load(real("clrx/atomics-gpupro.clo.regen"))
    result = loaded(source, "1912.5")
    assert form_of(result) == ("3.1", 224)
    assert Outside(result).sections[".text"] == Outside(source).sections[".text"]
    with pytest.raises(RefusedError, match="data, samplers or relocations"):
        loaded(source, "1800")


def test_hints_that_an_old_driver_cannot_read_are_a_loss():
    with pytest.raises(LossError, match="work_group_size_hint of copy"):
        loaded(real("clrx/simplecopy-kattrs-248203.clo.regen"), "1912.5")


def test_binary_metadata_of_amdil_becomes_text():
    source = make([{"name": "k", "args": ["int n"], "metadata": {"record": {}}}], version="3.1")
    for to in (None, "3.1"):
        assert b";value:n:i32:1:1:0\n" in loaded(source, to=to).kernel("k").parts["metadata"]


def test_3x_gets_the_id_and_the_names_that_the_runtime_looks_for():
    result = Outside(loaded(make(version="3.1", chip_id=35, runtime_aliases=False), to="3.1"))
    assert result.flags == 40
    assert "__OpenCL_add_kernel" in result.symbol_names


@pytest.mark.parametrize(
    ("keys", "options", "reason"),
    [
        ({"family": "hsail", "version": "3.1"}, {"driver": 1573.4}, r"needs \.llvmir"),
        ({"family": "hsail", "version": "3.1"}, {"to": "3.0"}, "name one with --driver"),
        ({"family": "hsail", "version": "3.0"}, {"to": "3.1", "driver": 1800}, r"of 3\.0 only"),
        ({"family": "hsail", "version": "3.1", "chip": "Fiji"}, {"driver": 1800}, "chip id"),
        ({}, {"to": "3.1", "runtime_aliases": False}, "the last driver would not run"),
        ({"llvmir": IR}, {"to": "3.1", "runtime_aliases": False}, "would ignore its code"),
        ({"kernels": [{"name": "k", "code": "ffffffff"}]}, {}, "no instruction of Tahiti"),
    ],
)
def test_what_the_driver_would_not_load_is_refused(keys, options, reason):
    with pytest.raises(RefusedError, match=reason):
        loaded(make(**keys), allow_loss=True, **options)


def test_a_driver_implies_its_runtime():
    for to in (None, "3.1"):
        result, _ = bifconv.convert(make(family="hsail", version="3.0"), to, driver=1912.5)
        assert form_of(result) == ("3.1", 224)
    # The id of Bonaire in 3.x was another one before driver 2236.
    with pytest.raises(RefusedError, match=r"driver 1912\.5"):
        bifconv.convert(make(chip="Bonaire"), "3.1", driver=1912.5)


@pytest.mark.parametrize(
    ("family", "versions", "driver"),
    [("amdil", ["2.1", "3.1"], None), ("hsail", ["3.0"], "1800"), ("hsail", ["3.1"], "1912.5")],
)
def test_the_targets_combine(family, versions, driver):
    for old, to, chip, kernels in product(
        ["3.0", "3.1"], [None, *versions], [None, "Hawaii"], [None, "b"]
    ):
        source = make(["a", "b"], family=family, version=old, chip="Bonaire")
        result = loaded(source, driver, to=to, chip=chip, kernels=kernels)
        assert (to or versions[0]) in result.versions
        assert result.chip == (chip or "Bonaire")
        assert essence(result) == essence(source)[1 if kernels else 0 :]


@pytest.mark.parametrize(
    ("options", "reason"),
    [({}, "nothing to convert to"), ({"to": "3.1", "kernels": [""]}, "needs a kernel's name")],
)
def test_a_target_must_say_something(options, reason):
    with pytest.raises(UsageError, match=reason):
        bifconv.convert(make(), **options)


def test_a_folder_in_several_processes(run, archive, tmp_path):
    (archive / "h.bin").write_bytes(make(family="hsail", version="3.0").to_bytes())
    (archive / "new.bin").write_bytes(make(version="3.1").to_bytes())
    line = "convert", archive, "--driver", "Catalyst 15.11", "-o", "out", "--report", "r.jsonl"
    done = run(*line, "--jobs", 2)
    assert done.exit_code == 0
    assert "6 files: 2 converted, 3 unchanged, 1 skipped" in done.stderr
    rows = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    converted = [row for row in rows if row["status"] == "converted"]
    assert [row["output_version"] for row in converted] == ["3.1", "2.1"]
    assert run("check", "out", "--driver", "1912.5", "--jobs", 1).exit_code == 0
