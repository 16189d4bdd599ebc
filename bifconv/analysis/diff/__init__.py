"""How two binaries differ, kernel by kernel, whatever their versions.

Each file is turned into fields that hold all its content in a form that no conversion changes.
The modules here do that for each format; `fields` compares the results.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bifconv.analysis.diff import bifs, kernels
from bifconv.analysis.diff.elf_files import OTHER_BYTES
from bifconv.analysis.diff.fields import (
    Change,
    Contents,
    Fields,
    IfBoth,
    Names,
    Payload,
    compare,
    digest,
)
from bifconv.formats.bif.file import Bif
from bifconv.formats.loading import Source, load
from bifconv.model import Binary, Kernel

DIFF_VERSION = 1
INSTRUCTIONS = "instructions"
"""The field that has the lines of a unified diff in `b`."""

ChangesByOwner = dict[str | None, list[Change]]
"""By kernel, with those of the whole program under None."""

_CONTAINERS = ("bundle", "host")
_REPEATS = {
    "program_info.vgprs": "vgprs",
    "program_info.gprs": "vgprs",
    "kernel_code.vgprs": "vgprs",
    "program_info.sgprs": "sgprs",
    "kernel_code.sgprs": "sgprs",
    "program_info.scratch_words": "scratch",
    "kernel_code.private_bytes": "scratch",
    "descriptor.private_bytes": "scratch",
    "kernel_code.lds_bytes": "lds",
    "descriptor.lds_bytes": "lds",
    "chip id": "chip",
}
"""Fields that are left out when the field that says the same more plainly differs too."""


class Difference(NamedTuple):
    """One field that differs. A side that lacks it has None."""

    kernel: str | None
    field: str
    a: Any
    b: Any


def diff(
    a: Source, b: Source, *, ignore_version: bool = False, code: bool = False
) -> list[Difference]:
    """What differs between two binaries, each a `Binary`, a path, bytes or an open file.

    Files with different bytes have a difference, unless only the layout of a 3.1 file's code object
    differs. With `ignore_version` the list is empty if all the content is the same: the version,
    the layout and all that a conversion changes are left out.

    With `code`, a kernel whose machine code differs also has the field `instructions`. Its `b` is
    the lines of a unified diff.
    """
    left, right = load(a), load(b)
    found = _differences(left, right, ignore_version, code)
    if found or ignore_version or left.to_bytes() == right.to_bytes():
        return found
    return [] if _is_repacked(left, right) else [_other_bytes(left, right)]


def _is_repacked(a: Binary, b: Binary) -> bool:
    """Whether only a 3.1 file's code object is laid out anew, as it is by the way through 3.0."""
    if not (isinstance(a, Bif) and isinstance(b, Bif) and a.code_object and b.code_object):
        return False
    changed = [old.name for old, new in zip(a.sections, b.sections, strict=False) if old != new]
    return changed == [".text"] and len(a.sections) == len(b.sections)


def _other_bytes(a: Binary, b: Binary) -> Difference:
    return Difference(None, OTHER_BYTES, digest(a.to_bytes()), digest(b.to_bytes()))


def _differences(a: Binary, b: Binary, ignore_version: bool, code: bool) -> list[Difference]:
    if a.to_bytes() == b.to_bytes():
        return []
    changes = list(compare(_program(a, ignore_version), _program(b, ignore_version)))
    by_owner = _changes_by_owner(a, b) if a.format == b.format else {}
    found = _listed(None, changes + by_owner.get(None, []))
    if a.format in _CONTAINERS and a.format == b.format:
        found += _members(a, b, ignore_version, code)
    elif a.format != b.format or any(by_owner.values()):
        # Otherwise the kernels need not even be decoded.
        found += _kernels(a, b, by_owner, code)
    if not found and a.format == "code-object":
        # Its code may rely on where things lie, so no byte of it is mere layout.
        return [_other_bytes(a, b)]
    return found


def _changes_by_owner(a: Binary, b: Binary) -> ChangesByOwner:
    left, right = _contents(a), _contents(b)
    return {name: list(compare(left.get(name, {}), right.get(name, {}))) for name in left | right}


def _program(binary: Binary, ignore_version: bool) -> Fields:
    fields: Fields = {
        "format": binary.format,
        "version": None if ignore_version else binary.version,
        "family": binary.family,
        "bits": binary.bits,
        "chip": binary.chip,
    }
    if isinstance(binary, Bif):
        # A BIF's chip settles its target, which only 3.1 spells out.
        return fields | {"target": None if binary.chip else binary.target}
    return fields | {
        "target": binary.target,
        "producer": IfBoth(binary.stamp),
        "compile_options": IfBoth(binary.compile_options),
    }


def _contents(binary: Binary) -> Contents:
    if isinstance(binary, Bif):
        return bifs.contents(binary)
    if binary.format == "cal":
        return {binary.kernels[0].name: {"image": Payload(binary.to_bytes(), kernels.image)}}
    # Imported here: comparing BIFs should not wait for MessagePack or zstd.
    from bifconv.analysis.diff import bundles, code_objects
    from bifconv.formats.hsa.code_object import CodeObject

    if isinstance(binary, CodeObject):
        return code_objects.contents(binary)
    return {None: bundles.contents(binary)}


def _kernels(a: Binary, b: Binary, by_owner: ChangesByOwner, code: bool) -> Iterator[Difference]:
    old, new = _by_name(a), _by_name(b)
    # Elsewhere a kernel's arguments or code lie in a part that all the kernels share.
    has_own_parts = a.format == b.format == "bif" and "cpu" not in (a.family, b.family)
    for name in dict.fromkeys([*old, *new, *by_owner]):
        if name is None:
            continue
        if (name in old) != (name in new):
            yield Difference(name, "kernel", _presence(name in old), _presence(name in new))
            continue
        changes: list[Change] = []
        if name in old and (by_owner.get(name) or not has_own_parts):
            changes += compare(kernels.summary(old[name]), kernels.summary(new[name]))
        yield from _listed(name, changes + by_owner.get(name, []))
        if code and name in old and old[name].code != new[name].code:
            # Imported here: a plain comparison decodes no code.
            from bifconv.analysis.diff import instructions

            yield Difference(name, INSTRUCTIONS, None, instructions.between(old[name], new[name]))


def _by_name(binary: Binary) -> dict[str, Kernel]:
    names = Names()
    return {names.unique(kernel.name): kernel for kernel in binary.kernels}


def _members(a: Binary, b: Binary, ignore_version: bool, code: bool) -> Iterator[Difference]:
    """A kernel is named with its target, and any other field with its member's label."""
    old, new = dict(a.members), dict(b.members)
    for label in old | new:
        if label not in old or label not in new:
            yield Difference(None, label, _presence(label in old), _presence(label in new))
            continue
        for found in _differences(old[label], new[label], ignore_version, code):
            if found.kernel is not None and a.format == "bundle":
                yield found._replace(kernel=f"{found.kernel} [{old[label].target}]")
            else:
                yield found._replace(field=f"{label}: {found.field}")


def _presence(is_present: bool) -> str | None:
    return "present" if is_present else None


def _listed(kernel: str | None, changes: list[Change]) -> list[Difference]:
    """Each field once: a summary and a payload may both have it."""
    by_field: dict[str, Change] = {}
    for change in changes:
        by_field.setdefault(change.field, change)
    return [
        Difference(kernel, field, change.a, change.b)
        for field, change in by_field.items()
        if _REPEATS.get(field) not in by_field
    ]
