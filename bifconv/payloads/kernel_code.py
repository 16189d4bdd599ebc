"""A kernel as amd_kernel_code_t followed by machine code, as in HSAIL BIFs and code objects 1-2."""

from typing import NamedTuple

from bifconv.errors import DamagedError
from bifconv.model import Code
from bifconv.structs.hsa import KERNEL_CODE, KernelCode


class HeadedKernel(NamedTuple):
    header: KernelCode
    code: bytes

    def __repr__(self) -> str:
        return f"<HeadedKernel, {len(self.code):,} bytes of code>"

    def resources(self) -> Code:
        """The code, and what the header says that it uses."""
        header = self.header
        return Code(self.code, header.vgprs, header.sgprs, header.lds_bytes, header.private_bytes)


def decode(data: bytes) -> HeadedKernel:
    """The header, and the code from where the header says that it starts."""
    header = KERNEL_CODE.parse(data)
    if not KERNEL_CODE.size <= header.code_offset <= len(data):
        raise DamagedError(f"byte 16: code starts at {header.code_offset} of {len(data)} bytes")
    return HeadedKernel(header, data[header.code_offset :])


def encode(kernel: HeadedKernel) -> bytes:
    """The header with the code straight after it."""
    return KERNEL_CODE.build(kernel.header) + kernel.code


def replace_code(data: bytes, code: bytes) -> bytes:
    """`data` with new code after the same header."""
    return data[: decode(data).header.code_offset] + code
