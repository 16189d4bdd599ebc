"""A CAL image: as its changes to the one that `build` would make, or encoding by encoding."""

from collections.abc import Mapping

from bifconv.descriptions import schema
from bifconv.descriptions.build import cal_images, program_info, registers
from bifconv.descriptions.build.program_info import Usage
from bifconv.descriptions.dump.keys import Flow, FlowList, Hex, Keys, present
from bifconv.descriptions.schema import UserData
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.payloads.cal_image import CalImage, Encoding
from bifconv.structs import cal
from bifconv.structs.cal import NOTE_TYPES
from bifconv.structs.cal import PROGRAM_INFO_KEYS as KEYS

_BLANK = Encoding(0, b"", b"")
_CLASS_NAMES = {number: name for name, number in schema.USER_DATA_CLASSES.items()}
_USUAL_USER_DATA = list(program_info.USUAL_USER_DATA.items())
_PROGRAM_INFO, _UAV_MASK = NOTE_TYPES["program_info"], NOTE_TYPES["uav_mask"]


def as_changes(image: CalImage, usage: Usage) -> Keys | None:
    """The kernel's `image`, `user_data` and `dimensions`, if a driver's image is near enough."""
    *others, own = image.encodings
    notes = {note.type: note.data for note in own.notes()}
    if len(others) > 1 or tuple(notes) != cal_images.NOTE_ORDER:
        return None
    words = cal_image.words(notes.pop(_PROGRAM_INFO))
    info = dict(zip(words[::2], words[1::2], strict=False))
    keys: Keys = {}
    if usage.chip.is_gcn:
        dimensions = registers.dimensions_of(info.get(KEYS["rsrc2"], 0)) or 1
        usage = usage._replace(user_data=_user_data(info), dimensions=dimensions)
    given = _flags(image)
    mask = int.from_bytes(notes[_UAV_MASK][: cal_images.MASK_BYTES], "little")
    if mask != cal_images.usual_mask(usage):
        given["uav_mask"] = mask
    mask_words = cal_images.mask_words(mask)
    given |= _key_order(tuple(info), usage)
    changes = _changed_pairs(info, usage, mask_words)
    given |= present(program_info=_named(changes))
    if usage.dimensions > 1 and KEYS["rsrc2"] not in changes:
        keys["dimensions"] = usage.dimensions
    if usage.chip.is_gcn and list(usage.user_data.items()) != _USUAL_USER_DATA:
        keys["user_data"] = _user_data_keys(usage.user_data)

    usual = cal_images.usual_notes(usage)
    given |= _changed_notes(notes, usual | {_UAV_MASK: tuple(mask_words)}) | _sections(own)
    for il in others:
        given["il_encoding"] = il.code
        il_notes = {note.type: note.data for note in il.notes()}
        given |= present(il_changes=_changed_notes(il_notes, usual) | _sections(il))
    return keys | present(image=given)


def written_out(image: CalImage, chip: Chip) -> Keys:
    """The kernel's `image`, with every note."""
    encodings = [_encoding(encoding, chip) for encoding in image.encodings]
    return {"image": _flags(image) | {"encodings": encodings}}


def _flags(image: CalImage) -> Keys:
    return {} if image.flags == 1 else {"flags": image.flags}


def _user_data(info: dict[int, int]) -> dict[range, UserData]:
    found = {}
    width = len(cal.USER_DATA_FIELDS)
    for element in range(min(info.get(KEYS["user_data_count"], 0), schema.USER_DATA_ELEMENTS)):
        start = program_info.FIRST_USER_DATA_KEY + width * element
        kind, slot, first, count = (info.get(key, 0) for key in range(start, start + width))
        found[range(first, first + count)] = UserData(kind, slot)
    return found


def _user_data_keys(user_data: Mapping[range, UserData]) -> dict[str, str]:
    keys = {}
    for held_in, data in user_data.items():
        name = str(_CLASS_NAMES.get(data.kind, data.kind))
        if data.slot or not name.endswith("table"):
            name += f" {data.slot}"
        keys[f"s[{held_in.start}:{held_in.stop - 1}]"] = name
    return keys


def _key_order(stored: tuple[int, ...], usage: Usage) -> Keys:
    for style in ("short", "driver", "padded"):
        if stored == program_info.usual_keys(usage.chip.is_gcn, style, len(usage.user_data)):
            return {} if style == "short" else {"style": style}
    return {"program_info_keys": FlowList(cal.PROGRAM_INFO_NAMES.get(key, key) for key in stored)}


def _changed_pairs(info: dict[int, int], usage: Usage, mask_words: list[int]) -> dict[int, int]:
    usual_lds, lds = usage.code.lds or 0, info.get(KEYS["lds"], usage.code.lds)
    usual = program_info.usual_values(usage._replace(code=usage.code._replace(lds=lds)), mask_words)
    usual[KEYS["lds"]] = usual_lds
    changes = {key: value for key, value in info.items() if value != usual.get(key, 0)}
    for key, fields in program_info.FOLLOWING_FIELDS.items():
        if key in changes:
            changes[key] = registers.emptied(changes[key], usual.get(key, 0), *fields)
    return changes


def _named(pairs: dict[int, int]) -> Flow:
    return Flow({cal.PROGRAM_INFO_NAMES.get(key, key): value for key, value in pairs.items()})


def _changed_notes(notes: dict[int, bytes], usual: cal_images.Notes) -> Keys:
    changed = {}
    for kind, data in notes.items():
        if data or usual.get(kind):
            words = cal_image.words(data)
            if tuple(words) != usual.get(kind):
                changed[cal.NOTE_NAMES.get(kind, kind)] = words
    return present(notes=changed)


def _sections(encoding: Encoding) -> Keys:
    return {
        name: Hex(getattr(encoding, name))
        for name in cal_images.SECTIONS
        if getattr(encoding, name) != getattr(_BLANK, name)
    }


def _encoding(encoding: Encoding, chip: Chip) -> Keys:
    usual = _BLANK._replace(machine=chip.inner or 0)
    keys: Keys = {
        name: getattr(encoding, name)
        for name in ("machine", "type", "flags")
        if getattr(encoding, name) != getattr(usual, name)
    }
    keys["notes"] = []
    for note in encoding.notes():
        kind = cal.NOTE_NAMES.get(note.type, note.type)
        if note.type == _PROGRAM_INFO and note.data:
            keys["notes"].append({"type": kind, "pairs": _named(encoding.program_info())})
        else:
            keys["notes"].append(Flow(type=kind, **present(words=cal_image.words(note.data))))
    return keys | present(code=Hex(encoding.code)) | _sections(encoding)
