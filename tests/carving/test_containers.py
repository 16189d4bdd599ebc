"""Archives as their own tools make them: whole, inside other data, nested, cut short and locked."""

import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile
import zlib

import pytest

import bifconv
from bifconv import limits
from bifconv.carving.containers import libarchive
from tests.carving.samples import (
    BIF,
    NOISE,
    OTHER,
    cab,
    found,
    obstacles_in,
    rar4,
    rar5,
    search,
    tarred,
    zipped,
)
from tests.support import tool

CONTROL = "Package: k\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: k\n"
SPEC = """Name: k\nVersion: 1\nRelease: 1\nSummary: k\nLicense: none\nBuildArch: noarch
%global __os_install_post %nil\n%define _binaries_in_noarch_packages_terminate_build 0
%description\n%install\ncp %{_topdir}/a %{_topdir}/b %{buildroot}\n%files\n/a\n/b\n"""

# The tool, the rest of a shell line that packs `a` and `b` into `out`, and what leads to `a`.
COMPRESSED = {
    "xz": ("xz", "-c a.tar > out", ("xz", "a")),
    "bzip2": ("bzip2", "-c a.tar > out", ("bzip2", "a")),
    "zstd": ("zstd", "-c a.tar > out", ("zstd", "a")),
    "zstd-long": ("zstd", "--long=31 < a.tar > out", ("zstd", "a")),
    "7z": ("7z", "a -t7z out. a b", ("a",)),
    "7z-ppmd": ("7z", "a -t7z -m0=PPMd out. a b", ("a",)),
    "7z-copy": ("7z", "a -t7z -mx0 out. a b", ("a",)),
    "cab": ("gcab", "-cz out a b", ("a",)),
    "zip64": ("zip", "-fz out.zip a b && mv out.zip out", ("a",)),
    "zip-bzip2": ("7z", "a -tzip -mm=BZip2 out. a b", ("a",)),
    "zip-lzma": ("7z", "a -tzip -mm=LZMA out. a b", ("a",)),
    "zip-xz": ("7z", "a -tzip -mm=xz out. a b", ("a",)),
}
PACKAGES = {
    "deb": ("dpkg-deb", "-Zxz -b deb out", ("data.tar.xz", "xz", "./a")),
    "rpm": (
        "rpmbuild",
        '-bb -D "_topdir $PWD" -D "_binary_payload w.xzdio" k.spec && mv RPMS/*/* out',
        ("payload", "xz", "./a"),
    ),
    "cpio-newc": ("cpio", "-o -H newc < names > out", ("a",)),
    "cpio-odc": ("cpio", "-o -H odc < names > out", ("a",)),
    "cpio-binary": ("cpio", "-o -H bin < names > out", ("a",)),
    "iso": ("xorriso", "-as mkisofs -R -J -o out a b", ("a",)),
}
WHOLE_FILES = {
    "lzma": ("xz", "-Flzma -c a.tar > out", ("lzma", "a")),
    "pzstd": ("pzstd", "-c a.tar > out", ("zstd", "a")),
}
RECIPES = COMPRESSED | PACKAGES | WHOLE_FILES


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "deb" / "DEBIAN").mkdir(parents=True)
    (tmp_path / "deb" / "DEBIAN").chmod(0o755)
    (tmp_path / "deb" / "DEBIAN" / "control").write_text(CONTROL)
    for folder in (tmp_path, tmp_path / "deb"):
        (folder / "a").write_bytes(BIF)
        (folder / "b").write_bytes(OTHER)
    (tmp_path / "a.tar").write_bytes(tarred({"a": BIF, "b": OTHER}))
    (tmp_path / "names").write_text("a\nb\n")
    (tmp_path / "k.spec").write_text(SPEC)

    def packed(program, words, *_):
        line = f"{tool(program)} {words}"
        subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "out").read_bytes()

    return packed


