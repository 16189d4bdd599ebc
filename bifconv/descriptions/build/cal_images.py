"""A CAL image from a description: as a driver would make it, or encoding by encoding."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import program_info
from bifconv.descriptions.build.arguments import DEFAULT_UAV, UAV_MEMORIES
from bifconv.descriptions.build.program_info import Usage
from bifconv.descriptions.schema.mistakes import MistakeError, reject
from bifconv.elf.notes import Note, write_notes
from bifconv.model import Argument
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.payloads.cal_image import CalImage, Encoding
from bifconv.structs import cal
from bifconv.structs.cal import NOTE_TYPES

Notes = dict[int, Sequence[int]]
"""The words of each note, by its type."""

SECTIONS = ("data", "symbols", "strings")
MASK_BYTES = 128
NOTE_ORDER = (2, 3, 16, 4, 5, 6, 7, 8, 9, 10, 11, 13, 12, 1, 14, 15, 17)

_S_ENDPGM = bytes.fromhex("000081bf")
_CF_END = bytes.fromhex("0000000000000088")
_CF_NOP_THAT_ENDS = bytes.fromhex("0000000000002080")
# The first two words and the last of every real IL encoding.
_BINARY_IL = cal_image.IL_START + bytes.fromhex("02010000 28000000")
_FIXED_NOTES: Notes = {
    **dict.fromkeys(NOTE_ORDER, ()),
    NOTE_TYPES["condition_out"]: (0,),
    NOTE_TYPES["early_exit"]: (0,),
    NOTE_TYPES["scratch_buffers"]: (0,),
    NOTE_TYPES["uav_mailbox_size"]: (0,),
    NOTE_TYPES["constant_buffers"]: (0, 0, 1, 0),
    NOTE_TYPES["uav_mask"]: (0,) * (MASK_BYTES // 4),
}


def only_ends(chip: Chip) -> bytes:
    """Code that does nothing but end."""
    if chip.is_gcn:
        return _S_ENDPGM
    return _CF_END if chip.architecture == "TeraScale 3" else _CF_NOP_THAT_ENDS


def uav_ids(arguments: Iterable[Argument]) -> list[int]:
    return [argument.resource_id or 0 for argument in arguments if argument.memory in UAV_MEMORIES]


def usual_mask(usage: Usage) -> int:
    """A bit for each UAV that the kernel uses."""
    return sum(1 << uav for uav in set(usage.uav_ids) if 0 <= uav < 8 * MASK_BYTES)


def mask_words(mask: int) -> list[int]:
    return cal_image.words(mask.to_bytes(MASK_BYTES, "little"))


def usual_notes(usage: Usage) -> Notes:
    """The notes that an encoding of IL and one of machine code share, in a driver's order."""
    uavs: list[int] = []
    for uav in dict.fromkeys([*usage.uav_ids, DEFAULT_UAV]):
        uavs += [uav, 4 * usage.chip.is_gcn, 0, 5]
    return _FIXED_NOTES | {NOTE_TYPES["uavs"]: tuple(uavs)}


def generated(given: schema.Image, usage: Usage, *, copies_follow: bool) -> bytes:
    """An image with a driver's notes and program info, and the description's changes."""
    if given.uav_mask is not None and given.uav_mask < 0:
        raise MistakeError("a mask cannot be negative", "uav_mask")
    chip, notes = usage.chip, usual_notes(usage)
    encodings = []
    if given.il_encoding is None:
        reject(given, "il_changes", because="without il_encoding")
    else:
        il = _BINARY_IL if given.il_encoding == schema.AUTO else given.il_encoding
        encodings.append(_changed(cal_image.IL_MACHINES[chip.is_gcn], notes, il, given.il_changes))
    mask = mask_words(usual_mask(usage) if given.uav_mask is None else given.uav_mask)
    pairs = program_info.pairs(given, usage, mask, copies_follow=copies_follow)
    notes = notes | {NOTE_TYPES["program_info"]: _flat(pairs), NOTE_TYPES["uav_mask"]: mask}
    encodings.append(_changed(chip.inner or 0, notes, usage.code.code or b"", given))
    return cal_image.encode(CalImage(tuple(encodings), given.flags))


def written_out(given: schema.Image, chip: Chip) -> bytes:
    """An image whose description has every encoding and every note."""
    listed = given.encodings or []
    if len(listed) > limits.ENCODINGS:
        raise MistakeError(f"more than the limit of {limits.ENCODINGS}", "encodings")
    for key in sorted(given.model_fields_set - {"flags", "encodings"}):
        if getattr(given, key) not in (None, {}):
            raise MistakeError("it has no effect beside encodings", key)
    encodings = []
    for each in listed:
        notes = [_note(note.type, (*note.words, *_flat(note.pairs))) for note in each.notes]
        machine = (chip.inner or 0) if each.machine is None else each.machine
        encoding = Encoding(machine, b"".join(notes), each.code, type=each.type, flags=each.flags)
        encodings.append(_with_sections(encoding, each))
    return cal_image.encode(CalImage(tuple(encodings), given.flags))


def _changed(machine: int, usual: Notes, code: bytes, given: schema.EncodingChanges) -> Encoding:
    notes = [_note(kind, tuple(words)) for kind, words in (usual | given.notes).items()]
    return _with_sections(Encoding(machine, b"".join(notes), code), given)


def _with_sections(encoding: Encoding, given: schema.EncodingSections) -> Encoding:
    sections = {name: data for name in SECTIONS if (data := getattr(given, name)) is not None}
    return encoding._replace(**sections) if sections else encoding


def _flat(pairs: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(chain.from_iterable(pairs.items()))


@lru_cache(maxsize=64)
def _note(kind: int, words: tuple[int, ...]) -> bytes:
    """Kept, since most of a kernel's seventeen notes are the same in every kernel."""
    return write_notes([Note(cal.NOTE_OWNER, kind, cal_image.pack_words(words))], 1)
