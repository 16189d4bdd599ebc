"""Saying for which drivers, or which chips, a verdict holds."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeVar

from bifconv.rules.consumers.verdict import LOAD, RECOMPILE_IL, RECOMPILE_IR, Action, Verdict

Case = TypeVar("Case")

_BETTER: dict[Action, str] = {
    LOAD: "it loads",
    RECOMPILE_IL: "its IL is recompiled",
    RECOMPILE_IR: "its IR is recompiled",
}
"""The outcomes that are worth pointing to, best first."""


def remarks(
    found: list[Verdict],
    by_case: Mapping[Case, list[Verdict]],
    describe: Callable[[tuple[Case, ...]], str],
) -> dict[str | None, str]:
    """A remark for each kernel whose action is not the same in every case."""
    describe = cache(describe)
    actions = {case: {v.kernel: v.action for v in others} for case, others in by_case.items()}
    remarked = {}
    for verdict in found:
        cases: dict[Action | None, list[Case]] = {}
        for case, by_kernel in actions.items():
            cases.setdefault(by_kernel.get(verdict.kernel), []).append(case)
        if len(cases) == 1:
            continue
        best = next((action for action in _BETTER if action in cases), verdict.action)
        if best == verdict.action:
            remarked[verdict.kernel] = f"this holds only for {describe(tuple(cases[best]))}"
        else:
            remarked[verdict.kernel] = f"{_BETTER[best]} on {describe(tuple(cases[best]))}"
    return remarked
