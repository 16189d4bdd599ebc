import gzip
import json

import pytest

import bifconv
from tests.support import fixture, make, validator


@pytest.fixture
def converted(archive, tmp_path):
    assert all(result.ok for result in bifconv.convert_files(archive, tmp_path / "new", "3.1"))
    return tmp_path / "new"


def statuses(old, new, **options):
    return [result.status for result in bifconv.diff_files(old, new, **{"jobs": 1, **options})]


def test_one_command_proves_a_converted_tree(run, archive, converted):
    (archive / "z.hsaco").write_bytes(fixture("code-object-2").to_bytes())
    done = run("diff", archive, converted, "--ignore-version", "-j2")
    assert (done.exit_code, done.stdout) == (0, "")
    assert "z.hsaco: only the first folder has it" in done.stderr
    assert done.stderr.endswith("5 files: 3 same, 2 skipped\n")
    done = run("diff", archive, converted, "-j1")
    assert (done.exit_code, done.stdout.count("  version: 2.1 -> 3.0\n")) == (1, 3)
    assert "z.hsaco: only in the first folder" in done.stdout


def test_what_one_side_lacks_is_named(run, archive, converted):
    (converted / "a.bin").rename(converted / "moved.bin")
    (converted / "deep" / "b.TXT").write_text("no longer a binary")
    expected = ["removed", "skipped", "removed", "same", "added"]
    assert statuses(archive, converted, ignore_version=True) == expected
    done = run("diff", archive, converted, "--ignore-version", "-j1")
    assert done.exit_code == 1
    assert f"{archive / 'a.bin'}: only in the first folder" in done.stdout
    assert f"{converted / 'moved.bin'}: only in the second folder" in done.stdout


@pytest.mark.parametrize("damage", ["cut", "payload"])
def test_a_damaged_file_is_trouble_even_beside_its_copy(run, archive, converted, damage):
    data = make().to_bytes()[:-9] if damage == "cut" else fixture("damaged-image").to_bytes()
    for folder in (archive, converted):
        (folder / "a.bin").write_bytes(data)
    done = run("diff", archive, converted, "--ignore-version", "--json", "-j1")
    assert done.exit_code == 2
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    for line in lines:
        validator("diff").validate(line)
    fields = [[found["field"] for found in line["differences"]] for line in lines]
    assert fields == [["error"], [], []]


def test_damage_in_the_second_folder_names_that_file(archive, converted):
    (converted / "a.bin").write_bytes(fixture("damaged-image").to_bytes())
    first = next(bifconv.diff_files(archive, converted, jobs=1))
    assert (first.status, first.error.startswith(str(converted))) == ("failed", True)


def test_a_converted_folder_inside_the_original(archive):
    list(bifconv.convert_files(archive, archive / "new", "2.0", jobs=1))
    expected = ["same", "skipped", "same", "same"]
    assert statuses(archive, archive / "new", ignore_version=True) == expected


def test_nothing_to_compare_is_no_proof(run, archive, tmp_path):
    (tmp_path / "empty").mkdir()
    assert run("diff", "empty", "empty").exit_code == 2
    done = run("diff", archive, archive / "a.bin")
    assert (done.exit_code, "not a folder" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "data", [gzip.compress(make().to_bytes()), b"OCL#107\0" + bytes(range(200))]
)
def test_a_file_with_binaries_inside_is_not_passed_over(run, archive, converted, data):
    def compare(*options):
        return run("diff", archive, converted, "-j1", *options)

    (archive / "z").write_bytes(data)
    assert "z: only the first folder has it" in compare("--ignore-version").stderr
    assert "z: only in the first folder" in compare().stdout
    assert statuses(converted, archive, ignore_version=True)[-1] == "added"
    for copy, exit_code in ((data, 0), (data[:-20], 1), (b"", 1)):
        (converted / "z").write_bytes(copy)
        assert compare("--ignore-version").exit_code == exit_code
