"""A CAL image from a description: given encoding by encoding, or as a driver would make it."""

from bifconv.descriptions import schema
from bifconv.descriptions.build.arguments import DEFAULT_UAV
from bifconv.elf.notes import Note, write_notes
from bifconv.model import Code, Interface
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.payloads.cal_image import CalImage, Encoding
from bifconv.structs import cal
from bifconv.structs.hsa import LDS_BLOCKS_SHIFT

S_ENDPGM = bytes.fromhex("000081bf")
# One control-flow instruction: CF_END on TeraScale 3, and before it a NOP that ends the program.
_TERASCALE_ENDS = {
    False: bytes.fromhex("0000000000002080"),
    True: bytes.fromhex("0000000000000088"),
}
# The first two words and the last of every real IL encoding.
_BINARY_IL = cal_image.IL_START + bytes.fromhex("02010000 28000000")

_NOTE_ORDER = (2, 3, 16, 4, 5, 6, 7, 8, 9, 10, 11, 13, 12, 1, 14, 15, 17)
_ONE_WORD_NOTES = ("condition_out", "early_exit", "scratch_buffers", "uav_mailbox_size")
_USER_DATA = ((0x17, 0, 2, 2), (2, 0, 4, 4), (2, 1, 8, 4))
_RSRC2 = 0x98
_LDS_AVAILABLE = 32768


def only_ends(chip: Chip) -> bytes:
    """Code that does nothing but end."""
    return S_ENDPGM if chip.is_gcn else _TERASCALE_ENDS[chip.architecture == "TeraScale 3"]


def explicit(spec: schema.Image, chip: Chip) -> bytes:
    """An image whose encodings are spelt out."""
    encodings = []
    for given in spec.encodings or ():
        note_bytes = _notes([(note.type, note.words + _flat(note.pairs)) for note in given.notes])
        machine = (chip.inner or 0) if given.machine is None else given.machine
        sections = {
            name: data
            for name in ("data", "symbols", "strings")
            if (data := getattr(given, name)) is not None
        }
        encodings.append(
            Encoding(
                machine, note_bytes, given.code, type=given.type, flags=given.flags, **sections
            )
        )
    return cal_image.encode(CalImage(tuple(encodings), spec.flags))


def generated(spec: schema.Image, chip: Chip, interface: Interface, code: Code) -> bytes:
    """An image with a driver's notes and program info."""
    buffers = [a.resource_id or 0 for a in interface.args if a.memory in ("uav", "c")]
    uavs = list(dict.fromkeys([*buffers, DEFAULT_UAV]))
    mask = sum(1 << uav for uav in set(buffers) if uav < 1024)
    mask_words = cal_image.words(mask.to_bytes(128, "little"))
    named = _gcn_info(chip, code) if chip.is_gcn else _terascale_info(code)
    x, y, z = interface.required_group_size or (256 * chip.is_gcn, 0, 0)
    named |= {
        "group_size_x": x,
        "group_size_y": y,
        "group_size_z": z,
        "uavs_written": mask_words[0],
    }
    named |= {
        "waves_per_simd": 1,
        "wavefront_size": 64,
        "lds_available": _LDS_AVAILABLE,
        "lds": code.lds or 0,
    }
    info = {cal.PROGRAM_INFO_KEYS[name]: value for name, value in named.items()} | spec.program_info
    words = {
        **{name: [0] for name in _ONE_WORD_NOTES},
        "uavs": [word for uav in uavs for word in (uav, 4 * chip.is_gcn, 0, 5)],
        "constant_buffers": [0, 0, 1, 0],
        "program_info": _flat(info),
        "uav_mask": mask_words,
    }
    encodings = [Encoding(chip.inner or 0, _driver_notes(words), code.code or b"")]
    if spec.il_encoding is not None:
        il = _BINARY_IL if spec.il_encoding == schema.AUTO else spec.il_encoding
        notes = _driver_notes({**words, "program_info": [], "uav_mask": [0] * 32})
        encodings.insert(0, Encoding(cal_image.IL_MACHINES[chip.is_gcn], notes, il))
    return cal_image.encode(CalImage(tuple(encodings), spec.flags))


def _gcn_info(chip: Chip, code: Code) -> dict[str, int]:
    lds_blocks = -(-(code.lds or 0) // (256 if chip.architecture == "gfx6" else 512)) & 0x1FF
    return {
        "user_data_count": len(_USER_DATA),
        **{
            f"user_data_{element}_{field}": value
            for element, values in enumerate(_USER_DATA)
            for field, value in zip(cal.USER_DATA_FIELDS, values, strict=True)
        },
        "vgprs": code.vgprs or 0,
        "sgprs": code.sgprs or 0,
        "sgprs_available": 102,
        "vgprs_available": 256,
        "float_mode": 0xC0,
        "ieee_mode": 0,
        "scratch_words": -(-(code.scratch or 0) // 4),
        "rsrc2": _RSRC2 | bool(code.scratch) | lds_blocks << LDS_BLOCKS_SHIFT,
    }


def _terascale_info(code: Code) -> dict[str, int]:
    return {
        "sq_pgm_resources_ls": 0x30000000 | (code.vgprs or 0) & 0xFF,
        "scratch_registers": -(-(code.scratch or 0) // cal_image.TERASCALE_REGISTER_BYTES),
        "threads_per_group": 256,
        "gprs_available": 248,
        "gprs": code.vgprs or 0,
        "stack_available": 512,
        "stack": 0,
    }


def _flat(pairs: dict[int, int]) -> list[int]:
    return [word for pair in pairs.items() for word in pair]


def _driver_notes(words: dict[str, list[int]]) -> bytes:
    by_type = {cal.NOTE_TYPES[name]: values for name, values in words.items()}
    return _notes([(kind, by_type.get(kind, [])) for kind in _NOTE_ORDER])


def _notes(notes: list[tuple[int, list[int]]]) -> bytes:
    return write_notes(
        (Note(cal.NOTE_OWNER, kind, cal_image.pack_words(words)) for kind, words in notes), 1
    )
