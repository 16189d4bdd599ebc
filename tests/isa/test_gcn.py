"""The GCN decoder on literal words: its text, its items, and what it says of the flow."""

import struct
import sys

import pytest

from bifconv.errors import RefusedError, UsageError
from bifconv.isa.gcn import PROCESSORS, decoder, disassemble
from bifconv.isa.listing import Flow, Instruction, Summary

END = 0xBF810000
NOP = 0xBF800000
JUNK = 0xFFFFFFFF
MOVE_TO_V9 = 0x7E120280  # v_mov_b32 v9, 0


def listing(*words, processor="gfx803", **options):
    return disassemble(struct.pack(f"<{len(words)}I", *words), processor, **options)


def branch(words):
    return 0xBF820000 | words & 0xFFFF


def branch_if_scc0(words):
    return 0xBF840000 | words & 0xFFFF


@pytest.mark.parametrize(
    ("processor", "words", "line"),
    [
        ("gfx600", [0xC2000504], "s_buffer_load_dword s0, s[4:7], 0x4"),
        ("gfx700", [0xC00004FF, 0x1234], "s_load_dword s0, s[4:5], 0x1234"),
        ("gfx600", [0x4A000000], "v_add_i32_e32 v0, vcc, s0, v0"),
        ("gfx600", [0xBF8C1F70], "s_waitcnt 0x1f70 ; vmcnt(0)"),
        ("gfx900", [0xBF8CC07F], "s_waitcnt lgkmcnt(0)"),
        (
            "gfx600",
            [0xEBA01000, 0x80010100],
            "tbuffer_load_format_x v1, v0, s[4:7], 0 "
            "format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT] offen",
        ),
        ("gfx803", [0xD1018100, 0x2801E301], "v_add_f32_e64 v0, -|v1|, -0.5 clamp mul:2"),
        ("gfx900", [0xDC509FFC, 0x007F0002], "global_load_dword v0, v[2:3], off offset:-4"),
        # Instructions that llvm-mc would encode in another way.
        ("gfx803", [0xBE8000FF, 1], ".long 0xbe8000ff, 0x00000001 ; s_mov_b32 s0, 0x1"),
        (
            "gfx600",
            [0xD2D20003, 0x00041D02],
            ".long 0xd2d20003, 0x00041d02 ; v_mul_lo_u32 v3, v2, s14",
        ),
        ("gfx803", [0xBE810100], ".long 0xbe810100 ; s_mov_b64 s[1:2], s[0:1]"),
        ("gfx600", [0xBE803501], ".long 0xbe803501 ; s_mov_fed_b32 s0, s1"),
        (
            "gfx900",
            [0x6601E0F9, 0x8E060600],
            ".long 0x6601e0f9, 0x8e060600 ; v_ldexp_f16_sdwa v0, v0, sext(0.5) "
            "dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD",
        ),
        ("gfx803", [JUNK], ".long 0xffffffff"),
    ],
)
def test_text(processor, words, line):
    decoded = listing(*words, END, processor=processor)
    assert str(decoded) == f"\t{line}\n\ts_endpgm\n"
    assert decoded.flow().undecoded == (0 if words == [JUNK] else None)


def test_labels():
    decoded = listing(NOP, branch_if_scc0(-2), branch(1), branch(100), label_prefix=".Lk_")
    assert str(decoded).splitlines() == [
        ".Lk_0000:",
        "\ts_nop 0",
        "\ts_cbranch_scc0 .Lk_0000",
        "\ts_branch .Lk_0010",
        "\ts_branch 100",
        ".Lk_0010:",
    ]


def test_items():
    words = [0xE0501004, 0x80010100, 0xB8801801, branch(-1), 0xBE8000FF]
    code = struct.pack("<5I", *words) + b"\x01\x02"
    assert list(disassemble(code, "gfx803")) == [
        Instruction(0, 8, "buffer_load_dword", ("v1", "v0", "s[4:7]", "0", "offen", "offset:4")),
        Instruction(8, 4, "s_getreg_b32", ("s0", "hwreg(HW_REG_MODE, 0, 4)")),
        Instruction(12, 4, "s_branch", (".L000c",)),
        Instruction(16, 4, ".long", ("0xbe8000ff",)),
        Instruction(20, 2, ".byte", ("0x01", "0x02")),
    ]


def test_no_code():
    decoded = listing()
    assert (str(decoded), list(decoded), decoded.comparable_lines()) == ("", [], [])
    assert decoded.flow() == Flow(None, False, 0, 0)


def test_summary():
    load, literal_one = [0xC00A0102, 0], [0xBE8000FF, 1]
    summary = listing(*load, *literal_one, MOVE_TO_V9, END, JUNK).summary()
    units = {"control": 1, "scalar": 1, "scalar memory": 1, "vector": 1}
    assert summary == Summary(4, units, data_bytes=4, vgprs=10, sgprs=8)


GET_COUNTER = 0xBE841C00  # s_getpc_b64 s[4:5]
ADD_LITERAL = 0x8004FF04  # s_add_u32 s4, s4, literal
ADD_CARRY = 0x82058005  # s_addc_u32 s5, s5, 0
JUMP = 0xBE801D04  # s_setpc_b64 s[4:5]
CALL = 0xBE841E04  # s_swappc_b64 s[4:5], s[4:5]


