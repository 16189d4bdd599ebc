"""The TeraScale decoder on code that AMD's drivers made."""

import re

import pytest

import bifconv
from bifconv.isa.terascale import GENERATIONS, disassemble
from tests.isa.test_terascale import assert_whole
from tests.support import real

CYPRESS_FILES = [
    "m2s-kit/vector-add.bin",
    "m2s-kit/matrix-mul.1c62c590.bin",
    "m2s-rcsl/MatrixMultiplication_Kernels-Cypress.bin",
]

# The listings beside these files are Multi2Sim's, which shortens names.
THEIR_WORDS = {
    r"\bTEX\b": "TC",
    r"\bVFETCH\b": "FETCH",
    r"\bLOOP_DX10 i0 FAIL_JUMP_": "LOOP_START_DX10 ",
    r"\bENDLOOP i0 PASS_JUMP_": "LOOP_END ",
    r"\b(LSHL|LSHR|ASHR)\b": r"\1_INT",
    r"\bPRED(E|NE|GT)_INT": r"PRED_SET\1_INT",
    r"\bRCP_": "RECIP_",
    r"_e\b": "_IEEE",
    "-nanf": "nanf",
    r"_(STORE_RAW)": r" \1",
    r"(POP_CNT\S+) (ADDR\S+)": r"\2 \1",
    r"(FORMAT\S+) (MEGA\S+)": r"\2 \1",
    r"\s+(FETCH_TYPE)": r" \1",
    r"(LDS_READ_RET +\S+),.*": r"\1",
    r"((?:LDS_WRITE|LDS_READ2_RET) +\S+, +\S+),  0.0f": r"\1",
    # It names a bank swizzle in slot t as if that were a vector slot.
    r"(t: .*)VEC_021": r"\1SCL_122",
    r"(t: .*)VEC_120": r"\1SCL_212",
    r"(t: .*)VEC_102": r"\1SCL_221",
}
ONLY_OURS = r" (END_OF_PROGRAM|USE_CONST_FIELDS|OFFSET\(\d+\)|ELEM_SIZE\(\d\))|(?m:^\.zero.*)"


def split(text):
    return [re.findall(r"[^\s,:]+", line) for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("name", CYPRESS_FILES)
def test_listing_equals_multi2sims(name):
    text = real(f"{name}.listing.txt").read_text()
    for pattern, replacement in THEIR_WORDS.items():
        text = re.sub(pattern, replacement, text)
    theirs = dict(re.findall(r"__kernel (\w+)'\n\*\*\n([^*]*)", text))
    kernels = bifconv.load(real(name)).kernels
    assert len(kernels) == len(theirs)
    for kernel in kernels:
        ours = re.sub(ONLY_OURS, "", str(disassemble(kernel.code, "evergreen")))
        assert split(ours) == split(theirs[kernel.name])


@pytest.mark.parametrize("name", CYPRESS_FILES)
def test_real_code_is_sound_for_its_own_generation_only(name):
    for kernel in bifconv.load(real(name)).kernels:
        listing = disassemble(kernel.code, "evergreen")
        assert_whole(listing, kernel.code)
        assert listing.flow() == (None, True, kernel.vgprs, None)
        assert "RESERVED" not in str(listing)
        for other in ("cayman", "r700"):
            assert disassemble(kernel.code, other).flow().undecoded is not None


@pytest.mark.parametrize("generation", GENERATIONS)
def test_gcn_code_seldom_passes_for_terascale(generation):
    paths = [*real("m2s-bench").glob("*.bin"), *real("m2c").glob("*.bin")]
    paths += [*real("rodinia").iterdir(), *real("decompiler").iterdir()]
    codes = [kernel.code for path in paths for kernel in bifconv.load(path).kernels if kernel.code]
    flows = [disassemble(code, generation).flow() for code in codes]
    passed = sum(flow.undecoded is None and flow.reaches_end for flow in flows)
    assert len(codes) > 150
    assert passed <= len(codes) // 50
