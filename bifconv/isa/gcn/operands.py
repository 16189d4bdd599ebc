"""The text of registers, inline constants and literals."""

import struct
from functools import cache

from bifconv.isa.gcn.fields import INEXACT, INVALID, exact_if, signed
from bifconv.isa.gcn.processors import Processor

# The codes of a source operand. Those below FIRST_CONSTANT are scalar registers.
VCC = 106
M0 = 124
EXEC = 126
FIRST_CONSTANT = 128
ONE_OVER_TWO_PI = 248
SDWA = 249
DPP = 250
LDS_DIRECT = 254
LITERAL_FOLLOWS = 255
FIRST_VGPR = 256

_INTEGERS = dict(enumerate([*range(65), *range(-1, -17, -1)], FIRST_CONSTANT))
_FLOATS = dict(enumerate([0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532], 240))
_CONDITIONS = {251: "src_vccz", 252: "src_execz", 253: "src_scc"}
_GFX9_VALUES = {
    235: "src_shared_base",
    236: "src_shared_limit",
    237: "src_private_base",
    238: "src_private_limit",
    239: "src_pops_exiting_wave_id",
}


def is_inline_constant(code: int) -> bool:
    return code in _INTEGERS or code in _FLOATS


@cache
def register_count(operand_type: str) -> int:
    """The number of registers in an operand of a type such as `3` or `f64`."""
    if operand_type.isdigit():
        return int(operand_type)
    return 2 if operand_type.endswith("64") else 1


@cache
def vgprs(first: int, count: int) -> str:
    if first + count > 256:
        return INVALID
    return _range("v", first, count)


@cache
def sgprs(processor: Processor, first: int, count: int) -> str:
    """Scalar registers: numbered ones, those of the trap handler, or ones with a name."""
    numbered = 104 if processor.generation < 8 else 102
    first_ttmp = 112 if processor.generation < 9 else 108
    is_aligned = first % min(count, 4) == 0
    if first + count <= numbered:
        return exact_if(is_aligned, _range("s", first, count))
    if first >= first_ttmp and first + count <= M0:
        return exact_if(is_aligned, _range("ttmp", first - first_ttmp, count))
    if first == M0:
        return "m0" if count == 1 else INVALID
    pair = _named_pairs(processor).get(first & ~1)
    if pair and count == 1:
        return pair + ("_hi" if first & 1 else "_lo")
    if pair and count == 2 and is_aligned:
        return pair
    return INVALID


def _range(prefix: str, first: int, count: int) -> str:
    if count == 1:
        return f"{prefix}{first}"
    return f"{prefix}[{first}:{first + count - 1}]"


@cache
def _named_pairs(processor: Processor) -> dict[int, str]:
    pairs = {VCC: "vcc", EXEC: "exec"}
    if processor.generation == 7:
        pairs[104] = "flat_scratch"
    if processor.generation >= 8:
        pairs[102] = "flat_scratch"
    if processor.has_xnack_mask:
        pairs[104] = "xnack_mask"
    if processor.generation < 9:
        pairs |= {108: "tba", 110: "tma"}
    return pairs


def source(processor: Processor, operand_type: str, code: int, literal: int | None = None) -> str:
    """A source operand. `literal` is None where the encoding has no room for one."""
    count = register_count(operand_type)
    if code >= FIRST_VGPR:
        return vgprs(code - FIRST_VGPR, count)
    if code < FIRST_CONSTANT:
        return sgprs(processor, code, count)
    # Before gfx8, LLVM knows no 16-bit constants.
    takes_constants = not operand_type.isdigit() and (
        processor.generation >= 8 or operand_type != "f16"
    )
    if code == LITERAL_FOLLOWS and literal is not None:
        takes_literal = takes_constants and not operand_type.startswith("s")
        is_exact = takes_literal and _stays_literal(processor, operand_type, literal)
        return exact_if(is_exact, hex(literal))
    return exact_if(takes_constants, _inline_value(processor, operand_type, code))


def _inline_value(processor: Processor, operand_type: str, code: int) -> str:
    if code in _INTEGERS:
        return str(_INTEGERS[code])
    if code in _inline_floats(processor):
        text = str(_FLOATS[code])
        if code == ONE_OVER_TWO_PI and register_count(operand_type) == 1:
            text = "0.15915494"
        # LLVM's versions disagree on what a float means to a 16-bit integer instruction.
        return exact_if(operand_type != "i16", text)
    if code in _CONDITIONS:
        return _CONDITIONS[code]
    if code in _GFX9_VALUES and processor.generation >= 9:
        return _GFX9_VALUES[code]
    if code == LDS_DIRECT:
        return "src_lds_direct" + INEXACT
    return INVALID


@cache
def _inline_floats(processor: Processor) -> dict[int, float]:
    if processor.generation >= 8:
        return _FLOATS
    return {code: value for code, value in _FLOATS.items() if code != ONE_OVER_TWO_PI}


@cache
def _inline_patterns(processor: Processor, width: int) -> frozenset[int]:
    """The bits of each inline constant, as a number of `width` bits."""
    patterns = {value % (1 << width) for value in _INTEGERS.values()}
    layout = "<e" if width == 16 else "<f"
    for value in _inline_floats(processor).values():
        patterns.add(int.from_bytes(struct.pack(layout, value), "little"))
    return frozenset(patterns)


def _stays_literal(processor: Processor, operand_type: str, value: int) -> bool:
    """Whether llvm-mc keeps a literal. It picks an inline constant where one has that value."""
    if operand_type.endswith("16"):
        return value <= 0xFFFF and value not in _inline_patterns(processor, 16)
    if operand_type.endswith("32"):
        return value not in _inline_patterns(processor, 32)
    if operand_type == "f64":
        # The literal is the upper half of the number.
        [number] = struct.unpack("<d", struct.pack("<II", 0, value))
        return value > 64 and number not in _FLOATS.values()
    return not 0 <= signed(value, 32) <= 64


def with_sign(text: str, code: int, negate: int, absolute: int) -> str:
    """The text of a floating-point source with its input modifiers."""
    if absolute:
        text = f"|{text}|"
    if not negate:
        return text
    if is_inline_constant(code) and not absolute:
        return f"neg({text})"  # A minus sign would name another constant.
    return f"-{text}"
