"""Disks that are unplugged, unreadable, renamed or gone for good."""

import os
import shutil

import pytest

import bifconv
from bifconv.catalogue import folders
from tests.catalogue.support import places, rows
from tests.support import make, posix_only

EVERY_PLACE = ["a.bin", "deep/b.TXT", "deep/er/c"]


@pytest.fixture
def catalogue(archive, tmp_path):
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    return tmp_path / "c"


def unplug(folder, tmp_path):
    """As with a real disk, another and empty folder is left in its place."""
    folder.rename(tmp_path / "unplugged")
    folder.mkdir()


def plug_in(folder, tmp_path):
    shutil.rmtree(folder, ignore_errors=True)
    (tmp_path / "unplugged").rename(folder)


@pytest.mark.parametrize("left", [None, "NOT MOUNTED", "notes.bin"])
def test_the_folder_that_an_unplugged_disk_leaves_is_refused(archive, catalogue, tmp_path, left):
    unplug(archive, tmp_path)
    if left:
        (archive / left).touch()
    before = catalogue.read_bytes()
    with pytest.raises(bifconv.RefusedError, match=r"archive: .* not plugged in"):
        bifconv.scan(archive, catalogue)
    assert catalogue.read_bytes() == before
    plug_in(archive, tmp_path)
    assert bifconv.scan(archive, catalogue)[:3] == (0, 4, 0)


def test_a_root_with_nothing_but_the_catalogue_is_refused(archive):
    bifconv.scan(archive, archive / "c", jobs=1)
    for name in [*EVERY_PLACE, "notes.bin"]:
        (archive / name).unlink()
    with pytest.raises(bifconv.RefusedError):
        bifconv.scan(archive, archive / "c")


def test_a_disk_below_the_root_keeps_its_entries(archive, catalogue, tmp_path, run):
    unplug(archive / "deep", tmp_path)
    (archive / "new.bin").write_bytes(make(["new"]).to_bytes())
    for _ in range(2):
        result = run("scan", archive, "-o", catalogue)
        assert (result.exit_code, "deep: the files recorded" in result.stderr) == (1, True)
        assert places(catalogue, archive) == [*EVERY_PLACE, "new.bin"]
        assert rows(catalogue, "SELECT path FROM problems") == [(str(archive / "deep"),)]
    plug_in(archive / "deep", tmp_path)
    assert bifconv.scan(archive, catalogue) == (0, 5, 0, 4, 4, 0, 0, 0, 0)


@pytest.mark.parametrize("afterwards", ["removed", "another disk"])
def test_a_mount_point_that_is_removed_or_used_again(archive, catalogue, tmp_path, afterwards):
    key = os.fsencode(archive / "deep").hex()
    rows(catalogue, f"UPDATE folders SET is_mount_point = TRUE WHERE path_bytes = X'{key}'")
    (archive / "deep").rename(tmp_path / "unplugged")
    if afterwards == "another disk":
        (archive / "deep").mkdir()
        (archive / "deep" / "other").write_bytes(make(["other"]).to_bytes())
    assert bifconv.scan(archive, catalogue, jobs=1).absent == 1
    assert places(catalogue, archive) == EVERY_PLACE
    assert bifconv.forget(catalogue, archive / "deep") == 2
    assert bifconv.scan(archive, catalogue, jobs=1).absent == 0


@posix_only
def test_mount_points_are_recognised(tmp_path):
    for path in ("/dev", str(tmp_path)):
        assert folders.observe(path).is_mount_point == os.path.ismount(path)


def test_a_disk_that_is_unplugged_during_the_scan(archive, catalogue, tmp_path):
    def pull_out(path, problem):
        if path.endswith("a.bin"):
            unplug(archive, tmp_path)

    with pytest.raises(bifconv.RefusedError):
        bifconv.scan(archive, catalogue, jobs=1, on_file=pull_out)
    assert places(catalogue, archive) == EVERY_PLACE


def test_files_and_folders_that_were_deleted_are_forgotten(archive, catalogue):
    (archive / "deep" / "er" / "c").unlink()
    assert bifconv.scan(archive, catalogue).gone == 1
    shutil.rmtree(archive / "deep")
    (archive / "a.bin").rename(archive / "renamed")
    assert bifconv.scan(archive, catalogue).gone == 2
    assert places(catalogue, archive) == ["renamed"]


