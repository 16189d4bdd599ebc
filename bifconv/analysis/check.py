"""Whether a binary is sound, and what a consumer would do with it."""

from typing import NamedTuple, NotRequired, TypedDict

from bifconv import rules
from bifconv.errors import UsageError
from bifconv.formats.loading import Source, load
from bifconv.rules import Finding, instructions
from bifconv.rules.consumers import Consumer, amd_runtime, multi2sim, parse_consumer
from bifconv.rules.consumers.devices import Device, parse_device
from bifconv.rules.consumers.drivers import LAST, Driver, parse_driver
from bifconv.rules.consumers.verdict import Action, Setting, Verdict
from bifconv.structs.kernel_header import WORDS

CHECK_VERSION = 1
CAVEAT = "Verdicts come from a model of published source; no driver or simulator was run."

_MODELS = {"amd-runtime": amd_runtime.verdicts, "multi2sim": multi2sim.verdicts}


class FindingDict(TypedDict):
    """A finding, as JSON."""

    severity: str
    code: str
    kernel: str | None
    message: str


class VerdictDict(TypedDict):
    """A verdict, as JSON."""

    kernel: str | None
    action: Action
    reason: str
    header: dict[str, int] | None


class CheckDict(TypedDict):
    """One line of `bifconv check --json`, as `schemas/check.schema.json` describes it."""

    check_version: int
    path: str | None
    ok: bool
    findings: list[FindingDict]
    consumer: Consumer
    device: str | None
    driver: NotRequired[str]
    unexamined: NotRequired[list[str]]
    verdicts: list[VerdictDict]
    caveat: str


class CheckResult(NamedTuple):
    """Faults in the structure, and a verdict for each kernel."""

    findings: list[Finding]
    consumer: Consumer
    device: str | None
    verdicts: list[Verdict]
    driver: str | None = None
    """The driver, if one was named."""
    unexamined: tuple[str, ...] = ()
    """The kernels whose code is for a processor that bifconv does not decode."""

    @property
    def errors(self) -> list[Finding]:
        """The findings that are not mere warnings."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        """No error, and no kernel that the consumer would skip or reject."""
        return not self.errors and not any(verdict.is_refusal for verdict in self.verdicts)

    def to_dict(self, path: str | None = None) -> CheckDict:
        """The object that `bifconv check --json` prints."""
        result: CheckDict = {
            "check_version": CHECK_VERSION,
            "path": path,
            "ok": self.ok,
            "findings": [
                {"severity": f.severity, "code": f.code, "kernel": f.kernel, "message": f.message}
                for f in self.findings
            ],
            "consumer": self.consumer,
            "device": self.device,
            "verdicts": [_verdict_dict(verdict) for verdict in self.verdicts],
            "caveat": CAVEAT,
        }
        if self.driver:
            result["driver"] = self.driver
        if self.unexamined:
            result["unexamined"] = list(self.unexamined)
        return result


def _verdict_dict(verdict: Verdict) -> VerdictDict:
    header = None
    if verdict.header:
        header = {word: getattr(verdict.header, word) for word in WORDS}
    return {
        "kernel": verdict.kernel,
        "action": verdict.action,
        "reason": verdict.reason,
        "header": header,
    }


class Question(NamedTuple):
    """The options of `check`, understood once for any number of files."""

    consumer: Consumer
    setting: Setting

    @classmethod
    def parse(
        cls,
        consumer: str,
        device: str | Device | None,
        driver: str | float | Driver | None,
        bits: int | None,
        debug_il: bool,
    ) -> "Question":
        """Raises UsageError for options that make no sense, alone or together."""
        if bits not in (None, 32, 64):
            raise UsageError(f"bits must be 32 or 64, not {bits!r}")
        meant = parse_device(device) if device else None
        question = cls(
            parse_consumer(consumer), Setting(meant, parse_driver(driver), bits, debug_il)
        )
        if question.consumer == "multi2sim":
            multi2sim.require_setting(question.setting)
        return question

    def answer(self, source: Source) -> CheckResult:
        """Check one file."""
        binary = load(source)
        result = self.without_verdicts(rules.findings(binary, code=True))
        verdicts = _MODELS[self.consumer](binary, self.setting, result.errors)
        unexamined = (k.name for k in binary.kernels if instructions.is_unexamined(binary, k))
        return result._replace(
            device=result.device or binary.chip,
            verdicts=verdicts,
            unexamined=tuple(dict.fromkeys(unexamined)),
        )

    def without_verdicts(self, findings: list[Finding]) -> CheckResult:
        """The result for a file of which only these findings are known."""
        device, driver = self.setting.device, self.setting.driver
        device_name = device.name if device else None
        driver_name = None if driver == LAST else driver.name
        return CheckResult(findings, self.consumer, device_name, [], driver_name)


def check(
    binary: Source,
    *,
    device: str | None = None,
    consumer: str = "amd-runtime",
    driver: str | float | None = None,
    debug_il: bool = False,
    bits: int | None = None,
) -> CheckResult:
    """Check a binary's structure, then model what `consumer` would do with each kernel.

    `device` is a chip, a processor, an HSA target ID, or x86 features such as `sse2,avx`; `bits`
    is the bitness of the process. Both default to the file's own. `driver` is a number such as
    `1912.5`, and defaults to the last. `debug_il` models `-use-debugil`.
    """
    return Question.parse(consumer, device, driver, bits, debug_il).answer(binary)
