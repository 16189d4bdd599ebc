"""HSAIL 3.0: each kernel has its own image, which starts with the compiler's record."""

from bifconv.descriptions.build.forms.hsail import HsailBif, HsailKernel
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.payloads import compiler_record


class Hsail30Kernel(HsailKernel):
    def described(self, part: str) -> bytes | None:
        if part == "image":
            return self._image()
        if part == "isa_metadata":
            return compiler_record.ISA_METADATA
        return super().described(part)

    def _image(self) -> bytes:
        for offset in self.spec.compiler_record:
            if offset % 4 or offset >= compiler_record.SIZE:
                reason = f"{offset:#x} is not the offset of a word of the record"
                raise MistakeError(reason, "compiler_record")
        return compiler_record.encode(self.headed_code(), self.spec.compiler_record)


class Hsail30Bif(HsailBif):
    kernel_builder = Hsail30Kernel
    foreign_keys = ("features", "functions", "code_object")
