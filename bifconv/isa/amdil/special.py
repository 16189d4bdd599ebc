"""The instructions that are more than a mnemonic, operands and decimal words."""

import struct
from collections.abc import Callable
from itertools import islice

from bifconv.isa.amdil.operands import (
    UnknownWordError,
    Words,
    destination_modifier,
    read_operand,
    source_modifier,
)
from bifconv.isa.amdil.suffixes import FORMATS, IMAGE_TYPES
from bifconv.text import c_string, printable

_COMPUTE_SHADER = 3
_ACCESS = ("read_write", "read_only", "write_only", "private")
_COORDINATE_TYPES = {4: "_coordtype(normalized)", 8: "_coordtype(unnormalized)"}


def header(control: int, words: Words) -> str:
    """The language word, which is zero, and the version word."""
    version = next(words)
    if control or version >> 16 != _COMPUTE_SHADER:
        raise UnknownWordError
    return f"il_cs_{version >> 8 & 0xFF}_{version & 0xFF}"


def _comment(control: int, words: Words) -> str:
    if control:
        raise UnknownWordError
    count = next(words)
    content = tuple(islice(words, count))
    if len(content) < count:
        raise UnknownWordError
    # Whatever follows the NUL is memory that the compiler did not clear.
    text = c_string(struct.pack(f"<{count}I", *content))
    if not text.isprintable():
        text = "\t".join(map(printable, text.split("\t")))
    return f";{text}"


def _macro(control: int, words: Words) -> str:
    counts = next(words)
    if counts >> 16:
        raise UnknownWordError
    return f"mdef({control})_out({counts >> 8})_in({counts & 0xFF})"


def _literal(control: int, words: Words) -> str:
    if control:
        raise UnknownWordError
    register = read_operand(words, source_modifier)
    x, y, z, w = next(words), next(words), next(words), next(words)
    return f"dcl_literal {register}, 0x{x:08X}, 0x{y:08X}, 0x{z:08X}, 0x{w:08X}"


def _group_size(control: int, words: Words) -> str:
    if not 1 <= control <= 3:
        raise UnknownWordError
    return "dcl_num_thread_per_group " + ", ".join([str(next(words)) for _ in range(control)])


def _typeless_uav(control: int, words: Words) -> str:
    """The top four bits of the control are memory that the compiler did not clear."""
    stride, length, access = next(words), next(words), _ACCESS[control >> 10 & 3]
    name = f"dcl_typeless_uav_id({control & 0x3FF})"
    return f"{name}_stride({stride})_length({length})_access({access})"


def _resource(control: int, words: Words) -> str:
    word = next(words)
    image_type = IMAGE_TYPES.get(control >> 8)
    if image_type is None or word & 0xFFFFF:
        raise UnknownWordError
    name = f"dcl_resource_id({control & 0xFF})_type({image_type})"
    for lane, letter in enumerate("xyzw"):
        name += f"_fmt{letter}({FORMATS[word >> 20 + 3 * lane & 7]})"
    return name


def _sample(control: int, words: Words) -> str:
    coordinates = _COORDINATE_TYPES.get(next(words)) if control >> 15 else ""
    if coordinates is None or control & 0x7000:
        raise UnknownWordError
    name = f"sample_resource({control & 0xFF})_sampler({control >> 8 & 15}){coordinates}"
    destination = read_operand(words, destination_modifier)
    return f"{name} {destination}, {read_operand(words, source_modifier)}"


READERS: dict[str, Callable[[int, Words], str]] = {
    "comment": _comment,
    "mdef": _macro,
    "dcl_literal": _literal,
    "dcl_num_thread_per_group": _group_size,
    "dcl_typeless_uav": _typeless_uav,
    "dcl_resource": _resource,
    "sample": _sample,
}
"""By the table's control column. Each takes the control, reads the rest and returns the line."""
