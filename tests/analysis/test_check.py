import pytest

import bifconv
from bifconv.rules import SEVERITIES
from tests.support import fixture_set, real, real_bifs, validator


@real_bifs()
def test_no_real_file_has_a_fault_nor_its_conversion(expected):
    binary = bifconv.load(real(expected["file"]))
    for version in (binary.version, *["2.0", "3.1"] * (binary.family != "hsail")):
        result = bifconv.check(bifconv.convert(binary, version).binary)
        assert (result.findings, result.ok) == ([], True)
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
