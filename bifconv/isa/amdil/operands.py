"""An operand: a register word, then a modifier word, an index and an immediate if it has them."""

from collections.abc import Callable, Iterator
from functools import lru_cache

Words = Iterator[int]

SATURATE = "_sat"

_INDEX = 2 << 23
_IMMEDIATE = 1 << 26
HAS_INDEX = _INDEX | _IMMEDIATE
HAS_MODIFIER = 1 << 22

_KNOWN_BITS = 0x3FFFFF | HAS_MODIFIER | HAS_INDEX
_DEEPEST_INDEX = 8
_REGISTER_TYPES = {
    4: "r",
    30: "x",
    31: "cb",
    32: "l",
    41: "vTidInGrp",
    42: "vTidInGrpFlat",
    43: "vAbsTid",
    44: "vAbsTidFlat",
    45: "vThreadGrpId",
    46: "vThreadGrpIdFlat",
    47: "mem",
    61: "in",
    62: "out",
}
_SOURCE_FLAGS = {16: "_invert", 17: "_bias", 18: "_x2", 19: "_sign", 20: "_abs", 24: SATURATE}
_KNOWN_SOURCE_BITS = 0xFFFF | sum(1 << bit for bit in _SOURCE_FLAGS)


class UnknownWordError(Exception):
    """A word is not understood, so nobody knows where the next instruction starts."""


def read_operand(words: Words, spell: Callable[[int], str], depth: int = 0) -> str:
    """Read one operand. `spell` is `destination_modifier` or `source_modifier`."""
    word = next(words)
    name = register(word)
    modifier = spell(next(words)) if word & HAS_MODIFIER else ""
    if word & HAS_INDEX:
        return name + read_index(words, word, depth) + modifier
    return name + modifier


def read_index(words: Words, word: int, depth: int = 0) -> str:
    """Read what stands in brackets after the register `word`."""
    if not word & _INDEX:
        return f"[{next(words)}]"
    if depth == _DEEPEST_INDEX:
        raise UnknownWordError
    index = read_operand(words, source_modifier, depth + 1)
    if word & _IMMEDIATE and (immediate := next(words)):
        return f"[{index}+{immediate}]"
    return f"[{index}]"


@lru_cache(maxsize=16384)
def register(word: int) -> str:
    name = _REGISTER_TYPES.get(word >> 16 & 0x3F)
    if name is None or word & ~_KNOWN_BITS:
        raise UnknownWordError
    return f"{name}{word & 0xFFFF}"


@lru_cache(maxsize=512)
def destination_modifier(word: int) -> str:
    """What becomes of each lane, as in `.xy_0`, and then `SATURATE` if the result is clamped."""
    if word >> 9:
        raise UnknownWordError
    lanes = "".join(f"_{letter}01"[word >> 2 * lane & 3] for lane, letter in enumerate("xyzw"))
    mask = "" if lanes == "xyzw" else f".{lanes}"
    return mask + SATURATE if word >> 8 else mask


@lru_cache(maxsize=4096)
def source_modifier(word: int) -> str:
    """The swizzle and what is done to the value, as in `.xyxy_neg(yw)`."""
    lanes = "".join("xyzw01??"[word >> 4 * lane & 7] for lane in range(4))
    if "?" in lanes or word & ~_KNOWN_SOURCE_BITS:
        raise UnknownWordError
    if lanes == "xyzw":
        text = ""
    elif lanes in ("xxxx", "yyyy", "zzzz", "wwww"):
        text = f".{lanes[0]}"
    else:
        text = f".{lanes}"
    text += "".join(name for bit, name in _SOURCE_FLAGS.items() if word >> bit & 1)
    negated = "".join(letter for lane, letter in enumerate("xyzw") if word >> 4 * lane & 8)
    return f"{text}_neg({negated})" if negated else text
