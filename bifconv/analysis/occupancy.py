"""How many waves of a GCN kernel fit on one SIMD, by the numbers in `architectures.yaml`."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from bifconv.model import Kernel
from bifconv.model.architectures import ARCHITECTURES, COMPUTE_UNIT, architecture_of
from bifconv.payloads.kernel_code_edits import VCC_SGPRS, allocated_sgprs, allocated_vgprs

USUAL_GROUP_SIZE = 256
"""Assumed for a kernel that requires none. It is the most that AMD's OpenCL drivers allow."""


class Occupancy(NamedTuple):
    """The most waves of a kernel that one SIMD can hold at once."""

    waves: int
    limited_by: tuple[str, ...]
    """Each of `vgprs`, `sgprs`, `lds` and `group_size` that allows no more. Empty at ten waves."""
    group_size: int
    """The work-items in a group that this holds for: the required size, or else 256."""


def occupancy(kernel: Kernel) -> Occupancy | None:
    """A kernel's occupancy, if it is for gfx6 to gfx9 and declares its registers."""
    architecture = architecture_of(kernel.target)
    if architecture is None or not architecture.is_gcn:
        return None
    if (rsrc1 := kernel.rsrc1) is not None:
        vgprs = max(kernel.vgprs or 0, allocated_vgprs(rsrc1))
        sgprs = max(kernel.sgprs or 0, allocated_sgprs(rsrc1))
    elif kernel.vgprs is not None and kernel.sgprs is not None:
        # The count in a CAL image leaves out VCC.
        vgprs, sgprs = kernel.vgprs, kernel.sgprs + VCC_SGPRS
    else:
        return None
    group_size = prod(kernel.required_group_size or ())
    if not kernel.required_group_size or group_size < 1:
        group_size = USUAL_GROUP_SIZE
    return _occupancy(architecture.name, vgprs, sgprs, kernel.lds or 0, group_size)


@lru_cache(maxsize=1024)
def _occupancy(generation: str, vgprs: int, sgprs: int, lds: int, group_size: int) -> Occupancy:
    architecture, unit = ARCHITECTURES[generation], COMPUTE_UNIT
    group_waves = _rounded_up(group_size, unit.wave_size) // unit.wave_size
    groups = unit.simds * unit.simd_waves // group_waves
    if group_waves > 1:
        groups = min(groups, unit.barriers)
    limits = {
        "vgprs": unit.simd_vgprs // _rounded_up(vgprs, unit.vgpr_block),
        "sgprs": architecture.simd_sgprs // _rounded_up(sgprs, architecture.sgpr_block),
    }
    if lds:
        groups_by_lds = unit.lds // _rounded_up(lds, architecture.lds_block)
        limits["lds"] = _on_fullest_simd(groups_by_lds * group_waves)
    limits["group_size"] = _on_fullest_simd(groups * group_waves)

    waves = min(limits.values())
    if waves == unit.simd_waves:
        return Occupancy(waves, (), group_size)
    return Occupancy(waves, tuple(name for name in limits if limits[name] == waves), group_size)


def _rounded_up(count: int, block: int) -> int:
    """`count` in whole blocks, of which there is at least one."""
    return max(block, count + -count % block)


def _on_fullest_simd(waves: int) -> int:
    return -(-waves // COMPUTE_UNIT.simds)
