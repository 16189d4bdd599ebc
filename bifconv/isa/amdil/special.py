"""The instructions that are more than a mnemonic, operands and decimal words."""

import struct
from collections.abc import Callable

from bifconv.isa.amdil.operands import (
    NextWord,
    UnknownWordError,
    destination_modifier,
    read_operand,
    source_modifier,
)
from bifconv.isa.amdil.suffixes import FORMATS, IMAGE_TYPES
from bifconv.text import c_string, printable

Text = tuple[str, tuple[str, ...]]
"""A mnemonic and its operands."""

COMMENT = ".comment"

_COMPUTE_SHADER = 3
_ACCESS = ("read_write", "read_only", "write_only", "private")
_COORDINATE_TYPES = {4: "_coordtype(normalized)", 8: "_coordtype(unnormalized)"}
_FOUR_WORDS = struct.Struct(">4I")


def header(control: int, next_word: NextWord) -> Text:
    """The language word, which is zero, and the version word."""
    version = next_word()
    if control or version >> 16 != _COMPUTE_SHADER:
        raise UnknownWordError
    return f"il_cs_{version >> 8 & 0xFF}_{version & 0xFF}", ()


def _comment(control: int, next_word: NextWord) -> Text:
    if control:
        raise UnknownWordError
    words = [next_word() for _ in range(next_word())]
    # Whatever follows the NUL is memory that the compiler did not clear.
    text = c_string(struct.pack(f"<{len(words)}I", *words))
    return COMMENT, ("\t".join(map(printable, text.split("\t"))),)


def _macro(control: int, next_word: NextWord) -> Text:
    counts = next_word()
    if counts >> 16:
        raise UnknownWordError
    return f"mdef({control})_out({counts >> 8})_in({counts & 0xFF})", ()


def _literal(control: int, next_word: NextWord) -> Text:
    if control:
        raise UnknownWordError
    register = read_operand(next_word, source_modifier)
    words = _FOUR_WORDS.pack(next_word(), next_word(), next_word(), next_word())
    x, y, z, w = words.hex(" ", 4).upper().split()
    return "dcl_literal", (register, "0x" + x, "0x" + y, "0x" + z, "0x" + w)


def _group_size(control: int, next_word: NextWord) -> Text:
    if control > 3:
        raise UnknownWordError
    return "dcl_num_thread_per_group", tuple([str(next_word()) for _ in range(control)])


def _typeless_uav(control: int, next_word: NextWord) -> Text:
    """The top four bits of the control are memory that the compiler did not clear."""
    stride, length, access = next_word(), next_word(), _ACCESS[control >> 10 & 3]
    name = f"dcl_typeless_uav_id({control & 0x3FF})"
    return f"{name}_stride({stride})_length({length})_access({access})", ()


def _resource(control: int, next_word: NextWord) -> Text:
    word = next_word()
    image_type = IMAGE_TYPES.get(control >> 8)
    if image_type is None or word & 0xFFFFF:
        raise UnknownWordError
    name = f"dcl_resource_id({control & 0xFF})_type({image_type})"
    for lane, letter in enumerate("xyzw"):
        name += f"_fmt{letter}({FORMATS[word >> 20 + 3 * lane & 7]})"
    return name, ()


def _sample(control: int, next_word: NextWord) -> Text:
    coordinates = _COORDINATE_TYPES.get(next_word()) if control >> 15 else ""
    if coordinates is None or control & 0x7000:
        raise UnknownWordError
    name = f"sample_resource({control & 0xFF})_sampler({control >> 8 & 15}){coordinates}"
    destination = read_operand(next_word, destination_modifier)
    return name, (destination, read_operand(next_word, source_modifier))


READERS: dict[str, Callable[[int, NextWord], Text]] = {
    "comment": _comment,
    "mdef": _macro,
    "dcl_literal": _literal,
    "dcl_num_thread_per_group": _group_size,
    "dcl_typeless_uav": _typeless_uav,
    "dcl_resource": _resource,
    "sample": _sample,
}
"""Each takes the control and reads the rest. The keys are those of the table's control column."""
