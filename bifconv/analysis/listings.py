"""The listings of a whole file. `schemas/disasm.schema.json` describes them as plain data."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from bifconv.analysis.disassembly import Device, disassemble_kernel
from bifconv.errors import BifError, DamagedError, RefusedError
from bifconv.isa import decoding
from bifconv.isa.listing import Listing
from bifconv.model import Binary, Kernel
from bifconv.text import listed

DISASM_VERSION = 1


class Request(NamedTuple):
    """What to list of each file."""

    kernel: str | None = None
    device: Device | None = None
    il: bool = False
    summary: bool = False
    label_prefix: str = ".L"


class Entry(NamedTuple):
    """One kernel, or bare code. It has a listing, IL that was stored as text, or an error."""

    kernel: Kernel | None
    device: Device
    listing: Listing | None = None
    il_text: str | None = None
    error: BifError | None = None


def of_bare_code(code: bytes, device: Device, request: Request) -> Entry:
    listing = decoding.decode(code, device.target, device.chip, label_prefix=request.label_prefix)
    return Entry(None, device, listing)


def of_binary(binary: Binary, request: Request) -> Iterator[Entry]:
    """An entry for each kernel that is asked for, or an error at the end if none could be listed.

    A listing holds much memory once it is used, so entries are made one at a time.
    """
    errors = []
    kernels = _chosen(binary, request)
    for kernel in kernels:
        entry = _entry(kernel, request)
        if entry.error:
            errors.append(type(entry.error)(f"kernel {kernel.name}: {entry.error.reason}"))
        yield entry
    if len(errors) == len(kernels):
        damage = [error for error in errors if isinstance(error, DamagedError)]
        raise (damage or errors)[0]


def _chosen(binary: Binary, request: Request) -> list[Kernel]:
    kernels = list(binary.kernels)
    if not kernels and binary.problems:
        raise DamagedError(binary.problems[0])
    if not kernels:
        raise RefusedError("it has no kernel")
    if request.kernel is not None:
        binary.kernel(request.kernel)
        kernels = [kernel for kernel in kernels if kernel.name == request.kernel]
    if device := request.device:
        names = dict.fromkeys(kernel.chip or kernel.target or "unknown" for kernel in kernels)
        kernels = [kernel for kernel in kernels if _is_for(kernel, device)]
        if not kernels:
            wanted = device.chip or device.target
            raise RefusedError(f"its code is for {listed(names)}, and not for {wanted}")
    return kernels


def _is_for(kernel: Kernel, device: Device) -> bool:
    """A kernel whose file names no known chip is taken to be for any."""
    return kernel.target is None or device.covers(Device(kernel.target, kernel.chip))


def _entry(kernel: Kernel, request: Request) -> Entry:
    device = Device(kernel.target, kernel.chip)
    if kernel.target is None and request.device:
        device = request.device
    if request.il and kernel.stored_il and not request.summary:
        return Entry(kernel, device, il_text=kernel.il)
    try:
        listing = disassemble_kernel(
            kernel, device, il=request.il, label_prefix=request.label_prefix
        )
    except BifError as error:
        return Entry(kernel, device, error=error)
    return Entry(kernel, device, listing)


def to_dict(path: str, entries: Iterator[Entry], request: Request) -> dict[str, Any]:
    """One line of `bifconv disasm --json`."""
    kernels = [_entry_to_dict(entry, request) for entry in entries]
    return {"disasm_version": DISASM_VERSION, "path": path, "kernels": kernels}


def _entry_to_dict(entry: Entry, request: Request) -> dict[str, Any]:
    kernel, listing = entry.kernel, entry.listing
    fields: dict[str, Any] = {
        "name": kernel.name if kernel else None,
        "chip": entry.device.chip,
        "target": entry.device.target,
        "vgprs": kernel.vgprs if kernel else None,
        "sgprs": kernel.sgprs if kernel else None,
    }
    if entry.error:
        fields["problem"] = entry.error.reason
    elif listing is None:
        fields["il"] = entry.il_text
    elif request.summary:
        fields["summary"] = asdict(listing.summary())
    elif request.il:
        fields["il"] = str(listing)
    else:
        fields["instructions"] = [instruction._asdict() for instruction in listing]
    return fields
