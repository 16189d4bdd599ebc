"""How the machine code of two kernels differs, as a unified diff."""

from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import count

from rapidfuzz.distance import Levenshtein

from bifconv.analysis.disassembly import disassemble_kernel
from bifconv.errors import BifError
from bifconv.model import Kernel

MOST_EDITS = 16_384
"""The time to find the fewest edits grows with their number, multiplied by that of the lines."""


def between(a: Kernel, b: Kernel) -> list[str]:
    """The lines of the diff, or one line that says why there is none."""
    try:
        old, new = disassemble_kernel(a), disassemble_kernel(b)
    except BifError as error:
        return [f"instructions not compared: {error.reason}"]
    if lines := unified_diff(old.comparable_lines(), new.comparable_lines()):
        return lines
    # Only what those lines leave out differs, such as the target of a branch.
    return unified_diff(old.exact_lines(), new.exact_lines())


def unified_diff(old: list[str], new: list[str]) -> list[str]:
    """The hunks that turn `old` into `new`."""
    lines = []
    for group in _Matcher(old, new).get_grouped_opcodes():
        hunk = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                hunk += [f" {line}" for line in old[old_start:old_end]]
            else:
                hunk += [f"-{line}" for line in old[old_start:old_end]]
                hunk += [f"+{line}" for line in new[new_start:new_end]]
        _tags, old_starts, old_ends, new_starts, new_ends = zip(*group, strict=True)
        old_range = _range(old_starts[0], old_ends[-1])
        new_range = _range(new_starts[0], new_ends[-1])
        lines += [f"@@ -{old_range} +{new_range} @@", *hunk]
    return lines


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """difflib's hunks from rapidfuzz's matches, because difflib's own search is quadratic."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        numbers = dict(zip(dict.fromkeys(old + new), count()))
        self._old = [numbers[line] for line in old]
        self._new = [numbers[line] for line in new]

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        for match in _matches(self._old, self._new):
            last = blocks[-1]
            # A run of equal lines can go on from one piece into the next.
            if (last.a + last.size, last.b + last.size) == (match.a, match.b):
                blocks[-1] = last._replace(size=last.size + match.size)
            else:
                blocks.append(match)
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: list[int], new: list[int]) -> Iterator[Match]:
    edits = Levenshtein.distance(old, new, score_cutoff=MOST_EDITS, score_hint=1)
    pieces = 1
    if edits > MOST_EDITS:
        pieces += max(len(old), len(new)) // MOST_EDITS
    for piece in range(pieces):
        old_start, old_end = len(old) * piece // pieces, len(old) * (piece + 1) // pieces
        new_start, new_end = len(new) * piece // pieces, len(new) * (piece + 1) // pieces
        steps = Levenshtein.editops(old[old_start:old_end], new[new_start:new_end], score_hint=1)
        for block in steps.as_matching_blocks():
            if block.size:
                yield Match(old_start + block.a, new_start + block.b, block.size)
