"""Decoding the kernels of each BIF family into common terms."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from bifconv.model import Code, Details, Kernel
from bifconv.model.names import linkage_name
from bifconv.payloads import compiler_record, kernel_code, metadata, text_metadata
from bifconv.payloads.cal_file import decode_image
from bifconv.structs import kernel_header
from bifconv.text import encode

if TYPE_CHECKING:
    from bifconv.bif.file import Bif


def decoder(bif: "Bif", outside: dict[str, list[str]]) -> Callable[[Kernel, Details], None]:
    """The function that decodes `bif`'s kernels. `outside` has their parts that are not there."""
    return partial(_decode, bif, outside)


def _decode(bif: "Bif", outside: dict[str, list[str]], kernel: Kernel, details: Details) -> None:
    for part in outside.get(kernel.name, ()):
        details.problems.append(f"{part}: its symbol reaches outside its section")
    if bif.family == "cpu":
        _decode_cpu(bif, kernel, details)
        return
    parts = kernel.parts
    described = parts.get("metadata") or _metadata_in_il(kernel.name, parts.get("il"))
    if stored := details.decode("metadata", metadata.decode, described):
        details.interface = metadata.interface_of(stored)
    if bif.family == "hsail":
        _decode_hsail_code(bif, parts.get("image"), details)
        return
    details.decode("header", kernel_header.decode, parts.get("header"))
    decode_image(bif.gpu, kernel, details)
    # A kernel with a local pointer argument has all of LDS set aside in its image.
    if details.interface and details.interface.lds is not None:
        code, vgprs, sgprs, _, scratch = details.code
        details.code = Code(code, vgprs, sgprs, details.interface.lds, scratch)


def _metadata_in_il(name: str, il: bytes | None) -> bytes | None:
    """A kernel that was never compiled has its metadata only as comments in its IL."""
    start = encode(f";ARGSTART:{linkage_name(name)}")
    blocks = text_metadata.blocks_in(il or b"")
    return next((block for block in blocks if block.partition(b"\n")[0].rstrip() == start), None)


def _decode_hsail_code(bif: "Bif", image: bytes | None, details: Details) -> None:
    if bif.version == "3.1":
        details.problems += bif.image_problems
    elif record := details.decode("compiler_record", compiler_record.decode, image):
        image = record.kernel
        details.code = Code(record.code_2012)
    else:
        return
    if headed := details.decode("kernel_code", kernel_code.decode, image):
        details.code = headed.resources()


def _decode_cpu(bif: "Bif", kernel: Kernel, details: Details) -> None:
    details.problems += bif.image_problems
    if image := bif.cpu_image:
        if stored := details.decode("metadata", image.metadata, kernel.name):
            details.interface = stored.interface
        details.code = Code(details.decode("code", image.code, kernel.name))
        details.records.pop("code", None)
