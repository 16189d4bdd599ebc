import os
import struct
from pathlib import Path

import pytest

import bifconv
from tests.support import fixture_set, lacking, real, run_tool

COMPRESSED = [f"ccob{version}-{method}" for version in "123" for method in ("zlib", "zstd")]


def assert_the_bundler_agrees(path, tmp_path):
    bundle = bifconv.load(path)
    # Release 14 knows no compression, and 22 no longer takes the IDs that 14 wrote.
    tool, s = (
        ("clang-offload-bundler-22", "")
        if bundle.compression
        else ("clang-offload-bundler-14", "s")
    )
    listed = run_tool(tool, "-type=o", "-list", f"-input{s}={path}").split()
    assert sorted(listed) == sorted(entry.id for entry in bundle.entries)
    for entry in bundle.entries[1:]:
        files = f"-input{s}={path}", f"-output{s}={tmp_path / 'one'}"
        run_tool(tool, "-type=o", "-unbundle", f"-targets={entry.id}", *files)
        assert (tmp_path / "one").read_bytes() == entry.data


@pytest.mark.parametrize("name", ["plain", "plain-old-unaligned", *COMPRESSED])
def test_real_bundles(name, tmp_path):
    assert_the_bundler_agrees(real(f"llvm/{name}.bundle"), tmp_path)


@pytest.mark.parametrize("name", ["plain", *COMPRESSED])
def test_built_bundles(name, tmp_path):
    (tmp_path / "b").write_bytes(fixture_set()[f"successors/{name}.bundle"].data)
    assert_the_bundler_agrees(tmp_path / "b", tmp_path)


@pytest.mark.parametrize(
    ("host", "names"),
    [
        ("host-two-plain.so", ["plain", "plain-old-unaligned"]),
        ("host-two-ccob.so", ["ccob2-zstd", "ccob3-zstd"]),
    ],
)
def test_a_host_has_each_bundle_exactly(host, names):
    found = [bundle.to_bytes() for bundle in bifconv.load(real(f"llvm/{host}")).bundles]
    assert found == [real(f"llvm/{name}.bundle").read_bytes() for name in names]


def test_debians_librocrand(tmp_path):
    if not os.environ.get("BIFCONV_ROCRAND"):
        lacking("set BIFCONV_ROCRAND to the library from Debian's librocrand1")
    library = bifconv.load(Path(os.environ["BIFCONV_ROCRAND"]))
    [bundle] = library.bundles
    assert [member.version for _, member in bundle.members] == ["4"] * 7
    assert bifconv.check(library).findings == []
    assert bundle.select("gfx906:xnack-").id.endswith("gfx906:xnack-")
    (tmp_path / "b").write_bytes(bundle.to_bytes())
    assert_the_bundler_agrees(tmp_path / "b", tmp_path)


def bundle_for(*targets):
    entries = [{"id": f"hipv4-amdgcn-amd-amdhsa--{target}", "data": b"x"} for target in targets]
    return bifconv.build({"format": "bundle", "entries": entries})


@pytest.mark.parametrize(
    ("device", "chosen"),
    [
        ("gfx906:xnack-", "gfx906:xnack-"),
        ("GFX906:sramecc+:xnack+", "gfx906"),
        ("gfx900", "gfx9-generic"),
        ("gfx90a:xnack+", "gfx90a:xnack+"),
    ],
)
def test_a_device_takes_the_closest_entry(device, chosen):
    bundle = bundle_for("gfx9-generic", "gfx906", "gfx906:xnack-", "gfx90a:xnack-", "gfx90a:xnack+")
    assert str(bundle.select(device).target) == chosen


def test_no_entry_or_an_open_choice_is_an_error():
    bundle = bundle_for("gfx90a:xnack-", "gfx90a:xnack+")
    with pytest.raises(bifconv.RefusedError, match="its targets are: gfx90a:xnack-"):
        bundle.select("gfx1030")
    with pytest.raises(bifconv.RefusedError, match="depends on xnack"):
        bundle.select("gfx90a")


@pytest.mark.parametrize(
    ("offset", "patch", "message"),
    [
        (24, bytes(8), "hash"),
        (16, struct.pack("<Q", 10), "does not inflate to the 10 bytes"),
        (16, struct.pack("<Q", 1 << 40), "past the limit"),
        (6, b"\7", "unknown CCOB"),
    ],
)
def test_a_compressed_bundle_is_not_believed(offset, patch, message):
    data = bytearray(fixture_set()["successors/ccob3-zstd.bundle"].data)
    data[offset : offset + len(patch)] = patch
    with pytest.raises(bifconv.BifError, match=message):
        bifconv.load(data)
