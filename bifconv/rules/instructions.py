"""Rules on a kernel's machine code. Only what a processor can reach from its start counts."""

from collections.abc import Iterator

from bifconv.formats.bif.file import Bif
from bifconv.isa import decoding
from bifconv.model import Binary, Kernel
from bifconv.payloads import kernel_code_edits
from bifconv.rules.finding import Finding


def can_be_examined(kernel: Kernel) -> bool:
    """Whether a kernel has code that bifconv can decode."""
    return kernel.code is not None and bool(decoding.decoder_name(kernel.target, kernel.chip))


def findings(binary: Binary, kernel: Kernel) -> Iterator[Finding]:
    if not can_be_examined(kernel):
        return
    flow = decoding.decode(kernel.code or b"", kernel.target, kernel.chip).flow()
    if flow.undecoded is not None:
        device = kernel.chip or kernel.target
        message = f"byte {flow.undecoded:,} of its code is no instruction of {device}"
        yield Finding("bad-code", message, kernel.name)
        return
    if not flow.reaches_end:
        yield Finding("no-end", "its code never reaches an end", kernel.name)
    vgprs, sgprs = _declared(binary, kernel)
    for kind, used, declared in (("vector", flow.vgprs, vgprs), ("scalar", flow.sgprs, sgprs)):
        if used is not None and declared is not None and used > declared:
            message = f"its code uses {used} {kind} registers, and it declares {declared}"
            yield Finding("register-overrun", message, kernel.name)


def _declared(binary: Binary, kernel: Kernel) -> tuple[int | None, int | None]:
    """Outside a BIF only COMPUTE_PGM_RSRC1 counts, and assemblers may leave the other copy zero."""
    if isinstance(binary, Bif):
        return kernel.vgprs, kernel.sgprs
    records = kernel.records
    if "kernel_code" in records:
        rsrc1 = records["kernel_code"].header.rsrc1
    elif "descriptor" in records:
        rsrc1 = records["descriptor"].rsrc1
    else:
        return kernel.vgprs, kernel.sgprs
    # From gfx8 on the hardware hands out SGPRs sixteen at a time.
    sgprs = kernel_code_edits.allocated_sgprs(rsrc1)
    return kernel_code_edits.allocated_vgprs(rsrc1), sgprs + -sgprs % 16
