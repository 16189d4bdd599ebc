"""Rules on code objects, alone or inside a BIF, and on the bundles that hold them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from bifconv.formats.bif.file import Bif
from bifconv.model import Binary
from bifconv.rules.container import overlapping_sections
from bifconv.rules.finding import Finding

if TYPE_CHECKING:
    from bifconv.formats.bundles.bundle import Bundle
    from bifconv.formats.hsa.code_object import CodeObject


def findings(binary: Binary) -> Iterator[Finding]:
    # Formats are told by name, so that checking a BIF does not import MessagePack and zstd.
    if isinstance(binary, Bif) and binary.code_object:
        yield from _code_object(binary.code_object)
    elif binary.format == "code-object":
        yield from _code_object(cast("CodeObject", binary))
    elif binary.format == "bundle":
        yield from _bundle(cast("Bundle", binary))
    for label, member in binary.members:
        for finding in findings(member):
            yield finding._replace(message=f"{label}: {finding.message}")


def _code_object(code_object: "CodeObject") -> Iterator[Finding]:
    yield from overlapping_sections(code_object.elf)
    for name in code_object.undefined_kernels:
        yield Finding("missing-part", "the metadata describes it, but no symbol defines it", name)
    seen = set()
    for name in code_object.kernel_names():
        if name in seen:
            yield Finding("duplicate-part", "two symbols define it", name)
        seen.add(name)
    # Before version 3 there are no descriptors, and so no reason to copy every kernel here.
    if code_object.version in ("1", "2"):
        return
    for kernel in code_object.kernels:
        if "descriptor" in kernel.parts and kernel.code is None and not kernel.problems:
            yield Finding("missing-part", "it has a descriptor but no function", kernel.name)


def _bundle(bundle: "Bundle") -> Iterator[Finding]:
    members = dict(bundle.members)
    for entry in bundle.entries:
        member = members.get(entry.id)
        if member and member.chip and entry.target and member.chip != entry.target.processor:
            yield Finding("chip-mismatch", f"entry {entry.id} holds code for {member.chip}")
