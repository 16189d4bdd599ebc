import io
import json
from pathlib import Path

import pytest

import bifconv
from tests.rules.consumers.support import actions
from tests.support import fixture, make, validator


def test_check_takes_a_path_bytes_or_an_open_file(tmp_path):
    binary = make()
    path = tmp_path / "a.bin"
    path.write_bytes(binary.to_bytes())
    for source in (path, str(path), binary.to_bytes(), io.BytesIO(binary.to_bytes())):
        assert bifconv.check(source) == bifconv.check(binary)


@pytest.mark.parametrize("name", ["damaged-payload", "header-mismatch"])
def test_a_kernel_that_cannot_work_is_not_said_to_load(name):
    verdict = bifconv.check(fixture(name)).verdicts[0]
    assert verdict.action == "reject"
    assert f"[{name}]" in verdict.reason


def test_an_error_spares_the_other_kernels():
    assert actions(fixture("damaged-payload")) == ["reject", "load"]


def test_kernels_that_share_a_verdict_share_a_line(run):
    names = [f"k{number}" for number in range(300)]
    Path("same").write_bytes(make(names).to_bytes())
    Path("odd").write_bytes(make([*names, {"name": "odd", "parts": {"image": None}}]).to_bytes())
    assert run("check", "same").stdout.splitlines()[1:-1] == [
        "  amd-runtime on Tahiti:",
        "    all 300 kernels: load: it has an image and a header",
    ]
    assert run("check", "odd").stdout.splitlines()[-3:-1] == [
        "    odd: skip: it has neither an image with a header nor IL",
        "    300 more kernels: load: it has an image and a header",
    ]


def test_the_wrong_card_fails_an_hsail_file(run):
    binary = make(family="hsail", version="3.1", chip="Tonga")
    Path("a").write_bytes(binary.to_bytes())
    assert run("check", "a", "--device", "Tahiti", "--driver", "1912.5").exit_code == 1
    result = run("check", "a", "--device", "gfx803", "--driver", "Catalyst 15.11")
    assert result.exit_code == 0
    assert "amd-runtime on gfx803, driver Catalyst 15.11:" in result.stdout


def test_json_has_a_driver_only_if_one_is_named(run):
    Path("a").write_bytes(make().to_bytes())
    assert "driver" not in json.loads(run("check", "a", "--json").stdout)
    line = json.loads(run("check", "a", "--json", "--driver", "1800").stdout)
    validator("check").validate(line)
    assert line["driver"] == "1800"


@pytest.mark.parametrize(
    "words", ["--driver new", "--device gfx803:xnack+", "--for multi2sim --device Fiji"]
)
def test_options_that_make_no_sense_stop_before_any_file(run, words):
    Path("a").write_bytes(make().to_bytes())
    result = run("check", "a", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")
