"""The catalogue that 0.1.1 made opens whole."""

import os
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import bifconv
from bifconv.catalogue import migration
from tests.catalogue.support import places, rows, version_1
from tests.support import ROOT, posix_only

pytestmark = posix_only


def columns(catalogue):
    tables = rows(catalogue, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: rows(catalogue, f"PRAGMA table_info({table})") for (table,) in tables}


def migrate(catalogue, tmp_path):
    (tmp_path / "nothing").mkdir(exist_ok=True)
    return bifconv.scan(tmp_path / "nothing", catalogue)


def test_every_value_is_kept_and_the_tables_are_those_of_a_new_catalogue(tmp_path):
    old, catalogue = version_1(tmp_path / "old"), version_1(tmp_path / "c")
    assert migrate(catalogue, tmp_path)[3:6] == (5, 6, 1)
    for table, described in columns(old).items():
        names = ", ".join(name for _, name, *_ in described)
        query = f"SELECT {names} FROM {table} ORDER BY 1, 2"
        assert rows(catalogue, query) == rows(old, query) != []
    migrate(tmp_path / "new", tmp_path)
    assert columns(catalogue) == columns(tmp_path / "new")
    indexes = "SELECT name, sql FROM sqlite_master WHERE type = 'index' ORDER BY 1"
    assert rows(catalogue, indexes) == rows(tmp_path / "new", indexes)
    assert rows(catalogue, "PRAGMA user_version") == [(2,)]
    assert rows(catalogue, "SELECT signature FROM kernels WHERE id = 1") == [
        ("kernel void add(global const float* in, global float* out, uint n)",)
    ]


def test_an_interrupted_migration_changes_nothing(tmp_path, monkeypatch):
    def interrupt(connection):
        raise KeyboardInterrupt

    catalogue = version_1(tmp_path / "c")
    before = catalogue.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(migration, "_add_folders", interrupt)
        with pytest.raises(KeyboardInterrupt):
            migrate(catalogue, tmp_path)
    assert catalogue.read_bytes() == before
    assert migrate(catalogue, tmp_path).binaries == 5


def test_report_leaves_an_old_catalogue_as_it_is(tmp_path):
    catalogue = version_1(tmp_path / "c")
    before = catalogue.read_bytes()
    assert "gzip / cpu.bin" in bifconv.report(catalogue)
    assert (catalogue.read_bytes(), os.listdir(tmp_path)) == (before, ["c"])


def test_report_leaves_the_journal_of_a_killed_scan_as_it_is(tmp_path):
    live = version_1(tmp_path / "live")
    with closing(sqlite3.connect(live)) as database:
        # With so small a cache, the unfinished change is written to the file.
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE kernels SET name = 'unfinished' || hex(zeroblob(50000))")
        copies = [shutil.copy(f"{live}{end}", tmp_path / f"c{end}") for end in ("", "-journal")]
    before = [path.read_bytes() for path in copies]
    assert b"unfinished" in before[0]
    page = bifconv.report(tmp_path / "c")
    assert ("unfinished" in page, '"reduce"' in page) == (False, True)
    assert [path.read_bytes() for path in copies] == before


def test_old_files_are_read_again_and_their_binaries_renewed(tmp_path):
    archive = tmp_path / "archive"
    archive.mkdir()
    status = os.stat(shutil.copy(ROOT / "fixtures" / "add.bin", archive))
    catalogue = version_1(tmp_path / "c", archive)
    digest = bifconv.info(bifconv.load(archive / "add.bin"))["sha256"]
    rows(catalogue, f"UPDATE binaries SET sha256 = '{digest}', source_bytes = 0 WHERE id = 1")
    rows(
        catalogue,
        f"""UPDATE files SET size = {status.st_size}, modified_ns = {status.st_mtime_ns},
        changed_ns = {status.st_ctime_ns} WHERE id = 1""",
    )
    assert bifconv.scan(archive, catalogue)[:5] == (1, 0, 9, 1, 1)
    assert rows(catalogue, "SELECT id, source_bytes > 0, decoded_by FROM binaries") == [
        (1, 1, "0.2")
    ]
    assert bifconv.scan(archive, catalogue)[:2] == (0, 1)


def test_an_old_catalogue_of_an_unplugged_disk(tmp_path):
    (tmp_path / "archive").mkdir()
    catalogue = version_1(tmp_path / "c", tmp_path / "archive")
    before = catalogue.read_bytes()
    with pytest.raises(bifconv.RefusedError):
        bifconv.scan(tmp_path / "archive", catalogue)
    assert catalogue.read_bytes() == before
    (tmp_path / "archive" / "sdk").mkdir()
    shutil.copy(ROOT / "fixtures" / "add.bin", tmp_path / "archive")
    assert bifconv.scan(tmp_path / "archive", catalogue).absent == 1
    assert "sdk/plain.bundle" in places(catalogue, tmp_path / "archive")


def answers(catalogue):
    """The questions in SQL and pandas that the manual of 0.1.1 shows."""
    queries = [
        """SELECT chip, driver, count(*) AS binaries FROM binaries
        GROUP BY chip, driver ORDER BY 3 DESC""",
        """SELECT other.name, path, within
        FROM kernels AS other JOIN locations USING (binary_id)
        WHERE other.code_sha256 IN (SELECT code_sha256 FROM kernels WHERE name = 'add')""",
        """SELECT path, within, source_bytes
        FROM locations JOIN binaries ON binaries.id = binary_id WHERE source_bytes > 0""",
    ]
    with closing(sqlite3.connect(catalogue)) as database:
        binaries = pd.read_sql("SELECT * FROM binaries", database, index_col="id")
        kernels = pd.read_sql("SELECT * FROM kernels", database)
        locations = pd.read_sql("SELECT * FROM locations", database)
    code = kernels.loc[kernels.name == "add", "code_sha256"]
    return [
        *(rows(catalogue, query) for query in queries),
        binaries.fillna("unknown").groupby(["chip", "driver"]).size().to_dict(),
        kernels[kernels.code_sha256.isin(code)].merge(locations, on="binary_id").name.tolist(),
        len(locations.join(binaries, on="binary_id").query("source_bytes > 0").path),
    ]


@pytest.mark.filterwarnings("ignore:'str' is not supported as a fill value")
def test_the_old_manuals_questions_get_the_same_answers(tmp_path):
    catalogue = version_1(tmp_path / "c")
    before = answers(catalogue)
    migrate(catalogue, tmp_path)
    assert all(before)
    assert answers(catalogue) == before
