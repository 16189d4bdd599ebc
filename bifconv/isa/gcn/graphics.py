"""The syntax of the instructions that only graphics shaders use: VINTRP and EXP."""

from bifconv.isa.gcn.fields import INVALID, Bits, Syntax, exact_if, field, flag
from bifconv.isa.gcn.opcodes import Opcode
from bifconv.isa.gcn.operands import vgprs
from bifconv.isa.gcn.processors import Processor

_PARAMETERS = ("p10", "p20", "p0")
_TARGETS = {
    **{number: f"mrt{number}" for number in range(8)},
    8: "mrtz",
    9: "null",
    **{12 + number: f"pos{number}" for number in range(4)},
    **{32 + number: f"param{number}" for number in range(32)},
}
_COMPRESSED = Bits(10)


def interpolation_syntax(processor: Processor, opcode: Opcode) -> Syntax:
    fields = {
        "vdst": field(vgprs, Bits(18, 8), 1),
        "src1": field(vgprs, Bits(0, 8), 1),
        "parameter": field(parameter, Bits(0, 8)),
        "attr": field(attribute, Bits(10, 6), Bits(8, 2)),
    }
    suffix = "_e32" if processor.generation >= 8 else ""
    return Syntax(opcode.name + suffix, [fields[operand.role] for operand in opcode.operands])


def attribute(number: int, channel: int) -> str:
    return exact_if(number <= 32, f"attr{number}.{'xyzw'[channel]}")


def parameter(number: int) -> str:
    return _PARAMETERS[number] if number < len(_PARAMETERS) else INVALID


def export_syntax(processor: Processor, opcode: Opcode) -> Syntax:
    registers = [Bits(low, 8) for low in (32, 40, 48, 56)]
    operands = field(_exported, Bits(4, 6), Bits(0, 4), _COMPRESSED, *registers)
    modifiers = [flag("done", Bits(11)), flag("compr", _COMPRESSED), flag("vm", Bits(12))]
    return Syntax(opcode.name, [operands], modifiers)


def _exported(target: int, enabled: int, is_compressed: int, *registers: int) -> str:
    if target not in _TARGETS:
        return INVALID
    # When compressed, each of the first two registers holds two components.
    slots = (0, 0, 1, 1) if is_compressed else (0, 1, 2, 3)
    names = []
    unused = set(range(4))
    for component, slot in enumerate(slots):
        if enabled >> component & 1:
            names.append(vgprs(registers[slot], 1))
            unused.discard(slot)
        else:
            names.append("off")
    is_exact = not any(registers[slot] for slot in unused)
    if is_compressed and enabled not in (0x0, 0x3, 0xC, 0xF):
        is_exact = False
    return exact_if(is_exact, f"{_TARGETS[target]} {', '.join(names)}")
