"""The encodings of each generation: how to tell them apart, and where instructions end."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from bifconv.isa.gcn.fields import ABSENT, Bits
from bifconv.isa.gcn.operands import DPP, LITERAL_FOLLOWS, SDWA


class Encoding(NamedTuple):
    name: str
    prefix: str
    """The highest bits of the first 32."""
    opcode: Bits
    size: int
    """In bytes, without a literal."""
    unit: str

    @property
    def prefix_bits(self) -> Bits:
        return Bits(32 - len(self.prefix), len(self.prefix))

    @property
    def mask(self) -> int:
        """The bits that select the instruction."""
        return self.prefix_bits.mask | self.opcode.mask | self.segment.mask

    @property
    def segment(self) -> Bits:
        """The bits that tell flat, scratch and global instructions apart."""
        return Bits(14, 2) if self.name == "FLAT" else ABSENT


# Where one prefix starts with another, the longer comes first.
_COMMON = (
    Encoding("SOP1", "101111101", Bits(8, 8), 4, "scalar"),
    Encoding("SOPC", "101111110", Bits(16, 7), 4, "scalar"),
    Encoding("SOPP", "101111111", Bits(16, 7), 4, "control"),
    Encoding("SOPK", "1011", Bits(23, 5), 4, "scalar"),
    Encoding("SOP2", "10", Bits(23, 7), 4, "scalar"),
    Encoding("VOP1", "0111111", Bits(9, 8), 4, "vector"),
    Encoding("VOPC", "0111110", Bits(17, 8), 4, "vector"),
    Encoding("VOP2", "0", Bits(25, 6), 4, "vector"),
    Encoding("MUBUF", "111000", Bits(18, 7), 8, "vector memory"),
    Encoding("MIMG", "111100", Bits(18, 7), 8, "vector memory"),
)
_FLAT = Encoding("FLAT", "110111", Bits(18, 7), 8, "vector memory")
_GFX6 = (
    *_COMMON,
    Encoding("SMEM", "11000", Bits(22, 5), 4, "scalar memory"),
    Encoding("VINTRP", "110010", Bits(16, 2), 4, "vector"),
    Encoding("VOP3", "110100", Bits(17, 9), 8, "vector"),
    Encoding("DS", "110110", Bits(18, 8), 8, "data share"),
    Encoding("MTBUF", "111010", Bits(16, 3), 8, "vector memory"),
    Encoding("EXP", "111110", ABSENT, 8, "export"),
)
_GFX8 = (
    *_COMMON,
    _FLAT,
    Encoding("SMEM", "110000", Bits(18, 8), 8, "scalar memory"),
    Encoding("EXP", "110001", ABSENT, 8, "export"),
    Encoding("VOP3", "110100", Bits(16, 10), 8, "vector"),
    Encoding("VINTRP", "110101", Bits(16, 2), 4, "vector"),
    Encoding("DS", "110110", Bits(17, 8), 8, "data share"),
    Encoding("MTBUF", "111010", Bits(15, 4), 8, "vector memory"),
)
_ENCODINGS = {
    6: _GFX6,
    7: (*_GFX6, _FLAT),
    8: _GFX8,
    9: (Encoding("VOP3P", "110100111", Bits(16, 7), 8, "vector"), *_GFX8),
}

SHORT_VECTOR_ENCODINGS = ("VOP1", "VOP2", "VOPC")
SHORT_VECTOR_SOURCE = Bits(0, 9)


def find_encoding(generation: int, word: int) -> Encoding | None:
    return _encoding_with_prefix(generation, f"{Bits(23, 9).of(word):09b}")


@cache
def _encoding_with_prefix(generation: int, bits: str) -> Encoding | None:
    for encoding in _ENCODINGS[generation]:
        if bits.startswith(encoding.prefix):
            return encoding
    return None


@cache
def _by_top_byte(generation: int) -> list[list[Encoding]]:
    """For each value of an instruction's fourth byte, the encodings that it can have."""
    table: list[list[Encoding]] = [[] for _ in range(256)]
    for encoding in _ENCODINGS[generation]:
        first = int(encoding.prefix.ljust(8, "0")[:8], 2)
        last = int(encoding.prefix.ljust(8, "1")[:8], 2)
        for byte in range(first, last + 1):
            if all(len(earlier.prefix) > 8 for earlier in table[byte]):
                table[byte].append(encoding)
    return table


@cache
def selecting_masks(generation: int) -> dict[int, list[int]]:
    """The bits that decide an instruction's form, by its size and then by its fourth byte."""
    masks = {encoding: encoding.mask for encoding in _ENCODINGS[generation]}
    short, long = [], []
    for encodings in _by_top_byte(generation):
        mask = 0xFF000000
        for encoding in encodings:
            mask |= masks[encoding]
        short.append(mask)
        if encodings and encodings[0].name in SHORT_VECTOR_ENCODINGS:
            mask |= SHORT_VECTOR_SOURCE.mask  # It tells what the second half is.
        long.append(mask)
    return {4: short, 8: long}


def split(generation: int, code: bytes) -> list[bytes]:
    """The bytes of each whole instruction, from the start of `code`."""
    pattern = _instruction_pattern(generation)
    pieces: list[bytes] = pattern.findall(code)
    if pieces and pattern.findall(pieces[-1] + bytes(4))[0] != pieces[-1]:
        pieces.pop()  # Its second half is missing.
    return pieces


def _one_of(values: Iterable[int]) -> bytes:
    return b"[" + re.escape(bytes(values)) + b"]"


@cache
def _instruction_pattern(generation: int) -> re.Pattern[bytes]:
    """Matches one instruction. A loop in Python would take longer than all the decoding."""
    long_tops = [
        byte
        for byte, encodings in enumerate(_by_top_byte(generation))
        if encodings and encodings[0].size == 8
    ]
    if generation < 8:
        extensions = [LITERAL_FOLLOWS]
        multiply_adds = [*range(0x40, 0x44)]
        set_register = rb"[\x80-\xff]\xba"
    else:
        extensions = [LITERAL_FOLLOWS, SDWA, DPP]
        multiply_adds = [*range(0x2E, 0x32), *range(0x48, 0x4C)]
        set_register = rb"[\x00-\x7f]\xba"
    even = _one_of(range(0, 256, 2))
    first_halves = [
        b"..." + _one_of(long_tops),
        _one_of(extensions) + even + rb".[\x00-\x7f]",  # VOP1, VOP2 and VOPC
        b"..." + _one_of(multiply_adds),  # v_madmk and v_madak
        rb"\xff..[\x80-\xaf]|.\xff.[\x80-\xaf]",  # SOP2
        rb"\xff.[\x80-\xff]\xbe",  # SOP1
        rb"\xff.[\x00-\x7f]\xbf|.\xff[\x00-\x7f]\xbf",  # SOPC
        b".." + set_register,  # s_setreg_imm32_b32
    ]
    if generation == 7:
        first_halves.append(rb"\xff" + even + rb".[\xc0-\xc7]")  # a scalar load's long offset
    # Most instructions are settled by a first, quick case, which changes no result.
    usual_tops = set(range(0xC0)) - {*multiply_adds, 0xBA}
    usual = rb"[^\xf9\xfa\xff][^\xff]." + _one_of(sorted(usual_tops))
    return re.compile(usual + b"|(?:" + b"|".join(first_halves) + b")....|....", re.DOTALL)
