import subprocess
import sys
import threading

import pytest

import bifconv

NOTEBOOK = """
import dataclasses, multiprocessing, sys
import bifconv

@dataclasses.dataclass
class Row:
    chip: str

multiprocessing.set_start_method("spawn")
prefix = "chip "
results = bifconv.map_files(lambda binary: Row(prefix + str(binary.chip)), sys.argv[1], jobs=2)
rows = [result.value for result in results]
assert rows == [Row("chip Tahiti"), None, Row("chip Cypress"), Row("chip None")], rows
"""


def test_a_lambda(archive):
    results = bifconv.map_files(lambda binary: binary.chip, archive, jobs=2)
    assert [result.value for result in results] == ["Tahiti", None, "Cypress", None]


def test_what_a_notebook_defines_goes_to_spawned_workers_and_back(archive):
    done = subprocess.run([sys.executable, "-c", NOTEBOOK, archive], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_result_that_cannot_be_pickled_fails_its_own_file(archive):
    def chip_or_lock(binary):
        return binary.chip or threading.Lock()

    *others, last = bifconv.map_files(chip_or_lock, archive, jobs=2)
    assert [result.status for result in others] == ["done", "skipped", "done"]
    assert (last.status, last.value) == ("failed", None)
    assert "what the function returned cannot be pickled" in last.error
    assert "lock" in last.error


def test_a_function_that_cannot_be_pickled_is_one_error(archive):
    lock = threading.Lock()
    with pytest.raises(bifconv.UsageError, match="the function cannot be pickled"):
        list(bifconv.map_files(lambda binary: lock.locked(), archive, jobs=2))
    assert next(bifconv.map_files(lambda binary: lock.locked(), archive, jobs=1)).value is False


def test_windows_takes_at_most_61_workers(monkeypatch):
    import concurrent.futures

    from bifconv.batch import workers

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", lambda jobs, **_: jobs)
    monkeypatch.setattr(sys, "platform", "win32")
    assert workers._start_pool(100) == 61
