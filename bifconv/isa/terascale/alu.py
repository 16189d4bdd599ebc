"""ALU clauses: groups of up to five instructions, each group followed by its literals."""

import struct
from contextlib import suppress
from functools import lru_cache, partial

from bifconv.isa.terascale.alu_forms import LOW_FLAGS, OP3_BITS, find_form
from bifconv.isa.terascale.alu_operands import SOURCE_BITS
from bifconv.isa.terascale.rows import Row, undecoded
from bifconv.isa.terascale.sources import LAST, SourceReader

_UNIT_WORDS = struct.Struct("<II")
_WITHOUT_THIRD_SOURCE = 0xFFFFE000


class AluDecoder:
    def __init__(self, generation: str) -> None:
        self._generation = generation
        # Whole instructions seldom repeat, but their forms and their sources do.
        self._find_form = lru_cache(maxsize=16384)(partial(find_form, generation))
        self._known_sources = [""] * (SOURCE_BITS + 1)

    def decode(self, clause: bytes) -> list[Row]:
        """One row for each unit of a clause."""
        rows: list[Row] = []
        units = list(_UNIT_WORDS.iter_unpack(clause))
        decoded = self._add_groups(rows, units)
        if decoded < len(units):
            # This group has no last instruction, or lacks its literals.
            rows[decoded:] = [undecoded(_UNIT_WORDS.pack(*words)) for words in units[decoded:]]
        return rows

    def _add_groups(self, rows: list[Row], units: list[tuple[int, int]]) -> int:
        """Add rows, and return how many of them belong to whole groups."""
        find, known = self._find_form, self._known_sources
        reader = SourceReader(self._generation, known, units, rows)
        read = reader.read
        remaining = iter(units)
        taken = ""
        decoded = 0
        with suppress(IndexError):
            for low, high in remaining:
                form_bits = high & _WITHOUT_THIRD_SOURCE if high & OP3_BITS else high
                form = find(form_bits)
                if form and (form.slot in taken or low & LOW_FLAGS):
                    form = find(form_bits, low & LOW_FLAGS, form.slot in taken)
                if form is None or form.slot in taken:
                    rows.append(undecoded(_UNIT_WORDS.pack(low, high)))
                else:
                    # Most instructions take one of the first three ways, which are much quicker.
                    first, second = low & SOURCE_BITS, low >> 13 & SOURCE_BITS
                    sources: tuple[str, ...]
                    if form.plain_sources == 2:
                        sources = known[first] or read(first), known[second] or read(second)
                    elif form.plain_sources == 1:
                        sources = (known[first] or read(first),)
                    elif form.plain_sources == 3:
                        third = high & SOURCE_BITS
                        sources = (
                            known[first] or read(first),
                            known[second] or read(second),
                            known[third] or read(third),
                        )
                    else:
                        sources = reader.read_all(form.opcode, low, high)
                    rows.append((not taken, form, sources))
                    taken += form.slot
                if low >= LAST:
                    if reader.literals_used:
                        reader.add_literals(remaining)
                    taken, decoded = "", len(rows)
        return decoded
