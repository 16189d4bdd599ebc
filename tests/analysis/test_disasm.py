import json
import os
import re
import struct
import subprocess
import sys

import pytest
from click.testing import CliRunner

import bifconv
from bifconv.cli import main
from tests.isa.test_gcn_llvm import assemble, assemblers
from tests.support import ROOT, make, posix_only, real, validator

# A branch over v_mov_b32 v1, s5 and a multiplication as the compiler of 2012 wrote it.
BRANCHING = struct.pack("<5I", 0xBF840003, 0x7E020205, 0xD2D20003, 0x02001D02, 0xBF810000)
# One group of two ALU instructions.
EVERGREEN = bytes.fromhex(
    "03000000 000008a0 2b208000 0410f0d5 00000000 00000000"
    "00208000 101a0000 02a01f80 100b2000 02000000 00000000"
)


def with_code(*names, code=BRANCHING, **keys):
    kernels = [{"name": name, "code": code.hex(), "vgprs": 8, "sgprs": 16} for name in names]
    return make(kernels, **keys)


def saved(path, data):
    path.write_bytes(data if isinstance(data, bytes) else data.to_bytes())
    return path


def disasm(*arguments):
    return CliRunner().invoke(main, ["disasm", "-j1", *map(str, arguments)])


def as_json(*arguments):
    [line] = disasm(*arguments, "--json").stdout.splitlines()
    validator("disasm").validate(json.loads(line))
    return json.loads(line)["kernels"]


def test_a_kernel_is_a_sequence_of_instructions():
    listing = bifconv.disassemble(with_code("k").kernels[0])
    assert isinstance(listing, bifconv.Listing)
    assert listing[0] == bifconv.Instruction(0, 4, "s_cbranch_scc0", (".L0010",))
    assert listing[2] == (8, 8, "v_mul_lo_u32", ("v3", "v2", "s14"))


@pytest.mark.parametrize(
    ("chip", "word", "mnemonic"),
    [
        *[(name, 0xBE800301, "s_mov_b32") for name in ("Tahiti", "cape verde", "GFX6", "kaveri")],
        *[(name, 0xBE800001, "s_mov_b32") for name in ("gfx8", "AMD Fiji", "polaris10")],
        *[(name, 0xBE800001, "s_mov_b32") for name in ("gfx9", "gfx900:xnack-", "vega10")],
        *[(name, 0, "NOP") for name in ("Cypress", "evergreen", "TeraScale 3", "RV770")],
    ],
)
def test_a_chip_by_any_name(chip, word, mnemonic):
    assert bifconv.disassemble(bytearray(struct.pack("<Q", word)), chip)[0].mnemonic == mnemonic


def test_what_cannot_be_listed_says_why():
    without_code = make([{"name": "k", "il": "auto", "parts": {"image": None}}]).kernels[0]
    for arguments, options, error, words in (
        ((b"", "gfx1030"), {}, bifconv.RefusedError, "later than gfx900; llvm-objdump"),
        ((b"", "gfx906"), {}, bifconv.RefusedError, "later than gfx900; llvm-objdump"),
        ((b"", "RV670"), {}, bifconv.RefusedError, "older than"),
        ((b"", "tahity"), {}, bifconv.UsageError, "the nearest is Tahiti"),
        ((b"",), {}, bifconv.UsageError, "needs a chip"),
        (("k.bin",), {}, bifconv.UsageError, "a Kernel or bytes, not str"),
        (make(family="cpu").kernels, {}, bifconv.RefusedError, "kernel add: .* x86 CPU"),
        ((without_code,), {}, bifconv.RefusedError, "kernel k: it has no machine code"),
        ((without_code,), {"il": True}, bifconv.RefusedError, "its IL is text"),
        (make().kernels, {"il": True}, bifconv.RefusedError, "it has no IL"),
    ):
        with pytest.raises(error, match=words):
            bifconv.disassemble(*arguments, **options)


@assemblers
def test_the_whole_output_assembles(assembler, tmp_path):
    names = ["a", "b\n\ts_nop 0", "c\rs_nop 0 /*", "\x1b[2J.L0010:"]
    path = saved(tmp_path / "k.bin", with_code(*names))
    printed = disasm(path, path).stdout
    assert assemble(assembler, "gfx600", printed) == BRANCHING * 8
    assert re.sub("[\n\t]", "", printed).isprintable()


