"""A kernel's metadata, in whichever of its two forms."""

from bifconv.model import Interface
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.text_metadata import TextMetadata


def decode(data: bytes) -> TextMetadata | BinaryMetadata:
    """Text or a binary record, told apart by content."""
    if text_metadata.is_text(data):
        return text_metadata.decode(data)
    return binary_metadata.decode(data)


def interface_of(metadata: TextMetadata | BinaryMetadata) -> Interface:
    """What either form says of the kernel's arguments and attributes."""
    return metadata.interface if isinstance(metadata, TextMetadata) else metadata.interface()
