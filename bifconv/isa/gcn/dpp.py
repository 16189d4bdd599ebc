"""The syntax of DPP, with which a short vector instruction reads from another lane."""

from bifconv.isa.gcn.fields import INVALID, Bits, Field, Syntax, exact_if, field, flag
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import FIRST_VGPR, register_count, vgprs, with_sign
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.vector import VSRC1, short_operand

# The register, the bit that negates it, and the bit that takes its absolute value.
_SOURCES = {"src0": (Bits(32, 8), Bits(52), Bits(53)), "src1": (VSRC1, Bits(54), Bits(55))}
_ROW_MOVES = {0x10: "row_shl", 0x11: "row_shr", 0x12: "row_ror"}
_OTHER_MOVES = {
    0x130: "wave_shl:1",
    0x134: "wave_rol:1",
    0x138: "wave_shr:1",
    0x13C: "wave_ror:1",
    0x140: "row_mirror",
    0x141: "row_half_mirror",
    0x142: "row_bcast:15",
    0x143: "row_bcast:31",
}


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    mnemonic = exact_if("dpp" in opcode.options, f"{opcode.name}_dpp")
    if opcode.has("literal"):
        mnemonic = INVALID
    modifiers = [
        field(_move, Bits(40, 9)),
        field(_masks, Bits(60, 4), Bits(56, 4)),
        flag("bound_ctrl:1", Bits(51)),
    ]
    operands = [_operand(processor, opcode, operand) for operand in opcode.operands]
    return Syntax(mnemonic, operands, modifiers)


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    if operand.role not in _SOURCES:
        return short_operand(processor, opcode, operand)
    takes_signs = operand.type.startswith("f") and opcode.name != "v_cndmask_b32"
    return field(_source, register_count(operand.type), takes_signs, *_SOURCES[operand.role])


def _source(count: int, takes_signs: bool, register: int, negate: int, absolute: int) -> str:
    text = with_sign(vgprs(register, count), FIRST_VGPR + register, negate, absolute)
    return exact_if(takes_signs or not (negate or absolute), text)


def _move(control: int) -> str:
    if control < 0x100:
        lanes = [str(Bits(low, 2).of(control)) for low in (0, 2, 4, 6)]
        return f" quad_perm:[{','.join(lanes)}]"
    kind, distance = divmod(control, 16)
    if kind in _ROW_MOVES and distance:
        return f" {_ROW_MOVES[kind]}:{distance}"
    if control in _OTHER_MOVES:
        return f" {_OTHER_MOVES[control]}"
    return INVALID


def _masks(rows: int, banks: int) -> str:
    return f" row_mask:{rows:#x} bank_mask:{banks:#x}"
