import pytest

import bifconv
from bifconv.rules import SEVERITIES
from tests.support import fixture_set, make, real, real_bifs, validator


@real_bifs()
def test_no_real_file_has_a_fault_nor_its_conversion(expected):
    binary = bifconv.load(real(expected["file"]))
    for version in (binary.version, *["2.0", "3.1"] * (binary.family != "hsail")):
        result = bifconv.check(bifconv.convert(binary, version).binary)
        assert result.findings == []
        # The last driver does not load the HSAIL files of the first ones.
        assert result.ok or binary.family == "hsail"
        validator("check").validate(result.to_dict(None))


@pytest.mark.parametrize("name", fixture_set())
def test_each_fixture_has_just_the_findings_in_its_manifest(name):
    _, _, data, expected = fixture_set()[name]
    try:
        codes = sorted({finding.code for finding in bifconv.check(bifconv.load(data)).findings})
    except bifconv.DamagedError:
        codes = ["unreadable"]
    assert codes == expected["findings"]


def test_every_finding_has_a_broken_fixture():
    assert {code for f in fixture_set().values() for code in f.expected["findings"]} == set(
        SEVERITIES
    )


def test_code_that_was_not_examined_is_not_called_sound(run, tmp_path):
    later = {"format": "code-object", "version": 2, "target": "gfx906", "kernels": ["add"]}
    for binary, unexamined in (
        (make(), ()),
        (make([{"name": "add", "il": "auto", "parts": {"image": None}}]), ()),
        (make(family="cpu"), ("add",)),
        (make(version="3.0", family="hsail", chip_id=17), ("add",)),
        (bifconv.build(later), ("add",)),
    ):
        result = bifconv.check(binary)
        assert result.unexamined == unexamined
        assert result.to_dict().get("unexamined", []) == list(unexamined)
        validator("check").validate(result.to_dict())
        (tmp_path / "k").write_bytes(binary.to_bytes())
        remark = "; the code of add was not examined" * len(unexamined)
        assert run("check", "k").stdout.splitlines()[0] == f"k: structure is sound{remark}"
