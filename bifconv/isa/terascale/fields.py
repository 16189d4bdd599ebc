"""Bit fields that are written after an instruction's operands, such as `POP_CNT(1)`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

SELECTS = "xyzw01?_"


def bits(word: int, high: int, low: int) -> int:
    """A mask for bits `high` to `low` of one 32-bit word of an instruction."""
    return ((2 << high) - (1 << low)) << 32 * word


class Field:
    """A field that is written only when it is not zero."""

    def __init__(
        self,
        name: str,
        word: int,
        high: int,
        low: int,
        values: Sequence[str] | Mapping[int, str] = (),
    ) -> None:
        self.name = name
        self.mask = bits(word, high, low)
        self._shift = 32 * word + low
        self._is_flag = high == low
        self._values = values if isinstance(values, Mapping) else dict(enumerate(values))

    def spell(self, instruction: int) -> str:
        if self._is_flag:
            return self.name
        value = (instruction & self.mask) >> self._shift
        return f"{self.name}({self._values.get(value, value)})"


def flag(name: str, word: int, bit: int) -> Field:
    """A field of one bit."""
    return Field(name, word, bit, bit)


class Modifiers:
    """The fields of one instruction format, apart from the bits that its operands show."""

    def __init__(self, operand_bits: int, *fields: Field) -> None:
        self._mask = ~operand_bits
        self._fields = fields
        # Without their operands, few instructions differ.
        self._spell_once = lru_cache(maxsize=1024)(self._spell)

    def spell(self, instruction: int) -> tuple[str, ...]:
        """The fields that are set. Bits that belong to no field are written as `RESERVED`."""
        return self._spell_once(instruction & self._mask)

    def _spell(self, rest: int) -> tuple[str, ...]:
        words = []
        for field in self._fields:
            if rest & field.mask:
                words.append(field.spell(rest))
                rest &= ~field.mask
        if rest:
            words.append(f"RESERVED({rest:#x})")
        return tuple(words)


@lru_cache(maxsize=4096)
def swizzle(selects: int, count: int = 4) -> str:
    """Selects of three bits each, as a suffix such as `.xy__`. Plain `xyzw` needs none."""
    letters = "".join(SELECTS[selects >> 3 * lane & 7] for lane in range(count))
    return "" if letters == "xyzw" else f".{letters}"


def register(field: int) -> str:
    """A register outside an ALU clause. Bit 7 adds the loop index to the number in bits 6:0."""
    if field & 0x80:
        return f"R{field & 0x7F}[AL]"
    return f"R{field & 0x7F}"