@assemblers
def test_real_files_assemble(assembler):
    paths = sorted(real("m2s-kit").rglob("*.bin")) + sorted(real("m2s-bench").rglob("*.bin"))[:6]
    kernels = [kernel for path in paths for kernel in bifconv.load(path).kernels]
    code = b"".join(kernel.code for kernel in kernels if kernel.chip == "Tahiti")
    assert len(code) > 1000
    printed = disasm(*paths, "--chip", "Tahiti").stdout
    assert assemble(assembler, "gfx600", printed) == code


def test_one_kernel_and_bare_code(tmp_path):
    path = saved(tmp_path / "k.bin", with_code("a", "b"))
    bare = saved(tmp_path / "code", BRANCHING)
    listing = str(bifconv.disassemble(BRANCHING, "Tahiti"))
    heading = f"; {path}: kernel b for Tahiti (-mcpu=gfx600)\n"
    assert disasm(path, "--kernel", "b").stdout == heading + listing
    assert disasm(bare, "--chip", "tahiti").stdout.partition("\n")[2] == listing
    assert as_json(bare, "--chip", "gfx6")[0]["instructions"][3]["mnemonic"] == "s_endpgm"
    for arguments, exit_code, words in (
        ((bare,), 1, "bare code needs --chip"),
        ((bare, "--chip", "gfx1100"), 1, "llvm-objdump"),
        ((bare, "--chip", "nonsense"), 2, "unknown chip"),
        ((path, "--kernel", "c"), 1, "its kernels are: a, b"),
        ((path, "--chip", "Fiji"), 1, "its code is for Tahiti, and not for Fiji"),
        ((path, "--il"), 1, "it has no IL"),
    ):
        result = disasm(*arguments)
        assert (result.exit_code, result.stdout) == (exit_code, "")
        assert words in result.stderr


def test_a_folder_skips_what_has_no_code_to_list(tmp_path):
    saved(tmp_path / "gpu", make())
    saved(tmp_path / "cpu", make(family="cpu"))
    saved(tmp_path / "notes", b"text")
    result = disasm(tmp_path)
    assert (result.exit_code, result.stderr) == (0, "3 files: 1 listed, 2 skipped\n")
    saved(tmp_path / "damaged", make([{"name": "k", "parts": {"image": "7f454c46"}}]))
    assert disasm(tmp_path).exit_code == 1


def test_a_bundle_names_the_kernels_that_it_leaves_out():
    bundle = bifconv.load(real("llvm/host-two-plain.so"))
    kernels = as_json(bundle.path)
    assert {"instructions" in kernel for kernel in kernels} == {True, False}
    assert all("llvm-objdump" in kernel["problem"] for kernel in kernels if "problem" in kernel)
    assert "not listed" in disasm(bundle.path).stderr
    assert {kernel["target"] for kernel in as_json(bundle.path, "--chip", "Fiji")} == {"gfx803"}


def test_summary(tmp_path):
    path = saved(tmp_path / "gcn", with_code("k"))
    words = " ".join(disasm(path, "--summary").stdout.split())
    assert "4 instructions control 2 50% vector 2 50%" in words
    assert "4 VGPRs used, 8 declared 15 SGPRs used, 16 declared" in words
    assert as_json(path, "--summary")[0]["summary"]["units"] == {"control": 2, "vector": 2}
    bare = saved(tmp_path / "vliw", EVERGREEN)
    printed = disasm(bare, "--chip", "Cypress", "--summary").stdout
    assert printed.endswith("  3 GPRs used\n  1 VLIW group, 40% full: 2.0 of 5 slots\n")


def test_stored_il_stays_inert(tmp_path):
    path = saved(tmp_path / "k", make([{"name": "k", "il": "il_cs_2_0\r\n;\x1b[2J\tx\nend\n"}]))
    assert disasm(path, "--il").stdout.endswith("\nil_cs_2_0\n;\\x1b[2J\tx\nend\n")
    assert as_json(path, "--il")[0]["il"] == "il_cs_2_0\r\n;\x1b[2J\tx\nend\n"


