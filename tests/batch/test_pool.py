import os
import tracemalloc
from typing import NamedTuple

import pytest

import bifconv
from bifconv.batch import pool
from tests.support import make


class Numbered(NamedTuple):
    number: int
    file: str | None = None


def work(item):
    if item.number in (37, 38, 150):
        os._exit(1)
    return 100 // (item.number - 90)


def crashed(item, reason):
    return reason


def test_a_worker_that_dies_costs_its_own_item_alone():
    outcomes = list(pool.run(work, map(Numbered, range(300)), crashed, jobs=2))
    failed = {
        number: outcome for number, outcome in enumerate(outcomes) if isinstance(outcome, str)
    }
    assert list(failed) == [37, 38, 90, 150]
    assert "died" in failed[37]
    assert "ZeroDivisionError" in failed[90]
    assert outcomes[91:150] == [100 // (number - 90) for number in range(91, 150)]


def test_large_files_are_held_one_at_a_time(tmp_path):
    (tmp_path / "in").mkdir()
    data = make(llvmir=bytes(1_000_000)).to_bytes()
    for number in range(60):
        (tmp_path / "in" / f"{number}.bin").write_bytes(data)
    results = bifconv.convert_files(tmp_path / "in", tmp_path / "out", "3.1", jobs=1)
    next(results)  # Imports are not what is measured.
    tracemalloc.start()
    try:
        assert [result.status for result in results] == ["converted"] * 59
        assert tracemalloc.get_traced_memory()[1] < 6 * len(data)
    finally:
        tracemalloc.stop()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    data = make().to_bytes()
    for number in range(200):
        (tmp_path / "in" / f"{number:03}.bin").write_bytes(data)
    return tmp_path / "in"


@pytest.fixture
def hinted(monkeypatch):
    """The inodes that the system has been asked to fetch."""
    inodes = set()
    monkeypatch.setattr(os, "POSIX_FADV_WILLNEED", 3, raising=False)
    monkeypatch.setattr(
        os, "posix_fadvise", lambda file, *_: inodes.add(os.fstat(file).st_ino), raising=False
    )
    return inodes


def test_most_files_are_asked_for_before_their_turn(folder, hinted):
    results = bifconv.map_files(lambda b: os.stat(b.path).st_ino in hinted, folder, jobs=1)
    assert sum(result.value for result in results) > 180


def test_one_job_works_only_as_its_results_are_taken(folder, tmp_path):
    seen = []
    results = bifconv.map_files(seen.append, folder, jobs=1)
    assert [len(seen) for _ in results] == list(range(1, 201))
    results = bifconv.convert_files(folder, tmp_path / "out", "3.1", jobs=1)
    assert [len(os.listdir(tmp_path / "out")) for _ in results] == list(range(1, 201))


def test_a_scan_asks_only_for_what_it_will_read(folder, hinted, tmp_path):
    bifconv.scan(folder, tmp_path / "c.sqlite", jobs=1)
    assert hinted
    hinted.clear()
    assert bifconv.scan(folder, tmp_path / "c.sqlite", jobs=1).unchanged == 200
    assert not hinted


def test_a_file_that_cannot_be_fetched_fails_alone(folder):
    paths = sorted(folder.iterdir())
    paths[150:152] = folder / "missing", "nul\0name"
    results = list(bifconv.map_files(repr, paths, jobs=1))
    assert [number for number, result in enumerate(results) if not result.ok] == [150, 151]


def test_a_system_that_takes_no_hints(folder, monkeypatch):
    monkeypatch.delattr(os, "posix_fadvise", raising=False)
    assert [result.status for result in bifconv.map_files(repr, folder, jobs=1)] == ["done"] * 200
