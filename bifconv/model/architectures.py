"""The table of `schemas/architectures.yaml`, which explains the numbers."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from bifconv.yaml_reader import read_schema


class Architecture(NamedTuple):
    """A generation of GPU, and the most that one kernel can have on it."""

    name: str
    vgprs: int
    lds: int
    word: int
    decoder: str
    sgprs: int = 0
    lds_block: int = 0
    simd_sgprs: int = 0
    sgpr_block: int = 0
    processors: Sequence[str] = ()

    @property
    def is_gcn(self) -> bool:
        return self.name.startswith("gfx")


class ComputeUnit(NamedTuple):
    """What the waves on one compute unit share. It is the same from gfx6 to gfx9."""

    simds: int
    wave_size: int
    simd_waves: int
    simd_vgprs: int
    vgpr_block: int
    lds: int
    barriers: int


_TABLE = read_schema("architectures.yaml")

ARCHITECTURES = {name: Architecture(name, **row) for name, row in _TABLE["architectures"].items()}
COMPUTE_UNIT = ComputeUnit(**_TABLE["compute_unit"])


@lru_cache(maxsize=256)
def architecture_of(target: str | None) -> Architecture | None:
    """The architecture of a `Kernel.target`. CPUs and the later GPUs have none."""
    if target is None:
        return None
    for architecture in ARCHITECTURES.values():
        if target == architecture.name or target.startswith(tuple(architecture.processors)):
            return architecture
    return None
