"""The decoder for GCN machine code, gfx6 to gfx900. docs/gcn.md describes its listings."""

from bifconv.isa.gcn.decoder import decoder_for
from bifconv.isa.gcn.listing import GcnListing
from bifconv.isa.gcn.processors import PROCESSORS, find_processor
from bifconv.isa.listing import Listing

__all__ = ["PROCESSORS", "disassemble", "mnemonics"]


def disassemble(code: bytes, processor: str, *, label_prefix: str = ".L") -> Listing:
    """Decode `code` for a processor that is named as in LLVM, such as `gfx803`.

    A label is `label_prefix` and the offset in hexadecimal. Listings with different prefixes
    can be assembled as one file.
    """
    return GcnListing(bytes(code), find_processor(processor), label_prefix)


def mnemonics(code: bytes, processor: str) -> set[str]:
    """The mnemonics that occur in `code`. This decodes no operand, so it is quick."""
    decoder = decoder_for(find_processor(processor))
    found = {decoder.form(piece).mnemonic for piece in set(decoder.split(bytes(code)))}
    return found - {""}
