"""Converting for a consumer: what it implies for the other targets, and proof that it loads."""

from textwrap import shorten

from bifconv.conversion.target import Target
from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import chips
from bifconv.rules import Finding, findings
from bifconv.rules.consumers import AMD_RUNTIME, MULTI2SIM, amd_runtime, multi2sim
from bifconv.rules.consumers.drivers import LAST
from bifconv.rules.consumers.verdict import LOAD, RECOMPILE_IR, Setting, Verdict
from bifconv.rules.revision import Step
from bifconv.text import counted, listed

_LONGEST_REASON = 400


def complete(source: Bif, target: Target) -> Target:
    """`target`, with the version, the chip and the driver that its consumer implies."""
    # Every driver and the simulator read 2.x, if the family has it: its chip numbers never moved.
    version_2 = "2.1" if is_3x(source.version) else source.version
    if target.consumer == AMD_RUNTIME:
        driver = target.driver or LAST
        if source.family != "hsail":
            return target._replace(version=target.version or version_2, driver=driver)
        if target.version == "3.0" and target.driver is None:
            raise RefusedError("only drivers before 1912.5 read HSAIL 3.0; name one with --driver")
        return target._replace(version=target.version or driver.hsail_version, driver=driver)
    if target.consumer == MULTI2SIM:
        if source.family != "amdil":
            raise RefusedError("Multi2Sim is known to run AMDIL files only")
        if target.chip is None and source.chip in multi2sim.RELABELLED:
            target = target._replace(chip=chips.find_chip(multi2sim.RELABELLED[source.chip]))
        return target._replace(version=target.version or version_2)
    return target


def steps(source: Bif, target: Target) -> list[Step]:
    """The steps that come after the version and the chip."""
    if target.consumer == MULTI2SIM:
        from bifconv.conversion.simulator import fit_metadata

        return [fit_metadata]
    if target.consumer == AMD_RUNTIME and source.family == "amdil":
        from bifconv.conversion.metadata import render_as_text

        return [render_as_text, _use_id_of_runtime]
    return []


def _use_id_of_runtime(editor: BifEditor) -> None:
    """A chip has several ids in 3.x, and the AMDIL loader takes only one of them."""
    source = editor.source
    if is_3x(source.version) and source.gpu:
        editor.set_machine(*machines.for_gpu(source.gpu, source.version, "amdil", source.bits))


def require_loadable(result: Bif, target: Target) -> None:
    """Refuse a result of which `check` would not say that the consumer takes every kernel."""
    if target.consumer == MULTI2SIM:
        _require_simulated(result)
    elif target.consumer == AMD_RUNTIME:
        _require_loaded(result, Setting(driver=target.driver or LAST))


def _errors(result: Bif) -> list[Finding]:
    return [finding for finding in findings(result, code=True) if finding.severity == "error"]


def _require_simulated(result: Bif) -> None:
    if obstacles := list(multi2sim.file_obstacles(result)):
        raise RefusedError(f"Multi2Sim would not run it: {'; '.join(map(str, obstacles))}")
    verdicts = multi2sim.verdicts(result, Setting(), _errors(result))
    if refusals := [verdict for verdict in verdicts if verdict.action != LOAD]:
        raise _refusal("Multi2Sim", refusals, verdicts)


def _require_loaded(result: Bif, setting: Setting) -> None:
    verdicts = amd_runtime.verdicts(result, setting, _errors(result))
    who = "the last driver" if setting.driver == LAST else f"driver {setting.driver.name}"
    if refusals := [verdict for verdict in verdicts if verdict.is_refusal]:
        raise _refusal(who, refusals, verdicts)
    for verdict in verdicts:
        # The program would work, but not with the code that the file has.
        if verdict.action == RECOMPILE_IR and result.form.has_code(verdict.kernel or ""):
            raise RefusedError(f"{who} would ignore its code, and compile its IR: {verdict.reason}")


def _refusal(who: str, refusals: list[Verdict], verdicts: list[Verdict]) -> RefusedError:
    first, *more = refusals
    what = f"kernel {first.kernel}" if first.kernel else "it"
    if more:
        what += f" and {len(more):,} more"
    message = f"{who} would not run {what}: {shorten(first.reason, _LONGEST_REASON)}"
    refused = {verdict.kernel for verdict in refusals}
    if others := [v.kernel for v in verdicts if v.kernel and v.kernel not in refused]:
        message += f" (--kernel can keep the {counted(len(others), 'other')}: {listed(others)})"
    return RefusedError(message)
