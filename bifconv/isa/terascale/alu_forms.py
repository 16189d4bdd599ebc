"""All of an ALU instruction but its sources: the slot, opcode, destination and flags."""

from functools import lru_cache

from bifconv.isa.terascale import alu_operands
from bifconv.isa.terascale.alu_operands import CHANNELS
from bifconv.isa.terascale.opcodes import Opcode, opcodes
from bifconv.isa.terascale.rows import Form

OP3_BITS = 7 << 15
"""If any of these is set in the second word, its low 13 bits are a third source."""
LOW_FLAGS = 0x7C000000
"""INDEX_MODE and PRED_SEL, in the first word."""

_HIGH_FLAGS = {"OP2": 0x801C006C, "OP3": 0x801C0000, "LDS": 0x001C0000}
_ABSOLUTE_FLAGS = 3
_UPDATE_EXEC_MASK = 1 << 2
_UPDATE_PRED = 1 << 3
_WRITE = 1 << 4
_CLAMP = 1 << 31
_PREDICATES = ("", "PRED_SEL(1)", "PRED_SEL_ZERO", "PRED_SEL_ONE")
_OUTPUT_SCALES = ("", "*2", "*4", "/2")
_MASK_ACTIONS = ("", "BREAK", "CONTINUE", "KILL")
_VECTOR_SWIZZLES = ("", "VEC_021", "VEC_120", "VEC_102", "VEC_201", "VEC_210")
_SCALAR_SWIZZLES = ("", "SCL_122", "SCL_212", "SCL_221")
_MOVA_DESTINATIONS = {0: "AR.x", 1: "PC", 2: "CF_IDX0", 3: "CF_IDX1"}


class AluForm(Form):
    __slots__ = ("opcode", "plain_sources")

    opcode: Opcode
    plain_sources: int
    """The number of sources if their 13 bits say all about them, and otherwise zero."""


def find_form(
    generation: str, high: int, low_flags: int = 0, channel_is_taken: bool = False
) -> AluForm | None:
    """The form for an instruction's second word, or None if it is no instruction."""
    opcode = _opcode(generation, high)
    if opcode is None or (channel_is_taken and generation == "cayman"):
        return None
    slot = "t" if opcode.t_only or channel_is_taken else CHANNELS[high >> 29 & 3]
    form = AluForm(
        opcode.name,
        _modifiers(generation, slot == "t", low_flags, high & _HIGH_FLAGS[opcode.kind]),
        slot=slot,
        destination=_destination(generation, opcode, low_flags, high),
        has_operands=opcode.sources > 0,
    )
    form.opcode = opcode
    form.plain_sources = opcode.sources
    if low_flags or opcode.kind == "LDS" or (opcode.kind == "OP2" and high & _ABSOLUTE_FLAGS):
        form.plain_sources = 0
    return form


def _opcode(generation: str, high: int) -> Opcode | None:
    table = opcodes(generation)
    if not high & OP3_BITS:
        return table["OP2"].get(high >> 7 & 0xFF)
    opcode = table["OP3"].get(high >> 13 & 31)
    if opcode and opcode.name == "LDS_IDX_OP":
        return table["LDS"].get(high >> 21 & 0x3F)
    return opcode


def _destination(generation: str, opcode: Opcode, low: int, high: int) -> tuple[str, ...]:
    if opcode.kind == "LDS":
        return ()
    if generation == "cayman" and opcode.name == "MOVA_INT":
        number = high >> 21 & 0x7F
        return (_MOVA_DESTINATIONS.get(number, f"MOVA_DST({number})"),)
    if opcode.kind == "OP3" or high & _WRITE:
        return (alu_operands.destination(generation, high >> 21 & 0x3FF, low >> 26 & 7),)
    return ("____",) if opcode.sources else ()


@lru_cache(maxsize=4096)
def _modifiers(generation: str, is_in_t: bool, low: int, high: int) -> tuple[str, ...]:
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
    swizzles = _SCALAR_SWIZZLES if is_in_t else _VECTOR_SWIZZLES
    swizzle = high >> 18 & 7
    words.append(swizzles[swizzle] if swizzle < len(swizzles) else f"BANK_SWIZZLE({swizzle})")
    return tuple(word for word in words if word)
