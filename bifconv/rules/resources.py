"""Rules on the registers and the local memory that a kernel declares."""

from collections.abc import Iterator

from bifconv.model import Binary, Kernel
from bifconv.model.architectures import architecture_of
from bifconv.payloads.kernel_code_edits import MOST_RESERVED_SGPRS
from bifconv.rules.finding import Finding


def findings(binary: Binary, kernel: Kernel) -> Iterator[Finding]:
    architecture = architecture_of(kernel.target)
    if architecture is None:
        return
    device = kernel.chip or architecture.name
    if (kernel.vgprs or 0) > architecture.vgprs:
        kind = "VGPRs" if architecture.is_gcn else "GPRs"
        message = f"it declares {kernel.vgprs:,} {kind}; {device} has {architecture.vgprs}"
        yield Finding("register-limit", message, kernel.name)
    most_sgprs = architecture.sgprs
    if "image" not in kernel.records:
        # Only a CAL image leaves VCC and the like out of its count.
        most_sgprs += MOST_RESERVED_SGPRS
    if architecture.is_gcn and (kernel.sgprs or 0) > most_sgprs:
        message = f"it declares {kernel.sgprs:,} SGPRs; {device} has {most_sgprs}"
        yield Finding("register-limit", message, kernel.name)
    if (kernel.lds or 0) > architecture.lds:
        message = f"it declares {kernel.lds:,} bytes of LDS; {device} has {architecture.lds:,}"
        yield Finding("lds-limit", message, kernel.name)
