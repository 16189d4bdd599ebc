"""The syntax of vector ALU instructions in the long encodings: VOP3 and VOP3P."""

from bifconv.isa.gcn import restrictions
from bifconv.isa.gcn.fields import (
    ABSENT,
    INEXACT,
    INVALID,
    Bits,
    Field,
    Syntax,
    constant,
    exact_if,
    field,
    flag,
)
from bifconv.isa.gcn.graphics import attribute, parameter
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import FIRST_CONSTANT, register_count, sgprs, source, vgprs, with_sign
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.vector import output_modifier, scalar_result, takes_lds_direct, vector_source

VDST = Bits(0, 8)
CARRY_OUT = Bits(8, 7)
SOURCES = {"src0": Bits(32, 9), "src1": Bits(41, 9), "src2": Bits(50, 9), "carry_in": Bits(50, 9)}
ABSOLUTE = {"src0": Bits(8), "src1": Bits(9), "src2": Bits(10)}
NEGATE = {"src0": Bits(61), "src1": Bits(62), "src2": Bits(63)}
OUTPUT_MODIFIER = Bits(59, 2)
OP_SEL = (Bits(11), Bits(12), Bits(13))
OP_SEL_DESTINATION = Bits(14)
OP_SEL_HI = (Bits(59), Bits(60), Bits(14))


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    mnemonic = opcode.name
    modifiers = []
    if opcode.encoding != "VOP3":
        mnemonic = exact_if("e64" in opcode.options, f"{opcode.name}_e64")
    if "op_sel" in opcode.options:
        selectors = (*OP_SEL[: _source_count(opcode)], OP_SEL_DESTINATION)
        modifiers.append(field(_bit_list, "op_sel", 0, *selectors))
    if "high" in opcode.options:
        modifiers.append(flag("high", Bits(40)))
    if processor.generation >= 8:
        modifiers.append(flag("clamp", Bits(15), "clamp" in opcode.options))
    elif not opcode.has("carry_out"):
        modifiers.append(flag("clamp", Bits(11), "clamp" in opcode.options))
    modifiers.append(field(output_modifier, "omod" in opcode.options, OUTPUT_MODIFIER))
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    return Syntax(mnemonic, operands, modifiers, _restrictions(opcode))


def packed_syntax(processor: Processor, opcode: Opcode) -> Syntax:
    count = _source_count(opcode)
    modifiers = [field(_bit_list, "op_sel", 0, *OP_SEL[:count])]
    if _mixes_precisions(opcode):
        modifiers.append(field(_bit_list, "op_sel_hi", 0, *OP_SEL_HI))
    else:
        modifiers.append(field(_bit_list, "op_sel_hi", 1, *OP_SEL_HI[:count]))
        if count == 2:
            modifiers.append(field(exact_if, OP_SEL_HI[-1], ""))  # llvm-mc always sets this bit.
        takes_signs = opcode.name.endswith("f16")
        for name, bits in (("neg_lo", NEGATE), ("neg_hi", ABSOLUTE)):
            modifiers.append(field(_sign_list, name, takes_signs, *list(bits.values())[:count]))
    modifiers.append(flag("clamp", Bits(15)))
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    return Syntax(opcode.name, operands, modifiers, _restrictions(opcode))


def _source_count(opcode: Opcode) -> int:
    return sum(operand.role in NEGATE for operand in opcode.operands)


def _mixes_precisions(opcode: Opcode) -> bool:
    return opcode.name.startswith("v_mad_mix")


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    count = register_count(operand.type)
    match operand.role:
        case "vdst":
            return field(vgprs, VDST, count)
        case "sdst":
            return field(scalar_result, processor, VDST, count)
        case "carry_out":
            return field(sgprs, processor, CARRY_OUT, 2)
        case "carry_in":
            return field(_carry_in, processor, SOURCES["carry_in"])
        case "attr":
            return field(attribute, Bits(32, 6), Bits(38, 2))
        case "parameter":
            return field(parameter, SOURCES["src1"])
        case "literal":
            return constant(INVALID)
    return _source_field(processor, opcode, operand)


def _source_field(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    negate, absolute = NEGATE[operand.role], ABSOLUTE[operand.role]
    if opcode.has("carry_out"):
        absolute = ABSENT
    if opcode.encoding == "VOP3P" and not _mixes_precisions(opcode):
        negate = absolute = ABSENT
    takes_signs = operand.type.startswith("f") or opcode.has("attr")
    takes_lds = takes_lds_direct(opcode, operand)
    code = SOURCES[operand.role]
    return field(_source, processor, operand.type, takes_lds, takes_signs, code, negate, absolute)


def _source(
    processor: Processor,
    operand_type: str,
    takes_lds: bool,
    takes_signs: bool,
    code: int,
    negate: int,
    absolute: int,
) -> str:
    text = vector_source(processor, operand_type, takes_lds, code)
    if negate or absolute:
        return exact_if(takes_signs, with_sign(text, code, negate, absolute))
    return text


def _carry_in(processor: Processor, code: int) -> str:
    return exact_if(code < FIRST_CONSTANT, source(processor, "2", code))


def _bit_list(name: str, default: int, *bits: int) -> str:
    if all(bit == default for bit in bits):
        return ""
    return f" {name}:[{','.join(map(str, bits))}]"


def _sign_list(name: str, is_taken: bool, *bits: int) -> str:
    text = _bit_list(name, 0, *bits)
    if text and not is_taken:
        return text + INEXACT
    return text


def _restrictions(opcode: Opcode) -> list[restrictions.Restriction]:
    places = []
    for operand in opcode.operands:
        if operand.role == "carry_in":
            places.append((SOURCES[operand.role], 2))
        elif operand.role in SOURCES:
            places.append((SOURCES[operand.role], register_count(operand.type)))
    sources = [restrictions.nine_bit_source(bits, count) for bits, count in places]
    found = restrictions.constant_bus(opcode, sources, reads_vcc=False)
    if "qsad" in opcode.name:
        destination = opcode.operands[0]
        found.append(restrictions.overlap(VDST, register_count(destination.type), places))
    return found
