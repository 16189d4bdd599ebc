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
    describe: Callable[[list[Case]], str],
) -> list[Verdict]:
    """`found`, with a remark on each kernel whose action is not the same in every case."""
    actions = [{v.kernel: v.action for v in others} for others in by_case.values()]

    @cache
    def words(own: Action, in_each_case: tuple[Action | None, ...]) -> str:
        if len(set(in_each_case)) == 1:
            return ""
        best = next((action for action in _BETTER if action in in_each_case), own)
        pairs = zip(by_case, in_each_case, strict=True)
        where = describe([case for case, action in pairs if action == best])
        if best == own:
            return f"this holds only for {where}"
        return f"{_BETTER[best]} on {where}"

    remarked = []
    for verdict in found:
        text = words(verdict.action, tuple([known.get(verdict.kernel) for known in actions]))
        remarked.append(verdict.adding(text) if text else verdict)
    return remarked
