"""How two binaries differ, kernel by kernel, whatever their versions."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import zip_longest
from typing import Any, NamedTuple

from bifconv.errors import BifError
from bifconv.formats.bif.file import Bif
from bifconv.model import Argument, Binary, Kernel
from bifconv.payloads.binary_metadata import BinaryMetadata

DIFF_VERSION = 1

# Parts that are compared as what they decode to, because their bytes depend on the version.
_DECODED = {
    *("image", "metadata", "header", "isa_metadata", "code_object", "entry", "stub"),
    *("compile_options", "link_options", "stamp"),
}
_SHOWN_ALREADY = {"vgprs", "sgprs", "gprs", "scratch_words", "lds_bytes", "private_bytes", "length"}


class Difference(NamedTuple):
    """One field that differs. A side that lacks it has None."""

    kernel: str | None
    field: str
    a: Any
    b: Any


def diff(a: Binary, b: Binary) -> list[Difference]:
    """What differs: nothing if the bytes are the same, and at least one thing otherwise."""
    if a.to_bytes() == b.to_bytes():
        return []
    found = list(_compare(None, _program(a), _program(b)))
    by_target = bool(a.members and b.members)
    left, right = _by_name(a, by_target), _by_name(b, by_target)
    for name in {**left, **right}:
        if name in left and name in right:
            found += _kernels(name, left[name], right[name])
        else:
            found.append(
                Difference(
                    name, "kernel", *("present" if name in side else None for side in (left, right))
                )
            )
    return found or [Difference(None, "other bytes", _digest(a.to_bytes()), _digest(b.to_bytes()))]


def _digest(data: bytes | None) -> str | None:
    return f"{len(data):,} bytes, SHA-256 {sha256(data).hexdigest()[:16]}" if data else None


def _compare(kernel: str | None, a: dict[str, Any], b: dict[str, Any]) -> Iterator[Difference]:
    for field in {**a, **b}:
        if a.get(field) != b.get(field):
            yield Difference(kernel, field, a.get(field), b.get(field))


def _program(binary: Binary) -> dict[str, Any]:
    fields = {
        "format": binary.format,
        "version": binary.version,
        "family": binary.family,
        "bits": binary.bits,
        "chip": binary.chip,
        # A BIF's chip settles its target, which only 3.1 spells out.
        "target": None if isinstance(binary, Bif) and binary.chip else binary.target,
        "producer": binary.stamp,
        "compile_options": binary.compile_options or None,
        "link_options": binary.link_options or None,
    }
    if isinstance(binary, Bif):
        kernels = {kernel.name for kernel in binary.kernels}
        for part, owner, data in binary.parts():
            if part not in _DECODED and not (owner in kernels and part in ("il", "hsail_text")):
                fields[f"{part} {owner}".strip()] = _digest(data)
    return fields


def _by_name(binary: Binary, by_target: bool) -> dict[str, Kernel]:
    """A bundle has a kernel once for each target, and a host program may have it again."""
    kernels: dict[str, Kernel] = {}
    uses: dict[str, int] = {}
    for kernel in binary.kernels:
        name = f"{kernel.name} [{kernel.target}]" if by_target else kernel.name
        uses[name] = uses.get(name, 0) + 1
        kernels[name if uses[name] == 1 else f"{name} ({uses[name]})"] = kernel
    return kernels


def _kernels(name: str, a: Kernel, b: Kernel) -> Iterator[Difference]:
    for label, left, right in (
        ("argument", a.args, b.args),
        ("hidden argument", a.hidden_args, b.hidden_args),
    ):
        for position, (old, new) in enumerate(zip_longest(left or (), right or ())):
            if _declared(old) != _declared(new):
                yield Difference(name, f"{label} {position}", _declared(old), _declared(new))
            elif old.access != new.access and old.access and new.access:
                yield Difference(name, f"{label} {position} access", old.access, new.access)
    yield from _compare(name, _resources(a), _resources(b))
    left_settings, right_settings = _settings(a), _settings(b)
    for field, value in left_settings.items():
        if right_settings.get(field, value) != value:
            yield Difference(name, field, value, right_settings[field])


def _declared(argument: Argument | None) -> str | None:
    return None if argument is None else str(argument)


def _resources(kernel: Kernel) -> dict[str, Any]:
    code, parts = kernel.code, kernel.parts
    return {
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "lds": kernel.lds,
        "scratch": kernel.scratch,
        "required_group_size": kernel.required_group_size,
        "printf": [call.format for call in kernel.printf or ()],
        "code_size": None if code is None else len(code),
        "code_sha256": None if code is None else sha256(code).hexdigest(),
        "il": _digest(parts.get("il") or parts.get("hsail_text")),
        "problems": list(kernel.problems),
    }


def _settings(kernel: Kernel) -> dict[str, Any]:
    """The finer fields of whichever records it has, to compare where both sides have them."""
    records = kernel.records
    groups: dict[str, dict[str, Any]] = {}
    if image := records.get("image"):
        with suppress(BifError):
            groups["program_info"] = own.named_program_info() if (own := image.own(None)) else {}
    if headed := records.get("kernel_code"):
        groups["kernel_code"] = headed.header._asdict()
    for name in ("header", "descriptor"):
        if name in records:
            groups[name] = records[name]._asdict()
    if isinstance(metadata := records.get("metadata"), BinaryMetadata) and metadata.has(
        "hidden_count"
    ):
        groups["metadata"] = {"hidden_count": metadata.header.hidden_count}
    return {
        f"{group}.{field}": value
        for group, fields in groups.items()
        for field, value in fields.items()
        if isinstance(value, int) and field not in _SHOWN_ALREADY
    }
