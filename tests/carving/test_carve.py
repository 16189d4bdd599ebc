import gzip
import io
import json
import struct
import zipfile
from pathlib import Path

import pytest

import bifconv
from bifconv import limits
from tests.carving.samples import BIF, NOISE, found, obstacles_in, spelt, tarred, zipped
from tests.support import files_under, fixture_set, lacking, make, real, run_tool


def assert_each_is_found_exactly(binaries):
    image, expected = b"", []
    for number, data in enumerate(binaries):
        image += NOISE[: number % 7 * 401]
        expected.append((len(image), data))
        image += data
    assert [(item.offset, item.data) for item in bifconv.carve(image + NOISE)] == expected


def test_every_real_binary_at_any_offset():
    results = bifconv.map_files(bifconv.Binary.to_bytes, real(), jobs=1)
    binaries = [r.value for r in results if r.value and not r.input.endswith(".so")]
    assert len(binaries) > 120
    assert_each_is_found_exactly(binaries)


def test_every_fixture_at_any_offset():
    assert_each_is_found_exactly(
        [f.data for name, f in fixture_set().items() if not name.startswith("broken")]
    )


@pytest.mark.parametrize("shift", [-24, -3, -1, 0])
def test_a_magic_across_two_windows(tmp_path, shift):
    bundle = fixture_set()["successors/plain.bundle"].data
    for number, data in enumerate((BIF, bundle)):
        (tmp_path / str(number)).write_bytes(bytes((8 << 20) + shift) + data + bytes(1 << 20))
        assert found(tmp_path / str(number)) == [((), data)]


def test_caches():
    for head in (
        b"AMD\0" + struct.pack("<QQ", 0, len(BIF)),
        b"CLB\0" + bytes(16),
        struct.pack("<Q", len(BIF)),
    ):
        assert found(head + BIF + b"signature") == [((), BIF)]


def test_x86_files_are_not_cpu_bifs():
    image = make(family="cpu").part("cpu_image")
    assert found(image) == found(NOISE + image + NOISE) == []


def test_a_magic_number_as_a_programs_constant_is_nothing():
    constants = b"\1__CLANG_OFFLOAD_BUNDLE____START__ \0CCOB\0\x7fELF\0ustar\0PK\5\6\x1f\x8b\x08"
    assert found(NOISE + constants + NOISE + BIF) == [((), BIF)]


def test_the_systems_libraries_hold_no_bif_and_raise_no_alarm():
    libraries = [
        p
        for p in sorted(Path("/usr/lib").glob("*-linux-gnu/*"))
        if p.is_file() and not p.is_symlink()
    ]
    if not libraries:
        lacking("no Debian-style library folder")
    readers = [p for p in libraries if p.name.startswith(("libarchive", "liblzma", "libzstd"))]
    for path in libraries[::8] + readers:
        assert not [item for item in bifconv.carve(path) if item.format == "bif"]


@pytest.mark.parametrize(
    ("triple", "directive", "link", "section"),
    [
        ("x86_64-linux", '.section .kernels,"a"', ["ld.lld-14", "-shared", "-o", "{}"], ".kernels"),
        (
            "x86_64-windows-msvc",
            '.section .kernels,"dr"',
            ["lld-link-14", "/dll", "/noentry", "/out:{}"],
            ".kernels",
        ),
        ("x86_64-apple-macos11", ".section __TEXT,__kernels", None, "__TEXT,__kernels"),
    ],
)
def test_a_programs_section_is_named(tmp_path, triple, directive, link, section):
    (tmp_path / "k").write_bytes(BIF)
    source = f'{directive}\n.fill 3000001,1,7\n.incbin "{tmp_path / "k"}"\n'
    program = tmp_path / "k.o"
    run_tool(
        "llvm-mc-14", f"-triple={triple}", "-filetype=obj", "-o", program, stdin=source.encode()
    )
    if link:
        run_tool(*(word.format(tmp_path / "program") for word in link), program)
    else:
        assert [item.section for item in bifconv.carve(program)] == [section]
        run_tool("llvm-lipo-14", "-create", program, "-output", tmp_path / "program")
    assert [(item.section, item.data) for item in bifconv.carve(tmp_path / "program")] == [
        (section, BIF)
    ]


def test_bundles_in_a_real_host():
    items = bifconv.carve(real("llvm/host-two-ccob.so"))
    assert [(item.format, item.section) for item in items] == [("bundle", ".hip_fatbin")] * 2


def test_nested_archives():
    other = make(["other"]).to_bytes()
    header = ("{" + spelt(str) + "}").encode()
    inner = gzip.compress(tarred({"sdk/k.h": header, "sdk/lib": NOISE + other}))
    assert found(zipped({"a.tgz": inner, "empty/": b"", "b": BIF})) == [
        (("a.tgz", "gzip", "sdk/k.h", "array at line 1"), BIF),
        (("a.tgz", "gzip", "sdk/lib"), other),
        (("b",), BIF),
    ]


