import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import bifconv
from bifconv.files import output
from tests.support import files_under, make, posix_only


def statuses(*arguments, **options):
    return [result.status for result in bifconv.convert_files(*arguments, **{"jobs": 1, **options})]


def expected_under(archive):
    inputs = {name: data for name, data in files_under(archive).items() if name != "notes.bin"}
    return {
        name: bifconv.convert(bifconv.load(data), "3.1").binary.to_bytes()
        for name, data in inputs.items()
    }


def spawning():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, spawning])
def test_any_executor(archive, tmp_path, executor):
    with executor() as running:
        assert statuses(archive, tmp_path / "out", "3.1", executor=running) == [
            "converted",
            "skipped",
            "converted",
            "converted",
        ]
    assert files_under(tmp_path / "out") == expected_under(archive)


def test_a_local_dask_cluster(archive, tmp_path):
    from distributed import Client, LocalCluster

    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**local) as cluster, Client(cluster) as client:
        for status in ("converted", "unchanged"):
            done = statuses(
                archive, tmp_path / "out", "3.1", executor=client.get_executor(pure=False)
            )
            assert done.count(status) == 3
    assert files_under(tmp_path / "out") == expected_under(archive)


def test_a_second_run_resumes_and_does_not_replace(archive, tmp_path):
    out = tmp_path / "out"
    statuses(archive, out, "3.1")
    (out / "a.bin").unlink()
    (out / "deep" / "b.TXT").write_bytes(b"mine")
    assert statuses(archive, out, "3.1") == ["converted", "skipped", "refused", "unchanged"]
    assert (out / "deep" / "b.TXT").read_bytes() == b"mine"
    assert statuses(archive, out, "3.1", overwrite=True) == [
        "unchanged",
        "skipped",
        "converted",
        "unchanged",
    ]
    assert files_under(out) == expected_under(archive)


def test_a_dry_run_writes_nothing(archive, tmp_path):
    assert statuses(archive, tmp_path / "out", "3.1", dry_run=True).count("converted") == 3
    assert not (tmp_path / "out").exists()


def test_an_output_folder_inside_the_input(archive):
    expected = expected_under(archive)
    for _ in range(2):
        assert len(statuses(archive, archive / "deep" / "out", "3.1")) == 4
    assert files_under(archive / "deep" / "out") == expected


def test_two_inputs_for_one_output(tmp_path):
    for folder, data in (
        ("text", b"no"),
        ("first", make(["a"]).to_bytes()),
        ("second", make(["b"]).to_bytes()),
        ("twin", make(["a"]).to_bytes()),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "k").write_bytes(data)
    folders = [tmp_path / name for name in ("text", "first", "second", "twin")]
    assert statuses(folders, tmp_path / "out", "3.1", overwrite=True) == [
        "skipped",
        "converted",
        "refused",
        "unchanged",
    ]
    assert bifconv.load(tmp_path / "out" / "k").kernels[0].name == "a"


@posix_only
def test_inputs_are_never_written_to(archive, tmp_path):
    before, a = files_under(archive), archive / "a.bin"
    (tmp_path / "soft").symlink_to(a)
    (tmp_path / "hard").hardlink_to(a)
    (tmp_path / "same").symlink_to(archive)
    (tmp_path / "trap").mkdir()
    (tmp_path / "trap" / "deep").symlink_to(archive / "deep")
    (tmp_path / "trap" / "a.bin").hardlink_to(a)
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "a.bin").symlink_to(a)
    for inputs, out in [
        *((a, target) for target in (a, archive, tmp_path / "soft", tmp_path / "hard")),
        *((archive, target) for target in (archive, tmp_path / "same", tmp_path / "trap")),
        *((source, archive) for source in (tmp_path / "links", tmp_path / "links" / "a.bin")),
    ]:
        assert "refused" in statuses(inputs, out, "3.1", overwrite=True), (inputs, out)
        assert files_under(archive) == before


@posix_only
def test_loops_fifos_and_odd_names_in_the_tree(archive, tmp_path):
    (archive / "loop").symlink_to(archive)
    (archive / "self").symlink_to("self")
    os.mkfifo(archive / "pipe")
    odd = os.fsdecode(b"\xff\n.bin")
    (archive / odd).write_bytes(make().to_bytes())
    (archive / odd).chmod(0o600)
    assert (
        sorted(statuses(archive, tmp_path / "out", "3.1", jobs=2))
        == ["converted"] * 4 + ["skipped"] * 4
    )
    assert (tmp_path / "out" / odd).stat().st_mode & 0o777 == 0o600


def test_a_file_that_vanishes(archive, tmp_path):
    (archive / "b.bin").write_bytes(make().to_bytes())
    results = bifconv.convert_files(archive, tmp_path / "out", "3.1", jobs=1)
    next(results)
    (archive / "b.bin").unlink()
    assert [result.status for result in results] == ["failed", "skipped", "converted", "converted"]


def test_a_file_system_without_links(archive, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    statuses(archive, tmp_path / "out", "3.1")
    assert files_under(tmp_path / "out") == expected_under(archive)


@pytest.mark.parametrize("rival", ["sweeps", "writes"])
def test_another_run_at_the_last_moment(tmp_path, monkeypatch, rival):
    link = os.link

    def interfere(partial, path):
        monkeypatch.setattr(os, "link", link)
        output.sweep(str(tmp_path)) if rival == "sweeps" else (tmp_path / "k").write_bytes(
            b"theirs"
        )
        link(partial, path)

    monkeypatch.setattr(os, "link", interfere)
    if rival == "sweeps":
        assert output.save(str(tmp_path / "k"), b"ours")
    else:
        with pytest.raises(bifconv.RefusedError):
            output.save(str(tmp_path / "k"), b"ours")
    assert files_under(tmp_path) == {"k": b"ours" if rival == "sweeps" else b"theirs"}
