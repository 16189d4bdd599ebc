"""The processors that the decoder takes, and how their instruction sets differ."""

import re
from typing import NamedTuple

from bifconv.errors import RefusedError, UsageError


class Processor(NamedTuple):
    generation: int
    """6 for gfx6, and so on."""
    has_xnack_mask: bool = False
    packs_d16: bool = False
    """Whether buffer and image instructions keep two 16-bit components in one register."""


_BY_NAME = {
    **dict.fromkeys(("gfx600", "gfx601", "gfx602"), Processor(6)),
    **dict.fromkeys(("gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705"), Processor(7)),
    "gfx801": Processor(8, has_xnack_mask=True),
    # gfx804 is a name from AMD's drivers. LLVM calls that chip gfx803.
    **dict.fromkeys(("gfx802", "gfx803", "gfx804", "gfx805"), Processor(8)),
    "gfx810": Processor(8, has_xnack_mask=True, packs_d16=True),
    **dict.fromkeys(
        ("gfx900", "gfx902", "gfx909", "gfx90c"), Processor(9, has_xnack_mask=True, packs_d16=True)
    ),
}

PROCESSORS = frozenset(_BY_NAME)


def find_processor(target: str) -> Processor:
    """The processor of a target ID. Features such as `:xnack+` do not change the decoding."""
    name = target.partition(":")[0].strip().lower()
    if name in _BY_NAME:
        return _BY_NAME[name]
    if re.fullmatch(r"gfx(9[0-9a-f]{2}|1[0-9]{2}[0-9a-f]|(9|1[0-9])(-[0-9])?-generic)", name):
        raise RefusedError(f"{name} is later than gfx900; llvm-objdump disassembles its code")
    raise UsageError(f"{name!r} is not a GCN processor; one of those is gfx803")
