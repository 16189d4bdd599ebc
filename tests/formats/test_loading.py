import os
import subprocess
import sys

import pytest

import bifconv
from tests.support import fixture_set, make, posix_only, real


@pytest.mark.parametrize(
    ("data", "noun"),
    [
        (b"", "empty"),
        (b"BC\xc0\xde....", "bare LLVM bitcode"),
        (b"kernel void k() {}\n", "text"),
        (b"\1\2\3\4", "unknown"),
    ],
)
def test_what_is_not_a_binary_is_named(data, noun):
    with pytest.raises(bifconv.WrongFormatError, match=noun):
        bifconv.load(data)


def test_look_alikes():
    with pytest.raises(bifconv.WrongFormatError, match=r"fib\.brig: .* it is a BRIG module"):
        bifconv.load(real("m2s-tests/fib.brig"))
    with pytest.raises(bifconv.WrongFormatError):
        bifconv.load(real("clrx/gallium1.clo"))
    for name in ("m2s-kit/vector-add-x86.bin", "clrx/alltypes_cpu64.clo"):
        with pytest.raises(bifconv.WrongFormatError, match="an x86 program"):
            bifconv.load(bifconv.load(real(name)).part("cpu_image"))
    with pytest.raises(bifconv.WrongFormatError, match="HSAIL debug"):
        bifconv.load(
            make([], version="3.0", family="hsail", sections=[{"name": ".brigcode"}]).to_bytes()
        )


@pytest.mark.parametrize(
    "name", [n for n in fixture_set() if n.startswith(("matrix/", "successors/"))]
)
def test_a_file_cut_anywhere_is_called_truncated(name):
    data = fixture_set()[name].data
    for size in {*range(1, 140), *range(140, len(data), 97), len(data) - 1}:
        with pytest.raises(bifconv.BifError, match="truncated"):
            bifconv.load(data[:size])


def test_a_missing_file_is_one_of_our_errors(tmp_path):
    with pytest.raises(bifconv.FileError, match="absent: No such file"):
        bifconv.load(tmp_path / "absent")
    with pytest.raises(bifconv.FileError):
        bifconv.load(tmp_path)


@posix_only
def test_a_fifo_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(bifconv.FileError, match="not a regular file"):
        bifconv.load(tmp_path / "pipe")


def test_importing_and_loading_print_nothing_and_change_nothing(tmp_path):
    (tmp_path / "a").write_bytes(make().to_bytes())
    script = """if True:
        import gc, logging, multiprocessing, signal, sys, warnings
        def state():
            method = multiprocessing.get_start_method(allow_none=True)
            return gc.get_threshold(), logging.root.handlers[:], method, signal.getsignal(2)
        before = state()
        import bifconv
        assert "lief" not in sys.modules
        import lief
        level = lief.logging.get_level()
        bifconv.convert(bifconv.load("a"), "3.1")
        assert (state(), lief.logging.get_level()) == (before, level)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_lief_is_quiet_when_a_program_exits_without_freeing_it(tmp_path):
    (tmp_path / "a").write_bytes(make().to_bytes())
    script = "import bifconv, gc; bifconv.load('a'); gc.freeze()"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_every_public_name_resolves_and_has_a_docstring():
    for name in bifconv.__all__:
        assert getattr(bifconv, name).__doc__, name
