"""The fields of the hardware's set-up registers that follow from what a kernel uses."""

from bifconv.model.chips import Chip
from bifconv.structs.hsa import LDS_BLOCKS_SHIFT

# COMPUTE_PGM_RSRC1
REGISTER_BLOCKS = 0x3FF

# COMPUTE_PGM_RSRC2
SCRATCH = 0x1
USER_SGPRS = 0x3E
LDS_BLOCKS = 0x1FF << LDS_BLOCKS_SHIFT
DIMENSIONS = {1: 0x80, 2: 0x980, 3: 0x1380}
"""The bits that give a kernel its group ids and work-item ids, by the number of dimensions."""
DIMENSION_BITS = 0x1B80

# SQ_PGM_RESOURCES_LS, on TeraScale
GPRS = 0xFF


def register_blocks(vgprs: int, sgprs: int) -> int:
    """A count that is too large wraps here. The rules refuse the result."""
    return max(0, vgprs - 1) // 4 & 0x3F | (max(0, sgprs - 1) // 8 & 0xF) << 6


def lds_blocks(lds: int, chip: Chip) -> int:
    block = 256 if chip.architecture == "gfx6" else 512
    return -(-lds // block) << LDS_BLOCKS_SHIFT & LDS_BLOCKS


def dimensions_of(rsrc2: int) -> int | None:
    for dimensions, bits in DIMENSIONS.items():
        if rsrc2 & DIMENSION_BITS == bits:
            return dimensions
    return None


def filled(given: int, usual: int, *fields: int) -> int:
    """`given`, where each of `fields` that it leaves zero has its usual value."""
    for field in fields:
        if not given & field:
            given |= usual & field
    return given


def emptied(stored: int, usual: int, *fields: int) -> int:
    """The inverse of `filled`. A field that is left zero goes on following after an edit."""
    for field in fields:
        if stored & field == usual & field:
            stored &= ~field
    return stored
