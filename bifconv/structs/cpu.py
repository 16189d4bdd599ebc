"""The argument descriptors inside a CPU image."""

from typing import NamedTuple

from bifconv.structs.record import U32, Word, by_bits

END, POINTER, SAMPLER, SEMAPHORE, STRUCT, QUEUE = 0, 7, 38, 39, 40, 41
SPACES = ("private", "local", "constant", "global", "region")
READ, WRITE = 1, 2
QUALIFIERS = {"const": 4, "restrict": 8, "volatile": 16, "pipe": 32}


class CpuKernelHeader(NamedTuple):
    length: Word = 0
    local_bytes: Word = 0
    group_x: Word = 0
    group_y: Word = 0
    group_z: Word = 0
    hint_x: Word = 0
    hint_y: Word = 0
    hint_z: Word = 0


class CpuDescriptor(NamedTuple):
    type: U32 = END
    space: U32 = 0
    qualifiers: U32 = 0
    name: Word = 0


CPU_KERNEL_HEADER = by_bits(CpuKernelHeader)
CPU_DESCRIPTOR = by_bits(CpuDescriptor)
