"""The manifest is all that says where a carved file came from."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import bifconv
from tests.carving.samples import BIF, OTHER
from tests.support import posix_only

KILLED_AFTER_ONE_FILE = """
import os, bifconv
from bifconv.files import output
save = output.save
output.save = lambda *arguments, **options: (save(*arguments, **options), os._exit(9))
list(bifconv.carve_files("a", "out"))
"""


def origins(folder):
    """Each file's inputs. Every file in the folder must have one."""
    findings = json.loads((folder / "manifest.json").read_text())["findings"]
    assert {entry["name"] for entry in findings} == set(os.listdir(folder)) - {"manifest.json"}
    return sorted(os.path.basename(entry["input"]) for entry in findings)


def inputs(tmp_path):
    (tmp_path / "a").write_bytes(BIF)
    (tmp_path / "b").write_bytes(OTHER)
    return tmp_path / "a", tmp_path / "b"


def test_two_runs_at_once(tmp_path):
    runs = [bifconv.carve_files(path, tmp_path / "out") for path in inputs(tmp_path)]
    for results in runs:
        next(results)
    for results in runs:
        assert list(results) == []
    assert origins(tmp_path / "out") == ["a", "b"]


def test_a_run_that_is_interrupted(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(BIF + OTHER)
    carve = bifconv.carve

    def interrupted(*arguments, **options):
        yield next(carve(*arguments, **options))
        raise KeyboardInterrupt

    monkeypatch.setattr("bifconv.batch.carving.carve", interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(bifconv.carve_files(tmp_path / "a", tmp_path / "out"))
    assert origins(tmp_path / "out") == ["a"]


@posix_only
def test_the_next_run_records_what_a_killed_one_wrote(tmp_path):
    private, public = inputs(tmp_path)
    private.chmod(0o600)
    done = subprocess.run([sys.executable, "-c", KILLED_AFTER_ONE_FILE], cwd=tmp_path)
    assert done.returncode == 9
    list(bifconv.carve_files(public, tmp_path / "out"))
    assert origins(tmp_path / "out") == ["a", "b"]


@posix_only
def test_the_manifest_is_as_private_as_its_most_private_input():
    # pytest's own folders are private, and would make every input so.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        private, public = inputs(folder)
        private.chmod(0o600)
        modes = []
        for path in (public, private, public):
            list(bifconv.carve_files(path, folder / "out"))
            modes.append((folder / "out" / "manifest.json").stat().st_mode & 0o777)
        assert modes[1:] == [0o600, 0o600]
