"""Rules on a kernel's machine code. Only what a processor can reach from its start counts."""

import re
from collections.abc import Iterator

from bifconv.formats.bif.file import Bif
from bifconv.isa import decoding
from bifconv.model import Binary, Kernel
from bifconv.model.architectures import architecture_of
from bifconv.payloads import kernel_code_edits
from bifconv.rules.finding import Finding

_GFX8_LOAD = re.compile(rb"[\x02\x06\x0a\x0e\x12\x22\x26\x2a\x2e\x32]\xc0[\x00-\x67]\x00\x00\x00")
"""The last six bytes of a scalar load of gfx8 or gfx9 from an offset below 104."""
_PROLOGUE_BYTES = 256
_LEAVES = ("s_endpgm", "s_branch", "s_setpc_b64")


def is_unexamined(binary: Binary, kernel: Kernel) -> bool:
    """Whether a kernel has machine code of which these rules can say nothing."""
    has_code = kernel.code is not None
    if isinstance(binary, Bif) and not has_code and not kernel.problems:
        has_code = binary.form.has_code(kernel.name) and "image" not in kernel.records
    return has_code and not can_be_examined(kernel)


def can_be_examined(kernel: Kernel) -> bool:
    """Whether a kernel has code that bifconv can decode."""
    return kernel.code is not None and bool(decoding.decoder_name(kernel.target, kernel.chip))


def findings(binary: Binary, kernel: Kernel) -> Iterator[Finding]:
    if not can_be_examined(kernel):
        return
    flow = decoding.decode(kernel.code or b"", kernel.target, kernel.chip).flow()
    undecoded = _offset_of_gfx8_load(kernel) if flow.undecoded is None else flow.undecoded
    if undecoded is not None:
        device = kernel.chip or kernel.target
        message = f"byte {undecoded:,} of its code is no instruction of {device}"
        yield Finding("bad-code", message, kernel.name)
        return
    if not flow.reaches_end:
        yield Finding("no-end", "its code never reaches an end", kernel.name)
    vgprs, sgprs = _declared(binary, kernel)
    for kind, used, declared in (("vector", flow.vgprs, vgprs), ("scalar", flow.sgprs, sgprs)):
        if used is not None and declared is not None and used > declared:
            message = f"its code uses {used} {kind} registers, and it has {declared}"
            yield Finding("register-overrun", message, kernel.name)


def _offset_of_gfx8_load(kernel: Kernel) -> int | None:
    """Most gfx8 code decodes as gfx7, but its scalar loads have a second word with the offset.

    gfx7 reads that word as `v_cndmask_b32 v0, sN, v0, vcc`. That takes two scalar values, and a
    vector instruction can take only one.
    """
    architecture = architecture_of(kernel.target)
    prologue = (kernel.code or b"")[:_PROLOGUE_BYTES]
    if architecture is None or architecture.name not in ("gfx6", "gfx7"):
        return None
    ends = {match.end() for match in _GFX8_LOAD.finditer(prologue)}
    for item in decoding.decode(prologue, kernel.target, kernel.chip) if ends else ():
        if item.mnemonic in _LEAVES:
            break
        if item.size == architecture.word and item.offset + item.size in ends:
            return item.offset
    return None


def _declared(binary: Binary, kernel: Kernel) -> tuple[int | None, int | None]:
    """Outside a BIF only COMPUTE_PGM_RSRC1 counts, and assemblers may leave the other copy zero."""
    if isinstance(binary, Bif):
        reserved = binary.form.reserved_sgprs(kernel)
        return kernel.vgprs, kernel.sgprs and max(0, kernel.sgprs - reserved)
    rsrc1 = kernel.rsrc1
    if rsrc1 is None:
        return kernel.vgprs, kernel.sgprs
    # From gfx8 on the hardware hands out SGPRs sixteen at a time.
    sgprs = kernel_code_edits.allocated_sgprs(rsrc1)
    return kernel_code_edits.allocated_vgprs(rsrc1), sgprs + -sgprs % 16
