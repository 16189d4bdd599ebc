"""The macro for VOP3 instructions whose unused source is the constant 0."""

import random
import struct
import subprocess

import pytest

import bifconv
from bifconv.isa.gcn import disassemble
from bifconv.isa.gcn.src2_zero import MACRO
from tests.isa.test_gcn_llvm import assemble, assemblers
from tests.support import real, tool


@assemblers
@pytest.mark.parametrize("processor", ["gfx600", "gfx700"])
def test_any_operands_come_back(assembler, processor):
    choose = random.Random(0)
    code = b""
    for opcode in [*range(353, 365), 372] * 30:
        first = 0xD0000000 | opcode << 17 | choose.choice([0, 0, 1, 2]) << 8 | choose.getrandbits(8)
        sources = choose.getrandbits(9) | choose.randrange(128, 512) << 9
        code += struct.pack("<II", first, sources | 128 << 18 | choose.choice([0, 0, 1, 2]) << 29)
    text = str(disassemble(code, processor))
    assert text.count("\tsrc2_zero ") > 100
    assert assemble(assembler, processor, text) == code


@assemblers
@pytest.mark.parametrize(
    "operands",
    [
        *("v1, vcc_lo, v2", "v1, -3, v2", "v1, 65, v2", "v1, v256, v2", "v1, 0x10, v2"),
        *("s1, v1, v2", "v1, v2", "v1, v2, v3 clamp", "v1, sv, v2", "v1, 010, v2"),
    ],
)
def test_an_edit_that_it_cannot_encode_is_an_error(assembler, operands):
    line = [tool(assembler), "-triple=amdgcn", "-mcpu=gfx600", "-filetype=obj"]
    text = f"{MACRO}src2_zero v_mul_lo_u32 {operands}\n"
    assert subprocess.run(line, input=text.encode(), capture_output=True).returncode == 1


def test_inexact_items_are_compared_as_their_instructions():
    code = struct.pack("<4I", 0xD2D20003, 0x02001D02, 0xD2D20003, 0x00041D02)
    listing = disassemble(code, "gfx600")
    assert [item.mnemonic for item in listing] == ["v_mul_lo_u32", ".long"]
    assert listing.comparable_lines() == ["v_mul_lo_u32 v3, v2, s14"] * 2
    assert listing.summary().units == {"vector": 2}


def test_little_real_code_is_data():
    kernels = [k for path in real("m2s-bench").rglob("*.bin") for k in bifconv.load(path).kernels]
    items = [item for k in kernels if k.target == "gfx6" for item in bifconv.disassemble(k)]
    assert sum(item.mnemonic == ".long" for item in items) < 0.002 * len(items)
