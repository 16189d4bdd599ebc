"""The records of HSA code objects, and of the HSAIL code in BIF 3.0 that preceded them."""

from typing import Annotated, NamedTuple

import construct as cs

from bifconv.structs.record import I32, I64, U8, U16, U32, U64, Record

EM_AMDGPU = 224
OSABI_HSA = 64
STT_KERNEL, STT_INITIALISER = 10, 12
SHF_GLOBAL, SHF_READONLY, SHF_CODE, SHF_AGENT = 0x100000, 0x200000, 0x400000, 0x800000
PT_HSA = 0x60000000
SEGMENTS = ("global_program", "global_agent", "readonly_agent", "code")
"""A version 1 segment's type is PT_HSA plus its place here."""
R_SAMPLER, R_IMAGE = 4, 5
KERNEL_ALIGNMENT = 256

NOTE_TYPES = {
    "version": 1,
    "hsail": 2,
    "isa": 3,
    "producer": 4,
    "options": 5,
    "yaml": 10,
    "isa_name": 11,
    "msgpack": 32,
}

# construct clamps none of these strings, so each note ends in the rest of its bytes.
NOTES = {
    "version": cs.Struct("major" / cs.Int32ul, "minor" / cs.Int32ul),
    "hsail": cs.Struct(
        "major" / cs.Int32ul,
        "minor" / cs.Int32ul,
        "profile" / cs.Enum(cs.Int8ul, base=0, full=1),
        "model" / cs.Enum(cs.Int8ul, small=0, large=1),
        "rounding" / cs.Enum(cs.Int8ul, default=0, zero=1, near=2),
        "text" / cs.GreedyBytes,
    ),
    "isa": cs.Struct(
        "vendor_size" / cs.Int16ul,
        "architecture_size" / cs.Int16ul,
        "major" / cs.Int32ul,
        "minor" / cs.Int32ul,
        "stepping" / cs.Int32ul,
        "text" / cs.GreedyBytes,
    ),
    "producer": cs.Struct(
        "name_size" / cs.Int16ul,
        "unused" / cs.Int16ul,
        "major" / cs.Int32ul,
        "minor" / cs.Int32ul,
        "text" / cs.GreedyBytes,
    ),
    "options": cs.Struct("size" / cs.Int16ul, "text" / cs.GreedyBytes),
    "isa_name": cs.Struct("text" / cs.GreedyBytes),
}


class KernelCode(NamedTuple):
    """amd_kernel_code_t. The defaults are those of Catalyst 15.11."""

    version_major: U32 = 1
    version_minor: U32 = 1
    machine_kind: U16 = 1
    machine_major: U16 = 0
    machine_minor: U16 = 0
    machine_stepping: U16 = 0
    code_offset: I64 = 256
    prefetch_offset: I64 = 0
    prefetch_size: U64 = 0
    max_scratch_backing: U64 = 0
    rsrc1: U32 = 0xAC0000
    rsrc2: U32 = 0x8C
    properties: U32 = 0xA0009
    private_bytes: U32 = 0
    lds_bytes: U32 = 0
    gds_bytes: U32 = 0
    kernarg_bytes: U64 = 0
    fbarriers: U32 = 0
    sgprs: U16 = 0
    vgprs: U16 = 0
    reserved_vgpr_first: U16 = 0
    reserved_vgpr_count: U16 = 0
    reserved_sgpr_first: U16 = 0
    reserved_sgpr_count: U16 = 0
    debug_scratch_offset_sgpr: U16 = 0
    debug_scratch_buffer_sgpr: U16 = 0
    kernarg_alignment_log2: U8 = 4
    group_alignment_log2: U8 = 4
    private_alignment_log2: U8 = 4
    wavefront_size_log2: U8 = 6
    call_convention: I32 = 0
    reserved_0: Annotated[bytes, cs.Bytes(12)] = bytes(12)
    loader_symbol: U64 = 0
    control_mask: U64 = 0
    break_exceptions: U16 = 0
    detect_exceptions: U16 = 0
    max_dynamic_lds: U32 = 0
    max_flat_grid: U64 = 0
    max_flat_group: U32 = 0
    required_dimensions: U8 = 0
    reserved_1: Annotated[bytes, cs.Bytes(3)] = bytes(3)
    grid_x: U64 = 0
    grid_y: U64 = 0
    grid_z: U64 = 0
    group_x: U32 = 0
    group_y: U32 = 0
    group_z: U32 = 0
    reserved_2: Annotated[bytes, cs.Bytes(60)] = bytes(60)


