"""The syntax of the flat instructions, and of gfx9's global and scratch ones."""

from bifconv.isa.gcn.fields import (
    INVALID,
    Bits,
    Field,
    Syntax,
    exact_if,
    field,
    flag,
    signed,
    spell_number,
)
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import EXEC, sgprs, vgprs
from bifconv.isa.gcn.processors import Processor

ADDRESS = Bits(32, 8)
DATA = Bits(40, 8)
SCALAR_ADDRESS = Bits(48, 7)
VDST = Bits(56, 8)
GLC = Bits(16)
NO_SCALAR_ADDRESS = 0x7F


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    if "atomic" in opcode.name:
        # The result is named only if there is one, so it shares a field with the address.
        result = opcode.operands[0]
        scalar_address = SCALAR_ADDRESS if opcode.has("saddr") else NO_SCALAR_ADDRESS
        shared = field(_result_and_address, GLC, VDST, int(result.type), ADDRESS, scalar_address)
        operands[:2] = [shared]
    modifiers = [flag("glc", GLC), flag("slc", Bits(17))]
    if processor.generation >= 9:
        modifiers.insert(0, field(_offset, opcode.has("saddr"), Bits(0, 13)))
        modifiers.append(flag("lds", Bits(13), exact=False))
    else:
        modifiers.append(field(_no_offset, Bits(0, 13)))
    return Syntax(opcode.name, operands, modifiers)


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    is_scratch = opcode.encoding == "SCRATCH"
    if operand.role == "vdst":
        return field(vgprs, VDST, int(operand.type))
    if operand.role == "data":
        return field(vgprs, DATA, int(operand.type))
    if operand.role == "saddr":
        return field(_scalar_address, processor, SCALAR_ADDRESS, 1 if is_scratch else 2)
    if is_scratch:
        return field(_scratch_address, ADDRESS, SCALAR_ADDRESS)
    if opcode.has("saddr"):
        return field(_address, ADDRESS, SCALAR_ADDRESS)
    return field(vgprs, ADDRESS, 2)


def _address(register: int, scalar_address: int) -> str:
    return vgprs(register, 2 if scalar_address == NO_SCALAR_ADDRESS else 1)


def _scratch_address(register: int, scalar_address: int) -> str:
    if scalar_address == NO_SCALAR_ADDRESS:
        return vgprs(register, 1)
    return exact_if(register == 0, "off")


def _scalar_address(processor: Processor, first: int, count: int) -> str:
    if first == NO_SCALAR_ADDRESS:
        return "off"
    return exact_if(first != EXEC, sgprs(processor, first, count))


def _result_and_address(
    has_result: int, result: int, count: int, address: int, scalar_address: int
) -> str:
    text = _address(address, scalar_address)
    if has_result:
        return f"{vgprs(result, count)}, {text}"
    return exact_if(result == 0, text)


def _offset(is_signed: bool, value: int) -> str:
    offset = signed(value, 13)
    return exact_if(is_signed or offset >= 0, spell_number("offset", offset))


def _no_offset(value: int) -> str:
    """Code with an offset is gfx9's. An earlier processor would use another address."""
    return INVALID if value else ""
