"""The records that a CAL image adds to ELF32."""

from typing import NamedTuple

from bifconv.structs.record import U32, Record

EM_CAL = 125
OSABI_CAL = 100
PT_ENCODINGS = 0x70000002
NOTE_OWNER = b"ATI CAL\0"
NOTE_ALIGNMENT = 1
DATA_SIZE = 4736

NOTE_TYPES = {
    "program_info": 1,
    "inputs": 2,
    "outputs": 3,
    "condition_out": 4,
    "float_constants": 5,
    "int_constants": 6,
    "bool_constants": 7,
    "early_exit": 8,
    "global_buffers": 9,
    "constant_buffers": 10,
    "samplers": 11,
    "persistent_buffers": 12,
    "scratch_buffers": 13,
    "sub_constant_buffers": 14,
    "uav_mailbox_size": 15,
    "uavs": 16,
    "uav_mask": 17,
}
NOTE_NAMES = {number: name for name, number in NOTE_TYPES.items()}

NOTE_COLUMNS = {
    "float_constants": ("offset", "size"),
    "int_constants": ("offset", "size"),
    "bool_constants": ("offset", "size"),
    "constant_buffers": ("index", "size"),
    "samplers": ("input", "sampler"),
    "uavs": ("id", "unknown_1", "unknown_2", "type"),
}
"""Notes that are tables of u32. The rest are plain lists of u32."""

USER_DATA_FIELDS = ("class", "slot", "first_register", "registers")
PROGRAM_INFO_KEYS = {
    "rsrc2": 0x2E13,
    "sq_pgm_resources_ls": 0xA235,
    "sq_lds_alloc": 0xA23A,
    "scratch_registers": 0x80000002,
    "threads_per_group": 0x80000006,
    "waves_per_simd": 0x8000000A,
    "group_size_x": 0x8000001C,
    "group_size_y": 0x8000001D,
    "group_size_z": 0x8000001E,
    "uavs_written": 0x8000001F,
    "wavefront_size": 0x80000078,
    "gprs_available": 0x80000079,
    "gprs": 0x80000080,
    "lds_available": 0x80000081,
    "lds": 0x80000082,
    "stack_available": 0x80000083,
    "stack": 0x80000084,
    "user_data_count": 0x80001000,
    **{
        f"user_data_{element}_{field}": 0x80001001 + 4 * element + position
        for element in range(16)
        for position, field in enumerate(USER_DATA_FIELDS)
    },
    "vgprs": 0x80001041,
    "sgprs": 0x80001042,
    "float_mode": 0x80001043,
    "ieee_mode": 0x80001044,
    "scratch_words": 0x80001045,
    "sgprs_available": 0x80001863,
    "vgprs_available": 0x80001864,
}
PROGRAM_INFO_NAMES = {key: name for name, key in PROGRAM_INFO_KEYS.items()}


class EncodingEntry(NamedTuple):
    machine: U32
    type: U32
    offset: U32
    size: U32
    flags: U32


class ProgramInfoEntry(NamedTuple):
    key: U32
    value: U32


ENCODING_ENTRY = Record(EncodingEntry)
PROGRAM_INFO_ENTRY = Record(ProgramInfoEntry)
