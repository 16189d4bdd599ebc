"""Control-flow (CF) instructions. Each is one 64-bit number."""

from functools import lru_cache
from typing import NamedTuple

from bifconv.isa.terascale.fields import Field, Modifiers, bits, flag, register, swizzle
from bifconv.isa.terascale.opcodes import Opcode, opcodes
from bifconv.isa.terascale.rows import UNDECODED, UNIT, hex_words


class Clause(NamedTuple):
    """Where a clause is, in units."""

    start: int
    end: int
    is_alu: bool


class Control(NamedTuple):
    mnemonic: str
    role: str
    operands: tuple[str, ...] = ()
    modifiers: tuple[str, ...] = ()
    ends_program: bool = False
    clause: Clause | None = None
    target: int | None = None
    """The unit that it can branch to."""
    returns: bool = False

    @property
    def addresses(self) -> tuple[str, ...]:
        """The operands that change when code moves."""
        if self.clause:
            units = self.clause.end - self.clause.start
            count = units if self.clause.is_alu else units // 2
            return f"ADDR({self.clause.start})", f"CNT({count})"
        if self.target is not None:
            return (f"ADDR({self.target})",)
        return ()


EXPORT_ROLES = ("export", "memory", "rat")
_BRANCH_ROLES = ("branch", "loop_start", "loop_end")
_INDEX_MODES = ("NONE", "CF_IDX0", "CF_IDX1")
_EXPORT_TYPES = ("PIX", "POS", "PARAM", "TYPE3_")

# Nearly every instruction has the barrier, so its bit is inverted and its absence is written.
_NO_BARRIER = flag("NO_BARRIER", 1, 31)
_END = flag("END_OF_PROGRAM", 1, 21)
_WHOLE_QUAD = flag("WHOLE_QUAD", 1, 30)
_CONDITION = Field("COND", 1, 9, 8, ("ACTIVE", "FALSE", "BOOL", "NOT_BOOL"))
_INDEXED = bits(0, 13, 13)
_ALU_FLAGS = Modifiers(
    bits(0, 31, 0) | bits(1, 24, 0) | bits(1, 29, 26),
    flag("ALT_CONST", 1, 25),
    _WHOLE_QUAD,
    _NO_BARRIER,
)
_BANK_INDEXES = Modifiers(
    ~bits(0, 21, 0),
    *(Field(f"KCACHE{n}_INDEX", 0, 5 + 2 * n, 4 + 2 * n, _INDEX_MODES) for n in range(4)),
)


class _Formats:
    """Where one generation keeps the fields of its CF and export instructions."""

    def __init__(self, generation: str) -> None:
        if generation == "r700":
            self.opcode_shift = 23
            self.address_bits = bits(0, 31, 0)
            self.zero_bits = 0
            self.count_bits = bits(1, 12, 10) | bits(1, 19, 19)
            own = [Field("CNT", 1, 12, 10), flag("CNT_3", 1, 19), Field("CALL_CNT", 1, 18, 13)]
            burst = [Field("BURST_CNT", 1, 20, 17), _WHOLE_QUAD]
            last = [flag("VPM", 1, 22), _NO_BARRIER]
        else:
            self.opcode_shift = 22
            self.address_bits = bits(0, 23, 0)
            # No compiler sets these, and most GCN instructions would.
            self.zero_bits = bits(0, 31, 27)
            self.count_bits = bits(1, 15, 10)
            own = [Field("CNT", 1, 15, 10), Field("JUMPTABLE_SEL", 0, 26, 24)]
            burst = [Field("BURST_CNT", 1, 19, 16), flag("MARK", 1, 30)]
            last = [flag("VPM", 1, 20), _NO_BARRIER]
        self.end_bit = 0
        if generation != "cayman":
            self.end_bit = _END.mask
            last.append(_END)

        opcode = bits(1, 29, self.opcode_shift)
        stack = [Field("POP_CNT", 1, 2, 0), Field("CF_CONST", 1, 7, 3), _CONDITION]
        address = Field("ADDR", 0, self.address_bits.bit_length() - 1, 0)
        self.plain = Modifiers(opcode, address, *stack, *own, _WHOLE_QUAD, *last)

        element = Field("ELEM_SIZE", 0, 31, 30)
        self.export = Modifiers(opcode | bits(0, 29, 0) | bits(1, 11, 0), element, *burst, *last)
        written = opcode | bits(0, 13, 0) | bits(0, 29, 15) | bits(1, 15, 12)
        memory = [Field("ARRAY_SIZE", 1, 11, 0), element, flag("ACK", 0, 14), *burst, *last]
        self.memory = Modifiers(written, *memory)
        rat_index = Field("RAT_INDEX", 0, 12, 11, _INDEX_MODES)
        self.rat = Modifiers(written & ~bits(0, 12, 10), rat_index, *memory)


