"""amd_kernel_code_t, the header before the code of an HSA kernel."""

from collections.abc import Sequence

from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, registers
from bifconv.descriptions.schema.mistakes import MistakeError, at, with_fields
from bifconv.model import Argument, Code
from bifconv.payloads import kernel_code
from bifconv.payloads.kernel_code import HeadedKernel
from bifconv.structs.hsa import KernelCode

USUAL = KernelCode()
_HAS_FLAT_SCRATCH, _IS_PTR64 = 1 << 5, 1 << 19
"""Bits of `properties`."""
_REQUIRES_WHOLE_GROUPS = 0x180
"""The bits of `control_mask` that come with a required group size."""


def plain(code: Code, dimensions: int, kernarg_bytes: int) -> KernelCode:
    """A header that records each fact once."""
    vgprs, sgprs = code.vgprs or 0, code.sgprs or 0
    return KernelCode(
        rsrc1=USUAL.rsrc1 | registers.register_blocks(vgprs, sgprs),
        rsrc2=USUAL.rsrc2 | registers.DIMENSIONS[dimensions] | bool(code.scratch),
        vgprs=vgprs,
        sgprs=sgprs,
        lds_bytes=code.lds or 0,
        private_bytes=code.scratch or 0,
        kernarg_bytes=kernarg_bytes,
    )


def with_copies(
    header: KernelCode, group: Sequence[int] | None, properties: int, bits: int
) -> KernelCode:
    """`header` with the further copies that AMD's finalizer writes."""
    if bits == 32:
        header = header._replace(properties=header.properties & ~_IS_PTR64)
    # The count of scalar registers includes VCC and, if the kernel has it, FLAT_SCRATCH.
    special = 4 if properties & _HAS_FLAT_SCRATCH else 2
    x, y, z = group or (0, 0, 0)
    return header._replace(
        reserved_vgpr_first=header.vgprs,
        reserved_sgpr_first=max(0, header.sgprs - special),
        control_mask=_REQUIRES_WHOLE_GROUPS if group else 0,
        group_x=x,
        group_y=y,
        group_z=z,
    )


def kernarg_bytes(spec: schema.Kernel, every: Sequence[Argument], bits: int, rounding: int) -> int:
    """`rounding` is the default for the kernel's own key."""
    size = arguments.kernarg_bytes(every, bits)
    return size + -size % (spec.kernarg_rounding or rounding) + spec.kernarg_extra


def encode(spec: schema.Kernel, usual: KernelCode, code: bytes, *, copies_follow: bool) -> bytes:
    """The header with the description's own fields, and then the code."""
    fields = dict(spec.kernel_code)
    if "rsrc1" in fields:
        fields["rsrc1"] = registers.filled(fields["rsrc1"], usual.rsrc1, registers.REGISTER_BLOCKS)
    if "rsrc2" in fields and "dimensions" in spec.model_fields_set:
        raise MistakeError("it has no effect beside kernel_code.rsrc2", "dimensions")
    if "rsrc2" in fields and copies_follow:
        fields["rsrc2"] = registers.filled(fields["rsrc2"], usual.rsrc2, registers.SCRATCH)
    with at("kernel_code"):
        return kernel_code.encode(HeadedKernel(with_fields(usual, fields), code))
