"""Finds the form of an instruction: its opcode in one encoding, ready to be spelled."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from bifconv.isa.gcn import (
    buffer,
    data_share,
    dpp,
    flat,
    graphics,
    image,
    scalar,
    scalar_memory,
    sdwa,
    vector,
    vop3,
)
from bifconv.isa.gcn.encodings import (
    SHORT_VECTOR_ENCODINGS,
    SHORT_VECTOR_SOURCE,
    Encoding,
    find_encoding,
    selecting_masks,
)
from bifconv.isa.gcn.fields import INEXACT, INVALID, Bits, Field, Syntax, joined
from bifconv.isa.gcn.opcodes import Opcode, find_opcode
from bifconv.isa.gcn.operands import DPP, SDWA
from bifconv.isa.gcn.processors import Processor

_SyntaxMaker = Callable[[Processor, Opcode], Syntax]

_SYNTAXES: dict[str, _SyntaxMaker] = {
    **dict.fromkeys(("SOP1", "SOP2", "SOPC", "SOPK", "SOPP"), scalar.syntax),
    **dict.fromkeys(SHORT_VECTOR_ENCODINGS, vector.syntax),
    "SMEM": scalar_memory.syntax,
    "VOP3": vop3.syntax,
    "VOP3P": vop3.packed_syntax,
    "VINTRP": graphics.interpolation_syntax,
    "DS": data_share.syntax,
    "MUBUF": buffer.syntax,
    "MTBUF": buffer.syntax,
    "MIMG": image.syntax,
    "FLAT": flat.syntax,
    "EXP": graphics.export_syntax,
}
_EXTENSIONS: dict[int, _SyntaxMaker] = {SDWA: sdwa.syntax, DPP: dpp.syntax}
_SEGMENTS = ("FLAT", "SCRATCH", "GLOBAL", "reserved")


@dataclass(frozen=True, eq=False)
class Form:
    name: str
    """The name in the opcode table, which has no suffix for the encoding."""
    unit: str
    is_branch: bool
    """Whether it holds the distance to a target."""
    template: str
    """The text, with `%s` for each field."""
    fields: tuple[Field, ...]
    restrictions: tuple[Callable[[int], bool], ...] = ()


NO_INSTRUCTION = Form("", "", False, "%s", (Field(0, lambda word: INVALID),))


def group_by_form(processor: Processor, pieces: Iterable[bytes]) -> dict[Form, dict[bytes, int]]:
    """Sort whole instructions by their form. Each group maps an instruction to its word."""
    masks = selecting_masks(processor.generation)
    by_selector: dict[int, dict[bytes, int]] = defaultdict(dict)
    from_bytes = int.from_bytes
    for piece in pieces:
        word = from_bytes(piece, "little")
        by_selector[word & masks[len(piece)][piece[3]]][piece] = word
    groups: dict[Form, dict[bytes, int]] = defaultdict(dict)
    for selector, words in by_selector.items():
        groups[_find_form(processor, selector)].update(words)
    return groups


@lru_cache(8192)
def _find_form(processor: Processor, word: int) -> Form:
    encoding = find_encoding(processor.generation, word)
    if encoding is None:
        return NO_INSTRUCTION
    table, number = _place_in_table(processor, encoding, word)
    opcode = find_opcode(processor.generation, table, number)
    if opcode is None:
        return NO_INSTRUCTION
    make_syntax = _SYNTAXES[encoding.name]
    if encoding.name in SHORT_VECTOR_ENCODINGS and processor.generation >= 8:
        make_syntax = _EXTENSIONS.get(SHORT_VECTOR_SOURCE.of(word), make_syntax)
    return _make_form(processor, encoding, opcode, make_syntax)


def _place_in_table(processor: Processor, encoding: Encoding, word: int) -> tuple[str, int]:
    """The encoding and the number under which the opcode table lists an instruction."""
    number = encoding.opcode.of(word)
    if encoding.name == "FLAT":
        return _SEGMENTS[encoding.segment.of(word)], number
    if encoding.name == "VOP3":
        # VOP3 has a range of numbers for the instructions of each short encoding.
        first_vop1 = 0x180 if processor.generation < 8 else 0x140
        for table, first, count in (("VOPC", 0, 256), ("VOP2", 256, 64), ("VOP1", first_vop1, 128)):
            if first <= number < first + count:
                return table, number - first
    return encoding.name, number


@cache
def _make_form(
    processor: Processor, encoding: Encoding, opcode: Opcode, make_syntax: _SyntaxMaker
) -> Form:
    syntax = make_syntax(processor, opcode)
    if INVALID in syntax.mnemonic:
        return NO_INSTRUCTION
    unused = Bits(0, 8 * encoding.size).mask
    if make_syntax in _EXTENSIONS.values():
        unused = Bits(0, 64).mask & ~SHORT_VECTOR_SOURCE.mask
    unused &= ~encoding.mask
    for part in (*syntax.operands, *syntax.modifiers):
        unused &= ~part.mask

    template = syntax.mnemonic + ",".join([" %s"] * len(syntax.operands))
    fields = tuple(syntax.operands)
    if syntax.modifiers or unused:
        template += "%s"
        fields += (joined(tuple(syntax.modifiers), unused),)
    if "raw" in opcode.options:
        template += INEXACT
    is_branch = opcode.has("label")
    unit = "control" if is_branch else encoding.unit
    return Form(opcode.name, unit, is_branch, template, fields, tuple(syntax.restrictions))
