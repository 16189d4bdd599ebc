"""Whether a binary is sound, and what a consumer would do with it."""

from contextlib import suppress
from typing import Any, NamedTuple

from bifconv import rules
from bifconv.errors import UsageError
from bifconv.formats.hsa.target import parse_device
from bifconv.model import Binary, chips
from bifconv.rules import Finding
from bifconv.rules.consumers import amd_runtime, multi2sim
from bifconv.rules.consumers.verdict import REJECT, SKIP, Verdict
from bifconv.structs.kernel_header import WORDS
from bifconv.text import fold, nearest

CHECK_VERSION = 1
CONSUMERS = ("amd-runtime", "multi2sim")
CAVEAT = "Verdicts come from a model of published source; no driver or simulator was run."


class CheckResult(NamedTuple):
    """Faults in the structure, and a verdict for each kernel."""

    findings: list[Finding]
    consumer: str
    device: str | None
    verdicts: list[Verdict]

    @property
    def errors(self) -> list[Finding]:
        """The findings that are not mere warnings."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        """No error, and no kernel that the consumer would skip or reject."""
        return not self.errors and all(v.action not in (SKIP, REJECT) for v in self.verdicts)

    def to_dict(self, path: str | None) -> dict[str, Any]:
        """The object that `bifconv check --json` prints."""
        return {
            "check_version": CHECK_VERSION,
            "path": path,
            "ok": self.ok,
            "findings": [
                {"severity": f.severity, "code": f.code, "kernel": f.kernel, "message": f.message}
                for f in self.findings
            ],
            "consumer": self.consumer,
            "device": self.device,
            "verdicts": [
                {
                    "kernel": kernel,
                    "action": action,
                    "reason": reason,
                    "header": header and dict(zip(WORDS, header, strict=False)),
                }
                for kernel, action, reason, header in self.verdicts
            ],
            "caveat": CAVEAT,
        }


def parse_consumer(name: str) -> str:
    """The consumer that a person means."""
    for consumer in CONSUMERS:
        if fold(name) == fold(consumer):
            return consumer
    raise UsageError(f"unknown consumer {name!r}; choose one of {', '.join(CONSUMERS)}")


def parse_any_device(name: str) -> str:
    """A chip, an HSA target ID or a list of x86 features, in its usual spelling."""
    if ":" in name:
        return str(parse_device(name))
    with suppress(UsageError):
        return chips.find_chip(name).name
    with suppress(UsageError):
        return str(parse_device(name))
    with suppress(UsageError):
        return "+".join(("x86", *chips.feature_names(chips.feature_mask(name))))
    known = (*(chip.name for chip in chips.CHIPS), *chips.PROCESSORS, *chips.CPU_FEATURES)
    raise UsageError(f"unknown device {name!r}; the nearest is {nearest(name, known)}")


def check(
    binary: Binary,
    *,
    device: str | None = None,
    consumer: str = "amd-runtime",
    debug_il: bool = False,
    bits: int | None = None,
) -> CheckResult:
    """Check a binary's structure, then model what `consumer` would do with each kernel.

    `device` is a chip, an HSA target ID, or x86 features such as `sse2,avx`; `bits` is the
    bitness of the process. Both default to the file's own. `debug_il` models `-use-debugil`.
    """
    consumer = parse_consumer(consumer)
    device = parse_any_device(device) if device else None
    if consumer == "multi2sim":
        verdicts = multi2sim.verdicts(binary)
    else:
        verdicts = amd_runtime.verdicts(binary, device, debug_il, bits)
    return CheckResult(rules.findings(binary), consumer, device or binary.chip, verdicts)
