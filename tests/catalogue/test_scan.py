import json
import os
import re
import sqlite3
from functools import partial

import pytest

import bifconv
from bifconv.catalogue import scanning
from tests.catalogue.support import BRIG, locked_zip, places, rows
from tests.support import fixture_set, make, posix_only, real


def test_the_corpus(tmp_path):
    summary = bifconv.scan(real(), tmp_path / "c")
    assert summary.problems == 0
    foreign = rows(tmp_path / "c", "SELECT DISTINCT what FROM obstacles ORDER BY 1")
    assert foreign == [("BRIG module",), ("Mesa binary",)]
    query = """SELECT path, version, kernels.name, vgprs, code_sha256,
            (SELECT json_group_array(name) FROM arguments WHERE kernel_id = kernels.id)
        FROM locations JOIN binaries ON binaries.id = locations.binary_id
        JOIN kernels ON kernels.binary_id = binaries.id"""
    recorded = {(*row[:5], *json.loads(row[5])) for row in rows(tmp_path / "c", query)}
    for line in map(json.loads, real("expected.jsonl").read_text().splitlines()):
        for k in (k for k in line["kernels"] if "vgprs" in k):
            assert (
                str(real(line["file"])),
                line["version"],
                k["name"],
                k["vgprs"],
                k["code_sha256"],
                *k["args"],
            ) in recorded


def test_a_second_scan_reads_what_changed_and_notices_what_is_gone(archive, tmp_path):
    catalogue = archive / "inside.sqlite"
    (archive / "twin").write_bytes(b"pad" + (archive / "a.bin").read_bytes())
    assert bifconv.scan(archive, catalogue, jobs=1)[:6] == (5, 0, 0, 3, 3, 0)
    assert bifconv.scan([archive, archive / "deep"], catalogue, jobs=1)[:6] == (0, 5, 0, 3, 3, 0)
    (archive / "deep" / "b.TXT").unlink()
    (archive / "a.bin").write_bytes(make(["z", "y"]).to_bytes())
    assert bifconv.scan(archive, catalogue, jobs=1)[:6] == (1, 3, 1, 3, 4, 0)
    assert rows(catalogue, "SELECT name FROM kernels ORDER BY 1") == [
        ("a",),
        ("c",),
        ("y",),
        ("z",),
    ]
    assert rows(catalogue, "PRAGMA foreign_key_check") == []


def test_other_folders_and_absent_disks_are_not_forgotten(archive, tmp_path):
    (tmp_path / "archive2").mkdir()
    (tmp_path / "archive2" / "k").write_bytes(make(["k"]).to_bytes())
    bifconv.scan(tmp_path / "archive2", tmp_path / "c")
    (tmp_path / "archive2").rename(tmp_path / "unplugged")
    assert bifconv.scan(archive, tmp_path / "c", jobs=1).binaries == 4
    with pytest.raises(bifconv.FileError, match="archive2"):
        bifconv.scan(tmp_path / "archive2", tmp_path / "c")
    assert rows(tmp_path / "c", "SELECT count(*) FROM binaries") == [(4,)]


def test_one_damaged_file_is_one_problem_row(tmp_path):
    bifconv.write_fixtures(tmp_path / "set")
    bifconv.scan(tmp_path / "set" / "broken", tmp_path / "c", jobs=1)
    warnings = {"symbol-section", "unknown-device", "metadata-name", "hidden-count"}
    # A scan decodes no instructions.
    unseen = warnings | {"duplicate-id", "stale-copy", "bad-code", "no-end", "register-overrun"}
    expected = [name for name, f in fixture_set().items() if set(f.expected["findings"]) - unseen]
    assert sorted(rows(tmp_path / "c", "SELECT path FROM problems")) == sorted(
        (str(tmp_path / "set" / n),) for n in expected
    )


def test_nothing_but_its_own_catalogue_is_written_to(archive, tmp_path):
    rows(tmp_path / "theirs.sqlite", "CREATE TABLE files (x)")
    bifconv.scan(archive, tmp_path / "newer.sqlite", jobs=1)
    rows(tmp_path / "newer.sqlite", "PRAGMA user_version = 3")
    (tmp_path / "empty").touch()
    for path in (
        tmp_path / "theirs.sqlite",
        tmp_path / "newer.sqlite",
        tmp_path / "empty",
        archive / "a.bin",
    ):
        before = path.read_bytes()
        with pytest.raises(bifconv.RefusedError):
            bifconv.scan(archive, path)
        assert path.read_bytes() == before