class ControlDecoder:
    def __init__(self, generation: str) -> None:
        self._opcodes = opcodes(generation)
        self._formats = _Formats(generation)
        self._is_r700 = generation == "r700"
        # Each instruction is read twice: to find the clauses, and to list it.
        self.decode = lru_cache(maxsize=4096)(self._decode)

    def _decode(self, instruction: int) -> Control:
        high = instruction >> 32
        number = (high & 0x3FFFFFFF) >> self._formats.opcode_shift
        if high & 1 << 29:
            opcode, read = self._opcodes["CF_ALU"].get(high >> 26 & 15), self._alu
        elif high & 1 << 28:
            opcode, read = self._opcodes["CF_EXPORT"].get(number), self._export
        else:
            opcode, read = self._opcodes["CF"].get(number), self._plain
        if opcode and (control := read(opcode, instruction ^ _NO_BARRIER.mask)):
            return control
        return Control(UNDECODED, "-", hex_words(instruction.to_bytes(UNIT, "little")))

    def _alu(self, opcode: Opcode, instruction: int) -> Control | None:
        flags = _ALU_FLAGS.spell(instruction)
        constants = instruction >> 22 & 0xFFFFFFF
        if opcode.role == "constants":
            modifiers = _constant_caches(constants, 2) + _BANK_INDEXES.spell(instruction) + flags
            return Control(opcode.name, opcode.role, (), modifiers)
        start, units = instruction & 0x3FFFFF, (instruction >> 50 & 0x7F) + 1
        modifiers = _constant_caches(constants, 0) + flags
        clause = Clause(start, start + units, is_alu=True)
        return Control(opcode.name, opcode.role, (), modifiers, clause=clause)

    def _plain(self, opcode: Opcode, instruction: int) -> Control | None:
        formats = self._formats
        if instruction & formats.zero_bits:
            return None
        address = instruction & formats.address_bits
        clause = target = None
        if opcode.role == "fetch_clause":
            clause = Clause(address, address + 2 * self._fetch_count(instruction), is_alu=False)
            instruction &= ~(formats.address_bits | formats.count_bits)
        elif opcode.role in _BRANCH_ROLES:
            target = address
            instruction &= ~formats.address_bits
        ends = opcode.role == "end" or bool(instruction & formats.end_bit)
        returns = opcode.role == "return" and not instruction & _CONDITION.mask
        modifiers = formats.plain.spell(instruction)
        return Control(opcode.name, opcode.role, (), modifiers, ends, clause, target, returns)

    def _fetch_count(self, instruction: int) -> int:
        high = instruction >> 32
        if self._is_r700:
            return (high >> 10 & 7) + 8 * (high >> 19 & 1) + 1
        return (high >> 10 & 0x3F) + 1

    def _export(self, opcode: Opcode, instruction: int) -> Control | None:
        formats = self._formats
        source = register(instruction >> 15)
        base = instruction & 0x1FFF
        operands: tuple[str, ...]
        if opcode.role == "export":
            place = f"{_EXPORT_TYPES[instruction >> 13 & 3]}{base}"
            operands = place, source + swizzle(instruction >> 32 & 0xFFF)
            modifiers = formats.export.spell(instruction)
        elif opcode.role == "memory":
            operands = f"ARRAY_BASE({base}){_index_and_mask(instruction)}", source
            modifiers = formats.memory.spell(instruction)
        elif operation := self._opcodes["RAT"].get(instruction >> 4 & 0x3F):
            place = f"RAT({instruction & 15}){_index_and_mask(instruction)}"
            operands = operation.name, place, source
            modifiers = formats.rat.spell(instruction)
        else:
            return None
        ends = bool(instruction & formats.end_bit)
        return Control(opcode.name, opcode.role, operands, modifiers, ends)


def _index_and_mask(instruction: int) -> str:
    """The index register of a write to memory and the channels that it writes: `[R1].x___`."""
    text = f"[R{instruction >> 23 & 0x7F}]" if instruction & _INDEXED else ""
    mask = instruction >> 44 & 15
    if mask != 15:
        text += "." + "".join(letter if mask >> n & 1 else "_" for n, letter in enumerate("xyzw"))
    return text


@lru_cache(maxsize=1024)
def _constant_caches(fields: int, first_set: int) -> tuple[str, ...]:
    """The constants that a clause locks. `fields` holds two banks, two modes and two lines."""
    words = []
    for n in range(2):
        bank, mode = fields >> 4 * n & 15, fields >> 8 + 2 * n & 3
        first = 16 * (fields >> 12 + 8 * n & 0xFF)
        if mode:
            last = first + (15 if mode == 1 else 31)
            loop_index = "+AL" if mode == 3 else ""
            words.append(f"KCACHE{first_set + n}(CB{bank}:{first}-{last}{loop_index})")
    return tuple(words)
