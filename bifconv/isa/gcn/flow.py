"""Follows the code from its first byte, to find what a processor can reach."""

from functools import reduce
from itertools import pairwise
from operator import or_

from bifconv.isa.gcn import usage
from bifconv.isa.gcn.decoder import Control
from bifconv.isa.gcn.program import Program
from bifconv.isa.gcn.scalar import SDST, SOURCES
from bifconv.isa.listing import Flow


def follow(program: Program[int]) -> Flow:
    walk = _Walk(program)
    registers = usage.count_registers(walk.use)
    undecoded = min(walk.undecoded, default=None)
    return Flow(undecoded, walk.reaches_end, registers.vgprs, registers.sgprs)


class _Walk:
    """Visits blocks: runs of pieces in which only the last can change the flow."""

    def __init__(self, program: Program[int]) -> None:
        self.program = program
        self.use = 0
        self.undecoded: list[int] = []
        self.reaches_end = False
        starts = {0, len(program.pieces), *program.branch_targets.values()}
        starts.update([index + 1 for index in program.control])
        self._blocks = {
            program.offsets[first]: (first, stop) for first, stop in pairwise(sorted(starts))
        }
        self._indirect_targets = _indirect_targets(program)
        self._pending = [0]
        visited = set()
        while self._pending:
            start = self._pending.pop()
            if start not in visited:
                visited.add(start)
                self._visit(start)

    def _visit(self, start: int) -> None:
        program = self.program
        if start in self._blocks:
            first, stop = self._blocks[start]
            pieces, uses = program.pieces[first:stop], program.decoded[first:stop]
            end = program.offsets[stop]
        elif 0 <= start < len(program.code):
            # Data before `start` can put the program's pieces out of step, so decode afresh.
            pieces = program.decoder.split(program.code[start : start + 8])[:1]
            uses = program.decoder.uses(pieces) or [usage.NO_INSTRUCTION]
            end = start + sum(map(len, pieces))
        else:
            return
        use = reduce(or_, uses, self.use)
        if use == usage.NO_INSTRUCTION:
            count = uses.index(usage.NO_INSTRUCTION)
            self.use = reduce(or_, uses[:count], self.use)
            self.undecoded.append(start + sum(map(len, pieces[:count])))
        else:
            self.use = use
            self._leave(program.decoder.controls.get(pieces[-1]), end)

    def _leave(self, control: Control | None, end: int) -> None:
        """Go on from the last piece of a block, which stops at `end`."""
        if control is None or control.continues:
            self._pending.append(end)
        if control is None:
            return
        if control.distance is not None:
            self._pending.append(end + control.distance)
        elif end in self._indirect_targets:
            self._pending.append(self._indirect_targets[end])
        elif not control.continues:
            self.reaches_end = True


def _indirect_targets(program: Program[int]) -> dict[int, int]:
    """For each jump or call to an address that was computed just before, its end and its target.

    The usual order is s_getpc_b64, s_add_u32, s_addc_u32, and then the jump.
    """
    targets = {}
    for addition, address in program.relative_addresses().items():
        jump = addition + 2
        if program.name_at(jump) not in ("s_setpc_b64", "s_swappc_b64"):
            continue
        written = SDST.of(program.word_at(addition))
        read = SOURCES["ssrc0"].of(program.word_at(jump))
        # A literal that waits for a relocation leads into the additions themselves.
        is_relocated = program.offsets[addition] <= address < program.offsets[jump]
        is_word = address % 4 == 0 and 0 <= address < len(program.code)
        if written == read and is_word and not is_relocated:
            targets[program.offsets[jump + 1]] = address
    return targets
