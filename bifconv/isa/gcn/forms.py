"""Finds the form of an instruction: its opcode in one encoding, ready to be spelled."""

from collections.abc import Callable
from functools import cache, cached_property, partial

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
    usage,
    vector,
    vop3,
)
from bifconv.isa.gcn.encodings import (
    SHORT_VECTOR_ENCODINGS,
    SHORT_VECTOR_SOURCE,
    Encoding,
    find_encoding,
)
from bifconv.isa.gcn.fields import (
    INEXACT,
    INVALID,
    Bits,
    Syntax,
    constant,
    exact_if,
    joined,
    speller,
)
from bifconv.isa.gcn.memo import Memo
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


ENDS = (
    "s_endpgm",
    "s_endpgm_saved",
    "s_endpgm_ordered_ps_done",
    "s_setpc_b64",
    "s_rfe_b64",
    "s_rfe_restore_b64",
)
"""These end a program, a function or a trap handler."""
_COUNTER_USERS = frozenset({*ENDS, "s_getpc_b64", "s_swappc_b64"})


class Form:
    """An opcode in one encoding."""

    def __init__(self, opcode: Opcode, unit: str, syntax: Syntax, unused_mask: int) -> None:
        self.name = opcode.name
        """The name in the opcode table, which has no suffix for the encoding."""
        self.mnemonic = syntax.mnemonic.removesuffix(INEXACT)
        self.is_branch = opcode.has("label")
        self.is_control = self.is_branch or opcode.name in _COUNTER_USERS
        """Whether it reads or changes the program counter."""
        self.unit = "control" if self.is_branch else unit
        modifiers = joined(tuple(syntax.modifiers), unused_mask)
        self.fields = list(syntax.operands)
        if syntax.modifiers:
            self.fields.append(modifiers)
        self.restrictions = syntax.restrictions
        mnemonic = exact_if("raw" not in opcode.options, syntax.mnemonic)
        self.spell = speller(mnemonic, syntax.operands, modifiers)
        """Gives the text of a word, with the marks of its fields."""

    @cached_property
    def uses(self) -> list[tuple[int, Memo[int]]]:
        """For each field, its mask and the registers that its values name."""
        return [(field.mask, usage.uses_of(field)) for field in self.fields]


@cache
def forms_of(processor: Processor) -> Memo[Form]:
    """The form of each word. Only the bits of `encodings.selecting_masks` matter."""
    return Memo(partial(_find_form, processor))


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

    return Form(opcode, encoding.unit, syntax, unused)


NO_INSTRUCTION = Form(Opcode("", "", (), frozenset()), "", Syntax("", [constant(INVALID)]), 0)
