"""Converting for a consumer: what it implies for the other targets, and proof that it loads."""

from bifconv.conversion.target import Target
from bifconv.errors import RefusedError
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import chips
from bifconv.rules import findings
from bifconv.rules.consumers import AMD_RUNTIME, MULTI2SIM, amd_runtime, multi2sim
from bifconv.rules.consumers.drivers import LAST
from bifconv.rules.consumers.verdict import LOAD, Setting
from bifconv.rules.revision import Step
from bifconv.text import counted, listed


def complete(source: Bif, target: Target) -> Target:
    """`target`, with the version, the chip and the driver that its consumer implies."""
    # Every driver and the simulator read 2.x, if the family has it: its chip numbers never moved.
    version_2 = "2.1" if is_3x(source.version) else source.version
    if target.consumer == AMD_RUNTIME:
        driver = target.driver or LAST
        version = driver.hsail_version if source.family == "hsail" else version_2
        return target._replace(version=target.version or version, driver=driver)
    if target.consumer == MULTI2SIM:
        if source.family != "amdil":
            raise RefusedError("Multi2Sim is known to run AMDIL files only")
        chip = target.chip or source.gpu
        if chip and chip.name in multi2sim.RELABELLED:
            target = target._replace(chip=chips.find_chip(multi2sim.RELABELLED[chip.name]))
        return target._replace(version=target.version or version_2)
    return target


def steps(target: Target) -> list[Step]:
    """The steps that come after the version and the chip."""
    if target.consumer == MULTI2SIM:
        from bifconv.conversion.simulator import fit_metadata

        return [fit_metadata]
    if target.consumer == AMD_RUNTIME:
        from bifconv.conversion.metadata import render_as_text

        return [render_as_text]
    return []


def require_loadable(result: Bif, target: Target) -> None:
    """Refuse a result of which `check` would not say that the consumer takes every kernel."""
    if target.consumer is None:
        return
    errors = [finding for finding in findings(result) if finding.severity == "error"]
    if target.consumer == MULTI2SIM:
        verdicts = multi2sim.verdicts(result, Setting(), errors)
        refusals = [verdict for verdict in verdicts if verdict.action != LOAD]
    else:
        verdicts = amd_runtime.verdicts(result, Setting(driver=target.driver or LAST), errors)
        refusals = [verdict for verdict in verdicts if verdict.is_refusal]
    if not refusals:
        return
    first = refusals[0]
    what = f"kernel {first.kernel}" if first.kernel else "it"
    if len(refusals) > 1:
        what += f" and {len(refusals) - 1:,} more"
    message = f"{target.consumer} would not run {what}: {first.reason}"
    refused = {verdict.kernel for verdict in refusals}
    if others := [v.kernel for v in verdicts if v.kernel and v.kernel not in refused]:
        message += f" (--kernel keeps the {counted(len(others), 'other')}: {listed(others)})"
    raise RefusedError(message)
