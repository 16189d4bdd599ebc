"""Code that has been cut into instructions, with what is known of its branches."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, compress, count
from typing import Generic, TypeVar

from bifconv.isa.gcn.decoder import Control, Decoder
from bifconv.isa.gcn.fields import LITERAL, signed
from bifconv.isa.gcn.operands import LITERAL_FOLLOWS
from bifconv.isa.gcn.scalar import SDST, SOURCES

_Decoded = TypeVar("_Decoded")


class Program(Generic[_Decoded]):
    """The pieces that follow one another from the first byte."""

    def __init__(
        self, code: bytes, decoder: Decoder, decode: Callable[[list[bytes]], list[_Decoded]]
    ) -> None:
        """`decode` is the decoder's `lines` or `uses`."""
        self.code = code
        self.decoder = decoder
        self.pieces = decoder.split(code)
        self.decoded = decode(self.pieces)
        self.offsets = list(accumulate(map(len, self.pieces), initial=0))
        """The offset of each piece, and last the end of the pieces."""
        indices = compress(count(), map(decoder.controls.__contains__, self.pieces))
        self.control: dict[int, Control] = {
            index: decoder.controls[self.pieces[index]] for index in indices
        }
        """The pieces that read or change the program counter, by their index."""

    @property
    def leftover(self) -> bytes:
        """The bytes at the end that are too few for an instruction."""
        return self.code[self.offsets[-1] :]

    def index_at(self, offset: int) -> int | None:
        """The place of `offset` in `offsets`. None if it is inside a piece or outside the code."""
        index = bisect_left(self.offsets, offset)
        if index < len(self.offsets) and self.offsets[index] == offset:
            return index
        return None

    @cached_property
    def branch_targets(self) -> dict[int, int]:
        """For each branch that leads to the start of a piece, its index and the target's."""
        targets = {}
        for index, control in self.control.items():
            if control.distance is not None:
                target = self.index_at(self.offsets[index + 1] + control.distance)
                if target is not None:
                    targets[index] = target
        return targets

    def relative_addresses(self) -> dict[int, int]:
        """For each `s_add_u32` that adds a literal to the result of `s_getpc_b64`, the sum.

        Compilers reach functions and constants in this way.
        """
        addresses = {}
        for index, control in self.control.items():
            addition = index + 1
            if control.name != "s_getpc_b64" or self.name_at(addition) != "s_add_u32":
                continue
            word = self.word_at(addition)
            sources = {bits.of(word) for bits in SOURCES.values()}
            if sources == {SDST.of(self.word_at(index)), LITERAL_FOLLOWS}:
                addresses[addition] = self.offsets[addition] + signed(LITERAL.of(word), 32)
        return addresses

    def name_at(self, index: int) -> str:
        """The opcode of a piece, or nothing after the last."""
        if index >= len(self.pieces):
            return ""
        return self.decoder.form(self.pieces[index]).name

    def word_at(self, index: int) -> int:
        return int.from_bytes(self.pieces[index], "little")
