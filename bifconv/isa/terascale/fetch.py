"""Fetch clauses. An instruction has 16 bytes, of which the last four mean nothing."""

from functools import lru_cache

from bifconv.isa.terascale.fields import SELECTS, Field, Modifiers, bits, flag, register, swizzle
from bifconv.isa.terascale.opcodes import Opcode, opcodes
from bifconv.isa.terascale.rows import Form, Row, hex_words, undecoded

FETCH_SIZE = 16
_MEANINGFUL_BYTES = 12
_MEM = 2
_INDEXED = bits(0, 12, 12)

_INDEX_MODES = ("NONE", "CF_IDX0", "CF_IDX1")
_DATA_FORMATS = {
    1: "8",
    5: "16",
    13: "32",
    29: "32_32",
    30: "32_32_FLOAT",
    34: "32_32_32_32",
    35: "32_32_32_32_FLOAT",
}
_REGISTER_BITS = bits(0, 23, 16) | bits(1, 7, 0) | bits(1, 20, 9)
_WHOLE_QUAD = flag("WHOLE_QUAD", 0, 7)
_ENDIAN = Field("ENDIAN_SWAP", 2, 17, 16)
_FORMAT = (
    Field("FORMAT", 1, 27, 22, _DATA_FORMATS),
    Field("NUM_FORMAT", 1, 29, 28, ("NORM", "INT", "SCALED")),
    flag("SIGNED", 1, 30),
    flag("SRF_MODE", 1, 31),
)

_VERTEX_BITS = _REGISTER_BITS | bits(0, 4, 0) | bits(0, 15, 8) | bits(0, 25, 24)
_VERTEX_FIELDS = (
    *_FORMAT,
    flag("USE_CONST_FIELDS", 1, 21),
    Field("OFFSET", 2, 15, 0),
    Field("FETCH_TYPE", 0, 6, 5, ("VERTEX_DATA", "INSTANCE_DATA", "NO_INDEX_OFFSET")),
    _WHOLE_QUAD,
    _ENDIAN,
    flag("NO_STRIDE", 2, 18),
    flag("ALT_CONST", 2, 20),
    Field("BUFFER_INDEX", 2, 22, 21, _INDEX_MODES),
)
_MEGA_COUNT = bits(0, 31, 26)
_MEGA_FETCH = bits(2, 19, 19)
_VERTEX = Modifiers(_VERTEX_BITS | _MEGA_COUNT | _MEGA_FETCH, *_VERTEX_FIELDS)
_CAYMAN_VERTEX = Modifiers(
    _VERTEX_BITS,
    *_VERTEX_FIELDS,
    Field("SRC_SEL_Y", 0, 27, 26, SELECTS),
    Field("STRUCTURED_READ", 0, 29, 28),
    flag("LDS_REQ", 0, 30),
    flag("COALESCED", 0, 31),
)
_TEXTURE = Modifiers(
    _REGISTER_BITS | bits(0, 4, 0) | bits(0, 15, 8) | bits(2, 31, 15),
    Field("INST_MOD", 0, 6, 5),
    _WHOLE_QUAD,
    flag("ALT_CONST", 0, 24),
    Field("RESOURCE_INDEX", 0, 26, 25, _INDEX_MODES),
    Field("SAMPLER_INDEX", 0, 28, 27, _INDEX_MODES),
    Field("LOD_BIAS", 1, 27, 21),
    *(flag(f"NORM_{axis}", 1, 28 + n) for n, axis in enumerate("XYZW")),
    *(Field(f"OFFSET_{axis}", 2, 4 + 5 * n, 5 * n) for n, axis in enumerate("XYZ")),
)
_MEMORY_READ = Modifiers(
    _REGISTER_BITS | bits(0, 4, 0) | bits(0, 10, 8) | _INDEXED | bits(0, 25, 24),
    *_FORMAT,
    Field("ARRAY_BASE", 2, 12, 0),
    Field("ARRAY_SIZE", 2, 31, 20),
    Field("ELEM_SIZE", 0, 6, 5),
    Field("BURST_CNT", 0, 29, 26),
    flag("UNCACHED", 0, 11),
    _WHOLE_QUAD,
    _ENDIAN,
)
_DATA_SHARE = Modifiers(
    bits(0, 4, 0)
    | bits(0, 17, 8)
    | bits(0, 28, 20)
    | bits(1, 6, 0)
    | bits(1, 14, 9)
    | bits(2, 11, 0),
    Field("SRC_REL", 0, 19, 18),
    Field("DST_REL", 1, 8, 7),
    Field("SRC_GPR2", 1, 22, 16),
    Field("UAV_ID", 1, 29, 26),
    Field("UAV_INDEX", 1, 25, 24, _INDEX_MODES),
    flag("ALLOC_CONSUME", 1, 30),
    flag("BROADCAST", 1, 31),
)

