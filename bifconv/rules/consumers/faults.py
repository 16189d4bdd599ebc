"""What the errors in a file mean for its verdicts. A loader takes much that cannot work."""

from collections import defaultdict
from collections.abc import Sequence

from bifconv.rules import Finding
from bifconv.rules.consumers.verdict import LOAD, REJECT, Verdict

_UNNOTICED = ("duplicate-part", "section-overlap", "symbol-overlap", "symbol-bounds")
"""Errors in the container, which do no harm once a loader has found the parts that it needs."""


def weigh(
    verdicts: list[Verdict], errors: Sequence[Finding], survives: tuple[str, ...] = ()
) -> list[Verdict]:
    """Turn `load` into `reject` where an error stops the kernel from working.

    Every error does, but those in the container and those that the loader `survives`. Any
    hopeful verdict that is left beside an error names that error.
    """
    if not errors:
        return verdicts
    first_of_each_code: dict[str | None, dict[str, Finding]] = defaultdict(dict)
    for error in errors:
        first_of_each_code[error.kernel].setdefault(error.code, error)
    harmless = (*_UNNOTICED, *survives)
    return [
        _weigh(verdict, first_of_each_code[None] | first_of_each_code[verdict.kernel], harmless)
        for verdict in verdicts
    ]


def _weigh(verdict: Verdict, errors: dict[str, Finding], harmless: tuple[str, ...]) -> Verdict:
    if verdict.is_refusal or not errors:
        return verdict
    if verdict.action == LOAD:
        for code, error in errors.items():
            if code not in harmless:
                why = f"the loader may take it, but it cannot work: {error.message} [{code}]"
                return Verdict(verdict.kernel, REJECT, why)
    return verdict.adding(f"this is in spite of the error [{', '.join(errors)}]")
