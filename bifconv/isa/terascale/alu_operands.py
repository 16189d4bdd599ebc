"""How the sources and destinations of ALU instructions are written."""

import struct
from functools import lru_cache

CHANNELS = "xyzw"
SOURCE_BITS = 0x1FFF
"""A source is SEL 8:0, REL 9, CHAN 11:10 and NEG 12."""
NEGATED = 1 << 12
# The decoder finds these two elsewhere in the instruction, and adds them to the source's bits.
ABSOLUTE = 1 << 13
INDEX_MODE_SHIFT = 14
LITERAL_SELECT = 253

_RELATIVE = 1 << 9
_INDEXES = ("AR.x", "AR.y", "AR.z", "AR.w", "AL", "GLOBAL", "GLOBAL+AR.x", "INDEX_MODE(7)")
_FIRST_TEMPORARY = 124
_CONSTANT_CACHES = {128: "KC0", 160: "KC1", 256: "KC2", 288: "KC3"}
_PARAMETERS = range(448, 480)
_CONSTANTS = {
    244: "1.0_DBL_L",
    245: "1.0_DBL_M",
    246: "0.5_DBL_L",
    247: "0.5_DBL_M",
    248: "0.0f",
    249: "1.0f",
    250: "1",
    251: "-1",
    252: "0.5f",
}
_STATE_SINCE_EVERGREEN = {
    219: "QA",
    220: "QB",
    221: "QA.pop",
    222: "QB.pop",
    223: "LDS_DIRECT_A",
    224: "LDS_DIRECT_B",
    227: "TIME_HI",
    228: "TIME_LO",
    229: "MASK_HI",
    230: "MASK_LO",
    231: "HW_WAVE_ID",
    232: "SIMD_ID",
    233: "SE_ID",
    234: "HW_THREADGRP_ID",
    235: "WAVE_ID_IN_GRP",
    236: "NUM_THREADGRP_WAVES",
    237: "HW_ALU_ODD",
    238: "LOOP_IDX",
}


@lru_cache(maxsize=4096)
def destination(generation: str, field: int, index_mode: int) -> str:
    """A destination, from DST_GPR 6:0, DST_REL 7 and DST_CHAN 9:8."""
    index = f"[{_INDEXES[index_mode]}]" if field & 0x80 else ""
    return f"{_register(generation, field & 0x7F)}{index}.{CHANNELS[field >> 8]}"


@lru_cache(maxsize=4096)
def source(generation: str, field: int) -> str:
    """A source other than a literal."""
    select = field & 0x1FF
    if name := _scalar(generation, select):
        return _with_signs(name, field)
    index = f"[{_INDEXES[field >> INDEX_MODE_SHIFT]}]" if field & _RELATIVE else ""
    return _with_signs(f"{_vector(generation, select)}{index}.{CHANNELS[field >> 10 & 3]}", field)


@lru_cache(maxsize=4096)
def literal(field: int, word: int) -> str:
    """A source that is a literal, both as bits and as a float."""
    (number,) = struct.unpack("<f", word.to_bytes(4, "little"))
    text = f"(0x{word:08x}, {number:.9e}f).{CHANNELS[field >> 10 & 3]}"
    return _with_signs(text, field)


def _with_signs(text: str, field: int) -> str:
    if field & ABSOLUTE:
        text = f"|{text}|"
    if not field & NEGATED:
        return text
    return f"-({text})" if text.startswith("-") else f"-{text}"


def _register(generation: str, number: int) -> str:
    if number >= _FIRST_TEMPORARY and generation == "evergreen":
        return f"T{127 - number}"
    return f"R{number}"


def _scalar(generation: str, select: int) -> str | None:
    """The name of a source that has no channels."""
    if select == 255 and generation != "cayman":
        return "PS"
    if select in _STATE_SINCE_EVERGREEN and generation != "r700":
        return _STATE_SINCE_EVERGREEN[select]
    return _CONSTANTS.get(select)


def _vector(generation: str, select: int) -> str:
    """The name of a source that has four channels."""
    if select < 128:
        return _register(generation, select)
    if select == 254:
        return "PV"
    if select >= 256 and generation == "r700":
        return f"C{select - 256}"
    if constant_cache := _CONSTANT_CACHES.get(select & ~31):
        return f"{constant_cache}[{select & 31}]"
    if select in _PARAMETERS:
        return f"Param{select - _PARAMETERS.start}"
    return f"SEL({select})"
