"""What a consumer would do with a kernel."""

from typing import NamedTuple

from bifconv.model import Binary
from bifconv.structs.kernel_header import KernelHeader

LOAD, RECOMPILE_IL, RECOMPILE_IR = "load", "recompile-il", "recompile-ir"
SKIP, REJECT, UNKNOWN = "skip", "reject", "unknown"


class Verdict(NamedTuple):
    """The fate of one kernel or, where `kernel` is None, of a file that has none."""

    kernel: str | None
    action: str
    """load, recompile-il, recompile-ir, skip, reject, or unknown where there is no model."""
    reason: str
    header: KernelHeader | None = None
    """The header that a recompilation from IL would derive."""


def for_all(binary: Binary, action: str, reason: str) -> list[Verdict]:
    """One fate for the whole file."""
    names: list[str | None] = list(dict.fromkeys(kernel.name for kernel in binary.kernels))
    return [Verdict(name, action, reason) for name in names or [None]]
