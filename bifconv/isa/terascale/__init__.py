"""TeraScale machine code: control flow, and the clauses of ALU groups and fetches that it runs."""

from bifconv.isa.listing import Listing
from bifconv.isa.terascale.listing import TerascaleListing
from bifconv.isa.terascale.opcodes import GENERATIONS

__all__ = ["GENERATIONS", "disassemble"]


def disassemble(code: bytes, generation: str) -> Listing:
    """Decode `code` for one of `GENERATIONS`. What is not understood becomes data."""
    if generation not in GENERATIONS:
        raise ValueError(f"the generation {generation!r} is not one of {', '.join(GENERATIONS)}")
    return TerascaleListing(bytes(code), generation)
