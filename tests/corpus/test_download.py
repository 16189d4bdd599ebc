import csv
import hashlib
import json
import shutil
import subprocess

import pytest

from tests.corpus import download
from tests.support import FACTS, files_under, real, tool

OLD, NEW = b"\x7fELF\r\n old", b"\x7fELF\r\n new"


@pytest.fixture
def commits(tmp_path):
    """A local repository with two versions of one file."""
    repository = tmp_path / "server" / "owner" / "name"
    (repository / "a folder").mkdir(parents=True)

    def git(*words):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        line = [tool("git"), "-C", repository, *identity, *words]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout.strip()

    git("init")
    git("config", "core.autocrlf", "false")
    git("config", "uploadpack.allowFilter", "true")
    hashes = []
    for data in (OLD, NEW):
        (repository / "a folder" / "k.bin").write_bytes(data)
        git("add", ".")
        git("commit", "-m", "A version")
        hashes.append(git("rev-parse", "HEAD"))
    return hashes


def row(file, commit, data):
    place = {"repository": "owner/name", "commit": commit, "path": "a folder/k.bin"}
    return {"file": file, "made by": "driver", **place, "sha256": hashlib.sha256(data).hexdigest()}


def run(tmp_path, rows):
    with open(tmp_path / "manifest", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    options = "--manifest", tmp_path / "manifest", "--server", (tmp_path / "server").as_uri()
    return download.main(list(map(str, [tmp_path / "corpus", *options])))


def test_each_file_comes_from_its_own_commit_and_only_once(tmp_path, commits):
    rows = [row("x/old", commits[0], OLD), row("y/new", commits[1], NEW)]
    assert run(tmp_path, rows) == 0
    assert files_under(tmp_path / "corpus") == {"x/old": OLD, "y/new": NEW}
    shutil.move(tmp_path / "server", tmp_path / "gone")
    assert run(tmp_path, rows) == 0


def test_a_wrong_or_missing_file_is_named_and_stops_no_other(tmp_path, commits, capsys):
    rows = [row("wrong", commits[0], NEW), row("gone", "1" * 40, OLD), row("good", commits[1], NEW)]
    assert run(tmp_path, rows) == 1
    assert files_under(tmp_path / "corpus") == {"good": NEW}
    lines = capsys.readouterr().err.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["wrong", "gone"]


def test_every_expected_value_is_of_a_file_that_can_be_downloaded():
    files = {row["file"] for row in download.read_manifest(download.MANIFEST)}
    lines = (FACTS / "expected.jsonl").read_text().splitlines()
    assert {json.loads(line)["file"] for line in lines} <= files
    assert {row["file"] for row in download.read_manifest(FACTS / "multi2sim.tsv")} <= files


def test_the_corpus_has_the_manifests_files():
    rows = [
        row for row in download.read_manifest(download.MANIFEST) if (real() / row["file"]).exists()
    ]
    assert rows
    for row in rows:
        assert download.is_right(row, real(row["file"]).read_bytes()), row["file"]
