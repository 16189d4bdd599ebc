import json
import random
import struct

import pytest
from click.testing import CliRunner

import bifconv
from bifconv.analysis.diff import instructions
from bifconv.cli import main
from tests.support import make, validator

NOP, END, MOVE = 0xBF800000, 0xBF810000, 0x7E020205


def branch(words):
    return 0xBF840000 | words


def built(*words, **keys):
    code = struct.pack(f"<{len(words)}I", *words).hex()
    return make([{"name": "k", "code": code, "vgprs": 8, "sgprs": 16}], **keys)


def lines(a, b):
    [found] = [d for d in bifconv.diff(a, b, code=True) if d.field == "instructions"]
    assert (found.kernel, found.a) == ("k", None)
    return found.b


def test_a_shifted_branch_is_no_difference():
    def program(*inserted):
        branches = [branch(50 - index + len(inserted)) for index in range(50)]
        return built(*branches, NOP, *inserted, END)

    assert lines(program(), program(MOVE)) == [
        "@@ -49,4 +49,5 @@",
        " s_cbranch_scc0 <forward to s_endpgm>",
        " s_cbranch_scc0 <forward to s_endpgm>",
        " s_nop 0",
        "+v_mov_b32_e32 v1, s5",
        " s_endpgm",
    ]
    assert "instructions" not in {d.field for d in bifconv.diff(program(), program(MOVE))}


def test_a_branch_to_a_like_instruction_is_shown_if_nothing_else_differs():
    found = lines(built(branch(0), NOP, NOP, END), built(branch(1), NOP, NOP, END))
    assert found[1:3] == ["-s_cbranch_scc0 .L0004", "+s_cbranch_scc0 .L0008"]


def test_code_that_cannot_be_listed_is_named():
    [line] = lines(built(END), make([{"name": "k", "parts": {"image": None}}]))
    assert line == "instructions not compared: it has no machine code"


def patched(old, diff):
    """`old` with the hunks applied, each of which must fit."""
    new, position = [], 0
    for line in diff:
        if line.startswith("@@"):
            start = max(0, int(line[4:].partition(",")[0]) - 1)
            assert start >= position
            new += old[position:start]
            position = start
            continue
        if line[0] in " -":
            assert old[position] == line[1:]
            position += 1
        if line[0] in " +":
            new.append(line[1:])
    return new + old[position:]


@pytest.mark.parametrize("most_edits", [5, instructions.MOST_EDITS])
def test_the_hunks_turn_one_side_into_the_other(most_edits, monkeypatch):
    monkeypatch.setattr(instructions, "MOST_EDITS", most_edits)
    choose = random.Random(0)
    for _ in range(300):
        old = choose.choices("abcd", k=choose.randrange(60))
        new = old.copy()
        for _ in range(choose.randrange(6)):
            start = choose.randrange(len(new) + 1)
            new[start : start + choose.randrange(5)] = choose.choices("abx", k=choose.randrange(5))
        diff = instructions.unified_diff(old, new)
        assert patched(old, diff) == new
        assert bool(diff) == (old != new)


def test_a_large_repetitive_kernel_gets_a_short_diff():
    old = ["a", "b", "c"] * 50_000
    new = [*old[:1000], "x", *old[1000:-1000], "y", *old[-1000:]]
    assert [line for line in instructions.unified_diff(old, new) if line[0] in "+-"] == ["+x", "+y"]


def test_the_command_on_files_and_folders(tmp_path):
    for folder, binary in (("a", built(NOP, END)), ("b", built(MOVE, END))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "k").write_bytes(binary.to_bytes())
    for name in ("k", ""):
        line = ["diff", "-j1", "--code", str(tmp_path / "a" / name), str(tmp_path / "b" / name)]
        result = CliRunner().invoke(main, line)
        assert result.exit_code == 1
        assert "  +v_mov_b32_e32 v1, s5\n" in result.stdout
        printed = json.loads(CliRunner().invoke(main, [*line, "--json"]).stdout)
        validator("diff").validate(printed)
        assert printed["differences"][-1]["b"][1] == "-s_nop 0"