def test_binary_il_is_text_everywhere():
    stream = bytes.fromhex("00000000 00020300 28000000")
    binary = make([{"name": "k", "parts": {"binary_il": stream.hex()}}], version="3.0")
    [kernel] = binary.kernels
    assert (kernel.il, kernel.binary_il, kernel.stored_il) == ("il_cs_2_0\nend\n", stream, None)
    assert [item.mnemonic for item in bifconv.disassemble(kernel, il=True)] == ["il_cs_2_0", "end"]
    assert {piece.part: piece.data for piece in bifconv.extract(binary, parts="il")} == {
        "il": b"il_cs_2_0\nend\n",
        "binary_il": stream,
    }


def test_the_il_of_a_real_file_of_2012():
    path = next(p for p in sorted(real("m2s-kit").rglob("*.bin")) if _has_stream(p))
    kernel = bifconv.load(path).kernels[0]
    assert f";ARGSTART:__OpenCL_{kernel.name}_kernel\n" in kernel.il
    assert kernel.il in disasm(path, "--il").stdout
    assert as_json(path, "--il", "--summary")[0]["summary"]["instructions"] > 10
    pieces = bifconv.extract(path, kernel=kernel.name, parts="il")
    assert [piece.data for piece in pieces] == [kernel.binary_il, kernel.il.encode()]


def _has_stream(path):
    return any(kernel.binary_il for kernel in bifconv.load(path).kernels)


def test_listings_are_extracted_only_when_asked_for():
    binary = with_code("k")
    assert "listing" not in {piece.part for piece in bifconv.extract(binary)}
    [piece] = bifconv.extract(binary, parts="listings")
    assert piece.name == "kernels/k.s"
    assert piece.data.decode() == str(bifconv.disassemble(binary.kernels[0]))


def test_kernels_are_rows_of_a_data_frame():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(kernel.to_dict() for kernel in with_code("a", "b").kernels)
    assert frame[["name", "vgprs", "code"]].values.tolist() == [[n, 8, BRANCHING] for n in "ab"]


@pytest.mark.parametrize("source", ["fixtures", "corpus"])
def test_other_commands_load_no_decoder(source, tmp_path):
    folder = str(ROOT / "fixtures" if source == "fixtures" else real("m2s-kit"))
    lines = [
        ["info", folder, "-j1"],
        ["info", folder, "-j1", "--json", "-v"],
        ["convert", folder, "-j1", "--to", "3.1", "-o", "new"],
        ["diff", folder, "new", "-j1"],
        ["scan", folder, "-j1", "-o", "archive.sqlite"],
        ["extract", folder, "-j1", "--part", "code,image", "-o", "parts"],
        ["disasm", folder, "-j1"],
    ]
    program = f"""
import sys
from click.testing import CliRunner
from bifconv.cli import main
for line in {lines!r}:
    assert CliRunner().invoke(main, line, catch_exceptions=False).exit_code < 2, line
    print(any(f"bifconv.isa.{{name}}" in sys.modules for name in ("gcn", "terascale", "amdil")))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.split() == ["False"] * 6 + ["True"]


@posix_only
def test_colour_on_a_terminal(tmp_path):
    path = saved(tmp_path / "k", with_code("k", code=BRANCHING[4:8] + BRANCHING[-4:]))
    ours, theirs = os.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    line = [sys.executable, "-m", "bifconv", "disasm", path]
    subprocess.run(line, stdout=theirs, env=environment, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"\t\x1b[36mv_mov_b32_e32\x1b[0m v1, s5" in terminal.read(4096)


def test_a_kernel_that_no_file_has_is_an_error(tmp_path):
    saved(tmp_path / "one", with_code("a"))
    saved(tmp_path / "other", with_code("b"))
    assert disasm(tmp_path, "--kernel", "a").exit_code == 0
    result = disasm(tmp_path, "--kernel", "c")
    assert result.exit_code == 1
    assert "no file has a kernel called 'c'" in result.stderr


@pytest.mark.parametrize("options", [(), ("--chip", "Tahiti")])
def test_another_format_is_not_taken_for_bare_code(tmp_path, options):
    result = disasm(saved(tmp_path / "module", b"HSA BRIG" + bytes(96)), *options)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.endswith("it is a BRIG module\n")
