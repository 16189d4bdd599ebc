"""Follows the code from its first byte, to find what a processor can reach."""

from collections.abc import Iterator, Set
from itertools import pairwise
from typing import NamedTuple

from bifconv.isa.gcn.decoding import Groups, find_usage
from bifconv.isa.gcn.encodings import split
from bifconv.isa.gcn.forms import Form, group_by_form
from bifconv.isa.gcn.program import Program
from bifconv.isa.gcn.scalar import SDST, SOURCES, branch_distance
from bifconv.isa.listing import Flow

# s_setpc_b64 ends a function. Where it jumps to is in general not known.
_ENDS = frozenset(
    {
        "s_endpgm",
        "s_endpgm_saved",
        "s_endpgm_ordered_ps_done",
        "s_setpc_b64",
        "s_rfe_b64",
        "s_rfe_restore_b64",
    }
)
_INDIRECT = frozenset({"s_setpc_b64", "s_swappc_b64"})


class _Reach(NamedTuple):
    pieces: set[bytes]
    undecoded: int | None
    reaches_end: bool


def follow(program: Program) -> Flow:
    reach = _Walker(program, invalid=set()).walk()
    usage = find_usage(_groups_of(program, reach.pieces))
    if usage.invalid:
        # Sound code never comes here, so it is not worth looking for these in advance.
        reach = _Walker(program, usage.invalid).walk()
        usage = find_usage(_groups_of(program, reach.pieces))
    return Flow(reach.undecoded, reach.reaches_end, usage.vgprs, usage.sgprs)


def _groups_of(program: Program, pieces: set[bytes]) -> Groups:
    """The program's groups with only these pieces, which may include some that it lacks."""
    groups = {}
    for form, words in program.groups.items():
        if not pieces.issuperset(words):
            words = {piece: word for piece, word in words.items() if piece in pieces}
        groups[form] = words
    if sum(map(len, groups.values())) < len(pieces):
        return group_by_form(program.processor, pieces)
    return groups


class _Walker:
    """Visits blocks: runs of pieces in which only the last can change the flow."""

    def __init__(self, program: Program, invalid: Set[bytes]) -> None:
        self.program = program
        self.invalid = invalid
        self.control: dict[bytes, Form] = {}
        for form, words in program.groups.items():
            if _changes_flow(form):
                self.control.update(dict.fromkeys(words, form))
        self.indirect_targets = dict(_indirect_targets(program))
        starts = {0, len(program.pieces), *program.branch_targets.values()}
        starts.update(index + 1 for index in program.indices_of(self.control.keys() | invalid))
        self.blocks = {
            program.offsets[first]: (first, stop) for first, stop in pairwise(sorted(starts))
        }

    def walk(self) -> _Reach:
        reached: set[bytes] = set()
        undecoded = []
        reaches_end = False
        visited = set()
        pending = [0]
        while pending:
            start = pending.pop()
            if start in visited or not 0 <= start < len(self.program.code):
                continue
            visited.add(start)
            pieces, end = self._block_at(start)
            reached.update(pieces)
            if not pieces:
                undecoded.append(start)
            elif pieces[-1] in self.invalid:
                undecoded.append(end - len(pieces[-1]))
            else:
                successors = self._successors(pieces[-1], end)
                reaches_end = reaches_end or not successors
                pending += successors
        return _Reach(reached, min(undecoded, default=None), reaches_end)

    def _block_at(self, start: int) -> tuple[list[bytes], int]:
        """The pieces of a block and its end. There are none if the code is cut short there."""
        program = self.program
        if start in self.blocks:
            first, stop = self.blocks[start]
            return program.pieces[first:stop], program.offsets[stop]
        # Data before `start` can put the program's pieces out of step, so decode afresh.
        pieces = split(program.processor.generation, program.code[start : start + 8])[:1]
        for piece in pieces:
            if _changes_flow(form := program.form_of(piece)):
                self.control[piece] = form
        return pieces, start + sum(map(len, pieces))

    def _successors(self, piece: bytes, end: int) -> list[int]:
        """The offsets that can run after a piece that stops at `end`."""
        form = self.control.get(piece)
        if form is None:
            return [end]
        targets = []
        if form.is_branch:
            targets.append(end + branch_distance(int.from_bytes(piece, "little")))
        elif end in self.indirect_targets:
            targets.append(self.indirect_targets[end])
        if form.name not in _ENDS and form.name != "s_branch":
            targets.append(end)
        return targets


def _changes_flow(form: Form) -> bool:
    return form.is_branch or form.name in _ENDS or form.name in _INDIRECT


def _indirect_targets(program: Program) -> Iterator[tuple[int, int]]:
    """The end and the target of each jump or call to an address that was computed just before.

    The usual order is s_getpc_b64, s_add_u32, s_addc_u32, and then the jump.
    """
    for index, address in program.relative_addresses.items():
        jump = index + 2
        if (
            jump >= len(program.pieces)
            or program.form_of(program.pieces[jump]).name not in _INDIRECT
        ):
            continue
        written = SDST.of(int.from_bytes(program.pieces[index], "little"))
        read = SOURCES["ssrc0"].of(int.from_bytes(program.pieces[jump], "little"))
        # A literal that waits for a relocation leads into the addition itself.
        is_relocated = program.offsets[index] <= address < program.offsets[jump]
        if written == read and not is_relocated and 0 <= address < len(program.code):
            yield program.offsets[jump + 1], address
