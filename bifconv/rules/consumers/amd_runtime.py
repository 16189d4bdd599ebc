"""AMD's runtimes as one consumer: which loader gets a file, and for whom its verdicts hold.

These are models of the source that each loader's module names. No driver has confirmed them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bifconv import rules
from bifconv.errors import RefusedError
from bifconv.formats.bif.file import Bif
from bifconv.model import Binary
from bifconv.rules import Finding
from bifconv.rules.consumers import amdil, cpu, drivers, faults, hip, hsail, opencl, scope
from bifconv.rules.consumers.verdict import (
    RECOMPILE_IL,
    RECOMPILE_IR,
    REJECT,
    Setting,
    Verdict,
    for_each_kernel,
    whole_file,
)

if TYPE_CHECKING:
    from bifconv.formats.bundles.bundle import Bundle

WHOLE_PROGRAM = "the program"
"""In `usable_kernels`: a driver would build the program again, with all the kernels that it has."""


class Loader(NamedTuple):
    """The model for one kind of file."""

    verdicts: Callable[[Any, Setting], list[Verdict]]
    objection: Callable[[Any, Setting], str | None] = lambda binary, setting: None
    """Why the runtime would not even hand the file to this loader."""
    depends_on_driver: Callable[[Any], bool] = lambda binary: False
    survived_errors: tuple[str, ...] = ()
    """The codes of findings that do not stop a kernel from working under this loader."""

    def run(self, binary: Binary, setting: Setting) -> list[Verdict]:
        """A verdict for each kernel, or one for the whole file."""
        if why := self.objection(binary, setting):
            return whole_file(REJECT, why)
        return self.verdicts(binary, setting)


LOADERS = {
    ("bif", "amdil"): Loader(
        amdil.verdicts, opencl.gpu_objection, amdil.depends_on_driver, amdil.SURVIVED_ERRORS
    ),
    ("bif", "hsail"): Loader(
        hsail.verdicts, opencl.gpu_objection, lambda bif: True, hsail.SURVIVED_ERRORS
    ),
    ("bif", "cpu"): Loader(cpu.verdicts, opencl.objection),
    ("cal", "amdil"): Loader(opencl.cal_verdicts),
    ("code-object", "hsa"): Loader(hip.verdicts, hip.objection),
}
"""By format and family. Bundles and host programs have none: their code objects are loaded."""


def verdicts(binary: Binary, setting: Setting, errors: Sequence[Finding]) -> list[Verdict]:
    """What would become of each kernel of a file that has these errors."""
    loader = LOADERS.get((binary.format, binary.family))
    if loader is None:
        return list(_in_container(binary, setting, has_errors=bool(errors)))

    def judge(setting: Setting) -> list[Verdict]:
        found = for_each_kernel(binary, loader.run(binary, setting))
        return faults.weigh(found, errors, loader.survived_errors)

    found = judge(setting)
    if loader.depends_on_driver(binary):
        by_driver = dict.fromkeys(drivers.DRIVERS, found)
        for driver in drivers.DRIVERS:
            if not driver.loads_like(setting.driver):
                by_driver[driver] = judge(setting._replace(driver=driver))
        found = scope.remark(found, by_driver, drivers.describe)
    if (device := setting.device) and len(device.chips) > 1:
        by_chip = {
            chip.name: judge(setting._replace(device=device._replace(chips=(chip,))))
            for chip in device.chips
        }
        found = scope.remark(found, by_chip, ", ".join)
    return found


def _in_container(binary: Any, setting: Setting, has_errors: bool) -> Iterator[Verdict]:
    """A host program needs every one of its bundles."""
    if binary.format == "bundle":
        yield from _in_bundle(binary, setting, has_errors)
        return
    for label, bundle in binary.members:
        for verdict in _in_bundle(bundle, setting, has_errors):
            yield verdict._replace(reason=f"{label}: {verdict.reason}")


def _in_bundle(bundle: "Bundle", setting: Setting, has_errors: bool) -> Iterator[Verdict]:
    try:
        entries = hip.chosen_entries(bundle, setting)
    except RefusedError as error:
        yield from for_each_kernel(bundle, whole_file(REJECT, error.reason))
        return
    members = dict(bundle.members)
    for entry in entries:
        member = members.get(entry.id)
        if member is None:
            yield hip.without_code_object(entry)
        elif why := hip.wrong_label(entry, member):
            yield from for_each_kernel(member, whole_file(REJECT, why))
        else:
            for verdict in _in_entry(member, setting, has_errors):
                yield verdict._replace(reason=f"from entry {entry.id}: {verdict.reason}")


def _in_entry(member: Binary, setting: Setting, has_errors: bool) -> list[Verdict]:
    """An error in another entry does no harm, so the chosen one is examined alone."""
    if not has_errors:
        return verdicts(member, setting, [])
    if errors := [f for f in rules.findings(member, code=True) if f.severity == "error"]:
        return verdicts(member, setting, errors)
    return [v.adding("the errors are not in this entry") for v in verdicts(member, setting, [])]


def usable_kernels(bif: Bif, *, trust_payloads: bool = False) -> set[str]:
    """The kernels that at least one driver would load or recompile on the file's own device.

    The caller may give any options: `-use-debugil`, or `-cl-std=CL2.0`. A kernel counts unless it
    is known to be skipped or rejected; what `rules.findings` would say of it is not asked.

    `WHOLE_PROGRAM` is in the set where a driver would build the whole program from its IR or
    BRIG, or where only its debug IL can give a kernel.
    """
    loader = LOADERS[bif.format, bif.family]
    candidates = drivers.DRIVERS if loader.depends_on_driver(bif) else (drivers.LAST,)
    settings = [Setting(driver=d, trusts_payloads=trust_payloads) for d in reversed(candidates)]
    if bif.elf.size_of(amdil.DEBUG_SECTION):
        settings += [setting._replace(debug_il=True) for setting in settings]
    usable: set[str] = set()
    for setting in settings:
        found = loader.run(bif, setting)
        more = _usable(bif, found) - usable
        if more and setting.debug_il:
            more.add(WHOLE_PROGRAM)
        usable |= more
        if not any(verdict.is_refusal for verdict in found):
            break
    return usable


def _usable(bif: Bif, found: list[Verdict]) -> set[str]:
    first = found[0]
    if first.kernel is None and first.action in (RECOMPILE_IL, RECOMPILE_IR):
        return {WHOLE_PROGRAM, *opencl.kernel_names(bif)}
    return {v.kernel for v in found if v.kernel is not None and not v.is_refusal}