@pytest.mark.parametrize(
    ("archive", "name"),
    [
        (zipped({"k": BIF}), "k"),
        (zipped({"k": BIF}, zipfile.ZIP_STORED), "k"),
        (tarred({"k": BIF}), "k"),
        (gzip.compress(BIF[:99]) + gzip.compress(BIF[99:], 0), "gzip"),
    ],
    ids=["zip", "stored", "tar", "gzip"],
)
def test_archives_inside_a_disk_image(archive, name):
    assert found(NOISE + archive + NOISE + BIF) == [((f"byte 3,001: {name}",), BIF), ((), BIF)]


def test_a_damaged_member_does_not_hide_the_next():
    data = bytearray(zipped({"bad": BIF, "good": BIF}))
    data[100] ^= 0xFF
    obstacles = []
    assert [item.within for item in bifconv.carve(bytes(data), on_obstacle=obstacles.append)] == [
        ("good",)
    ]
    assert str(obstacles[0]).startswith("bad: it is damaged")
    with pytest.raises(bifconv.DamagedError, match="bad: it is damaged"):
        found(bytes(data))


def test_a_truncated_bif_is_an_obstacle_and_its_images_are_not_findings():
    obstacles = []
    assert (
        list(bifconv.carve(make(["a", "b"]).to_bytes()[:-99], on_obstacle=obstacles.append)) == []
    )
    assert ["truncated" in str(obstacle) for obstacle in obstacles] == [True]


def test_limits(monkeypatch):
    data = BIF
    for _ in range(limits.ARCHIVE_DEPTH):
        data = gzip.compress(data)
    assert len(found(data)) == 1
    with pytest.raises(bifconv.LimitError, match="nested more than"):
        found(gzip.compress(data))
    monkeypatch.setattr(limits, "INFLATED_ARCHIVE_FLOOR", 1 << 20)
    for bomb in (gzip.compress(bytes(20 << 20)), zipped({"z": bytes(20 << 20)})):
        with pytest.raises(bifconv.LimitError, match="inflates past"):
            found(bomb)


def test_a_file_of_false_starts_is_given_up():
    # Each gzip header here announces a name that runs to the end of the file.
    with pytest.raises(bifconv.LimitError, match="false starts"):
        found(b"x" + b"\x1f\x8b\x08" * 1_000_000)


def test_false_zip_ends_are_given_up_at_a_real_place():
    # Each claims the same long directory, so each sends the search back over it.
    data = b"x" + zipped({"k": b""})[:31] + b"PK\1\2" + bytes(1_000_000)
    for _ in range(10):
        data += b"PK\5\6" + struct.pack("<8xIIH", len(data) - 32, 32, 0)
    assert [(o.offset, o.kind) for o in obstacles_in(data)][-1:] == [(1, "limit")]


def test_every_kind_of_source(tmp_path):
    small, large = tmp_path / "small", tmp_path / "large"
    small.write_bytes(zipped({"k": BIF}))
    large.write_bytes(b"skip" + bytes(9 << 20) + BIF)
    with small.open("rb") as file:
        assert [(item.path, item.data) for item in bifconv.carve(file)] == [(str(small), BIF)]
    with large.open("rb") as file:
        file.read(4)
        assert [item.offset for item in bifconv.carve(file)] == [9 << 20]
    with gzip.open(io.BytesIO(gzip.compress(BIF))) as file:
        assert found(file) == found(bifconv.load(BIF)) == found(bytearray(BIF)) == [((), BIF)]
    with small.open() as text, pytest.raises(bifconv.UsageError, match="'rb'"):
        found(text)


def test_the_command_writes_each_once_with_a_manifest(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "disk").write_bytes(NOISE + BIF + BIF)
    (tmp_path / "k.zip").write_bytes(zipped({"../../k": BIF}))
    assert "1 binary in 2 places" in run("carve", "in", "-o", "in/out").stderr
    assert run("carve", "in", "k.zip", "-o", "in/out").exit_code == 0
    written = files_under(tmp_path / "in" / "out")
    findings = json.loads(written.pop("manifest.json"))["findings"]
    assert written == {findings[0]["name"]: BIF}
    assert [(Path(f["input"]).name, f["within"], f["offset"]) for f in findings] == [
        ("disk", [], 3001), ("disk", [], 3001 + len(BIF)), ("k.zip", ["../../k"], 0),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "words",
    [["info"], ["check"], ["dump"], ["convert", "--to", "3.1", "-o", "o"], ["extract", "-o", "o"]],
)
def test_other_commands_name_carve(run, tmp_path, words):
    (tmp_path / "k.zip").write_bytes(zipped({"a": BIF, "b": BIF}))
    result = run(*words, "k.zip")
    assert result.exit_code == 1
    assert "a zip archive; it holds 2 BIFs, which `bifconv carve` takes out" in result.stderr