@posix_only
def test_names_that_are_not_utf_8(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / os.fsdecode(b"\xff.bin")).write_bytes(
        make([{"name": b"\xfe');--"}], stamp=b"\xfd").to_bytes()
    )
    assert bifconv.scan(tmp_path / "in", tmp_path / "c").problems == 0
    assert bifconv.scan(tmp_path / "in", tmp_path / "c").unchanged == 1
    assert rows(
        tmp_path / "c", "SELECT name, stamp, substr(path, -8) FROM kernels, binaries, files"
    ) == [("\\xfe');--", "\\xfd", "\\xff.bin")]


def test_an_interrupted_rescan_leaves_no_binary_without_a_location(archive, tmp_path, monkeypatch):
    catalogue = tmp_path / "c"
    bifconv.scan(archive, catalogue, jobs=1)
    (archive / "a.bin").write_bytes(make(["new"]).to_bytes())
    (archive / "z.bin").write_bytes(make(["last"]).to_bytes())

    def interrupt(path, problem):
        if path.endswith("z.bin"):
            raise KeyboardInterrupt

    monkeypatch.setattr(scanning, "_COMMIT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        bifconv.scan(archive, catalogue, jobs=1, on_file=interrupt)
    assert rows(catalogue, "SELECT name FROM kernels ORDER BY 1") == [("b",), ("c",), ("new",)]
    assert rows(catalogue, "SELECT count(*) FROM binaries") == [(3,)]


def test_only_the_kernels_of_a_bundle_have_a_target(archive, tmp_path):
    (archive / "bundle").write_bytes(fixture_set()["successors/plain.bundle"].data)
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    query = """SELECT DISTINCT format, kernels.target
        FROM kernels JOIN binaries ON binaries.id = binary_id ORDER BY 1, 2"""
    assert rows(tmp_path / "c", query) == [
        ("bif", None),
        ("bundle", "gfx803"),
        ("bundle", "gfx906:sramecc-:xnack-"),
    ]


@posix_only
def test_a_catalogue_on_a_unc_path_or_with_an_odd_name(archive, tmp_path, monkeypatch):
    """POSIX allows a path that starts with two slashes, as a UNC path does."""

    class WithoutSerialize(sqlite3.Connection):
        serialize = deserialize = None

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=WithoutSerialize))
    catalogue = f"/{tmp_path}/50% #1?mode=memory \udcff"
    assert bifconv.scan(archive, catalogue, jobs=1).binaries == 3
    assert "a.bin" in bifconv.report(catalogue)


@posix_only
def test_a_link_that_is_pointed_elsewhere_is_read_again(archive, tmp_path):
    os.link(archive / "a.bin", archive / "hard")
    (archive / "link").symlink_to("a.bin")
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    (archive / "link").unlink()
    (archive / "link").symlink_to("hard")
    assert bifconv.scan(archive, tmp_path / "c", jobs=1).read == 1
    query = "SELECT link_target FROM files WHERE link_target IS NOT NULL"
    assert rows(tmp_path / "c", query) == [(str(archive / "hard"),)]
    assert places(tmp_path / "c", archive) == ["a.bin", "deep/b.TXT", "deep/er/c", "hard", "link"]


def test_what_is_not_opened_is_said_and_recorded(archive, tmp_path, run):
    (archive / "locked.zip").write_bytes(locked_zip())
    (archive / "module").write_bytes(b"pad" + BRIG)
    result = run("scan", archive, "-o", "c", "-j1")
    said, summary = result.stderr.splitlines()
    assert result.exit_code == 0
    assert re.search(r"locked.zip: secret.bin: .*not opened: .*(password|encrypted)", said)
    assert summary.endswith("0 problems; 1 item not opened; 1 BRIG or Mesa binary")
    assert rows(tmp_path / "c", "SELECT path, within, offset, kind FROM obstacles") == [
        (str(archive / "locked.zip"), "secret.bin", 0, "unopened"),
        (str(archive / "module"), None, 3, "foreign"),
    ]
    (archive / "locked.zip").unlink()
    again = bifconv.scan(archive, tmp_path / "c")
    assert (again.unopened, again.foreign) == (0, 1)


def test_that_a_file_is_not_opened_is_said_once(archive, run):
    (archive / "k.lz").write_bytes(b"LZIP\1" + bytes(40))
    said = run("scan", archive, "-o", "c", "-j1").stderr.splitlines()[0]
    assert said.endswith("k.lz: the lzip stream is not opened: unpack it with lzip first")
