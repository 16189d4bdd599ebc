"""Holding a built file to the rules: it has no error but those that its description asks for."""

from hashlib import sha256

from bifconv import rules
from bifconv.descriptions import schema
from bifconv.descriptions.build.files import has_overrides
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.formats.bif.file import Bif
from bifconv.model import Binary
from bifconv.rules import Finding
from bifconv.text import listed
from bifconv.yaml_reader import Path

REFUSING = frozenset({
    "unreadable", "section-overlap", "symbol-bounds", "symbol-overlap", "duplicate-part",
    "missing-part", "damaged-payload", "header-version", "header-mismatch", "chip-mismatch",
    "register-limit", "lds-limit", "copies-disagree", "argument-overlap", "hidden-limit",
    "missing-constants", "metadata-line", "bad-code", "no-end", "register-overrun",
})  # fmt: skip
"""The errors that stop a build. Stored descriptions rely on this list, so it never grows.

The error of a rule that is added later is a warning, until a new version of descriptions lists it.
"""
STALE = frozenset({"stale-copy", "metadata-name"})
"""The warnings that stop a build from version 2 on: an edit has left a copy of a fact behind."""

_ON_INSTRUCTIONS = frozenset({"bad-code", "no-end", "register-overrun"})
_KERNEL_KEYS = {
    "register-limit": ("vgprs", "sgprs"),
    "register-overrun": ("vgprs", "sgprs"),
    "lds-limit": ("lds", "metadata"),
    "copies-disagree": ("kernel_code", "compiler_record", "image", "metadata"),
    "stale-copy": ("metadata", "kernel_code"),
    "metadata-name": ("metadata",),
    "argument-overlap": ("args", "metadata"),
    "missing-constants": ("metadata",),
    "metadata-line": ("metadata",),
    "hidden-limit": ("metadata",),
    "header-version": ("header",),
    "header-mismatch": ("header",),
    "missing-part": ("parts", "name"),
    "bad-code": ("code",),
    "no-end": ("code",),
}
"""The keys of a kernel that are the likely cause of each finding."""


def code_digest(binary: Binary) -> str:
    """A hash of all that the rules on instructions look at."""
    digest = sha256()
    for kernel in binary.kernels:
        code = kernel.code or b""
        facts = f"{kernel.target} {kernel.vgprs} {kernel.sgprs} {len(code)}:"
        digest.update(facts.encode())
        digest.update(code)
    return digest.hexdigest()


def must_examine_code(spec: schema.AnyFile, binary: Binary) -> bool:
    """Code that is just as `dump` found it is no worse than it was."""
    if spec.unexamined_code is None or not _ON_INSTRUCTIONS.isdisjoint(spec.findings):
        return True
    return spec.unexamined_code != code_digest(binary)


def findings_of(binary: Binary, *, code: bool) -> list[Finding]:
    if binary.format == "broken":
        return [Finding("unreadable", problem) for problem in binary.problems]
    return rules.findings(binary, code=code)


def must_be_named(finding: Finding) -> bool:
    """Whether the newest version of descriptions lists such a finding under `findings`."""
    return finding.severity == "error" or finding.code in STALE


def is_exempt(spec: schema.AnyFile) -> bool:
    """Version 1 had no rules, and its way to ask for a broken file was `overrides` alone."""
    if "description_version" in spec.model_fields_set:
        return spec.description_version == 1
    return has_overrides(spec) and not spec.findings


def check(spec: schema.AnyFile, binary: Binary, found: list[Finding]) -> None:
    """Raise the mistake, if `binary` and its findings are not what `spec` asks for."""
    codes = dict.fromkeys(finding.code for finding in found)
    for position, code in enumerate(spec.findings):
        if code not in codes:
            reason = f"the file would not have {code}; its findings are: {listed(codes) or 'none'}"
            raise MistakeError(reason, "findings", position)
    if is_exempt(spec):
        return
    refusing = REFUSING | STALE if spec.description_version >= 2 else REFUSING
    errors = [f for f in found if f.code in refusing and f.code not in spec.findings]
    if errors:
        wanted = ", ".join(dict.fromkeys([*spec.findings, *(error.code for error in errors)]))
        advice = f"for a broken file on purpose, write findings: [{wanted}]"
        raise MistakeError(f"{errors[0].code}: {errors[0]} ({advice})", *_cause(spec, errors[0]))
    is_meant_to_be_sound = not (spec.findings or has_overrides(spec))
    if is_meant_to_be_sound and isinstance(spec, schema.Bif) and isinstance(binary, Bif):
        _check_chip(spec, binary)


def _check_chip(spec: schema.Bif, bif: Bif) -> None:
    """A key that names the chip in another way does not follow `chip`."""
    if spec.description_version == 1 or spec.chip is None:
        return
    inner = bif.code_object
    # With a chip id, the description says that the file names its chip in an unusual way.
    is_believed = spec.chip_id is not None and bif.chip == spec.chip.name
    if inner and inner.isa not in (None, spec.chip.isa) and not is_believed:
        raise MistakeError(
            f"the code object's ISA note is given, and is for {inner.target}", "chip"
        )
    if (inner or spec.chip_id is not None) and bif.chip not in (None, spec.chip.name):
        reason = f"by its chip_id or its compile_options, the file would be for {bif.chip}"
        raise MistakeError(reason, "chip")


def _cause(spec: schema.AnyFile, finding: Finding) -> Path:
    """The key that most likely brought a finding about."""
    if spec.overrides.model_fields_set:
        return ("overrides",)
    if finding.code == "chip-mismatch" and "chip" in spec.model_fields_set:
        return ("chip",)
    if isinstance(spec, schema.CalFile):
        return ("kernel", *_kernel_key(spec.kernel, finding))
    if not isinstance(spec, schema.Bundle):
        for position, kernel in enumerate(spec.kernels):
            if kernel.name == finding.kernel:
                return ("kernels", position, *_kernel_key(kernel, finding))
    return ()


def _kernel_key(kernel: schema.Kernel, finding: Finding) -> Path:
    keys = _KERNEL_KEYS.get(finding.code, ())
    if "sgprs" in keys:
        keys = ("sgprs",) if "SGPR" in finding.message else ("vgprs",)
    for key in keys:
        if key in kernel.model_fields_set:
            return (key,)
    return ()
