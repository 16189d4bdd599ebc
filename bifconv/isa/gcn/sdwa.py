"""The syntax of SDWA, with which a short vector instruction works on parts of registers."""

from typing import NamedTuple

from bifconv.isa.gcn import restrictions
from bifconv.isa.gcn.fields import ABSENT, INVALID, Bits, Field, Syntax, exact_if, field, flag
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import FIRST_VGPR, VCC, sgprs, source, with_sign
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.vector import VSRC1, output_modifier, short_operand

_PARTS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_UNUSED_BITS = ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE")
_CLAMP = Bits(45)


class _SourceBits(NamedTuple):
    register: Bits
    part: Bits
    sign_extend: Bits
    negate: Bits
    absolute: Bits
    is_scalar: Bits
    """From gfx9 on."""


_SOURCES = {
    "src0": _SourceBits(Bits(32, 8), Bits(48, 3), Bits(51), Bits(52), Bits(53), Bits(55)),
    "src1": _SourceBits(VSRC1, Bits(56, 3), Bits(59), Bits(60), Bits(61), Bits(63)),
}


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    mnemonic = exact_if("sdwa" in opcode.options, f"{opcode.name}_sdwa")
    if opcode.has("literal"):
        mnemonic = INVALID
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    modifiers = _result_modifiers(processor, opcode)
    sources = []
    for role, bits in _SOURCES.items():
        if opcode.has(role):
            modifiers.append(field(_choice, f"{role}_sel", _PARTS, bits.part))
            sources.append(restrictions.Source(bits.register, bits.is_scalar, 1, 1))
    bus = restrictions.constant_bus(opcode, sources, reads_vcc=opcode.has("carry_in"))
    return Syntax(mnemonic, operands, modifiers, bus)


def _result_modifiers(processor: Processor, opcode: Opcode) -> list[Field]:
    if opcode.encoding == "VOPC":
        return [flag("clamp", _CLAMP)] if processor.generation == 8 else []
    modifiers = [flag("clamp", _CLAMP)]
    if processor.generation >= 9:
        modifiers.append(field(output_modifier, _has_float_result(opcode), Bits(46, 2)))
    modifiers.append(field(_destination_part, opcode.name.startswith("v_mac_"), Bits(40, 3)))
    modifiers.append(field(_choice, "dst_unused", _UNUSED_BITS, Bits(43, 2)))
    return modifiers


def _has_float_result(opcode: Opcode) -> bool:
    # The first type in a name is that of the result.
    types = [word for word in opcode.name.split("_") if word[1:] in ("16", "32", "64")]
    return "omod" in opcode.options and types[0].startswith("f")


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    if operand.role in _SOURCES:
        bits = _SOURCES[operand.role]
        is_scalar = bits.is_scalar if processor.generation >= 9 else ABSENT
        signs = (bits.sign_extend, bits.negate, bits.absolute)
        takes_signs = opcode.name != "v_cndmask_b32"
        if opcode.name == "v_ldexp_f16" and operand.role == "src1":
            operand = operand._replace(type="1")  # LLVM 22 refuses some constants here.
        return field(
            _source, processor, operand.type, takes_signs, bits.register, is_scalar, *signs
        )
    if operand.role == "sdst" and opcode.encoding == "VOPC" and processor.generation >= 9:
        return field(_compare_result, processor, Bits(40, 7), Bits(47))
    return short_operand(processor, opcode, operand)


def _source(
    processor: Processor,
    operand_type: str,
    takes_signs: bool,
    register: int,
    is_scalar: int,
    sign_extend: int,
    negate: int,
    absolute: int,
) -> str:
    code = register if is_scalar else FIRST_VGPR + register
    text = source(processor, operand_type, code)
    is_float = operand_type.startswith("f")
    if sign_extend:
        text = exact_if(takes_signs and not is_float, f"sext({text})")
    if negate or absolute:
        text = exact_if(takes_signs and is_float, with_sign(text, code, negate, absolute))
    return text


def _compare_result(processor: Processor, register: int, is_given: int) -> str:
    if is_given:
        return exact_if(register != VCC, sgprs(processor, register, 2))
    return exact_if(register == 0, "vcc")


def _destination_part(must_be_whole: bool, value: int) -> str:
    text = _choice("dst_sel", _PARTS, value)
    return exact_if(not must_be_whole or text.endswith("DWORD"), text)


def _choice(name: str, choices: tuple[str, ...], value: int) -> str:
    if value >= len(choices):
        return INVALID
    return f" {name}:{choices[value]}"
