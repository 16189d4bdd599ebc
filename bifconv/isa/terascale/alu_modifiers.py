"""The flags of ALU instructions, which are written after the operands."""

from functools import lru_cache

LOW_BITS = 0x7C000000
"""INDEX_MODE and PRED_SEL, in the first word."""
HIGH_BITS = {"OP2": 0x801C006C, "OP3": 0x801C0000, "LDS": 0x001C0000}
"""The flags in the second word, by the kind of instruction."""

_INDEX_MODES = ("AR.x", "AR.y", "AR.z", "AR.w", "AL", "GLOBAL", "GLOBAL+AR.x", "INDEX_MODE(7)")
_PREDICATES = ("", "PRED_SEL(1)", "PRED_SEL_ZERO", "PRED_SEL_ONE")
_OUTPUT_SCALES = ("", "*2", "*4", "/2")
_MASK_ACTIONS = ("", "BREAK", "CONTINUE", "KILL")
_VECTOR_SWIZZLES = ("", "VEC_021", "VEC_120", "VEC_102", "VEC_201", "VEC_210")
_SCALAR_SWIZZLES = ("", "SCL_122", "SCL_212", "SCL_221")
_UPDATE_EXEC_MASK = 1 << 2
_UPDATE_PRED = 1 << 3
_CLAMP = 1 << 31


@lru_cache(maxsize=4096)
def modifiers(generation: str, slot: str, low: int, high: int) -> tuple[str, ...]:
    """The flags that are set. The two words must hold nothing but `LOW_BITS` and `HIGH_BITS`."""
    scales = _OUTPUT_SCALES
    words = []
    if high & _UPDATE_EXEC_MASK:
        words.append("UPDATE_EXEC_MASK")
        if generation == "cayman":
            scales = _MASK_ACTIONS
    words.append(scales[high >> 5 & 3])
    if high & _UPDATE_PRED:
        words.append("UPDATE_PRED")
    if high & _CLAMP:
        words.append("CLAMP")
    words.append(_PREDICATES[low >> 29])
    swizzles = _SCALAR_SWIZZLES if slot == "t" else _VECTOR_SWIZZLES
    swizzle = high >> 18 & 7
    words.append(swizzles[swizzle] if swizzle < len(swizzles) else f"BANK_SWIZZLE({swizzle})")
    return tuple(word for word in words if word)


def index_register(low: int) -> str:
    """What the relative operands of an instruction add to their number."""
    return _INDEX_MODES[low >> 26 & 7]


def lds_offset(low: int, high: int) -> int:
    """The offset of an LDS instruction, whose six bits lie where others have NEG or CLAMP."""
    from_lowest = high >> 27, high >> 12, high >> 28, high >> 31, low >> 12, low >> 25
    return sum((bit & 1) << place for place, bit in enumerate(from_lowest))