@pytest.mark.parametrize("name", RECIPES)
def test_each_format_alone_and_nested(pack, name):
    data, within = pack(*RECIPES[name]), RECIPES[name][-1]
    first, second = found(data)
    assert (first, second[1]) == ((within, BIF), OTHER)
    assert found(zipped({"x": data}))[0] == (("x", *within), BIF)


@pytest.mark.parametrize("name", COMPRESSED | PACKAGES)
def test_each_format_inside_other_data(pack, name):
    data = pack(*RECIPES[name])
    assert search(NOISE + data + BIF + NOISE + data) == ([BIF, OTHER, BIF, BIF, OTHER], [])
    assert search(data + BIF)[0] == [BIF, OTHER, BIF]


@pytest.mark.parametrize("name", RECIPES)
def test_each_format_cut_short_is_damaged(pack, name):
    data = pack(*RECIPES[name])
    end = data.index(OTHER) + 99 if OTHER in data else len(data) * 9 // 10
    assert "damaged" in {obstacle.kind for obstacle in obstacles_in(data[:end])}


@pytest.mark.parametrize("name", ["xz", "bzip2", "zstd", "7z", "cab", "zip-bzip2"])
def test_each_format_is_held_to_the_budget(pack, tmp_path, monkeypatch, name):
    for file in ("a", "a.tar"):
        (tmp_path / file).write_bytes(bytes(3 << 20))
    monkeypatch.setattr(limits, "INFLATED_ARCHIVE_FLOOR", 1 << 20)
    monkeypatch.setattr(limits, "INFLATED_ARCHIVE_RATIO", 1)
    with pytest.raises(bifconv.LimitError, match="inflates past"):
        found(pack(*RECIPES[name]))


@pytest.mark.parametrize("wrap", [rar4, rar5, cab])
def test_stored_archives_from_literal_bytes(wrap):
    assert found(wrap(BIF)) == [(("k",), BIF)]
    assert found(NOISE + wrap(BIF) + OTHER) == [(("byte 3,001: k",), BIF), ((), OTHER)]


def test_a_folder_in_a_rar_is_no_damage():
    assert search(rar5(b"", is_folder=True)) == ([], [])


@pytest.mark.parametrize("recipe", [RECIPES["7z-copy"], ("gcab", "-c out a")], ids=["7z", "cab"])
def test_a_wrong_checksum_is_damage(pack, recipe):
    data = pack(*recipe).replace(b"__OpenCL_add", b"__OpenCL_bad")
    obstacles = obstacles_in(data)
    assert (obstacles[0].kind, obstacles[0].within) == ("damaged", ("a",))


@pytest.mark.parametrize(("compress", "padding"), [(lzma.compress, bytes(8)), (bz2.compress, b"")])
def test_streams_that_continue_each_other(compress, padding):
    assert search(compress(BIF[:99]) + padding + compress(BIF[99:])) == ([BIF], [])


def test_a_loose_git_object():
    assert found(zlib.compress(b"blob %d\0" % len(BIF) + BIF)) == [(("zlib",), BIF)]
    assert found(b"x\x9c" + b"\xff" * 99 + BIF) == [((), BIF)]


def test_a_zip_that_has_lost_its_directory_still_gives_its_members():
    data = zipped({"a": BIF, "b": OTHER})
    data = data[: data.index(b"PK\1\2")]
    for head, kind in ((b"", "damaged"), (NOISE, "fragment")):
        binaries, obstacles = search(head + data)
        assert (binaries, [obstacle.kind for obstacle in obstacles]) == ([BIF, OTHER], [kind])


def test_a_zip_stored_in_a_zip_inside_other_data():
    data = NOISE + zipped({"in": zipped({"k": BIF})}, zipfile.ZIP_STORED) + NOISE
    assert found(data) == [(("byte 3,001: in", "k"), BIF)]


def test_a_self_extracting_zip(pack, tmp_path):
    (tmp_path / "out").write_bytes(b"MZ PK\3\4" + OTHER + zipped({"k": BIF}))
    assert search(pack("zip", "-A out")) == ([OTHER, BIF], [])


