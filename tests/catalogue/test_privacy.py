"""A catalogue or report is no more open than the files that it describes."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

import bifconv
from tests.catalogue.support import version_1
from tests.support import posix_only

pytestmark = posix_only


@pytest.fixture
def public(archive):
    """A folder with the archive in it. pytest's own folders are private."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name).resolve()
        shutil.copytree(archive, folder / "archive")
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield folder
    os.umask(umask)


def mode(path):
    return path.stat().st_mode & 0o777


def modes_after_a_scan(public, run):
    assert run("scan", public / "archive", "-o", public / "c", "-j1").exit_code == 0
    assert run("report", public / "c", "-o", public / "page", "--overwrite").exit_code == 0
    return mode(public / "c"), mode(public / "page")


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    ("name", "private"), [("notes.bin", 0o600), ("deep/er", 0o700), (".", 0o700)]
)
def test_one_private_file_makes_both_private(public, run, name, private, is_later):
    if is_later:
        assert modes_after_a_scan(public, run) == (0o644, 0o644)
    (public / "archive" / name).chmod(private)
    assert modes_after_a_scan(public, run) == (0o600, 0o600)


def test_a_link_to_a_private_file(public, run):
    (public / "own").mkdir(mode=0o700)
    shutil.copy(public / "archive" / "a.bin", public / "own")
    (public / "archive" / "link").symlink_to(public / "own" / "a.bin")
    assert modes_after_a_scan(public, run) == (0o600, 0o600)


def test_the_private_files_of_a_version_1_catalogue(public):
    (public / "archive" / "add.bin").touch(mode=0o600)
    catalogue = version_1(public / "c", public / "archive")
    bifconv.save_report(catalogue, public / "page")
    assert (mode(catalogue), mode(public / "page")) == (0o644, 0o600)
    bifconv.scan(public / "archive" / "deep", catalogue, jobs=1)
    assert mode(catalogue) == 0o600


def test_files_that_move_into_a_private_folder(public):
    bifconv.scan(public / "archive", public / "c", jobs=1)
    (public / "own").mkdir(mode=0o700)
    moved = (public / "archive").rename(public / "own" / "archive")
    bifconv.relocate(public / "c", public / "archive", moved)
    assert mode(public / "c") == 0o600
