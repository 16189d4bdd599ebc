"""HSAIL 3.0: each kernel has its own image, which starts with the compiler's record."""

from bifconv.descriptions.build.forms import hsail30
from bifconv.descriptions.dump.bifs import BifDump
from bifconv.descriptions.dump.forms.hsail import HsailKernelDump
from bifconv.descriptions.dump.keys import Flow, Keys, present


class Hsail30KernelDump(HsailKernelDump):
    builder = hsail30.Hsail30Kernel

    def usual_parts(self) -> tuple[str, ...]:
        return "metadata", "image", "isa_metadata"

    def image(self, payload: bytes, keys: Keys) -> Keys:
        words = self.records["compiler_record"].departures()
        by_offset = Flow({hex(offset): word for offset, word in words.items()})
        return super().image(payload, keys) | present(compiler_record=by_offset)


class Hsail30BifDump(BifDump):
    builder = hsail30.Hsail30Bif
    kernel_dump = Hsail30KernelDump
