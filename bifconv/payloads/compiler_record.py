"""The record that precedes each kernel's amd_kernel_code_t and code in HSAIL BIF 3.0."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from bifconv.errors import DamagedError
from bifconv.structs.hsa import KERNEL_CODE, LDS_BLOCKS_SHIFT
from bifconv.structs.record import truncated

SIZE = 0xA60
ISA_METADATA = bytes.fromhex("00 00 68 00 00 00 00 00 00 00 00 08 42 09").ljust(20, b"\0")
"""The payload of every kernel's `isa_metadata` symbol."""
STATISTICS = (0x4, 0x24, 0x28, 0x2C, 0x34)
"""The offsets of instruction counts, which nothing needs in order to run the code."""

_SIZE_2012 = 0x9A0
_CODE_SIZE_2012 = 0x928
_LDS_BLOCK = 512
_LOCAL_MEMORY_MARK = (0x168, 13)


class CompilerRecord(NamedTuple):
    words: Mapping[int, int]
    """The u32 that are not zero, by offset."""
    kernel: bytes | None
    """amd_kernel_code_t and code. The form of 2012 has no amd_kernel_code_t."""
    code_2012: bytes | None = None

    def __repr__(self) -> str:
        return f"<CompilerRecord of {self.words[0]:#x} bytes>"

    def departures(self) -> dict[int, int]:
        """The words that do not follow from the kernel's amd_kernel_code_t."""
        derived = _derive(self.kernel or b"")
        stored = {offset: self.words.get(offset, 0) for offset in sorted({*derived, *self.words})}
        return {offset: word for offset, word in stored.items() if word != derived.get(offset, 0)}

    def unexplained(self) -> list[int]:
        """The offsets of departures that may matter to the kernel."""
        return [
            offset
            for offset, word in self.departures().items()
            if offset not in STATISTICS and (offset, word) != _LOCAL_MEMORY_MARK
        ]


def decode(data: bytes) -> CompilerRecord:
    """The payload of an `image` symbol."""
    size = int.from_bytes(data[:4], "little")
    if size not in (SIZE, _SIZE_2012):
        raise DamagedError(f"byte 0: no known compiler record has {size:#x} bytes")
    if len(data) < size:
        raise truncated("the compiler record", size, len(data))
    values = struct.unpack_from(f"<{size // 4}I", data)
    words = {4 * position: word for position, word in enumerate(values) if word}
    if size == SIZE:
        KERNEL_CODE.parse(data, size)
        return CompilerRecord(words, data[size:])
    end = size + words.get(_CODE_SIZE_2012, 0)
    if end > len(data):
        raise truncated("the code", end, len(data))
    return CompilerRecord(words, None, data[size:end])


def encode(kernel: bytes, departures: Mapping[int, int]) -> bytes:
    """The record for `kernel` (amd_kernel_code_t and code), followed by it."""
    return encode_alone(kernel, departures) + kernel


def encode_alone(kernel: bytes, departures: Mapping[int, int]) -> bytes:
    """The record that goes before `kernel`."""
    record = bytearray(SIZE)
    for offset, word in {**_derive(kernel), **departures}.items():
        struct.pack_into("<I", record, offset, word & 0xFFFFFFFF)
    return bytes(record)


def _derive(kernel: bytes) -> dict[int, int]:
    header = KERNEL_CODE.parse(kernel)
    lds_blocks = -(-header.lds_bytes // _LDS_BLOCK) & 0x1FF
    return {
        **dict.fromkeys((0, 0xB8, 0x9A0), SIZE),
        **dict.fromkeys((0x8, 0x9D8, 0x9E8), header.vgprs),
        **dict.fromkeys((0x3C, 0x9DC), header.sgprs),
        **dict.fromkeys((0x9C0, 0x9D0), SIZE + len(kernel)),
        0x164: 3,
        0x168: 12,
        0x9A8: KERNEL_CODE.size,
        0x9AC: len(kernel),
        0x9B8: 0x200,
        0x9EC: header.reserved_sgpr_first,
        0x9F0: header.rsrc1 >> 12 & 0xFF,
        0x9F8: 1,
        0xA08: -(-header.private_bytes // 4),
        0xA0C: header.lds_bytes,
        0xA10: 0xFFFFFFFF,
        0xA48: header.rsrc2 | lds_blocks << LDS_BLOCKS_SHIFT,
    }