class KernelDescriptor(NamedTuple):
    """What replaces amd_kernel_code_t from code object version 3 on."""

    lds_bytes: U32
    private_bytes: U32
    kernarg_bytes: U32
    reserved_0: Annotated[bytes, cs.Bytes(4)]
    code_offset: I64
    reserved_1: Annotated[bytes, cs.Bytes(20)]
    rsrc3: U32
    rsrc1: U32
    rsrc2: U32
    properties: U16
    kernarg_preload: U16
    reserved_2: Annotated[bytes, cs.Bytes(4)]


class SamplerDescriptor(NamedTuple):
    size: U16 = 8
    kind: U16 = 1
    normalised: U8 = 0
    filter: U8 = 0
    addressing: U8 = 0
    reserved: U8 = 0


class ImageDescriptor(NamedTuple):
    size: U16 = 40
    kind: U16 = 2
    geometry: U8 = 0
    order: U8 = 0
    type: U8 = 0
    reserved: U8 = 0
    width: U64 = 0
    height: U64 = 0
    depth: U64 = 0
    array: U64 = 0


KERNEL_CODE = Record(KernelCode)
KERNEL_DESCRIPTOR = Record(KernelDescriptor)
SAMPLER_DESCRIPTOR = Record(SamplerDescriptor)
IMAGE_DESCRIPTOR = Record(ImageDescriptor)

IMAGE_ACCESSES = {2: "read_only", 3: "write_only", 4: "read_write"}
INITIALISER_ENUMS = {
    "filter": ("nearest", "linear"),
    "addressing": ("undefined", "edge", "border", "repeat", "mirrored"),
    "geometry": ("1d", "2d", "3d", "1da", "2da", "1db", "2ddepth", "2dadepth"),
    "order": (
        *("a", "r", "rx", "rg", "rgx", "ra", "rgb", "rgbx", "rgba", "bgra", "argb", "abgr", "srgb"),
        *("srgbx", "srgba", "sbgra", "intensity", "luminance", "depth", "depth_stencil"),
    ),
    "type": (
        *("snorm8", "snorm16", "unorm8", "unorm16", "unorm24", "short555", "short565"),
        *("int101010", "s8", "s16", "s32", "u8", "u16", "u32", "half", "float"),
    ),
}

REGISTER_FIELDS = {
    "rsrc1": {
        "vgpr_blocks": 6,
        "sgpr_blocks": 4,
        "priority": 2,
        "round_32": 2,
        "round_16_64": 2,
        "denormals_32": 2,
        "denormals_16_64": 2,
        "privileged": 1,
        "dx10_clamp": 1,
        "debug": 1,
        "ieee": 1,
        "bulky": 1,
        "cdbg_user": 1,
        "fp16_overflow": 1,
        "reserved": 2,
        "wgp_mode": 1,
        "memory_ordered": 1,
        "forward_progress": 1,
    },
    "rsrc2": {
        "scratch": 1,
        "user_sgprs": 5,
        "trap_handler": 1,
        "group_id_x": 1,
        "group_id_y": 1,
        "group_id_z": 1,
        "group_info": 1,
        "item_ids": 2,
        "address_watch": 1,
        "memory_exception": 1,
        "lds_blocks": 9,
        "exceptions": 7,
    },
}
"""The widths of the bit fields of COMPUTE_PGM_RSRC1 and 2, from bit 0."""
LDS_BLOCKS_SHIFT = 15
