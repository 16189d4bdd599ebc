"""What 0.1.1 stored still opens, and what is stored today has the form that 0.1.1 described.

0.1.1 wrote the files in `stored/` from its own fixtures, so they must never change. Descriptions
are in tests/descriptions/test_stored.py, and catalogues in tests/catalogue/test_migration.py.
"""

import json
import shutil
import tarfile
from pathlib import Path

import jsonschema
import pytest

from tests.support import fixture_set, posix_only, validator

STORED = Path(__file__).with_name("stored")

ADDED_KEYS = {"info": {"occupancy"}, "check": {"driver", "unexamined"}}
"""What the schemas of 0.1.1 do not allow, in outputs that still say version 1."""


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def read(path):
    return json.loads(Path(path).read_text())


def place(name, path):
    """Put a stored file where 0.1.1 left it."""
    return Path(shutil.copyfile(STORED / name, path))


@pytest.fixture
def run(run, release, tmp_path):
    """The command, in a folder that has the fixtures of the release."""
    shutil.copytree(release / "fixtures", tmp_path / "fixtures")
    return run


@pytest.mark.parametrize("name", ["info", "check", "diff", "report"])
def test_stored_json_is_valid_today(name):
    stored = lines((STORED / f"{name}.jsonl").read_text())
    assert stored
    for line in stored:
        validator(name).validate(line)


@posix_only
@pytest.mark.parametrize(
    ("path", "key", "first", "second"),
    [
        ("out", "findings", "carve sdk.tgz fixtures/hsail.bin", "carve fixtures/cypress.bin"),
        ("out", "fixtures", "fixtures --version 2.0", "fixtures --version 2.1"),
        (
            "out/cypress.bin",
            "files",
            "extract fixtures/cypress.bin",
            "extract fixtures/cypress.bin --part listing",
        ),
    ],
    ids=["carve", "fixtures", "extract"],
)
def test_a_manifest_is_added_to(path, key, first, second, run):
    with tarfile.open("sdk.tgz", "w:gz") as archive:
        archive.add("fixtures/add.bin")
        archive.add("fixtures/cpu.bin")
    # `first` is what 0.1.1 ran. It makes the files that the stored manifest lists.
    assert run(*first.split(), "-o", "out").exit_code == 0
    manifest = place(f"{first.split()[0]}.json", f"{path}/manifest.json")
    before = read(manifest)
    assert run(*second.split(), "-o", "out").exit_code == 0
    after = read(manifest)
    old_entries, entries = before.pop(key), after.pop(key)
    assert after == before
    assert [entry for entry in old_entries if entry not in entries] == []
    added = [entry for entry in entries if entry not in old_entries]
    assert added
    # A manifest has no schema, so the stored entries stand for one.
    known_keys = set().union(*old_entries)
    assert set().union(*added) == known_keys


@posix_only
def test_a_report_is_added_to(run):
    assert run("convert", "fixtures", "--to", "2.1", "-o", "old").exit_code == 1
    report = place("report.jsonl", "report.jsonl")
    with_output = [line for line in lines(report.read_text()) if line["output"]]
    shutil.copy("fixtures/add.bin", "later.bin")
    done = run("convert", "later.bin", "--to", "2.1", "-o", "old", "--report", report)
    assert done.exit_code == 0
    *kept, added = lines(report.read_text())
    assert (len(kept), kept, added["input"]) == (3, with_output, "later.bin")


@posix_only
def test_the_same_batch_gives_the_same_report(run):
    run("convert", "fixtures", "--to", "2.1", "-o", "old", "--report", "report.jsonl")
    assert Path("report.jsonl").read_text() == (STORED / "report.jsonl").read_text()


def without(keys, text):
    """The lines of JSON in `text`, with `keys` taken out at any depth."""

    def pruned(pairs):
        return {key: value for key, value in pairs if key not in keys}

    return [json.loads(line, object_pairs_hook=pruned) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("info", "info set --json -j1"),
        ("check", "check set --json -j1"),
        ("check", "check set --json -j1 --driver 1912.5 --device Fiji"),
        ("check", "check set --json -j1 --for multi2sim"),
        ("diff", "diff fixtures/add.bin fixtures/hsail.bin --json"),
        ("diff", "diff fixtures/add.bin set/amdil-3.1-64-tahiti.bin --json --code"),
        ("report", "convert set --to 3.1 -o out --report - -j1"),
        ("report", "strip set -o out --report - -j1"),
    ],
)
def test_todays_json_is_valid_under_the_old_schema(name, arguments, run, release, upgrading):
    Path("set").mkdir()
    for file, fixture in fixture_set().items():
        Path("set", Path(file).name).write_bytes(fixture.data)
    old = jsonschema.Draft202012Validator(read(release / "schemas" / f"{name}.schema.json"))
    added = ADDED_KEYS.get(name, set())
    written = without(added, run(*arguments.split()).stdout)
    assert written
    for line in written:
        old.validate(line)
    assert [key for key in added if f"`{key}`" not in upgrading] == []
