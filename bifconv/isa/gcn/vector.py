"""The syntax of vector ALU instructions in the short encodings: VOP1, VOP2 and VOPC."""

from bifconv.isa.gcn import restrictions
from bifconv.isa.gcn.encodings import SHORT_VECTOR_SOURCE
from bifconv.isa.gcn.fields import INEXACT, LITERAL, Bits, Field, Syntax, constant, exact_if, field
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import (
    FIRST_VGPR,
    LDS_DIRECT,
    M0,
    register_count,
    sgprs,
    source,
    vgprs,
)
from bifconv.isa.gcn.processors import Processor

VDST = Bits(17, 8)
VSRC1 = Bits(9, 8)
OUTPUT_MODIFIERS = ("", " mul:2", " mul:4", " div:2")


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    mnemonic = opcode.name
    if "e64" in opcode.options and opcode.operands:
        mnemonic += "_e32"
    operands = [short_operand(processor, opcode, operand) for operand in opcode.operands]
    sources = []
    for operand in opcode.operands:
        if operand.role == "src0":
            count = register_count(operand.type)
            sources.append(restrictions.nine_bit_source(SHORT_VECTOR_SOURCE, count))
        elif operand == Operand("src1", "s32"):
            sources.append(restrictions.Source(VSRC1, Bits(0, 0), 0, 1))
    bus = restrictions.constant_bus(opcode, sources, reads_vcc=opcode.has("carry_in"))
    return Syntax(mnemonic, operands, restrictions=bus)


def short_operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    count = register_count(operand.type)
    if operand.role == "vdst":
        return field(vgprs, VDST, count)
    if operand.role == "sdst" and opcode.encoding != "VOPC":
        return field(scalar_result, processor, VDST, count)
    if operand.role == "src0":
        takes_lds = takes_lds_direct(opcode, operand)
        return field(
            vector_source, processor, operand.type, takes_lds, SHORT_VECTOR_SOURCE, LITERAL
        )
    if operand == Operand("src1", "s32"):
        return field(source, processor, operand.type, VSRC1)
    if operand.role == "src1":
        return field(vgprs, VSRC1, count)
    if operand.role == "literal":
        return field(_literal, operand.type, LITERAL)
    return constant("vcc")


def takes_lds_direct(opcode: Opcode, operand: Operand) -> bool:
    is_reversed = "rev_" in opcode.name and opcode.name != "v_bfrev_b32"
    return (
        operand.role == "src0" and operand.type in ("i16", "f16", "i32", "f32") and not is_reversed
    )


def vector_source(
    processor: Processor, operand_type: str, takes_lds: bool, code: int, literal: int | None = None
) -> str:
    if code >= FIRST_VGPR:
        text = vgprs(code - FIRST_VGPR, register_count(operand_type))
        return text + INEXACT if operand_type == "s32" else text
    if code == LDS_DIRECT and takes_lds:
        return "src_lds_direct"
    takes_only_vgprs = operand_type.isdigit()
    return exact_if(not takes_only_vgprs, source(processor, operand_type, code, literal))


def scalar_result(processor: Processor, first: int, count: int) -> str:
    return exact_if(first != M0, sgprs(processor, first, count))


def output_modifier(is_taken: bool, value: int) -> str:
    return exact_if(is_taken or not value, OUTPUT_MODIFIERS[value])


def _literal(operand_type: str, value: int) -> str:
    return exact_if(operand_type == "f32" or value <= 0xFFFF, hex(value))