def test_what_a_disc_does_not_list_is_searched_too(pack):
    data = pack(*RECIPES["iso"])
    assert search(NOISE[:99] + OTHER + data[99 + len(OTHER) :]) == ([BIF, OTHER, OTHER], [])


def test_a_name_that_is_not_ascii(pack):
    assert found(pack("7z", "a -t7z -si内核 out. < a")) == [(("内核",), BIF)]


@pytest.mark.parametrize(
    ("program", "words", "reason"),
    [
        ("zip", "-P secret out.zip a && mv out.zip out", "a: it is encrypted with a password"),
        ("7z", "a -tzip -mem=AES256 -psecret out. a", "a: it is encrypted with a password"),
        ("7z", "a -t7z -psecret out. a", "a: it is encrypted with a password"),
        ("7z", "a -t7z -psecret -mhe out. a", "the 7z archive is encrypted with a password"),
        ("7z", "a -tzip -mm=Deflate64 out. a", "a: it is compressed with Deflate64"),
        ("7z", "a -tzip -mm=PPMd out. a", "a: it is compressed with PPMd"),
        ("7z", "a -t7z -m0=Deflate64 out. a", "a method that is not supported"),
    ],
)
def test_a_password_or_method_is_not_damage(pack, run, program, words, reason):
    data = pack(program, words)
    for head in (b"", NOISE):
        assert {obstacle.kind for obstacle in obstacles_in(head + data)} == {"unopened"}
    result = run("carve", "out", "-o", "found")
    assert result.exit_code == 1
    assert reason in result.stderr


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (rar4(NOISE, file_flags=4), "password"),
        (rar4(NOISE, archive_flags=0x80), "password"),
        (rar4(NOISE, archive_flags=1, file_flags=2)[:-99], "split archive"),
        (cab(NOISE, method=2), "not supported"),
        (cab(NOISE, flags=2)[:-9], "split archive"),
    ],
    ids=["rar", "rar-names", "rar-volume", "quantum", "cab-volume"],
)
def test_rar_and_cab_that_cannot_be_opened(data, reason):
    obstacles = obstacles_in(data)
    assert {obstacle.kind for obstacle in obstacles} == {"unopened"}
    assert reason in str(obstacles[0])


def test_text_is_no_mtree_file():
    assert search(b"#mtree\n./k type=file contents=/etc/passwd\n") == ([], [])


def test_a_python_without_lzma_and_bz2(tmp_path):
    members = {"a.xz": lzma.compress(BIF), "b.bz2": bz2.compress(BIF), "c": gzip.compress(BIF)}
    members["d.zip"] = zipped({"k": BIF}, zipfile.ZIP_LZMA)
    (tmp_path / "k").write_bytes(tarred(members))
    hide = (
        "import sys; sys.modules.update(_lzma=None, lzma=None, _bz2=None, bz2=None, zipfile=None)"
    )
    script = f"{hide}; del sys.modules['zipfile']; from bifconv.cli import main; main()"
    line = [sys.executable, "-c", script, "carve", "k", "-o", "out"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    for words in ("Python lacks lzma", "Python lacks bz2", "k: it is not opened", "1 binary"):
        assert words in done.stderr


def test_a_machine_without_libarchive(monkeypatch):
    def missing():
        raise OSError("no such library")

    monkeypatch.setattr(libarchive, "_library", missing)
    with pytest.raises(bifconv.RefusedError, match="libarchive is not usable"):
        found(cab(NOISE))


@pytest.mark.parametrize(("name", "encoding"), [("内核", "utf-8"), ("Größen", "cp437")])
def test_a_zip_name_without_the_flag_for_utf_8(name, encoding):
    data = zipped({"@@@@@@": BIF}).replace(b"@@@@@@", name.encode(encoding))
    assert found(data) == [((name,), BIF)]
