"""The TeraScale decoder on words put together here, and on damaged code."""

import difflib
import random
import struct

import pytest

from bifconv.isa import terascale
from bifconv.isa.terascale import GENERATIONS, disassemble

BARRIER = 1 << 31
END_OF_PROGRAM = 1 << 21
NOP, TC, LOOP_END, LOOP_START, JUMP, CALL, RETURN, CAYMAN_END = 0, 1, 5, 6, 10, 18, 20, 32
ADD, MOV, SETE_INT, RECIP_IEEE, MOVA_INT = 0, 25, 66, 134, 204
WRITE, LITERAL, RELATIVE, NEGATED = 1 << 4, 253, 1 << 9, 1 << 12


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def cf(opcode, address=0, flags=0):
    return words(address, BARRIER | opcode << 22 | flags)


def cf_alu(address, units):
    return words(address, BARRIER | 8 << 26 | (units - 1) << 18)


def op2(opcode, first=0, second=0, *, to=0, channel=0, last=True, low=0, high=WRITE):
    low |= first | second << 13 | last << 31
    return words(low, high | opcode << 7 | to << 21 | channel << 29)


END = cf(NOP, flags=END_OF_PROGRAM)


def end(generation):
    return cf(CAYMAN_END) if generation == "cayman" else END


def with_clause(clause, generation="evergreen"):
    return disassemble(cf_alu(2, len(clause) // 8) + end(generation) + clause, generation)


def spelt(item):
    return " ".join((item.mnemonic, *item.operands))


def assert_whole(listing, code):
    offset = 0
    for item in listing:
        assert item.offset == offset
        assert item.size > 0
        offset += item.size
    assert offset == len(code)
    assert len(listing.comparable_lines()) == len(listing)
    data = [item for item in listing if item.mnemonic.startswith(".")]
    summary = listing.summary()
    assert summary.instructions == len(listing) - len(data)
    assert summary.data_bytes == sum(item.size for item in data)
    assert summary.vgprs == listing.flow().vgprs
    assert all(line.isprintable() for line in str(listing).splitlines())


SAMPLE = b"".join(
    [
        cf(LOOP_START, 4),
        cf_alu(6, 4),
        cf(TC, 10),
        cf(LOOP_END, 1),
        words(0x0080202B, 0xD5F01004),
        bytes(8),
        op2(ADD, 1 | NEGATED, LITERAL, to=127, last=False),
        op2(RECIP_IEEE, 128 + 3 | 2 << 10, to=2, channel=1),
        words(0x3F800000, 0),
        op2(MOV, 255, channel=3),
        words(0x0D009940, 0x003FF000, 0x00080000, 0x0DEADFEC),
        b"\x07",
    ]
)


def test_listing():
    assert str(disassemble(SAMPLE, "evergreen")).splitlines() == [
        "00 LOOP_START_DX10: ADDR(4)",
        "    01 ALU: ADDR(6) CNT(4)",
        "          0  x: ADD         T0.x, -R1.x, (0x3f800000, 1.000000000e+00f).x",
        "             t: RECIP_IEEE  R2.y, KC0[3].z",
        "          1  w: MOV         R0.w, PS",
        "    02 TC: ADDR(10) CNT(1)",
        "          2  FETCH R0.x___, R0.y, fc153 MEGA(4) USE_CONST_FIELDS"
        " FETCH_TYPE(NO_INDEX_OFFSET)",
        "03 LOOP_END: ADDR(1)",
        "04 MEM_RAT_CACHELESS: STORE_RAW, RAT(11)[R1].x___, R0 ARRAY_SIZE(4) MARK VPM"
        " END_OF_PROGRAM",
        ".zero 8  ; ADDR(5)",
        ".byte 0x07  ; ADDR(12)",
    ]


def test_items_summary_and_flow():
    listing = disassemble(SAMPLE, "evergreen")
    assert_whole(listing, SAMPLE)
    assert listing[7] == (56, 8, "RECIP_IEEE", ("R2.y", "KC0[3].z"))
    assert listing[8] == (64, 8, ".literal", ("0x3f800000", "0x00000000"))
    summary = listing.summary()
    assert summary.units == {"control flow": 4, "ALU": 3, "fetch": 1, "export": 1}
    assert (summary.groups, summary.slots, summary.vgprs, summary.sgprs) == (2, 5, 3, None)
    assert listing.flow() == (None, True, 3, None)


def test_an_unknown_generation_is_refused():
    with pytest.raises(ValueError, match="'gfx6' is not one of r700, evergreen, cayman"):
        terascale.disassemble(b"", "gfx6")


LDS_WRITE_REL = 17 << 13 | 14 << 21


@pytest.mark.parametrize(
    ("generation", "code", "expected"),
    [
        ("evergreen", op2(ADD, 1, 2 | NEGATED, high=WRITE | 2), "ADD R0.x R1.x -|R2.x|"),
        ("evergreen", op2(MOV, 251 | NEGATED, high=1 << 31 | 3 << 5), "MOV ____ -(-1) /2 CLAMP"),
        ("evergreen", op2(MOV, 511, low=3 << 29), "MOV R0.x SEL(511).x PRED_SEL_ONE"),
        ("evergreen", op2(MOV, 288 + 31), "MOV R0.x KC3[31].x"),
        ("evergreen", op2(MOV, 3 | RELATIVE, to=0x85, low=4 << 26), "MOV R5[AL].x R3[AL].x"),
        ("evergreen", op2(RECIP_IEEE, 124, high=1 << 18), "RECIP_IEEE ____ T3.x SCL_122"),
        ("evergreen", op2(MOV, 0, LITERAL), "MOV R0.x R0.x"),
        (
            "evergreen",
            op2(0, 1 | NEGATED, 2, high=LDS_WRITE_REL | 1 << 27 | 3),
            "LDS_WRITE_REL R1.x R2.x R3.x OFFSET(17)",
        ),
        ("r700", op2(MOV, 288), "MOV R0.x C32.x"),
        ("r700", op2(114, 221, 255), "LSHL_INT R0.x SEL(221).x PS"),
        ("cayman", op2(MOV, 255, to=127), "MOV R127.x SEL(255).x"),
        ("cayman", op2(MOVA_INT, 1, to=2, high=0), "MOVA_INT CF_IDX0 R1.x"),
        ("cayman", op2(0, 1, 2, high=8 << 13 | 3), "MULADD_INT24 R0.x R1.x R2.x R3.x"),
        (
            "cayman",
            op2(SETE_INT, high=1 << 5 | 12),
            "PRED_SETE_INT ____ R0.x R0.x UPDATE_EXEC_MASK BREAK UPDATE_PRED",
        ),
    ],
)
def test_alu_fields(generation, code, expected):
    listing = with_clause(code, generation)
    assert spelt(listing[2]) == expected
    assert listing.flow().undecoded is None


@pytest.mark.parametrize(
    ("generation", "code", "expected"),
    [
        (
            "evergreen",
            (2 | 1 << 12 | 3 << 16 | 1 << 24, 5 | 0x688 << 9 | 35 << 22, 9 | 2 << 20),
            "RD_SCRATCH R5 R3.y FORMAT(32_32_32_32_FLOAT) ARRAY_BASE(9) ARRAY_SIZE(2)",
        ),
        ("evergreen", (2 | 90 << 16, 0x688 << 9, 0), "RD_SCRATCH R0"),
        (
            "evergreen",
            (2 | 4 << 8 | 6 << 11 | 0o410 << 20, 7 | 32 << 9 | 1 << 26, 0o7770),
            "GDS_ADD_RET R7.x___ R6.xy0 UAV_ID(1)",
        ),
        (
            "cayman",
            (1 << 31 | 1 << 26 | 2 << 16, 0o7710 << 9, 16),
            "FETCH R0.xy__ R2.x fc0 OFFSET(16) SRC_SEL_Y(y) COALESCED",
        ),
        ("r700", (14, 0o7777 << 9, 0o5410 << 20), "SET_CUBEMAP_INDEX ____ R0.xy01 t0 s0"),
        ("r700", (2 | 5 << 8, 1, 2), "LOCAL_DS_READ 0x00000502 0x00000001 0x00000002"),
        ("cayman", (13, 0, 0), ".long 0x0000000d 0x00000000 0x00000000 0x0deadfec"),
    ],
)
def test_fetch_fields(generation, code, expected):
    start = cf(2 if generation == "r700" else TC, 2)
    listing = disassemble(start + end(generation) + words(*code, 0x0DEADFEC), generation)
    assert spelt(listing[2]) == expected


@pytest.mark.parametrize(
    ("generation", "code", "expected"),
    [
        (
            "cayman",
            words(1 << 4 | 3 << 22 | 2 << 30, BARRIER | 12 << 26 | 1 << 2),
            "ALU_EXTENDED KCACHE2(CB3:16-47) KCACHE0_INDEX(CF_IDX0)",
        ),
        (
            "evergreen",
            words(4 | 3 << 13 | 2 << 15 | 6 << 23, 80 << 22 | 3 << 12 | 1 << 16),
            "MEM_WR_SCRATCH ARRAY_BASE(4)[R6].xy__ R2 ACK BURST_CNT(1) NO_BARRIER",
        ),
        ("cayman", cf(NOP, flags=END_OF_PROGRAM), "NOP RESERVED(0x20000000000000)"),
        ("r700", words(2, BARRIER | 1 << 23 | 1 << 19 | 1 << 10), "TEX ADDR(2) CNT(10)"),
        ("evergreen", cf(CAYMAN_END), ".long 0x00000000 0x88000000"),
        ("cayman", words(0x0080202B, 0xD5D01004), ".long 0x0080202b 0xd5d01004"),
    ],
)
def test_control_fields(generation, code, expected):
    assert spelt(disassemble(code, generation)[0]) == expected


def test_a_literal_in_z_brings_a_second_unit_and_an_unread_value_is_shown():
    listing = with_clause(op2(MOV, LITERAL | 2 << 10) + words(0, 9, 7, 0) + op2(MOV))
    assert [item.mnemonic for item in listing[2:]] == ["MOV", ".literal", ".literal", "MOV"]
    assert listing[2].operands[1].startswith("(0x00000007,")
    assert str(listing).count(".literal") == 1
    assert ".literal 0x00000000, 0x00000009 UNUSED" in str(listing)


def test_a_second_use_of_a_channel_takes_slot_t_which_cayman_lacks():
    clause = op2(MOV, last=False) + op2(MOV, to=1)
    assert "t: MOV         R1.x" in str(with_clause(clause))
    assert with_clause(clause, "cayman").flow().undecoded == 24
    assert with_clause(op2(MOV, last=False) + clause).flow().undecoded == 32


@pytest.mark.parametrize(
    "broken", [op2(7), op2(MOV, last=False), op2(MOV, LITERAL), op2(MOV, LITERAL, last=False)]
)
def test_a_broken_alu_instruction_is_data(broken):
    listing = with_clause(op2(MOV) + broken)
    assert [item.mnemonic for item in listing[2:]] == ["MOV", ".long"]
    assert listing.flow()[:2] == (24, True)


@pytest.mark.parametrize(
    ("code", "remark"),
    [
        (cf_alu(2, 2) + END + op2(MOV), "the clause is outside the code"),
        (cf_alu(0, 1) + END, "the clause overlaps other code"),
        (cf(JUMP, 2) + END, "the target is outside the code"),
    ],
)
def test_an_address_that_cannot_be_right_is_undecoded(code, remark):
    listing = disassemble(code, "evergreen")
    assert listing.flow().undecoded == 0
    assert str(listing).splitlines()[0].endswith(f"; {remark}")
    assert_whole(listing, code)


@pytest.mark.parametrize(
    "code",
    [
        b"",
        bytes(64),
        cf_alu(2, 1) + cf(NOP) + op2(MOV),
        cf(RETURN) + END,
        cf(JUMP, 2) + END + cf(NOP),
    ],
)
def test_code_without_an_end_on_every_path(code):
    assert disassemble(code, "evergreen").flow()[:2] == (None, False)


def test_a_subroutine_after_the_end_is_code_and_other_bytes_there_are_no_fault():
    code = cf(CALL, 3) + END + b"\xff" * 8 + cf_alu(5, 1) + cf(RETURN) + op2(MOV, to=9) + b"junk"
    listing = disassemble(code, "evergreen")
    names = ["CALL", "NOP", ".long", "ALU", "RETURN", "MOV", ".byte"]
    assert [item.mnemonic for item in listing] == names
    assert listing.flow() == (None, True, 10, None)


def test_temporaries_and_discarded_results_need_no_register():
    assert with_clause(op2(ADD, 122, 127, to=123)).flow().vgprs == 0
    assert with_clause(op2(MOV, 4, 90, to=80, high=0)).flow().vgprs == 5


def test_a_clause_that_many_name_is_listed_once():
    code = cf_alu(1001, 128) * 1000 + END + op2(MOV) * 128
    listing = disassemble(code, "evergreen")
    assert str(listing).count("MOV") == listing.summary().groups == 128
    assert str(listing).count("the clause is listed under 00") == 999
    assert listing.flow()[:2] == (None, True)


def test_deep_loops_do_not_make_long_lines():
    assert len(str(disassemble(cf(LOOP_START) * 2000, "evergreen"))) < 2000 * 100


def changes(old, new):
    lines = [disassemble(code, "evergreen").comparable_lines() for code in (old, new)]
    return [line for line in difflib.ndiff(*lines) if line[0] in "+-"]


def test_moved_code_compares_equal():
    def program(extra):
        shift = len(extra) // 8
        loop = cf(LOOP_START, 4 + shift) + cf_alu(32 + shift, 1) + extra + cf(JUMP, 3 + shift)
        return (loop + cf(LOOP_END, 1) + END).ljust(8 * (32 + shift), b"\0") + op2(MOV)

    assert changes(program(b""), program(cf(NOP))) == ["+ NOP"]


def test_a_branch_that_leads_elsewhere_does_not():
    def program(first, second):
        return cf(JUMP, first) + cf(JUMP, second) + cf(NOP) + END

    assert changes(program(2, 3), program(3, 2))


@pytest.mark.parametrize("generation", GENERATIONS)
def test_damaged_code_is_still_listed_whole(generation):
    generator = random.Random(generation)
    for _ in range(150):
        flipped = bytearray(SAMPLE)
        for _ in range(generator.randrange(1, 6)):
            flipped[generator.randrange(len(flipped))] ^= 1 << generator.randrange(8)
        clauses = cf_alu(3, 16) + cf(TC, 19, 7 << 10) + end(generation) + generator.randbytes(256)
        for code in (flipped, clauses, generator.randbytes(generator.randrange(200))):
            assert_whole(disassemble(code, generation), code)
