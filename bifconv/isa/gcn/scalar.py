"""The syntax of scalar ALU and control instructions: SOP1, SOP2, SOPC, SOPK and SOPP."""

from collections.abc import Callable

from bifconv.isa.gcn.fields import LITERAL, Bits, Field, Syntax, exact_if, field, signed
from bifconv.isa.gcn.opcodes import Opcode, Operand
from bifconv.isa.gcn.operands import sgprs, source
from bifconv.isa.gcn.processors import Processor

SDST = Bits(16, 7)
SOURCES = {"ssrc0": Bits(0, 8), "ssrc1": Bits(8, 8)}
IMMEDIATE = Bits(0, 16)

_HARDWARE_REGISTERS = dict(
    enumerate(("MODE", "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS"), 1)
)
_GEOMETRY_MESSAGES = {2: "MSG_GS", 3: "MSG_GS_DONE"}
_GEOMETRY_OPERATIONS = {1: "GS_OP_CUT", 2: "GS_OP_EMIT", 3: "GS_OP_EMIT_CUT"}
_OTHER_MESSAGES = {1: "MSG_INTERRUPT", 3: "MSG_GS_DONE, GS_OP_NOP"}
_INDEXED_OPERANDS = ("SRC0", "SRC1", "SRC2", "DST")


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    if opcode.has("optional"):
        return Syntax(opcode.name, [], [field(_unless_zero, IMMEDIATE)])
    return Syntax(opcode.name, [_operand(processor, opcode, each) for each in opcode.operands])


def branch_distance(word: int) -> int:
    """Bytes from the end of a branch instruction to its target."""
    return 4 * signed(IMMEDIATE.of(word), 16)


def _operand(processor: Processor, opcode: Opcode, operand: Operand) -> Field:
    if operand.role == "sdst":
        return field(sgprs, processor, SDST, int(operand.type))
    if operand.role in SOURCES:
        return field(source, processor, operand.type, SOURCES[operand.role], LITERAL)
    if operand.role == "literal":
        return field(hex, LITERAL)
    if operand.role == "gpr_idx":
        return field(_index_mode, SOURCES["ssrc1"] if opcode.encoding == "SOPC" else IMMEDIATE)
    if operand.role == "hwreg":
        return field(_hardware_register, processor, Bits(0, 6), Bits(6, 5), Bits(11, 5))
    if operand.role == "waitcnt":
        return field(_wait_counts, processor, IMMEDIATE)
    return field(_IMMEDIATES[operand.role], IMMEDIATE)


def _index_mode(value: int) -> str:
    names = [name for bit, name in enumerate(_INDEXED_OPERANDS) if value >> bit & 1]
    return exact_if(value < 16, f"gpr_idx({','.join(names)})")


def _hardware_register(processor: Processor, register: int, first_bit: int, extra_bits: int) -> str:
    name = str(register)
    if register in _HARDWARE_REGISTERS:
        name = f"HW_REG_{_HARDWARE_REGISTERS[register]}"
    elif register == 15 and processor.generation >= 9:
        name = "HW_REG_SH_MEM_BASES"
    if first_bit == 0 and extra_bits == 31:
        return f"hwreg({name})"
    return f"hwreg({name}, {first_bit}, {extra_bits + 1})"


def _wait_counts(processor: Processor, value: int) -> str:
    vmcnt, highest_vmcnt, used_bits = Bits(0, 4).of(value), 15, 0x0F7F
    if processor.generation >= 9:
        vmcnt, highest_vmcnt, used_bits = vmcnt | Bits(14, 2).of(value) << 4, 63, 0xCF7F
    counters = [
        (f"vmcnt({vmcnt})", vmcnt == highest_vmcnt),
        (f"expcnt({Bits(4, 3).of(value)})", Bits(4, 3).of(value) == 7),
        (f"lgkmcnt({Bits(8, 4).of(value)})", Bits(8, 4).of(value) == 15),
    ]
    awaited = [text for text, is_highest in counters if not is_highest]
    text = " ".join(awaited or [text for text, _ in counters])
    if value & ~used_bits:
        return f"{value:#x} ; {text}"  # AMD's compilers set bits that the names cannot.
    return text


def _message(value: int) -> str:
    if value in _OTHER_MESSAGES:
        return f"sendmsg({_OTHER_MESSAGES[value]})"
    message = _GEOMETRY_MESSAGES.get(Bits(0, 4).of(value))
    operation = _GEOMETRY_OPERATIONS.get(Bits(4, 4).of(value))
    stream = Bits(8, 8).of(value)
    if message and operation and stream < 4:
        return f"sendmsg({message}, {operation}, {stream})"
    return str(value)


def _small_as_decimal(value: int) -> str:
    return str(value) if value <= 64 else hex(value)


def _unless_zero(value: int) -> str:
    return f" {value}" if value else ""


def _signed_distance(value: int) -> str:
    return str(signed(value, 16))


_IMMEDIATES: dict[str, Callable[[int], str]] = {
    "hex": hex,
    "decimal": _small_as_decimal,
    "label": _signed_distance,
    "sendmsg": _message,
}
