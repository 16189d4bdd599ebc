"""How ROCm loads a code object, and HIP a bundle.

Source: ROCm/clr at 050ac123367dfd45fe992d54f4b7461fd3057a32, hipamd/src/hip_code_object.cpp;
ROCm/ROCR-Runtime, runtime/hsa-runtime/loader/executable.cpp.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from bifconv.errors import RefusedError
from bifconv.formats.hsa.device import variants
from bifconv.formats.hsa.target import FEATURES, Target
from bifconv.model import Binary
from bifconv.rules.consumers.drivers import LAST
from bifconv.rules.consumers.verdict import (
    LOAD,
    RECOMPILE_IR,
    REJECT,
    UNKNOWN,
    Setting,
    Verdict,
    whole_file,
)
from bifconv.structs.elf import ET_REL

if TYPE_CHECKING:
    from bifconv.formats.bundles.bundle import Bundle, Entry
    from bifconv.formats.hsa.code_object import CodeObject


def objection(binary: Binary, setting: Setting) -> str | None:
    """Why no code object could load in this setting."""
    if setting.driver != LAST:
        return f"driver {setting.driver.name} takes BIFs, and this file needs ROCm"
    if setting.bits == 32:
        return "its code is 64-bit"
    if setting.device and setting.device.target is None:
        return f"ROCm does not drive {setting.device.name}"
    return None


def verdicts(code: "CodeObject", setting: Setting) -> list[Verdict]:
    """A code object loads whole or not at all."""
    if code.version != "1" and (code.elf.header.e_type == ET_REL or not code.elf.segments):
        return whole_file(REJECT, "it is not linked; link it with ld.lld -shared")
    target = code.target_id
    if target is None:
        return whole_file(REJECT, "it names no processor")
    device = setting.device.target if setting.device else None
    if device is None:
        if target.processor.startswith("unknown"):
            return whole_file(UNKNOWN, f"its processor is {target.processor}")
        return whole_file(LOAD, f"its code is for {target}")
    if not target.runs_on(device):
        return whole_file(REJECT, f"its code is for {target}, not {device}")
    return whole_file(LOAD, f"its code is for {target}{_conditions(target, device)}")


def _conditions(target: Target, device: Target) -> str:
    """The features that the code needs and the device leaves open."""
    needed = [
        f"{feature} {'on' if is_on else 'off'}"
        for feature in FEATURES
        if (is_on := getattr(target, feature)) is not None and getattr(device, feature) is None
    ]
    return f", so the device must have {' and '.join(needed)}" if needed else ""


def chosen_entries(bundle: "Bundle", setting: Setting) -> list["Entry"]:
    """The entries that the device may take: one for each way to set the features it leaves open.

    Without a device, these are all the entries that some device would take. Raises
    RefusedError if there is none.
    """
    if why := objection(bundle, setting):
        raise RefusedError(why)
    device = setting.device.target if setting.device else None
    if device is None:
        chosen = [entry for entry in bundle.entries if entry.is_for_hip]
        if not chosen:
            raise RefusedError("it has no hip or hipv4 entry")
        return chosen
    by_id = {}
    for variant in variants(device):
        with suppress(RefusedError):
            entry = bundle.select(str(variant))
            by_id[entry.id] = entry
    return list(by_id.values()) or [bundle.select(str(device))]


def wrong_label(entry: "Entry", code: Binary) -> str | None:
    """HIP chooses a `hipv4` entry by its ID, and ROCm then believes the code object."""
    if entry.kind == "hipv4" and entry.target and entry.target.processor != code.chip:
        return f"entry {entry.id} holds code for {code.chip}"
    return None


def without_code_object(entry: "Entry") -> Verdict:
    """The fate of a chosen entry that could not be read as a code object."""
    if entry.is_spirv:
        why = f"recent versions of HIP compile entry {entry.id} where no other fits"
        return Verdict(None, RECOMPILE_IR, why)
    return Verdict(None, REJECT, f"entry {entry.id} is not a readable code object")
