"""Code that has been cut into instructions, with what is known of its branches."""

from bisect import bisect_left
from collections.abc import Container
from functools import cached_property
from itertools import accumulate, compress, count

from bifconv.isa.gcn.encodings import split
from bifconv.isa.gcn.fields import LITERAL, signed
from bifconv.isa.gcn.forms import Form, group_by_form
from bifconv.isa.gcn.operands import LITERAL_FOLLOWS
from bifconv.isa.gcn.processors import Processor
from bifconv.isa.gcn.scalar import SDST, SOURCES, branch_distance


class Program:
    """The instructions that follow one another from the first byte. Each is called a piece."""

    def __init__(self, code: bytes, processor: Processor) -> None:
        self.code = code
        self.processor = processor
        self.pieces = split(processor.generation, code)
        self.offsets = list(accumulate(map(len, self.pieces), initial=0))
        """The offset of each piece, and last the end of the pieces."""
        self.groups = group_by_form(processor, set(self.pieces))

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

    def indices_of(self, wanted: Container[bytes]) -> list[int]:
        if not wanted:
            return []
        return list(compress(count(), map(wanted.__contains__, self.pieces)))

    def pieces_named(self, name: str) -> dict[bytes, int]:
        """The different pieces with one opcode, and the word of each."""
        found: dict[bytes, int] = {}
        for form, words in self.groups.items():
            if form.name == name:
                found |= words
        return found

    def form_of(self, piece: bytes) -> Form:
        [form] = group_by_form(self.processor, [piece])
        return form

    @cached_property
    def branch_targets(self) -> dict[int, int]:
        """For each branch that leads to the start of a piece, its index and the target's."""
        distances = {}
        for form, words in self.groups.items():
            if form.is_branch:
                distances.update({piece: branch_distance(word) for piece, word in words.items()})
        targets = {}
        for index in self.indices_of(distances):
            target = self.index_at(self.offsets[index + 1] + distances[self.pieces[index]])
            if target is not None:
                targets[index] = target
        return targets

    @cached_property
    def relative_addresses(self) -> dict[int, int]:
        """For each `s_add_u32` that adds a literal to the result of `s_getpc_b64`, the sum.

        Compilers reach functions and constants in this way.
        """
        counter_reads = self.pieces_named("s_getpc_b64")
        additions = self.pieces_named("s_add_u32")
        addresses = {}
        for index in self.indices_of(counter_reads):
            if index + 1 == len(self.pieces) or self.pieces[index + 1] not in additions:
                continue
            word = additions[self.pieces[index + 1]]
            register = SDST.of(counter_reads[self.pieces[index]])
            if {bits.of(word) for bits in SOURCES.values()} == {register, LITERAL_FOLLOWS}:
                addresses[index + 1] = self.offsets[index + 1] + signed(LITERAL.of(word), 32)
        return addresses
