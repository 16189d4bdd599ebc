"""Changes to what a CAL image says of its kernel."""

from collections.abc import Callable

from bifconv.errors import RefusedError
from bifconv.model import chips
from bifconv.model.architectures import ARCHITECTURES
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image, il_comments
from bifconv.payloads.cal_image import Encoding
from bifconv.payloads.kernel_code_edits import with_lds_blocks
from bifconv.structs.record import Buffer

GPRS_MASK = 0xFF
"""The bits of SQ_PGM_RESOURCES_LS that count GPRs."""
_LDS_WORDS_MASK = 0x3FFF
"""The bits of SQ_LDS_ALLOC that count words."""
_ANY_GROUP_SIZE = (256, 0, 0)
_GROUP_KEYS = ("group_size_x", "group_size_y", "group_size_z")


def _machine_code(image: bytes, chip: Chip | None) -> Encoding:
    encoding = cal_image.decode(image).own(chip)
    if encoding is None:
        raise RefusedError("the image holds IL alone, and no machine code")
    return encoding


def with_resources(
    image: bytes,
    chip: Chip | None,
    *,
    vgprs: int | None,
    sgprs: int | None,
    lds: int | None,
    only_raise_lds: bool,
) -> bytes:
    """`image` with new counts in each key of its program info that holds them."""
    encoding = _machine_code(image, chip)
    info = encoding.named_program_info()
    chip = chip or chips.BY_INNER.get(encoding.machine)
    if chip is None:
        raise RefusedError("it is for no known chip")
    values = {}
    if sgprs is not None:
        values["sgprs"] = sgprs
    if vgprs is not None and chip.is_gcn:
        values["vgprs"] = vgprs
    elif vgprs is not None:
        values["gprs"] = vgprs
        if (register := info.get("sq_pgm_resources_ls")) is not None:
            values["sq_pgm_resources_ls"] = register & ~GPRS_MASK | min(vgprs, GPRS_MASK)
    if lds is not None:
        lds_values = _gcn_lds(info, lds, chip) if chip.is_gcn else _terascale_lds(info, lds)
        if not only_raise_lds or lds_values["lds"] > info.get("lds", 0):
            values |= {name: value for name, value in lds_values.items() if name in info}
    return cal_image.set_program_info(image, chip, values)


def _gcn_lds(info: dict[str, int], size: int, chip: Chip) -> dict[str, int]:
    block = ARCHITECTURES[chip.architecture].lds_block
    return {
        "lds": size + -size % block,
        "rsrc2": with_lds_blocks(info.get("rsrc2", 0), size, block),
    }


def _terascale_lds(info: dict[str, int], size: int) -> dict[str, int]:
    """TeraScale drivers count LDS in words."""
    words = -(-size // 4)
    allocation = info.get("sq_lds_alloc", 0) & ~_LDS_WORDS_MASK | min(words, _LDS_WORDS_MASK)
    return {"lds": words, "sq_lds_alloc": allocation}


def with_group_size(image: bytes, chip: Chip | None, size: tuple[int, ...] | None) -> bytes:
    """`image` with a required group size, or with none."""
    info = _machine_code(image, chip).named_program_info()
    if size is None:
        size = _ANY_GROUP_SIZE if "vgprs" in info else (0, 0, 0)
    values = {key: value for key, value in zip(_GROUP_KEYS, size, strict=True) if key in info}
    return cal_image.set_program_info(image, chip, values)


def for_chip(image: bytes, old: Chip | None, new: Chip) -> bytes:
    """`image` with its machine code labelled for another chip. One with IL alone stays as it is."""
    encoding = cal_image.decode(image).own(old)
    if encoding is None or new.inner is None:
        return image
    return cal_image.set_machine(image, encoding.machine, new.inner)


def without_il(image: Buffer) -> tuple[bytes, int]:
    """`image` with only its machine code, and how many bytes outside its encodings that drops."""
    decoded = cal_image.validate(image)
    kept = tuple(encoding for encoding in decoded.encodings if not encoding.is_il)
    unexplained = _unexplained(image, decoded)
    if not kept:
        return b"", unexplained
    return cal_image.encode(decoded._replace(encodings=kept)), unexplained


def with_il_comments(image: bytes, edit: Callable[[bytes], bytes]) -> tuple[bytes, int]:
    """`image` with the comments of its binary IL edited, and the bytes dropped, as above."""
    decoded = cal_image.validate(image)
    encodings = list(decoded.encodings)
    for number, encoding in enumerate(encodings):
        if encoding.is_il:
            encodings[number] = encoding._replace(code=il_comments.edited(encoding.code, edit))
    if tuple(encodings) == decoded.encodings:
        return image, 0
    edited = cal_image.encode(decoded._replace(encodings=tuple(encodings)))
    return edited, _unexplained(image, decoded)


def _unexplained(image: Buffer, decoded: cal_image.CalImage) -> int:
    return max(0, len(image) - len(cal_image.encode(decoded)))
