"""The command in a process of its own, with things going wrong around it."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import bifconv
from tests.support import command, files_under, make, posix_only

pytestmark = posix_only
COUNT = 4000


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    template = make(["k0000"]).to_bytes()
    for number in range(COUNT):
        (folder / f"{number:04}").write_bytes(template.replace(b"k0000", b"k%04d" % number))
    return folder


@pytest.fixture(scope="module")
def converted(tree):
    return {
        name: bifconv.convert(bifconv.load(data), "3.1").binary.to_bytes()
        for name, data in files_under(tree).items()
    }


def start(*words):
    # A shell's background job ignores Ctrl-C, and would pass that on to the command.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    line = [sys.executable, "-m", "bifconv", *map(str, words)]
    return psutil.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("fault", ["kill", "kill all", "interrupt", "kill a worker"])
def test_in_mid_batch(tree, converted, tmp_path, fault):
    out = tmp_path / "out"
    words = "convert", tree, "--to", "3.1", "-o", out, "--jobs", 2
    process = start(*words)
    wait_until((out / "0020").exists)
    workers = process.children(recursive=True)
    assert workers
    if fault == "kill a worker":
        workers[-1].kill()
    elif fault == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT if fault == "interrupt" else signal.SIGKILL)
    _, messages = process.communicate(timeout=60)
    assert process.returncode == {"interrupt": 130, "kill a worker": 0}.get(fault, -signal.SIGKILL)
    assert b"Traceback" not in messages
    wait_until(lambda: all(map(is_gone, workers)))
    whole = {name: data for name, data in files_under(out).items() if not name.endswith(".partial")}
    assert whole.items() <= converted.items()
    (out / ".bifconv-0123456789abcdef.partial").write_bytes(b"half")
    assert command(*words).returncode == 0
    assert files_under(out) == converted


def test_ctrl_c_does_not_wait_for_a_long_file(tmp_path):
    for name in "abcdef":
        with open(tmp_path / name, "wb") as file:
            file.truncate(1 << 38)
    process = start("carve", *sorted(tmp_path.iterdir()), "-o", tmp_path / "out", "--jobs", 2)
    try:
        wait_until(
            lambda: sum(child.cpu_times().system > 0.2 for child in process.children(True)) == 2
        )
        os.killpg(process.pid, signal.SIGINT)
        assert (
            process.communicate(timeout=30)[1] == b"bifconv: interrupted; run it again to finish\n"
        )
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_two_runs_into_one_folder(tree, converted, tmp_path):
    runs = [start("convert", tree, "--to", "3.1", "-o", tmp_path) for _ in range(2)]
    assert [(run.communicate(timeout=60), run.returncode)[1] for run in runs] == [0, 0]
    assert files_under(tmp_path) == converted


def test_a_killed_scan_leaves_a_valid_catalogue_and_resumes(tree, tmp_path):
    catalogue = tmp_path / "c"
    process = start("scan", tree, "-o", catalogue, "--jobs", 1)
    wait_until(
        lambda: (
            catalogue.exists()
            and catalogue.stat().st_size > 100_000
            and not os.path.exists(f"{catalogue}-journal")
        )
    )
    process.kill()
    process.communicate()
    with closing(sqlite3.connect(catalogue)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        [(files, kernels)] = database.execute(
            "SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM kernels)"
        )
    assert 0 < files == kernels
    assert bifconv.scan(tree, catalogue)[:6] == (COUNT - files, files, 0, COUNT, COUNT, 0)


def limited(name, amount):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (amount, amount))


def test_a_full_disk(archive, tmp_path):
    done = command(
        "convert",
        archive,
        "--to",
        "3.1",
        "-o",
        tmp_path / "out",
        preexec_fn=limited("RLIMIT_FSIZE", 4096),
    )
    assert done.returncode == 1
    assert done.stderr.count(b"File too large") == 2
    assert list(files_under(tmp_path / "out")) == ["deep/er/c"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output(archive):
    with open("/dev/full", "wb") as full:
        done = command(
            "info", archive / "a.bin", stdout=full, stderr=subprocess.PIPE, capture_output=False
        )
    assert (done.returncode, done.stderr) == (
        1,
        b"bifconv: standard output: No space left on device\n",
    )


def test_an_unreadable_file(archive, tmp_path, monkeypatch):
    # Permissions do not stop root, which is who runs CI.
    def guarded(path, *more, **options):
        if str(path).endswith("a.bin"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *more, **options)

    real_open = os.open
    monkeypatch.setattr(os, "open", guarded)
    first, *rest = bifconv.convert_files(archive, tmp_path / "out", "3.1", jobs=1)
    assert (first.status, first.error, all(result.ok for result in rest)) == (
        "failed",
        "Permission denied",
        True,
    )
    assert bifconv.scan(archive, tmp_path / "c", jobs=1).problems == 1
    monkeypatch.undo()
    assert bifconv.scan(archive, tmp_path / "c", jobs=1)[:6] == (1, 3, 0, 3, 3, 0)


def test_a_closed_pipe(tree):
    process = start("info", "--json", tree)
    process.stdout.readline()
    workers = process.children()
    process.stdout.close()
    assert process.stderr.read() == b""
    process.wait(60)
    process.stderr.close()
    assert all(map(is_gone, workers))


def on_a_terminal(*words, **environment):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    line = [sys.executable, "-m", "bifconv", *map(str, words)]
    clean = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    with subprocess.Popen(line, stdout=theirs, stderr=theirs, env=clean | environment):
        os.close(theirs)
        printed = b""
        try:
            while chunk := os.read(ours, 4096):
                printed += chunk
        except OSError:
            os.close(ours)
    return printed


def test_colour_and_progress_only_on_a_terminal(archive, tmp_path):
    assert b"\x1b[" in on_a_terminal("info", archive)
    assert b"\x1b" not in on_a_terminal("info", archive, NO_COLOR="1")
    assert b"0/4" in on_a_terminal("convert", archive, "--to", "3.1", "-o", tmp_path / "a")
    assert b"is a terminal" in on_a_terminal("convert", archive / "a.bin", "--to", "3.1", "-o", "-")
    assert (
        command("convert", archive, "--to", "3.1", "-o", tmp_path / "b").stderr
        == b"4 files: 3 converted, 1 skipped\n"
    )


def claims():
    """Small files that claim a great deal."""
    big = {"sections": [{"name": ".big", "data": {"zeros": 1 << 20}}]}
    same = [
        {"name": f"__OpenCL_k{n}_kernel", "section": ".big", "size": 1 << 20} for n in range(5000)
    ]
    yield make(symbols=same, findings=["unreadable"], **big)
    empty = [{"name": f"s{n}", "section": ".big"} for n in range(5000)]
    yield make(
        symbols=[{"name": "n" * (1 << 20)}, *empty],
        overrides={"symbols": {s["name"]: {"st_name": 200} for s in empty}},
        **big,
    )
    sections = [{"name": f".s{n}", "data": "00"} for n in range(3000)]
    over = {section["name"]: {"sh_offset": 52, "sh_size": 1 << 20} for section in sections}
    yield make(sections=big["sections"] + sections, overrides={"sections": over})


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce RLIMIT_AS")
def test_claims_are_refused_within_500_mb(tmp_path):
    (tmp_path / "in").mkdir()
    for number, binary in enumerate(claims()):
        (tmp_path / "in" / str(number)).write_bytes(binary.to_bytes())
    for words in (
        "info in",
        "check in",
        "extract in -o x",
        "convert in --to 3.1 -o c",
        "strip in -o s",
        "scan in -o db",
    ):
        done = command(
            *words.split(), "-j1", cwd=tmp_path, preexec_fn=limited("RLIMIT_AS", 500 << 20)
        )
        assert done.stderr.count(b"the same bytes many times") == 3, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce RLIMIT_AS")
@pytest.mark.parametrize(
    "words",
    [
        "info big",
        "check big",
        "dump big",
        "diff big big",
        "extract big -o out",
        "convert big --to 3.1 -o out",
        "strip big -o out",
        "build big -o out",
        "replace big --kernel add --code small -o out",
        "replace small --kernel add --code big -o out",
    ],
)
def test_a_file_past_the_limit_is_refused_within_1_gb(tmp_path, words):
    for name in ("small", "big"):
        (tmp_path / name).write_bytes(make().to_bytes())
    os.truncate(tmp_path / "big", 5 << 30)
    done = command(*words.split(), cwd=tmp_path, preexec_fn=limited("RLIMIT_AS", 1 << 30))
    assert done.returncode
    assert done.stderr.startswith(b"bifconv: big: it has 5,368,709,120 bytes; the limit is")


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce RLIMIT_AS")
def test_a_film_too_large_to_map_is_still_skipped(archive, tmp_path):
    os.truncate(archive / "notes.bin", 5 << 30)
    done = command("info", archive, "-j1", preexec_fn=limited("RLIMIT_AS", 1 << 30))
    assert (done.returncode, done.stderr) == (0, b"4 files: 3 read, 1 skipped\n")


@pytest.fixture
def deep(tmp_path, monkeypatch):
    """Makes folders inside each other under `in`, with a binary in the last."""

    def descend(depth):
        for name in ["in"] + ["d"] * depth:
            os.mkdir(name)
            os.chdir(name)
        with open("k", "wb") as file:
            file.write(make().to_bytes())
        os.chdir(tmp_path)

    monkeypatch.chdir(tmp_path)
    yield descend
    # shutil.rmtree, which pytest would use, recurses.
    subprocess.run(["rm", "-rf", *os.listdir(tmp_path)], cwd=tmp_path, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs paths of 4,096 bytes")
def test_folders_1500_deep(run, deep):
    deep(1500)
    for words in (
        "convert in --to 3.1 -o converted --report report",
        "diff in converted --ignore-version",
        "strip in -o stripped",
        "extract in -o pieces",
        "carve in -o carved",
        "scan in -o catalogue",
        "check in",
    ):
        done = run(*words.split(), "-j1")
        assert done.exit_code == 0, (words, done.stderr[-200:])
    assert os.path.isfile("pieces/" + "d/" * 1500 + "k/manifest.json")


def test_folders_past_the_systems_limit(run, deep):
    deep(2100)
    done = run("convert", "in", "--to", "3.1", "-o", "out", "-j1")
    assert done.exit_code == 1
    assert done.stderr.endswith("the path, or a name in it, is longer than this system allows\n")


@pytest.mark.skipif(sys.platform != "linux", reason="watches the process's memory map")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_while_lief_is_being_imported(tree, tmp_path, jobs):
    def has_lief(process):
        with open(f"/proc/{process.pid}/maps") as maps:
            return "_lief" in maps.read()

    process = start("convert", tree, "--to", "3.1", "-o", tmp_path, "--jobs", jobs)
    wait_until(lambda: any(map(has_lief, [process, *process.children(recursive=True)])))
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[1] == b"bifconv: interrupted; run it again to finish\n"
    assert process.returncode == 130


def test_one_file_imports_no_pool_and_no_other_command(archive):
    line = [sys.executable, "-X", "importtime", "-m", "bifconv", "info", archive / "a.bin"]
    report = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "bifconv.batch.reading" in imported
    assert not imported & {
        *("lief", "tqdm", "pydantic", "cloudpickle", "portalocker", "sqlite3"),
        *("multiprocessing", "concurrent.futures", "bifconv.conversion", "bifconv.carving"),
    }


@posix_only
def test_ctrl_c_while_workers_start_ends_the_command(archive, tmp_path):
    program = """
import multiprocessing, os, signal
from bifconv.cli import main
multiprocessing.set_start_method("fork")
signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
main()
"""
    command = [sys.executable, "-c", program, "strip", archive, "-o", tmp_path / "out", "-j2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (130, "bifconv: interrupted; run it again to finish\n")


def test_extracting_a_kernel_that_no_file_has_fails(run, archive):
    done = run("extract", archive, "-o", "out", "--kernel", "misspelt", "-j1")
    assert done.exit_code == 1
    assert "a kernel called 'misspelt'" in done.stderr
