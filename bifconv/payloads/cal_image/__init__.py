"""CAL images: a small ELF file with one encoding of a kernel for each machine."""

from bifconv.payloads.cal_image.decoding import (
    IL_MACHINES,
    IL_START,
    TERASCALE_REGISTER_BYTES,
    CalImage,
    Encoding,
    code_of,
    decode,
    directory,
    outline,
    validate,
    words,
)
from bifconv.payloads.cal_image.encoding import encode, pack_words
from bifconv.payloads.cal_image.patching import replace_code, set_machine, set_program_info

__all__ = [
    "IL_MACHINES",
    "IL_START",
    "TERASCALE_REGISTER_BYTES",
    "CalImage",
    "Encoding",
    "code_of",
    "decode",
    "directory",
    "encode",
    "outline",
    "pack_words",
    "replace_code",
    "set_machine",
    "set_program_info",
    "validate",
    "words",
]
