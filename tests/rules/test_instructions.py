import pytest

import bifconv
from tests.editing.support import END, FORMS, NOP, move
from tests.support import make, real

GFX8_LOAD = bytes.fromhex("020006c0 08000000")
"""s_load_dwordx2 s[0:1], s[4:5], 0x8, as llvm-mc assembles it for gfx803."""


def codes(code, kernel=(), **keys):
    binary = make([{"name": "k", "code": code, "vgprs": 8, **dict(kernel)}], **keys)
    return [finding.code for finding in bifconv.check(binary).errors]


@pytest.mark.parametrize("keys", FORMS)
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (move(7, 13) + END, []),
        (END + b"\xff" * 8 + move(99, 99), []),
        (bytes.fromhex("010082bf") + b"\xff" * 4 + END, []),
        (NOP, ["no-end"]),
        (bytes.fromhex("ffff82bf") + END, ["no-end"]),
        (b"\xff" * 4 + END, ["bad-code"]),
        (move(8, 0) + END, ["register-overrun"]),
        (move(0, 16) + END, ["register-overrun"]),
    ],
    ids=["fits", "data", "skipped data", "runs off", "loops", "junk", "VGPR", "SGPR"],
)
def test_what_the_code_can_reach(keys, code, expected):
    assert codes(code, **keys) == expected


def test_vcc_is_among_the_sgprs_of_hsail_alone():
    assert codes(move(0, 15) + END) == []
    assert codes(move(0, 14) + END, version="3.1", family="hsail") == ["register-overrun"]


def test_a_scalar_load_gives_gfx8_code_away():
    assert codes(GFX8_LOAD + END, chip="Fiji") == []
    assert codes(GFX8_LOAD + END, chip="Hawaii") == ["bad-code"]
    assert codes(END + GFX8_LOAD, chip="Hawaii") == []
    # The same bytes as two literals: s_mov_b32 s0, 0xc0060002 and then any word.
    as_literal = bytes.fromhex("ff0380be") + GFX8_LOAD[:4] + bytes.fromhex("80000000")
    assert codes(as_literal + END, chip="Hawaii") == []


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("m2s-bench/Reduction_Kernels.bin", "Cypress"),
        ("m2s-bench/Reduction_Kernels.bin", "Tonga"),
        ("m2s-kit/vector-add.bin", "Tahiti"),
        ("decompiler/copy_x.bin", "Hawaii"),
        ("decompiler/copy_x.bin", "Tahiti"),
    ],
)
def test_real_code_under_another_chips_label(name, chip):
    code = bifconv.load(real(name)).kernels[0].code
    kernel = {"name": "k", "code": code + bytes(-len(code) % 8), "vgprs": 128}
    result = bifconv.check(make([kernel], chip=chip))
    assert {error.code for error in result.errors} & {"bad-code", "no-end"}
    assert [verdict.action for verdict in result.verdicts] != ["load"]
