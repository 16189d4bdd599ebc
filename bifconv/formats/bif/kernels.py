"""Decoding the kernels of each BIF family into common terms."""

from dataclasses import dataclass

from bifconv.formats.bif.shared_image import SharedImage
from bifconv.formats.cal import decode_image
from bifconv.model import Code, Details, Kernel
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name
from bifconv.payloads import compiler_record, kernel_code, metadata, text_metadata
from bifconv.structs import kernel_header
from bifconv.text import encode

OUTSIDE = "its symbol reaches outside its section"


@dataclass(slots=True)
class Decoder:
    """What the kernels of one file need beyond their own parts."""

    family: str
    version: str
    chip: Chip | None
    shared: SharedImage
    outside: dict[str, list[str]]
    """Each kernel's parts whose bytes are not all there."""

    def __call__(self, kernel: Kernel, details: Details) -> None:
        for part in self.outside.get(kernel.name, ()):
            details.problems.append(f"{part}: {OUTSIDE}")
        if self.family == "cpu":
            self._cpu(kernel, details)
            return
        parts = kernel.parts
        described = parts.get("metadata") or _metadata_in_il(kernel.name, parts.get("il"))
        if stored := details.decode("metadata", metadata.decode, described):
            details.interface = metadata.interface_of(stored)
        if self.family == "hsail":
            self._hsail_code(parts.get("image"), details)
            return
        details.decode("header", kernel_header.decode, parts.get("header"))
        decode_image(self.chip, kernel, details)
        # A kernel with a local pointer argument has all of LDS set aside in its image.
        if details.interface and details.interface.lds is not None:
            code, vgprs, sgprs, _, scratch = details.code
            details.code = Code(code, vgprs, sgprs, details.interface.lds, scratch)

    def _hsail_code(self, image: bytes | None, details: Details) -> None:
        if self.version == "3.1":
            details.problems += self.shared.problems
        elif record := details.decode("compiler_record", compiler_record.decode, image):
            image = record.kernel
            details.code = Code(record.code_2012)
        else:
            return
        if headed := details.decode("kernel_code", kernel_code.decode, image):
            details.code = headed.resources()

    def _cpu(self, kernel: Kernel, details: Details) -> None:
        details.problems += self.shared.problems
        if image := self.shared.cpu_image:
            if stored := details.decode("metadata", image.metadata, kernel.name):
                details.interface = stored.interface
            details.code = Code(details.decode("code", image.code, kernel.name))
            details.records.pop("code", None)


def _metadata_in_il(name: str, il: bytes | None) -> bytes | None:
    """A kernel that was never compiled has its metadata only as comments in its IL."""
    start = encode(f";ARGSTART:{linkage_name(name)}")
    blocks = text_metadata.blocks_in(il or b"")
    return next((block for block in blocks if block.partition(b"\n")[0].rstrip() == start), None)
