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
    processors: Sequence[str] = ()

    @property
    def is_gcn(self) -> bool:
        return self.name.startswith("gfx")


ARCHITECTURES = {
    name: Architecture(name, **row) for name, row in read_schema("architectures.yaml").items()
}


@lru_cache(maxsize=256)
def architecture_of(target: str | None) -> Architecture | None:
    """The architecture of a `Kernel.target`. CPUs and the later GPUs have none."""
    if target is None:
        return None
    for architecture in ARCHITECTURES.values():
        if target == architecture.name or target.startswith(tuple(architecture.processors)):
            return architecture
    return None
