"""What a binary is, as plain data. `schemas/info.schema.json` describes it."""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from bifconv.analysis import contents
from bifconv.formats.bif.file import Bif
from bifconv.model import Argument, Binary, Kernel

INFO_VERSION = 1
_DRIVER = re.compile(r"AMD-APP \(([^)]*)\)|(AMD-COMP-LIB.*)")


def info(binary: Binary, *, verbose: bool = False) -> dict[str, Any]:
    """The object that `bifconv info --json` prints. `verbose` adds every decoded field."""
    data, stamp = binary.to_bytes(), binary.stamp
    facts: dict[str, Any] = {
        "info_version": INFO_VERSION,
        "path": binary.path,
        "sha256": sha256(data).hexdigest(),
        "size": len(data),
        "format": binary.format,
        "version": binary.version,
        "valid_as": list(binary.versions),
        "family": binary.family,
        "bits": binary.bits,
        "chip": binary.chip,
        "chip_id": binary.chip_id if isinstance(binary, Bif) else None,
        "target": binary.target,
        "stamp": stamp,
        "driver": driver_of(stamp),
        "compile_options": binary.compile_options,
        "link_options": binary.link_options,
        "holds": contents.sizes(binary),
        "members": list(_members(binary, "")),
        "kernels": [_kernel(kernel) for kernel in binary.kernels],
        "problems": list(binary.problems),
    }
    if verbose:
        from bifconv.analysis import details

        facts["details"] = details.of_binary(binary)
        for entry, kernel in zip(facts["kernels"], binary.kernels, strict=True):
            entry["details"] = details.of_kernel(kernel)
    return facts


def driver_of(stamp: str | None) -> str | None:
    """The driver's version, such as `1702.3`. A 3.x stamp has only the compiler library's."""
    found = _DRIVER.search(stamp or "")
    return found and (found[1] or found[2])


def _members(binary: Binary, prefix: str) -> Iterator[dict[str, Any]]:
    for label, member in binary.members:
        yield {
            "label": prefix + label,
            "format": member.format,
            "version": member.version,
            "target": member.target,
            "size": len(member.to_bytes()),
        }
        yield from _members(member, f"{prefix}{label}: ")


def _kernel(kernel: Kernel) -> dict[str, Any]:
    code, required, printf = kernel.code, kernel.required_group_size, kernel.printf
    return {
        "name": kernel.name,
        "target": kernel.target,
        "args": _arguments(kernel.args),
        "hidden_args": _arguments(kernel.hidden_args),
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "lds": kernel.lds,
        "scratch": kernel.scratch,
        "required_group_size": required and list(required),
        "printf": None if printf is None else [call.format for call in printf],
        "code_size": None if code is None else len(code),
        "code_sha256": None if code is None else sha256(code).hexdigest(),
        "problems": list(kernel.problems),
    }


def _arguments(arguments: tuple[Argument, ...] | None) -> list[dict[str, Any]] | None:
    if arguments is None:
        return None
    return [
        {
            "name": argument.name,
            "type": argument.type,
            "kind": argument.kind,
            "address_space": argument.address_space,
            "access": argument.access,
            "qualifiers": list(argument.qualifiers),
        }
        for argument in arguments
    ]
