"""Outputs are no more open than their inputs, and keep their times."""

import os
import stat
import tempfile
from pathlib import Path

import pytest

import bifconv
from bifconv.files.output import mode_like
from tests.support import make, posix_only

pytestmark = posix_only


@pytest.fixture
def public():
    """A folder that anyone may enter, which pytest's own are not."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)
    os.umask(umask)


@pytest.fixture
def tree(public):
    data = make(source="secret").to_bytes()
    for name in ("a-private/inner/k", "open/k", "open/own"):
        path = public / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    (public / "in/a-private").chmod(0o700)
    (public / "in/open/own").chmod(0o600)
    (public / "in/open/link").symlink_to(public / "in/a-private/inner/k")
    return public / "in"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes_under(folder):
    return {p.relative_to(folder).as_posix(): mode(p) for p in [folder, *folder.rglob("*")]}


def test_the_mode_of_several_files_is_that_of_the_most_private(tree):
    def like(*names):
        return mode_like(*(str(tree / name) for name in names))

    assert like("open/k") == like("open/k", "missing") == 0o644
    assert like("open/k", "open/own") == like("a-private/inner/k") == like("open/link") == 0o600
    (tree / "a-private").chmod(0o750)
    assert like("a-private/inner/k") == 0o640
    assert mode_like() == mode_like("-") == 0o666


def test_another_groups_rights_do_not_go_to_ours(tree, monkeypatch):
    (tree / "open/k").chmod(0o640)
    monkeypatch.setattr(os, "getegid", lambda: (tree / "open/k").stat().st_gid + 1)
    assert mode_like(str(tree / "open/k")) == 0o600


@pytest.mark.parametrize("command", ["convert --to 3.1", "strip"])
def test_a_mirror_has_the_modes_and_times_of_its_inputs(run, tree, public, command):
    os.utime(tree / "open/k", ns=(0, 1_300_000_000_123_456_000))
    assert run(*command.split(), tree, "-o", public / "out", "-j1").exit_code == 0
    assert modes_under(public / "out") == {
        ".": 0o755,
        "a-private": 0o700,
        "a-private/inner": 0o700,
        "a-private/inner/k": 0o600,
        "open": 0o755,
        "open/k": 0o644,
        "open/link": 0o600,
        "open/own": 0o600,
    }
    assert run(*command.split(), tree / "open/k", "-o", public / "one").exit_code == 0
    for output in ("out/open/k", "one"):
        assert (public / output).stat().st_mtime_ns == (tree / "open/k").stat().st_mtime_ns


def test_pieces_and_manifests_of_private_files(tree, public):
    assert all(result.ok for result in bifconv.extract_files(tree, public / "out", jobs=1))
    for name, found in modes_under(public / "out").items():
        is_open = name in (".", "open") or name.startswith("open/k")
        assert bool(found & 0o077) == is_open, name
    list(bifconv.extract_files(tree / "a-private", public / "whole", jobs=1))
    assert mode(public / "whole") == 0o700


def test_a_report_is_as_private_as_any_file_in_it(run, tree, public):
    def report_mode(source):
        run(
            "convert",
            source,
            "--to",
            "3.1",
            "-o",
            f"{public}/out/",
            "--report",
            public / "r",
            "-j1",
        )
        return mode(public / "r")

    assert report_mode(tree / "open/k") == 0o644
    assert report_mode(tree) == 0o600
    assert report_mode(tree / "open/k") == 0o600


def test_folders_above_the_named_one_do_not_count_for_a_copy(run, tree, public):
    tree.chmod(0o700)
    run("convert", tree / "open", "--to", "3.0", "-o", public / "folder")
    run("convert", tree / "open/k", "--to", "3.0", "-o", public / "file")
    assert [mode(public / name) for name in ("folder", "folder/k", "file")] == [0o755, 0o644, 0o644]
