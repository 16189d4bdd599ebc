"""The program info of a CAL image: the pairs of numbers with which a driver sets up a kernel."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from bifconv.descriptions import schema
from bifconv.descriptions.build import registers
from bifconv.descriptions.schema import UserData
from bifconv.model import Code
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.structs import cal
from bifconv.structs.cal import PROGRAM_INFO_KEYS as KEYS

USUAL_USER_DATA = {
    range(2, 4): UserData(schema.USER_DATA_CLASSES["uav_table"]),
    range(4, 8): UserData(schema.USER_DATA_CLASSES["constant_buffer"], 0),
    range(8, 12): UserData(schema.USER_DATA_CLASSES["constant_buffer"], 1),
}
FIRST_USER_DATA_KEY = KEYS["user_data_0_class"]
FOLLOWING_FIELDS = {
    KEYS["rsrc2"]: (registers.SCRATCH, registers.USER_SGPRS, registers.LDS_BLOCKS),
    KEYS["sq_pgm_resources_ls"]: (registers.GPRS,),
}
"""The registers that repeat other facts, each with the fields in which it does so."""

# Drivers for GCN repeat the UAV mask under these keys, after one that is always zero.
_MASK_KEYS = range(0x80001843, 0x80001863)
_BEFORE_MASK = 0x80001841
_CONSTANTS = {
    KEYS["sgprs_available"]: 102,
    KEYS["vgprs_available"]: 256,
    KEYS["float_mode"]: 0xC0,
    KEYS["threads_per_group"]: 256,
    KEYS["gprs_available"]: 248,
    KEYS["stack_available"]: 512,
    KEYS["waves_per_simd"]: 1,
    KEYS["wavefront_size"]: 64,
    KEYS["lds_available"]: 32768,
}


class Usage(NamedTuple):
    """What an image records of its kernel."""

    chip: Chip
    code: Code
    uav_ids: Sequence[int]
    """The id of each pointer."""
    required_group_size: Sequence[int] | None
    dimensions: int
    user_data: Mapping[range, UserData]


def _keys(names: str) -> list[int]:
    return [KEYS[name] for name in names.split()]


@cache
def usual_keys(is_gcn: bool, style: str, user_data_count: int) -> tuple[int, ...]:
    """The keys in their order. The `driver` and `padded` styles have more of them on GCN."""
    group = _keys("group_size_x group_size_y group_size_z")
    last = _keys("waves_per_simd wavefront_size lds_available lds")
    if not is_gcn:
        first = _keys("sq_pgm_resources_ls scratch_registers threads_per_group gprs_available gprs")
        return (*first, *_keys("stack_available stack"), *group, KEYS["uavs_written"], *last)
    elements = schema.USER_DATA_ELEMENTS if style == "padded" else user_data_count
    words = elements * len(cal.USER_DATA_FIELDS)
    first = [KEYS["user_data_count"], *range(FIRST_USER_DATA_KEY, FIRST_USER_DATA_KEY + words)]
    first += _keys("vgprs sgprs sgprs_available vgprs_available float_mode ieee_mode")
    first += _keys("scratch_words rsrc2")
    if style == "short":
        return (*first, *group, KEYS["uavs_written"], *last)
    return (*first, *group, _BEFORE_MASK, KEYS["uavs_written"], *_MASK_KEYS, *last)


def usual_values(usage: Usage, mask_words: Sequence[int]) -> dict[int, int]:
    """The value of each key that is not simply zero."""
    chip, code = usage.chip, usage.code
    vgprs, lds, scratch = code.vgprs or 0, code.lds or 0, code.scratch or 0
    x, y, z = usage.required_group_size or (256 * chip.is_gcn, 0, 0)
    values = _CONSTANTS | {
        KEYS["group_size_x"]: x,
        KEYS["group_size_y"]: y,
        KEYS["group_size_z"]: z,
        KEYS["uavs_written"]: mask_words[0],
        KEYS["lds"]: lds,
    }
    if not chip.is_gcn:
        values[KEYS["gprs"]] = vgprs
        values[KEYS["sq_pgm_resources_ls"]] = 0x30000000 | vgprs & registers.GPRS
        values[KEYS["scratch_registers"]] = -(-scratch // cal_image.TERASCALE_REGISTER_BYTES)
        return values
    user_sgprs, words = 0, []
    for held_in, data in usage.user_data.items():
        words += [data.kind, data.slot, held_in.start, len(held_in)]
        user_sgprs = max(user_sgprs, held_in.stop)
    values.update(enumerate(words, FIRST_USER_DATA_KEY))
    values.update(zip(_MASK_KEYS, mask_words, strict=True))
    values[KEYS["user_data_count"]] = len(usage.user_data)
    values[KEYS["vgprs"]] = vgprs
    values[KEYS["sgprs"]] = code.sgprs or 0
    values[KEYS["scratch_words"]] = -(-scratch // 4)
    values[KEYS["rsrc2"]] = (
        bool(scratch)
        | user_sgprs << 1 & registers.USER_SGPRS
        | registers.DIMENSIONS[usage.dimensions]
        | registers.lds_blocks(lds, chip)
    )
    return values


def pairs(
    given: schema.Image, usage: Usage, mask_words: Sequence[int], *, copies_follow: bool
) -> dict[int, int]:
    """The whole program info, with the description's own values."""
    changes = dict(given.program_info)
    if copies_follow and KEYS["lds"] in changes:
        usage = usage._replace(code=usage.code._replace(lds=changes[KEYS["lds"]]))
    usual = usual_values(usage, mask_words)
    if copies_follow:
        for key in FOLLOWING_FIELDS.keys() & changes:
            changes[key] = registers.filled(changes[key], usual.get(key, 0), *FOLLOWING_FIELDS[key])
    keys: Sequence[int] | None = given.program_info_keys
    if keys is None:
        keys = usual_keys(usage.chip.is_gcn, given.style, len(usage.user_data))
    return {key: usual.get(key, 0) for key in keys} | changes
