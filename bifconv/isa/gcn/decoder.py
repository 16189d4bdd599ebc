"""Decodes pieces of code. A piece is the bytes of one instruction, or of what is none."""

import struct
from itertools import filterfalse
from typing import NamedTuple

from bifconv.isa.gcn import encodings, src2_zero
from bifconv.isa.gcn.fields import INEXACT, INVALID
from bifconv.isa.gcn.forms import ENDS, Form, forms_of
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.scalar import branch_distance

REMEMBERED_PIECES = 1 << 16


class Control(NamedTuple):
    """An instruction that reads or changes the program counter."""

    name: str
    distance: int | None
    """For a branch, the bytes from its end to its target."""
    continues: bool
    """Whether the next instruction can run after it."""


class Decoder:
    """Remembers what it has decoded, because two thirds of real instructions are repeats.

    The loops in `lines` and `uses` take most of the time, so they call as little as they can.
    """

    def __init__(self, processor: Processor) -> None:
        self.controls: dict[bytes, Control] = {}
        """Those of the pieces decoded so far that read or change the program counter."""
        self._processor = processor
        self._masks = encodings.selecting_masks(processor.generation)
        self._forms = forms_of(processor)
        self._lines: dict[bytes, str] = {}
        self._uses: dict[bytes, int] = {}

    def split(self, code: bytes) -> list[bytes]:
        return encodings.split(self._processor.generation, code)

    def form(self, piece: bytes) -> Form:
        return self._forms[int.from_bytes(piece, "little") & self._masks[len(piece)][piece[3]]]

    def lines(self, pieces: list[bytes]) -> list[str]:
        """The text of each piece. A branch has the distance to its target, not yet a label."""
        known, forms, masks, from_bytes = self._lines, self._forms, self._masks, int.from_bytes
        for piece in filterfalse(known.__contains__, pieces):
            word = from_bytes(piece, "little")
            form = forms[word & masks[len(piece)][piece[3]]]
            if form.is_control:
                self.controls[piece] = _control(form, word)
            line = form.spell(word)
            for is_refused in form.restrictions:
                if is_refused(word):
                    line += INEXACT
            if INEXACT in line or INVALID in line:
                line = self._inexact_line(piece, line)
            known[piece] = line
        self._retire_if_full()
        return list(map(known.__getitem__, pieces))

    def uses(self, pieces: list[bytes]) -> list[int]:
        """The registers that each piece names, in the form that `usage` describes."""
        known, forms, masks, from_bytes = self._uses, self._forms, self._masks, int.from_bytes
        for piece in filterfalse(known.__contains__, pieces):
            word = from_bytes(piece, "little")
            form = forms[word & masks[len(piece)][piece[3]]]
            if form.is_control:
                self.controls[piece] = _control(form, word)
            use = 0
            for mask, field_uses in form.uses:
                use |= field_uses[word & mask]
            known[piece] = use
        self._retire_if_full()
        return list(map(known.__getitem__, pieces))

    def _inexact_line(self, piece: bytes, meaning: str) -> str:
        """The line of a piece that llvm-mc would not make from `meaning`."""
        if INVALID in meaning:
            return data_line(piece)
        word = int.from_bytes(piece, "little")
        if self._processor.generation < 8 and (line := src2_zero.line_of(self.form(piece), word)):
            return line
        return f"{data_line(piece)} ; {meaning.replace(INEXACT, '')}"

    def _retire_if_full(self) -> None:
        """Leave this decoder to the listings that have it, so that its memory goes with them."""
        if len(self._lines) + len(self._uses) > REMEMBERED_PIECES:
            _decoders.pop(self._processor, None)


_decoders: dict[Processor, Decoder] = {}


def decoder_for(processor: Processor) -> Decoder:
    return _decoders.get(processor) or _decoders.setdefault(processor, Decoder(processor))


def _control(form: Form, word: int) -> Control:
    if form.is_branch:
        return Control(form.name, branch_distance(word), form.name != "s_branch")
    return Control(form.name, None, form.name not in ENDS)


def data_line(piece: bytes) -> str:
    if len(piece) < 4:
        return ".byte " + ", ".join(f"{byte:#04x}" for byte in piece)
    return ".long " + ", ".join(f"{word:#010x}" for [word] in struct.iter_unpack("<I", piece))
