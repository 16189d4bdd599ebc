"""The question that every loader's model is asked, and its answer."""

from typing import Final, Literal, NamedTuple

from bifconv.model import Binary
from bifconv.model.chips import Chip
from bifconv.rules.consumers.devices import Device
from bifconv.rules.consumers.drivers import LAST, Driver
from bifconv.structs.kernel_header import KernelHeader

Action = Literal["load", "recompile-il", "recompile-ir", "skip", "reject", "unknown"]
LOAD: Final = "load"
RECOMPILE_IL: Final = "recompile-il"
RECOMPILE_IR: Final = "recompile-ir"
SKIP: Final = "skip"
REJECT: Final = "reject"
UNKNOWN: Final = "unknown"


class Setting(NamedTuple):
    """Where a file is to be loaded. What is None is the file's own."""

    device: Device | None = None
    driver: Driver = LAST
    bits: int | None = None
    debug_il: bool = False
    """Whether the program is built with `-use-debugil`."""
    trusts_payloads: bool = False
    """Whether to take images, headers and IL as sound, and judge by names and sizes alone."""

    def chip(self, own: Chip | None) -> Chip | None:
        """The chip to judge a file on, if the file is made for `own`."""
        if self.device is None or own in self.device.chips:
            return own
        return self.device.chip


class Verdict(NamedTuple):
    """The fate of one kernel or, where `kernel` is None, of the whole file."""

    kernel: str | None
    action: Action
    reason: str
    header: KernelHeader | None = None
    """The header that the runtime would derive for a kernel with IL."""

    @property
    def is_refusal(self) -> bool:
        """Whether the kernel is known to be of no use."""
        return self.action in (SKIP, REJECT)

    def adding(self, remark: str) -> "Verdict":
        """The same verdict with a longer reason."""
        return Verdict(self.kernel, self.action, f"{self.reason}; {remark}", self.header)


def whole_file(action: Action, reason: str) -> list[Verdict]:
    """One fate for everything in the file."""
    return [Verdict(None, action, reason)]


def for_each_kernel(binary: Binary, verdicts: list[Verdict]) -> list[Verdict]:
    """`verdicts`, with one on the whole file repeated for each kernel that the file has."""
    first = verdicts[0]
    if first.kernel is not None:
        return verdicts
    names = dict.fromkeys(kernel.name for kernel in binary.kernels)
    return [Verdict(name, first.action, first.reason) for name in names] or verdicts
