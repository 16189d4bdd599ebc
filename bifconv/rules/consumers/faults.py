"""What the errors in a file mean for its verdicts. A loader takes much that cannot work."""

from collections import defaultdict
from collections.abc import Sequence

from bifconv.rules import Finding
from bifconv.rules.consumers.verdict import LOAD, REJECT, Verdict

_JUDGED_BY_LOADERS = frozenset(
    (
        *("duplicate-part", "missing-part", "header-version"),
        *("section-overlap", "symbol-overlap", "symbol-bounds", "symbol-section"),
    )
)
"""Errors in the container. Each loader's model knows whether it gets past them."""


def weigh(verdicts: list[Verdict], errors: Sequence[Finding]) -> list[Verdict]:
    """Turn `load` into `reject` where an error stops the kernel from working.

    Any other hopeful verdict on a kernel with an error names that error.
    """
    if not errors:
        return verdicts
    first_of_each_code: dict[str | None, dict[str, Finding]] = defaultdict(dict)
    for error in errors:
        first_of_each_code[error.kernel].setdefault(error.code, error)
    return [
        _weigh(verdict, first_of_each_code[None] | first_of_each_code[verdict.kernel])
        for verdict in verdicts
    ]


def _weigh(verdict: Verdict, errors: dict[str, Finding]) -> Verdict:
    if verdict.is_refusal or not errors:
        return verdict
    if verdict.action == LOAD:
        for code, error in errors.items():
            if code not in _JUDGED_BY_LOADERS:
                why = f"the loader may take it, but it cannot work: {error.message} [{code}]"
                return Verdict(verdict.kernel, REJECT, why)
    return verdict.adding(f"this is in spite of the error [{', '.join(errors)}]")