_form = lru_cache(maxsize=1024)(Form)


class FetchDecoder:
    def __init__(self, generation: str) -> None:
        self._opcodes = opcodes(generation)
        self._is_cayman = generation == "cayman"

    def decode(self, clause: bytes) -> list[Row]:
        """One row for each instruction of a clause."""
        rows = []
        for start in range(0, len(clause), FETCH_SIZE):
            instruction = int.from_bytes(clause[start : start + _MEANINGFUL_BYTES], "little")
            rows.append(self._row(instruction) or undecoded(clause[start : start + FETCH_SIZE]))
        return rows

    def _row(self, instruction: int) -> Row | None:
        number = instruction & 31
        if opcode := self._opcodes["VTX"].get(number):
            return self._vertex(opcode, instruction)
        if opcode := self._opcodes["TEX"].get(number):
            return _texture(opcode, instruction)
        if number == _MEM and (opcode := self._opcodes["MEM"].get(instruction >> 8 & 7)):
            return self._memory(opcode, instruction)
        return None

    def _vertex(self, opcode: Opcode, instruction: int) -> Row:
        operands = _destination(instruction), _address(instruction), f"fc{instruction >> 8 & 0xFF}"
        if self._is_cayman:
            return True, _form(opcode.name, _CAYMAN_VERTEX.spell(instruction)), operands
        kind = "MEGA" if instruction & _MEGA_FETCH else "MINI"
        size = f"{kind}({(instruction >> 26 & 0x3F) + 1})"
        return True, _form(opcode.name, (size, *_VERTEX.spell(instruction))), operands

    def _memory(self, opcode: Opcode, instruction: int) -> Row | None:
        if opcode.role == "read":
            operands = [_destination(instruction)]
            if instruction & _INDEXED:
                operands.append(_address(instruction))
            return True, _form(opcode.name, _MEMORY_READ.spell(instruction)), tuple(operands)
        if opcode.role == "tessellation":
            return _data_share(opcode, instruction)
        if opcode.role == "gds":
            operation = self._opcodes["GDS"].get(instruction >> 41 & 0x3F)
            return _data_share(operation, instruction) if operation else None
        # The fields of R700's data share are not known, so its words stand for its operands.
        words = hex_words(instruction.to_bytes(_MEANINGFUL_BYTES, "little"))
        return True, _form(opcode.name), words


def _destination(instruction: int) -> str:
    selects = swizzle(instruction >> 41 & 0xFFF)
    if selects == ".____":
        return "____"
    return register(instruction >> 32) + selects


def _address(instruction: int) -> str:
    return f"{register(instruction >> 16)}.{SELECTS[instruction >> 24 & 3]}"


def _texture(opcode: Opcode, instruction: int) -> Row:
    source = register(instruction >> 16) + swizzle(instruction >> 84)
    resource, sampler = f"t{instruction >> 8 & 0xFF}", f"s{instruction >> 79 & 31}"
    operands = _destination(instruction), source, resource, sampler
    return True, _form(opcode.name, _TEXTURE.spell(instruction)), operands


def _data_share(opcode: Opcode, instruction: int) -> Row:
    operands = [f"R{instruction >> 11 & 0x7F}{swizzle(instruction >> 20 & 0x1FF, 3)}"]
    if opcode.name.endswith("_RET"):
        operands.insert(0, f"R{instruction >> 32 & 0x7F}{swizzle(instruction >> 64 & 0xFFF)}")
    return True, _form(opcode.name, _DATA_SHARE.spell(instruction)), tuple(operands)
