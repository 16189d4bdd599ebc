"""The registers that instructions name.

A use is an integer with a bit for the last register of each operand. So the uses of many
operands or instructions are combined with `|`, which is quick.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from bifconv.isa.gcn.fields import INVALID, Bits, Field
from bifconv.isa.gcn.memo import LIMIT, Memo

NO_INSTRUCTION = -1
"""The use of what does not decode. It has every bit, so it survives `|`."""

_BITS = {"s": Bits(0, 104), "v": Bits(104, 256)}
_LAST_REGISTER = re.compile(r"\b([sv])(?:\[\d+:)?(\d+)")


class Registers(NamedTuple):
    """The highest numbered register of each kind, plus one."""

    vgprs: int
    sgprs: int


def count_registers(use: int) -> Registers:
    return Registers(_BITS["v"].of(use).bit_length(), _BITS["s"].of(use).bit_length())


@cache
def uses_of(field: Field) -> Memo[int]:
    """The use for each value of `word & field.mask`."""
    return Memo(lambda word: _use_in(field.texts.compute(word)))


@lru_cache(LIMIT)
def _use_in(text: str) -> int:
    if INVALID in text:
        return NO_INSTRUCTION
    use = 0
    for kind, number in _LAST_REGISTER.findall(text):
        use |= 1 << _BITS[kind].low + int(number)
    return use
