from hashlib import sha256
from pathlib import PurePosixPath

import pytest

import bifconv
from tests.support import Outside, fixture, make, real, real_bifs, run_tool


@real_bifs()
def test_real_files(expected):
    binary = bifconv.load(real(expected["file"]))
    pieces = bifconv.extract(binary)
    codes = {
        piece.kernel: sha256(piece.data).hexdigest() for piece in pieces if piece.part == "code"
    }
    assert all(
        codes[k["name"]] == k["code_sha256"] for k in expected["kernels"] if "code_sha256" in k
    )
    stored = {payload for _, payload in Outside(binary).symbols.values() if payload}
    assert stored <= {piece.data for piece in pieces}
    for piece in pieces:
        if piece.name.endswith((".cal", ".hsaco")):
            assert bifconv.load(piece.data).kernels
        # Driver 923 wrote the bitcode of LLVM 2.9, which no llvm-dis since 3.0 reads.
        if piece.part == "llvmir" and "(923." not in binary.stamp and binary.family != "hsail":
            assert "define " in run_tool("llvm-dis-14", stdin=piece.data)


def test_names_and_choices():
    binary = fixture("everything")

    def names(**options):
        return [piece.name for piece in bifconv.extract(binary, **options)]

    assert names(parts="Source, constants") == ["constants/0.bin", "constants/2.bin", "source.cl"]
    assert names(kernel="add", parts=["il", "code"]) == ["kernels/add.il", "kernels/add.code.bin"]
    assert [p.name for p in bifconv.extract(make(family="cpu"), parts="cpu-image")] == [
        "cpu_image.o"
    ]
    with pytest.raises(bifconv.UsageError, match="its kernels are: add"):
        names(kernel="sub")
    with pytest.raises(bifconv.UsageError, match="nearest is source"):
        names(parts="sorce")


def test_names_from_the_file_neither_escape_nor_collide():
    hostile = [
        "../../x",
        "/abs",
        "a",
        "A",
        "a~2",
        "a.code",
        "..",
        "CON",
        "c:\\w",
        "é",
        "è",
        "\x1b[2J",
        "n" * 300,
        "n" * 301,
    ]
    pieces = bifconv.extract(make(hostile, functions=["..", "nul"]))
    assert len({piece.name.lower() for piece in pieces}) == len(pieces)
    assert {piece.kernel for piece in pieces} >= set(hostile)
    for piece in pieces:
        path = PurePosixPath(piece.name)
        assert piece.name.isascii()
        assert piece.name.isprintable()
        assert len(path.parts) <= 2
        assert not {"..", "/"} & set(path.parts)
        assert path.name.partition(".")[0].upper() not in ("CON", "NUL", "")
        assert len(path.name) < 150
