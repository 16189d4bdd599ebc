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


def remark(
    found: list[Verdict],
    by_case: Mapping[Case, list[Verdict]],
    describe: Callable[[tuple[Case, ...]], str],
) -> list[Verdict]:
    """`found`, with a remark on each kernel whose action is not the same in every case."""
    describe = cache(describe)
    actions = {case: {v.kernel: v.action for v in others} for case, others in by_case.items()}
    remarked = []
    for verdict in found:
        cases: dict[Action | None, list[Case]] = {}
        for case, by_kernel in actions.items():
            cases.setdefault(by_kernel.get(verdict.kernel), []).append(case)
        best = next((action for action in _BETTER if action in cases), verdict.action)
        where = describe(tuple(cases[best]))
        if len(cases) == 1:
            remarked.append(verdict)
        elif best == verdict.action:
            remarked.append(verdict.adding(f"this holds only for {where}"))
        else:
            remarked.append(verdict.adding(f"{_BETTER[best]} on {where}"))
    return remarked
