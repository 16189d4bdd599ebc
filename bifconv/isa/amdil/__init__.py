"""Binary AMD IL, the token stream that drivers of 2012 stored beside the machine code."""

from bifconv.isa.amdil.listing import IlListing
from bifconv.isa.listing import Listing

__all__ = ["disassemble", "is_stream"]

_MACRO_DEFINITION = bytes.fromhex("5901ff3f")
_COMPUTE_HEADER = bytes.fromhex("00000000 00020300")


def disassemble(stream: bytes) -> Listing:
    """Decode a stream. `str` of the result is IL text, and what is not understood is data."""
    return IlListing(bytes(stream))


def is_stream(data: bytes) -> bool:
    """Whether `data` starts as a stream does: with the drivers' one macro, or with the header."""
    return bytes(data[:8]).startswith((_MACRO_DEFINITION, _COMPUTE_HEADER))
