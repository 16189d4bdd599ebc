"""Binary metadata (AMD's aclMetadata): C structs as the compiling host laid them out."""

from collections.abc import Callable
from operator import attrgetter
from typing import Annotated, NamedTuple

import construct as cs

from bifconv.structs.record import U8, U32, Record, Word, by_bits

COMPILER_WRITE, DATA_SECTION, REQUIRED_GROUP_SIZE, LIMIT_GROUP_SIZE = 1, 2, 4, 8
ADDRESSES_64, PRINTF = 0x20, 0x40
NO_WAVES_HINT = 0xFFFFFFFF

KINDS = dict(
    enumerate(("sampler", "image", "counter", "value", "pointer", "semaphore", "queue"), 1)
)
UNIONS = {
    "sampler": ("id", "is_literal", "value"),
    "image": ("id", "constant_buffer", "offset", "access", "shape"),
    "counter": ("is_32_bit", "id", "constant_buffer", "offset"),
    "value": ("elements", "constant_buffer", "offset", "data_type"),
    "pointer": (
        *("elements", "constant_buffer", "offset", "id", "alignment"),
        *("data_type", "memory", "access", "qualifiers"),
    ),
    "semaphore": ("id", "constant_buffer", "offset"),
    "queue": ("elements", "constant_buffer", "offset", "data_type", "memory"),
}
"""What the words of an argument's union mean for each kind."""

# `shape` and `qualifiers` are runs of one-byte booleans, read here as one word.
IS_2D, IS_1D, IS_ARRAY, IS_BUFFER = 1, 1 << 8, 1 << 16, 1 << 24
QUALIFIERS = {"volatile": 1, "restrict": 1 << 8, "pipe": 1 << 16}

DATA_TYPES = (
    *(None, "i1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "half", "float", "double"),
    *("f80", "f128", "struct", "union", "event", "opaque", "unknown"),
)
ACCESSES = (None, "RO", "WO", "RW")
MEMORIES = (None, "g", "p", "l", "uav", "c", "r", "hl", "hp", "hc", "hr", "up", "c")


class AclHeader(NamedTuple):
    """The longest form. Older ones stop sooner, as `struct_size` says."""

    struct_size: Word = 0
    total_size: Word = 0
    major: U32 = 3
    minor: U32 = 1
    revision: U32 = 104
    capabilities: U32 = 0
    function_id: U32 = 1024
    uav_id: U32 = 0
    private_id: U32 = 8
    lds_id: U32 = 1
    gds_id: U32 = 1
    constant_id: U32 = 2
    group_x: Word = 0
    group_y: Word = 0
    group_z: Word = 0
    region_x: U32 = 0
    region_y: U32 = 0
    region_z: U32 = 0
    kernel_name_length: Word = 0
    device_name_length: Word = 0
    hwlocal: Word = 0
    local: Word = 0
    hwprivate: Word = 0
    private: Word = 0
    hwregion: Word = 0
    region: Word = 0
    argument_count: Word = 0
    printf_count: Word = 0
    pointer_0: Word = 0
    pointer_1: Word = 0
    pointer_2: Word = 0
    pointer_3: Word = 0
    enqueues: U8 = 0
    kernel_index: U32 = 0
    hidden_count: U32 = 0
    padding: Annotated[bytes, cs.Bytes(4)] = bytes(4)
    """Only between 8-byte words. Catalyst 15.11 fills it with 0xff."""
    waves_hint: Word = 0
    hint_x: Word = 0
    hint_y: Word = 0
    hint_z: Word = 0
    vector_hint_length: Word = 0
    pointer_4: Word = 0


UNION_FIELDS = tuple(f"union_{word}" for word in range(9))
_union_words: Callable[["AclArgument"], tuple[int, ...]] = attrgetter(*UNION_FIELDS)


class AclArgument(NamedTuple):
    struct_size: Word = 0
    name_length: Word = 0
    type_length: Word = 0
    pointer_0: Word = 0
    pointer_1: Word = 0
    union_0: U32 = 0
    union_1: U32 = 0
    union_2: U32 = 0
    union_3: U32 = 0
    union_4: U32 = 0
    union_5: U32 = 0
    union_6: U32 = 0
    union_7: U32 = 0
    union_8: U32 = 0
    kind: U32 = 0
    is_const: U8 = 0

    @property
    def union(self) -> tuple[int, ...]:
        return _union_words(self)


class AclPrintf(NamedTuple):
    struct_size: Word = 0
    id: U32 = 0
    argument_count: Word = 0
    text_length: Word = 0
    pointer_0: Word = 0
    pointer_1: Word = 0


ACL_HEADER = {
    32: Record(AclHeader, natural_alignment=True, types={"padding": cs.Bytes(0)}),
    64: Record(AclHeader, natural_alignment=True, bits=64),
}
ACL_HEADER_2012 = Record(
    AclHeader,
    bits=64,
    natural_alignment=True,
    types=dict.fromkeys(("group_x", "group_y", "group_z"), cs.Int32ul),
)
SIZE_2012 = ACL_HEADER_2012.offsets["enqueues"]
ACL_ARGUMENT = by_bits(AclArgument, natural_alignment=True)
ACL_PRINTF = by_bits(AclPrintf, natural_alignment=True)
