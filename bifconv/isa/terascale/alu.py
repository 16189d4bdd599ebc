"""ALU clauses: groups of up to five instructions, each group followed by its literals."""

import struct
from functools import cache, partial

from bifconv.isa.terascale import alu_modifiers, alu_operands
from bifconv.isa.terascale.alu_modifiers import HIGH_BITS, LOW_BITS
from bifconv.isa.terascale.alu_operands import ABSOLUTE, CHANNELS, DEFAULT_INDEX, SOURCE_BITS
from bifconv.isa.terascale.literals import Literals
from bifconv.isa.terascale.opcodes import Opcode, opcodes
from bifconv.isa.terascale.rows import UNIT, Row, undecoded

_UNIT_WORDS = struct.Struct("<II")
_TOP_BIT = bytes(byte >> 7 for byte in range(256))
_WRITE = 1 << 4
_LDS_SOURCE_BITS = 0xFFF
_NOT_WRITTEN = "____"
_MOVA_DESTINATIONS = {0: "AR.x", 1: "PC", 2: "CF_IDX0", 3: "CF_IDX1"}


class AluDecoder:
    def __init__(self, generation: str) -> None:
        self._generation = generation
        self._opcodes = opcodes(generation)
        self._is_cayman = generation == "cayman"
        # These take a field of 14 bits at most, which bounds their caches.
        self._opcode = cache(self._find_opcode)
        self._source = cache(partial(alu_operands.source, generation))
        self._destination = cache(partial(alu_operands.destination, generation))

    def decode(self, clause: bytes) -> list[Row]:
        """One row for each unit of a clause."""
        rows: list[Row] = []
        units = list(_UNIT_WORDS.iter_unpack(clause))
        last_flags = clause[3::UNIT].translate(_TOP_BIT)
        literals = Literals(units)
        start = 0
        while end := last_flags.find(1, start) + 1:
            literals.start = end
            try:
                self._add_group(rows, units[start:end], literals)
            except IndexError:
                del rows[start:]
                break
            start = len(rows)
        # What is left is a group that has no last instruction, or lacks its literals.
        for low, high in units[start:]:
            rows.append(undecoded(_UNIT_WORDS.pack(low, high)))
        return rows

    def _add_group(self, rows: list[Row], group: list[tuple[int, int]], literals: Literals) -> None:
        taken = ""
        for low, high in group:
            opcode = self._opcode(high >> 7 & 0x7FF)
            if opcode and opcode.name == "LDS_IDX_OP":
                opcode = self._opcodes["LDS"].get(high >> 21 & 0x3F)
            slot = CHANNELS[high >> 29 & 3]
            if opcode and not self._is_cayman and (opcode.t_only or slot in taken):
                slot = "t"
            if opcode is None or slot in taken:
                rows.append(undecoded(_UNIT_WORDS.pack(low, high)))
                continue
            modifiers: tuple[str, ...] = ()
            if opcode.kind == "OP2":
                operands = self._op2_operands(opcode, low, high, literals)
            elif opcode.kind == "OP3":
                operands = self._op3_operands(low, high, literals)
            else:
                operands = self._lds_operands(opcode, low, high, literals)
            low &= LOW_BITS
            high &= HIGH_BITS[opcode.kind]
            if low or high:
                modifiers = alu_modifiers.modifiers(self._generation, slot, low, high)
                operands = _with_index_register(operands, low)
            rows.append((not taken, slot, opcode.name, operands, modifiers))
            taken += slot
        if literals.used:
            literals.finish_group(rows)

    def _find_opcode(self, field: int) -> Opcode | None:
        """The opcode in bits 17:7. If any of the top three is set, only 17:13 are the opcode."""
        if field >> 8:
            return self._opcodes["OP3"].get(field >> 6)
        return self._opcodes["OP2"].get(field)

    def _op2_operands(
        self, opcode: Opcode, low: int, high: int, literals: Literals
    ) -> tuple[str, ...]:
        if self._is_cayman and opcode.name == "MOVA_INT":
            number = high >> 21 & 0x7F
            destination = _MOVA_DESTINATIONS.get(number, f"MOVA_DST({number})")
        elif high & _WRITE:
            destination = self._destination(high >> 21 & 0x3FF)
        elif opcode.sources:
            destination = _NOT_WRITTEN
        else:
            return ()
        if not opcode.sources:
            return (destination,)
        first, second = low & SOURCE_BITS, low >> 13 & SOURCE_BITS
        if high & 3:
            first |= ABSOLUTE * (high & 1)
            second |= ABSOLUTE * (high >> 1 & 1)
        source = self._source
        if opcode.sources == 1:
            return destination, source(first) or literals.read(first)
        return (
            destination,
            source(first) or literals.read(first),
            source(second) or literals.read(second),
        )

    def _op3_operands(self, low: int, high: int, literals: Literals) -> tuple[str, ...]:
        first, second, third = low & SOURCE_BITS, low >> 13 & SOURCE_BITS, high & SOURCE_BITS
        source = self._source
        return (
            self._destination(high >> 21 & 0x3FF),
            source(first) or literals.read(first),
            source(second) or literals.read(second),
            source(third) or literals.read(third),
        )

    def _lds_operands(
        self, opcode: Opcode, low: int, high: int, literals: Literals
    ) -> tuple[str, ...]:
        operands = []
        for shifted in (low, low >> 13, high)[: opcode.sources]:
            field = shifted & _LDS_SOURCE_BITS
            operands.append(self._source(field) or literals.read(field))
        if offset := alu_modifiers.lds_offset(low, high):
            operands.append(f"OFFSET({offset})")
        return tuple(operands)


def _with_index_register(operands: tuple[str, ...], low: int) -> tuple[str, ...]:
    index = f"[{alu_modifiers.index_register(low)}]"
    if index == DEFAULT_INDEX:
        return operands
    return tuple(operand.replace(DEFAULT_INDEX, index) for operand in operands)
