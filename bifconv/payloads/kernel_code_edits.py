"""The copies of the register counts and the LDS size inside amd_kernel_code_t."""

from bifconv.structs.hsa import KERNEL_CODE, LDS_BLOCKS_SHIFT, KernelCode

_VGPR_BLOCK, _SGPR_BLOCK, _LDS_BLOCK = 4, 8, 512
_VGPR_BLOCKS_MASK = 0x3F
_SGPR_BLOCKS_MASK, _SGPR_BLOCKS_SHIFT = 0xF, 6
_LDS_BLOCKS_MASK = 0x1FF
_SYSTEM_SGPR_BITS = 0x781
"""The scratch offset, the three group ids, and the group info."""
VCC_SGPRS = 2
MOST_RESERVED_SGPRS = 6
"""VCC, FLAT_SCRATCH and XNACK_MASK."""


def allocated_vgprs(rsrc1: int) -> int:
    """The VGPRs that COMPUTE_PGM_RSRC1 makes the hardware set aside."""
    return ((rsrc1 & _VGPR_BLOCKS_MASK) + 1) * _VGPR_BLOCK


def allocated_sgprs(rsrc1: int) -> int:
    """The SGPRs that COMPUTE_PGM_RSRC1 makes the hardware set aside."""
    return ((rsrc1 >> _SGPR_BLOCKS_SHIFT & _SGPR_BLOCKS_MASK) + 1) * _SGPR_BLOCK


def initial_sgprs(rsrc2: int) -> int:
    """The user SGPRs that COMPUTE_PGM_RSRC2 counts, and the system ones that it enables."""
    user_sgprs = rsrc2 >> 1 & 0x1F
    return user_sgprs + (rsrc2 & _SYSTEM_SGPR_BITS).bit_count()


def reserved_sgprs(header: KernelCode) -> int:
    """How many of the counted SGPRs lie above the numbered ones. Finalizers mark where."""
    above = header.sgprs - header.reserved_sgpr_first
    if header.reserved_sgpr_first and VCC_SGPRS <= above <= MOST_RESERVED_SGPRS:
        return above
    return VCC_SGPRS


def with_lds_blocks(rsrc2: int, size: int, block: int) -> int:
    """COMPUTE_PGM_RSRC2 with room for `size` bytes of LDS."""
    return _with_field(rsrc2, -(-size // block), _LDS_BLOCKS_MASK, LDS_BLOCKS_SHIFT)


def with_resources(data: bytes, *, vgprs: int | None, sgprs: int | None, lds: int | None) -> bytes:
    """amd_kernel_code_t and code, with new counts in each field that holds them."""
    header = KERNEL_CODE.parse(data)
    if vgprs is not None:
        blocks = max(0, vgprs - 1) // _VGPR_BLOCK
        header = header._replace(
            vgprs=vgprs,
            rsrc1=_with_field(header.rsrc1, blocks, _VGPR_BLOCKS_MASK, 0),
            reserved_vgpr_first=_follow(header.reserved_vgpr_first, vgprs - header.vgprs),
        )
    if sgprs is not None:
        blocks = max(0, sgprs - 1) // _SGPR_BLOCK
        header = header._replace(
            sgprs=sgprs,
            rsrc1=_with_field(header.rsrc1, blocks, _SGPR_BLOCKS_MASK, _SGPR_BLOCKS_SHIFT),
            reserved_sgpr_first=_follow(header.reserved_sgpr_first, sgprs - header.sgprs),
        )
    if lds is not None:
        # Finalizers leave these blocks to the runtime. Assemblers may fill them in, or exceed them.
        room = (header.rsrc2 >> LDS_BLOCKS_SHIFT & _LDS_BLOCKS_MASK) * _LDS_BLOCK
        if room and room < max(lds, header.lds_bytes + _LDS_BLOCK):
            header = header._replace(rsrc2=with_lds_blocks(header.rsrc2, lds, _LDS_BLOCK))
        header = header._replace(lds_bytes=lds)
    return KERNEL_CODE.build(header) + data[KERNEL_CODE.size :]


def _follow(first_reserved: int, growth: int) -> int:
    """The reserved registers stay at the top. Zero means that none are marked."""
    return max(0, first_reserved + growth) if first_reserved else 0


def _with_field(register: int, value: int, mask: int, shift: int) -> int:
    """A value that is too large is not wrapped. The rules refuse the count that it came from."""
    return register & ~(mask << shift) | min(value, mask) << shift
