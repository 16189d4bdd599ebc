"""HSAIL 3.0: each kernel's image is a compiler record, amd_kernel_code_t and the code."""

from typing import TYPE_CHECKING

from bifconv.errors import RefusedError
from bifconv.formats.bif.families.form import Decoder, no_image
from bifconv.formats.bif.families.hsail import Hsail, decode_headed, decode_metadata
from bifconv.model import Code, Details, Kernel
from bifconv.payloads import compiler_record
from bifconv.payloads.compiler_record import CompilerRecord

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor


class Hsail30(Hsail):
    @property
    def is_also_31(self) -> bool:
        return not self.parts.owners("image")

    def _decoder(self) -> Decoder:
        return _decode

    def _record(self, editor: "BifEditor", name: str) -> CompilerRecord:
        image = editor.part("image", name)
        if not image:
            raise no_image()
        record = compiler_record.decode(image)
        if record.kernel is None:
            raise RefusedError("too little is known of the compiler record of 2012 to repair it")
        return record

    def _headed(self, editor: "BifEditor", name: str) -> bytes:
        return self._record(editor, name).kernel or b""

    def _set_headed(self, editor: "BifEditor", name: str, headed: bytes) -> None:
        departures = self._record(editor, name).departures()
        editor.set_part("image", name, compiler_record.encode(headed, departures))

    def strip_code(self, editor: "BifEditor", groups: set[str]) -> None:
        """These images hold nothing but code."""


def _decode(kernel: Kernel, details: Details) -> None:
    decode_metadata(kernel, details)
    image = kernel.parts.get("image")
    if record := details.decode("compiler_record", compiler_record.decode, image):
        details.code = Code(record.code_2012)
        decode_headed(record.kernel, details)
