"""The type of `Kernel.records`."""

from typing import Any, TypedDict

from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.cal_image import CalImage
from bifconv.payloads.compiler_record import CompilerRecord
from bifconv.payloads.cpu_image import CpuMetadata
from bifconv.payloads.kernel_code import HeadedKernel
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs.hsa import KernelDescriptor
from bifconv.structs.kernel_header import KernelHeader


class Records(TypedDict, total=False):
    """A kernel's decoded payloads. It has those keys that its form of code has."""

    metadata: TextMetadata | BinaryMetadata | CpuMetadata | dict[str, Any]
    """A dictionary is the kernel's entry in a code object's YAML or MessagePack."""
    header: KernelHeader
    image: CalImage
    compiler_record: CompilerRecord
    kernel_code: HeadedKernel
    descriptor: KernelDescriptor
