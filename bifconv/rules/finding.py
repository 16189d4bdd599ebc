"""A fault in a binary, and the list of all the kinds of fault."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from bifconv.errors import UsageError
from bifconv.text import fold, nearest, split_commas

Severity = Literal["error", "warning"]

SEVERITIES: dict[str, Severity] = {
    "unreadable": "error",
    "section-overlap": "error",
    "symbol-bounds": "error",
    "symbol-overlap": "error",
    "duplicate-part": "error",
    "missing-part": "error",
    "missing-constants": "error",
    "damaged-payload": "error",
    "metadata-line": "error",
    "argument-overlap": "error",
    "hidden-limit": "error",
    "register-limit": "error",
    "lds-limit": "error",
    "header-version": "error",
    "header-mismatch": "error",
    "chip-mismatch": "error",
    "copies-disagree": "error",
    "bad-code": "error",
    "no-end": "error",
    "register-overrun": "error",
    "symbol-section": "warning",
    "unknown-device": "warning",
    "metadata-name": "warning",
    "hidden-count": "warning",
    "duplicate-id": "warning",
    "stale-copy": "warning",
}
"""An error stops a file from working, and a warning does not. docs/rules.md explains each."""


class Finding(NamedTuple):
    """One fault."""

    code: str
    message: str
    kernel: str | None = None

    @property
    def severity(self) -> Severity:
        return SEVERITIES[self.code]

    def __str__(self) -> str:
        return f"kernel {self.kernel}: {self.message}" if self.kernel else self.message


def parse_codes(codes: str | Iterable[str] | None) -> set[str]:
    """The findings that a person means by a list such as `no-end, bad-code`."""
    known = {fold(code): code for code in SEVERITIES}
    wanted = set()
    for word in split_commas(codes or ()):
        if fold(word) not in known:
            raise UsageError(
                f"unknown finding {word!r}; the nearest is {nearest(word, SEVERITIES)}"
            )
        wanted.add(known[fold(word)])
    return wanted
