"""Text metadata: the lines between `;ARGSTART` and `;ARGEND`."""

from bifconv.payloads.text_metadata.decoding import (
    TextMetadata,
    block_of,
    blocks_in,
    decode,
    derive_header,
    is_text,
)
from bifconv.payloads.text_metadata.encoding import compose, encode
from bifconv.payloads.text_metadata.grammar import GRAMMAR, POINTER_FORMS

__all__ = [
    "GRAMMAR",
    "POINTER_FORMS",
    "TextMetadata",
    "block_of",
    "blocks_in",
    "compose",
    "decode",
    "derive_header",
    "encode",
    "is_text",
]
