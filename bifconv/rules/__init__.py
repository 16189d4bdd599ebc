"""What makes a file sound. `check` reports these rules, and everything that writes obeys them."""

import re
from collections.abc import Iterable, Iterator

from bifconv.formats.bif.families.form import OUTSIDE
from bifconv.formats.bif.file import Bif
from bifconv.model import Binary, Kernel
from bifconv.rules import container, copies, instructions, interface, resources, successors
from bifconv.rules.finding import SEVERITIES, Finding

__all__ = ["SEVERITIES", "Finding", "findings", "kernel_findings"]

_LONGEST_LABELS = 300


def findings(binary: Binary, *, code: bool = False) -> list[Finding]:
    """Every fault: first those of the file, then each kernel's.

    The instructions are decoded and examined only with `code`.
    """
    found = list(container.findings(binary)) if isinstance(binary, Bif) else []
    found += kernel_findings(binary, binary.kernels)
    if code:
        for kernel in binary.kernels:
            found += instructions.findings(binary, kernel)
    return found


def kernel_findings(binary: Binary, kernels: Iterable[Kernel]) -> Iterator[Finding]:
    """The faults that show when the payloads of `kernels`, and what they share, are decoded."""
    problems = binary.problems
    for problem in problems:
        yield Finding("damaged-payload", problem)
    yield from successors.findings(binary)
    if isinstance(binary, Bif):
        yield from copies.of_program(binary)
        yield from interface.duplicate_ids(binary)
    # A kernel repeats the problems of what it shares with others, and of symbols out of bounds.
    reported = {clause for problem in problems for clause in _without_labels(problem)}
    for kernel in kernels:
        for problem in kernel.problems:
            if problem not in reported and OUTSIDE not in problem:
                yield Finding("damaged-payload", problem, kernel.name)
        yield from interface.findings(binary, kernel)
        yield from resources.findings(binary, kernel)
        yield from copies.of_kernel(binary, kernel)


def _without_labels(problem: str) -> list[str]:
    """A member's problem is its container's too, with labels put before it."""
    starts = [match.end() for match in re.finditer(": ", problem[:_LONGEST_LABELS])]
    return [problem[start:] for start in (0, *starts)]
