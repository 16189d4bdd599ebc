"""A later run, or one at the same moment, drops nothing that is still true."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from operator import itemgetter

import pytest

import bifconv
from bifconv.files import manifests
from tests.support import files_under, make, posix_only


def add(path, *entries, overwrite=False):
    manifests.merge(str(path), "items", entries, identity=itemgetter("id"), overwrite=overwrite)


def add_many(path, first):
    for number in range(first, first + 20):
        add(path, {"id": number})


def entries(path, key="items"):
    return json.loads(path.read_text())[key]


def test_an_entry_replaces_the_one_with_its_identity(tmp_path):
    add(tmp_path / "m", {"id": 1, "is": "old"}, {"id": 2})
    add(tmp_path / "m", {"id": 3}, {"id": 1, "is": "new"})
    assert (tmp_path / "m").read_text() == (
        '{"manifest_version": 1, "items": [\n'
        ' {"id": 1, "is": "new"},\n {"id": 2},\n {"id": 3}\n]}\n'
    )


def test_runs_at_once_lose_nothing_and_leave_nothing(tmp_path):
    with ProcessPoolExecutor(3) as pool:
        list(pool.map(add_many, [tmp_path / "m"] * 3, [0, 20, 40]))
    assert sorted(entry["id"] for entry in entries(tmp_path / "m")) == list(range(60))
    assert os.listdir(tmp_path) == ["m"]


@pytest.mark.parametrize(
    "text", ["mine", "[]", '{"items": []}', '{"manifest_version": 2, "items": []}']
)
def test_another_file_is_replaced_only_on_request(tmp_path, text):
    (tmp_path / "m").write_text(text)
    with pytest.raises(bifconv.RefusedError, match="not a manifest"):
        add(tmp_path / "m", {"id": 1})
    assert (tmp_path / "m").read_text() == text
    add(tmp_path / "m", {"id": 1}, overwrite=True)
    assert entries(tmp_path / "m") == [{"id": 1}]


def test_a_manifest_that_an_editor_saved(tmp_path):
    text = json.dumps({"items": [{"id": 1}], "manifest_version": 1}, indent=2)
    (tmp_path / "m").write_text(text, encoding="utf-8-sig", newline="\r\n")
    add(tmp_path / "m", {"id": 2})
    assert entries(tmp_path / "m") == [{"id": 1}, {"id": 2}]


@posix_only
def test_the_lock_follows_no_link(tmp_path):
    add(tmp_path / "m", {"id": 1})
    (tmp_path / "mine").write_text("precious")
    (tmp_path / ".bifconv.lock").symlink_to("mine")
    with pytest.raises(bifconv.RefusedError):
        add(tmp_path / "m", {"id": 2})
    assert (tmp_path / "mine").read_text() == "precious"


def test_extract_lists_what_is_there_whichever_run_wrote_it(run, tmp_path):
    folder = tmp_path / "out" / "k"

    def listed():
        return {entry["name"]: entry for entry in entries(folder / "manifest.json", "files")}

    (tmp_path / "k").write_bytes(make(source="one").to_bytes())
    for part in ("source", "metadata", "header"):
        assert run("extract", "k", "-o", "out", "--part", part).exit_code == 0
    assert len(listed()) == 3
    first_sha256 = entries(folder / "manifest.json", "sha256")

    next(folder.rglob("*.header")).unlink()
    (tmp_path / "k").write_bytes(make(source="two").to_bytes())
    assert run("extract", "k", "-o", "out", "--part", "source", "--overwrite").exit_code == 0
    assert set(listed()) == set(files_under(folder)) - {"manifest.json"}
    origins = {entry["part"]: entry.get("input_sha256") for entry in listed().values()}
    assert origins == {"source": None, "metadata": first_sha256}


def test_a_narrower_set_of_fixtures_keeps_the_others(tmp_path):
    written = [
        fixture.name
        for version in ("2.0", "3.0")
        for fixture in bifconv.write_fixtures(tmp_path, versions=[version], families=["cpu"])
    ]
    assert [entry["file"] for entry in entries(tmp_path / "manifest.json", "fixtures")] == written


def test_a_report_keeps_the_lines_of_other_files_in_its_folder(run, archive, tmp_path):
    def reported(source, folder):
        run("convert", source, "--to", "3.1", "-o", folder, "--report", "r", "-j1")
        lines = map(json.loads, (tmp_path / "r").read_text().splitlines())
        return [(os.path.basename(line["input"]), line["status"]) for line in lines]

    assert len(reported(archive, "out/")) == 4
    assert reported(archive / "a.bin", "out/") == [
        ("b.TXT", "converted"),
        ("c", "converted"),
        ("a.bin", "unchanged"),
    ]
    assert reported(archive / "a.bin", "elsewhere/") == [("a.bin", "converted")]
