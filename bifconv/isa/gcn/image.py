"""The syntax of image instructions: MIMG."""

from bifconv.isa.gcn.buffer import RESOURCE, VADDR, VDATA, d16_registers, descriptor
from bifconv.isa.gcn.fields import ABSENT, INEXACT, Bits, Field, Syntax, exact_if, field, flag
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import vgprs
from bifconv.isa.gcn.processors import Processor

DMASK = Bits(8, 4)
R128 = Bits(15)
TFE = Bits(16)
SAMPLER = Bits(53, 5)


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    modifiers = [
        field(_component_mask, DMASK),
        flag("unorm", Bits(12)),
        flag("glc", Bits(13)),
        flag("slc", Bits(25)),
        flag("r128" if processor.generation < 9 else "a16", R128),
        flag("tfe", TFE),
        flag("lwe", Bits(17)),
        flag("da", Bits(14)),
        flag("d16", _d16(processor), "d16" in opcode.options),
    ]
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    return Syntax(opcode.name, operands, modifiers)


def _d16(processor: Processor) -> Bits:
    return Bits(63) if processor.generation >= 8 else ABSENT


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    if operand.role == "vaddr":
        # The image's type decides how many registers are read. The table has the least.
        return field(vgprs, VADDR, int(operand.type))
    if operand.role == "srsrc":
        is_short = R128 if processor.generation < 9 else ABSENT
        return field(_resource, processor, RESOURCE, is_short)
    if operand.role == "ssamp":
        return field(descriptor, processor, SAMPLER, 4)
    if "atomic" in opcode.name:
        return field(_atomic_data, "cmpswap" in opcode.name, VDATA, DMASK, TFE)
    return field(_data, processor, "gather" in opcode.name, VDATA, DMASK, TFE, _d16(processor))


def _component_mask(mask: int) -> str:
    return f" dmask:{mask:#x}" if mask else ""


def _resource(processor: Processor, quad: int, is_short: int) -> str:
    if is_short:
        # llvm-mc wants eight registers here, but the processor reads four.
        return descriptor(processor, quad, 4) + INEXACT
    return descriptor(processor, quad, 8)


def _data(processor: Processor, gathers: bool, first: int, mask: int, tfe: int, d16: int) -> str:
    count = 4 if gathers else max(mask.bit_count(), 1)
    if d16:
        count = d16_registers(processor, count)
    text = vgprs(first, count + tfe)
    if gathers:
        return exact_if(mask.bit_count() == 1 and count + tfe != 3, text)
    return text


def _atomic_data(compares: bool, first: int, mask: int, tfe: int) -> str:
    masks = (0x3, 0xF) if compares else (0x1, 0x3)
    return exact_if(mask in masks and not tfe, vgprs(first, max(mask.bit_count(), 1) + tfe))
