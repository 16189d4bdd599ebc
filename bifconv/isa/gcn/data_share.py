"""The syntax of the DS instructions, which use the local or the global data share."""

from bifconv.isa.gcn.fields import Bits, Syntax, exact_if, field, flag, number
from bifconv.isa.gcn.opcodes import Opcode
from bifconv.isa.gcn.operands import vgprs
from bifconv.isa.gcn.processors import Processor

_REGISTERS = {"addr": Bits(32, 8), "data0": Bits(40, 8), "data1": Bits(48, 8), "vdst": Bits(56, 8)}


def syntax(processor: Processor, opcode: Opcode) -> Syntax:
    operands = [field(vgprs, _REGISTERS[each.role], int(each.type)) for each in opcode.operands]
    modifiers = []
    if "offset" in opcode.options:
        modifiers.append(number("offset", Bits(0, 16)))
    if "offset01" in opcode.options:
        modifiers += [number("offset0", Bits(0, 8)), number("offset1", Bits(8, 8))]
    gds = Bits(17) if processor.generation < 8 else Bits(16)
    modifiers.append(flag("gds", gds, bool(opcode.options & {"gds", "gds_only"})))
    if "gds_only" in opcode.options:
        modifiers.append(field(exact_if, gds, ""))
    return Syntax(opcode.name, operands, modifiers)
