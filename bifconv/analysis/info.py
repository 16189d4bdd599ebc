"""What a binary is, as plain data. `schemas/info.schema.json` describes it."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NotRequired, TypedDict

from bifconv.analysis import contents
from bifconv.analysis.occupancy import occupancy
from bifconv.formats.loading import Source, load
from bifconv.model import Argument, Binary, Kernel

INFO_VERSION = 1


class ArgumentInfo(TypedDict):
    name: str | None
    type: str | None
    kind: str
    address_space: str | None
    access: str | None
    qualifiers: list[str]


class OccupancyInfo(TypedDict):
    waves: int
    limited_by: list[str]
    group_size: int


class KernelInfo(TypedDict):
    name: str
    target: str | None
    """Only in a bundle or a host program, where it differs from kernel to kernel."""
    args: list[ArgumentInfo] | None
    hidden_args: list[ArgumentInfo] | None
    vgprs: int | None
    sgprs: int | None
    lds: int | None
    scratch: int | None
    required_group_size: list[int] | None
    occupancy: OccupancyInfo | None
    printf: list[str] | None
    code_size: int | None
    code_sha256: str | None
    problems: list[str]
    details: NotRequired[dict[str, Any]]


class MemberInfo(TypedDict):
    label: str
    format: str
    version: str | None
    target: str | None
    size: int


class Info(TypedDict):
    """One line of `bifconv info --json`."""

    info_version: int
    path: str | None
    sha256: str
    size: int
    format: str
    version: str | None
    valid_as: list[str]
    family: str
    bits: int | None
    chip: str | None
    chip_id: int | None
    target: str | None
    stamp: str | None
    driver: str | None
    compile_options: str | None
    link_options: str | None
    holds: dict[str, int]
    members: list[MemberInfo]
    kernels: list[KernelInfo]
    problems: list[str]
    details: NotRequired[dict[str, Any]]


def info(binary: Source, *, verbose: bool = False) -> Info:
    """The object that `bifconv info --json` prints. `verbose` adds every decoded field."""
    binary = load(binary)
    data, has_members = binary.to_bytes(), bool(binary.members)
    facts: Info = {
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
        "chip_id": binary.chip_id,
        "target": binary.target,
        "stamp": binary.stamp,
        "driver": binary.driver,
        "compile_options": binary.compile_options,
        "link_options": binary.link_options,
        "holds": contents.sizes(binary),
        "members": list(_members(binary, "")),
        "kernels": [_kernel(kernel, has_members) for kernel in binary.kernels],
        "problems": list(binary.problems),
    }
    if verbose:
        from bifconv.analysis import details

        facts["details"] = details.of_binary(binary)
        for entry, kernel in zip(facts["kernels"], binary.kernels, strict=True):
            entry["details"] = details.of_kernel(kernel)
    return facts


def _members(binary: Binary, prefix: str) -> Iterator[MemberInfo]:
    for label, member in binary.members:
        yield {
            "label": prefix + label,
            "format": member.format,
            "version": member.version,
            "target": member.target,
            "size": len(member.to_bytes()),
        }
        yield from _members(member, f"{prefix}{label}: ")


def _kernel(kernel: Kernel, is_in_bundle: bool) -> KernelInfo:
    code, required, printf = kernel.code, kernel.required_group_size, kernel.printf
    return {
        "name": kernel.name,
        "target": kernel.target if is_in_bundle else None,
        "args": _arguments(kernel.args),
        "hidden_args": _arguments(kernel.hidden_args),
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "lds": kernel.lds,
        "scratch": kernel.scratch,
        "required_group_size": None if required is None else list(required),
        "occupancy": _occupancy(kernel),
        "printf": None if printf is None else [call.format for call in printf],
        "code_size": None if code is None else len(code),
        "code_sha256": None if code is None else sha256(code).hexdigest(),
        "problems": list(kernel.problems),
    }


def _occupancy(kernel: Kernel) -> OccupancyInfo | None:
    found = occupancy(kernel)
    if found is None:
        return None
    return {
        "waves": found.waves,
        "limited_by": list(found.limited_by),
        "group_size": found.group_size,
    }


def _arguments(arguments: tuple[Argument, ...] | None) -> list[ArgumentInfo] | None:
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