@pytest.mark.parametrize(
    ("words", "flow"),
    [
        pytest.param([END, JUNK, MOVE_TO_V9], (None, True, 0, 0), id="data after the end"),
        pytest.param([MOVE_TO_V9], (None, False, 10, 0), id="no end"),
        pytest.param([branch(-1), END], (None, False, 0, 0), id="endless loop"),
        pytest.param([branch(-9), END], (None, False, 0, 0), id="branch to before the code"),
        pytest.param([NOP, JUNK, MOVE_TO_V9, END], (4, False, 0, 0), id="junk in the way"),
        pytest.param([branch_if_scc0(1), END, JUNK], (8, True, 0, 0), id="junk on one path"),
        pytest.param([branch(1), JUNK, END], (None, True, 0, 0), id="junk skipped"),
        pytest.param([NOP, 0xBE8000FF], (4, False, 0, 0), id="literal cut off"),
        pytest.param(
            [branch(1), 0xBE8000FF, MOVE_TO_V9, END], (None, True, 10, 0), id="out of step"
        ),
        pytest.param([0xBEEA017E, END], (None, True, 0, 0), id="vcc and exec have no number"),
        pytest.param([JUMP, JUNK], (None, True, 0, 6), id="return"),
        pytest.param([CALL, MOVE_TO_V9, END], (None, True, 10, 6), id="call to elsewhere"),
        pytest.param(
            [GET_COUNTER, ADD_LITERAL, 20, ADD_CARRY, CALL, END, MOVE_TO_V9, JUMP],
            (None, True, 10, 6),
            id="call to a function in the code",
        ),
        pytest.param(
            [GET_COUNTER, ADD_LITERAL, 20, ADD_CARRY, JUMP, END, JUNK],
            (24, False, 0, 6),
            id="long jump",
        ),
        pytest.param(
            [GET_COUNTER, ADD_LITERAL, 0, ADD_CARRY, JUMP],
            (None, True, 0, 6),
            id="jump that waits for a relocation",
        ),
        pytest.param(
            [0xE0500000, 0x800000C8, END], (None, True, 1, 4), id="unused address is not counted"
        ),
        pytest.param(
            [0xF0800100, 0x00400007, END], (None, True, 8, 12), id="least address of an image"
        ),
        pytest.param([0xF0008100, 0x00010000, END], (None, True, 1, 8), id="128-bit resource"),
    ],
)
def test_flow(words, flow):
    assert listing(*words).flow() == Flow(*flow)


@pytest.mark.parametrize(
    ("words", "has_it", "lacks_it"),
    [
        pytest.param([0xBE800068], "gfx801", "gfx802", id="xnack_mask"),
        pytest.param([0xDC300000, 0], "gfx700", "gfx600", id="flat"),
        pytest.param([0x7E0002F8], "gfx803", "gfx700", id="1/(2 pi)"),
        pytest.param([0xDC500010, 0], "gfx900", "gfx803", id="flat offset"),
        pytest.param([0xC2000504, 0xC2008518], "gfx600", "gfx802", id="SMRD"),
    ],
)
def test_processors_differ(words, has_it, lacks_it):
    assert listing(*words, END, processor=has_it).flow().undecoded is None
    assert listing(*words, END, processor=lacks_it).flow().undecoded == 0


def test_gfx810_packs_16_bit_components():
    load_four = [0xE02C0000, 0x80000000, END]
    assert listing(*load_four, processor="gfx803").flow().vgprs == 4
    assert listing(*load_four, processor="gfx810").flow().vgprs == 2


def test_processor_names():
    assert {"gfx600", "gfx705", "gfx810", "gfx90c"} < PROCESSORS
    assert str(listing(END, processor="GFX900:xnack+")) == "\ts_endpgm\n"
    for later in ("gfx904", "gfx906:xnack-", "gfx90a", "gfx1030", "gfx9-generic"):
        with pytest.raises(RefusedError, match="llvm-objdump"):
            listing(END, processor=later)
    with pytest.raises(UsageError, match="cypress"):
        listing(END, processor="cypress")


def test_moved_code_compares_equal_but_for_the_insertion():
    def program(*inserted):
        distance = len(inserted)
        address = [GET_COUNTER, ADD_LITERAL, 0x100 + 4 * distance]
        loop = [MOVE_TO_V9, *inserted, branch_if_scc0(-2 - distance)]
        return listing(*address, branch_if_scc0(2 + distance), *loop, END).comparable_lines()

    before = [
        "s_getpc_b64 s[4:5]",
        "s_add_u32 s4, s4, <relative address>",
        "s_cbranch_scc0 <forward to s_endpgm>",
        "v_mov_b32_e32 v9, 0",
        "s_cbranch_scc0 <back to v_mov_b32_e32>",
        "s_endpgm",
    ]
    assert program() == before
    assert program(NOP) == [*before[:4], "s_nop 0", *before[4:]]


def test_memory_does_not_grow_with_the_listings_made(monkeypatch):
    monkeypatch.setattr(decoder, "REMEMBERED_PIECES", 1000)
    before = sys.getallocatedblocks()
    for start in range(0, 30_000, 1000):
        str(listing(*(word for n in range(start, start + 1000) for word in (0xBE8000FF, n))))
    assert sys.getallocatedblocks() - before < 30_000
