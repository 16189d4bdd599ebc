"""The syntax of buffer instructions: MUBUF, and MTBUF, which has a format of its own."""

from bifconv.isa.gcn.fields import (
    ABSENT,
    Bits,
    Field,
    Syntax,
    exact_if,
    field,
    flag,
    number,
)
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import sgprs, source, vgprs
from bifconv.isa.gcn.processors import Processor

OFFSET = Bits(0, 12)
OFFEN = Bits(12)
IDXEN = Bits(13)
GLC = Bits(14)
LDS = Bits(16)
VADDR = Bits(32, 8)
VDATA = Bits(40, 8)
RESOURCE = Bits(48, 5)
TFE = Bits(55)
SOFFSET = Bits(56, 8)

_DATA_FORMATS = (
    *("INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2"),
    *("2_10_10_10", "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15"),
)
_NUMBER_FORMATS = ("UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SNORM_OGL", "FLOAT")


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    if not opcode.operands:
        return Syntax(opcode.name, [])
    is_typed = opcode.encoding == "MTBUF"
    slc = Bits(54) if is_typed or processor.generation < 8 else Bits(17)
    caching = [flag("glc", GLC), flag("slc", slc)]
    operands = [_operand(processor, operand) for operand in opcode.operands]
    if not opcode.has("vdata"):
        only_lds = [flag("lds", LDS), field(exact_if, LDS, "")]
        return Syntax(opcode.name, operands, [number("offset", OFFSET), *only_lds, *caching])
    modifiers = [flag("idxen", IDXEN), flag("offen", OFFEN), flag("addr64", _addr64(processor))]
    modifiers += [number("offset", OFFSET), *caching]
    # LLVM's versions disagree on the data operand of an instruction with `lds` or `tfe`.
    if is_typed:
        modifiers.insert(0, field(_format, processor, Bits(19, 4), Bits(23, 3)))
    else:
        modifiers.append(flag("lds", LDS, exact=False))
    modifiers.append(flag("tfe", TFE, exact=False))
    return Syntax(opcode.name, operands, modifiers)


def descriptor(processor: Processor, quad: int, count: int) -> str:
    """The scalar registers of a resource or a sampler, which are numbered in fours."""
    return sgprs(processor, 4 * quad, count)


def d16_registers(processor: Processor, components: int) -> int:
    return (components + 1) // 2 if processor.packs_d16 else components


def _addr64(processor: Processor) -> Bits:
    return Bits(15) if processor.generation < 8 else ABSENT


def _operand(processor: Processor, operand: Operand) -> Field:
    if operand.role == "vaddr":
        return field(_address, VADDR, OFFEN, IDXEN, _addr64(processor))
    if operand.role == "srsrc":
        return field(descriptor, processor, RESOURCE, 4)
    if operand.role == "soffset":
        return field(source, processor, "s32", SOFFSET)
    if operand.type.startswith("d16x"):
        components = int(operand.type.removeprefix("d16x"))
        return field(vgprs, VDATA, d16_registers(processor, components))
    return field(vgprs, VDATA, int(operand.type))


def _address(register: int, has_offset: int, has_index: int, is_64_bit: int) -> str:
    count = has_offset + has_index
    if is_64_bit:
        return exact_if(count == 0, vgprs(register, 2))
    if count:
        return vgprs(register, count)
    return exact_if(register == 0, "off")


def _format(processor: Processor, data_format: int, number_format: int) -> str:
    """The format, without the halves that have their default value."""
    names = []
    if _DATA_FORMATS[data_format] != "8":
        names.append(f"BUF_DATA_FORMAT_{_DATA_FORMATS[data_format]}")
    name = _NUMBER_FORMATS[number_format]
    if name == "SNORM_OGL" and processor.generation >= 8:
        name = "RESERVED_6"
    if name != "UNORM":
        names.append(f"BUF_NUM_FORMAT_{name}")
    return f" format:[{','.join(names)}]" if names else ""
