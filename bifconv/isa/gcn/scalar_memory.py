"""The syntax of scalar memory instructions: SMRD up to gfx7, and SMEM after it."""

from bifconv.isa.gcn.fields import (
    INEXACT,
    INVALID,
    LITERAL,
    Bits,
    Field,
    Syntax,
    exact_if,
    field,
    flag,
    signed,
)
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import EXEC, LITERAL_FOLLOWS, M0, sgprs, source
from bifconv.isa.gcn.processors import Processor


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    modifiers = []
    if processor.generation >= 8 and opcode.operands:
        modifiers.append(flag("glc", Bits(16), "glc" in opcode.options))
    if processor.generation >= 8:
        modifiers.append(field(_reserved, Bits(53, 11 if processor.generation == 8 else 4)))
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    return Syntax(opcode.name, operands, modifiers)


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    is_smrd = processor.generation < 8
    data = Bits(15, 7) if is_smrd else Bits(6, 7)
    if operand.role == "sdata":
        return field(_data, processor, data, int(operand.type))
    if operand.role == "probe":
        return field(str, data)
    if operand.role == "sbase":
        return field(_base, processor, Bits(9, 6) if is_smrd else Bits(0, 6), int(operand.type))
    if is_smrd:
        return field(_smrd_offset, processor, Bits(8), Bits(0, 8), LITERAL)
    if processor.generation == 8:
        return field(_smem_offset, processor, False, Bits(17), Bits(32, 20))
    is_signed = Operand("sbase", "2") in opcode.operands
    return field(_gfx9_offset, processor, is_signed, Bits(17), Bits(32, 21), Bits(14), Bits(57, 7))


def _reserved(value: int) -> str:
    """Where these bits are set, a short instruction of gfx6 or gfx7 is followed by another."""
    return INVALID if value else ""


def _data(processor: Processor, first: int, count: int) -> str:
    return exact_if(first not in (M0, EXEC, EXEC + 1), sgprs(processor, first, count))


def _base(processor: Processor, pair: int, count: int) -> str:
    return sgprs(processor, 2 * pair, count)


def _smrd_offset(processor: Processor, is_immediate: int, offset: int, literal: int) -> str:
    if is_immediate:
        return hex(offset)
    if offset == LITERAL_FOLLOWS and processor.generation == 7:
        return exact_if(literal > 0xFF, hex(literal))
    return source(processor, "1", offset)


def _smem_offset(processor: Processor, is_signed: bool, is_immediate: int, offset: int) -> str:
    if not is_immediate:
        return exact_if(offset < 128, sgprs(processor, offset % 128, 1))
    value = signed(offset, 21)
    return exact_if(is_signed or value >= 0, hex(value))


def _gfx9_offset(
    processor: Processor,
    is_signed: bool,
    is_immediate: int,
    offset: int,
    adds_register: int,
    register: int,
) -> str:
    if not adds_register:
        return exact_if(register == 0, _smem_offset(processor, is_signed, is_immediate, offset))
    text = sgprs(processor, register, 1)
    if is_immediate:
        text += f" offset:{signed(offset, 21):#x}"
    return text + INEXACT  # LLVM 14 has no syntax for this.