@pytest.mark.parametrize("denied", [["scandir", "stat"], ["stat"]])
def test_a_folder_that_cannot_be_read_keeps_its_entries(archive, catalogue, monkeypatch, denied):
    def deny(name, real):
        def call(path, *more, **options):
            tail = os.sep if name == "stat" else ""
            if str(path).startswith(f"{archive / 'deep'}{tail}"):
                raise PermissionError(13, "Permission denied")
            return real(path, *more, **options)

        return call

    with monkeypatch.context() as patch:
        for name in denied:
            patch.setattr(os, name, deny(name, getattr(os, name)))
        assert bifconv.scan(archive, catalogue, jobs=1).problems > 0
        if "scandir" in denied:
            with pytest.raises(bifconv.FileError, match="Permission denied"):
                bifconv.scan(archive / "deep", catalogue)
    assert places(catalogue, archive) == EVERY_PLACE
    assert bifconv.scan(archive, catalogue, jobs=1)[2:6] == (0, 3, 3, 0)


@posix_only
def test_a_folder_replaced_by_a_link_keeps_no_stale_rows(archive, catalogue):
    (archive / "deep").rename(archive / "moved")
    (archive / "deep").symlink_to("moved")
    assert bifconv.scan(archive, catalogue, jobs=1).gone == 2
    assert places(catalogue, archive) == ["a.bin", "moved/b.TXT", "moved/er/c"]


@posix_only
@pytest.mark.parametrize("named", ["archive", "moved"])
def test_a_root_replaced_by_a_link_follows_it(archive, catalogue, tmp_path, named):
    archive.rename(tmp_path / "moved")
    archive.symlink_to("moved")
    assert bifconv.scan(tmp_path / named, catalogue)[:3] == (0, 4, 0)
    assert places(catalogue, tmp_path / "moved") == EVERY_PLACE
    assert rows(catalogue, "SELECT path FROM roots") == [(str(tmp_path / "moved"),)]


@posix_only
def test_a_root_replaced_by_a_link_to_an_empty_folder_is_refused(archive, catalogue, tmp_path):
    archive.rename(tmp_path / "unplugged")
    (tmp_path / "empty").mkdir()
    archive.symlink_to("empty")
    with pytest.raises(bifconv.RefusedError):
        bifconv.scan(archive, catalogue)
    assert places(catalogue, archive) == EVERY_PLACE


def test_forget(archive, catalogue, tmp_path, run):
    shutil.copytree(archive / "deep", tmp_path / "archive2")
    bifconv.scan(tmp_path / "archive2", catalogue, jobs=1)
    result = run("forget", "c", "archive", "typo")
    assert (result.exit_code, f"its roots are {archive}" in result.stderr) == (1, True)
    assert run("forget", "c", "").exit_code == 1
    assert run("forget", "c", "archive/").stderr == "4 files forgotten\n"
    assert places(catalogue, tmp_path) == ["archive2/b.TXT", "archive2/er/c"]
    assert rows(catalogue, "SELECT name FROM kernels ORDER BY 1") == [("b",), ("c",)]
    assert rows(catalogue, "SELECT path FROM roots") == [(str(tmp_path / "archive2"),)]
    assert b"notes.bin" not in catalogue.read_bytes()
    assert (archive / "a.bin").exists()


@pytest.mark.parametrize("is_doubled", [False, True])
def test_relocate(archive, catalogue, tmp_path, run, is_doubled):
    (archive / "cut").write_bytes(make().to_bytes()[:900])
    bifconv.scan(archive, catalogue, jobs=1)
    renamed = archive.rename(tmp_path / "renamed")
    if is_doubled:
        bifconv.scan(renamed, catalogue, jobs=1)
    assert run("relocate", "c", "archive", "renamed").stderr == "5 files relocated\n"
    assert places(catalogue, renamed) == EVERY_PLACE
    assert rows(catalogue, "SELECT path FROM problems") == [(str(renamed / "cut"),)]
    assert rows(catalogue, "SELECT path FROM roots") == [(str(renamed),)]
    assert bifconv.scan(renamed, catalogue)[:3] == (0, 5, 0)


def test_relocate_into_a_subfolder_and_back(archive, catalogue, tmp_path):
    unplug(archive, tmp_path)
    (tmp_path / "unplugged").rename(archive / "deep")
    assert bifconv.relocate(catalogue, archive, archive / "deep") == 4
    assert places(catalogue, archive / "deep") == EVERY_PLACE
    (archive / "deep").rename(tmp_path / "unplugged")
    plug_in(archive, tmp_path)
    assert bifconv.relocate(catalogue, archive / "deep", archive) == 4
    assert places(catalogue, archive) == EVERY_PLACE


def test_relocate_to_the_wrong_place_changes_nothing(archive, catalogue, tmp_path):
    before = catalogue.read_bytes()
    for wrong in (tmp_path, archive, archive / "deep", tmp_path / "typo"):
        with pytest.raises((bifconv.RefusedError, bifconv.FileError)):
            bifconv.relocate(catalogue, archive, wrong)
    assert catalogue.read_bytes() == before
