"""HSAIL 3.1: one code object has the code of every kernel."""

from bifconv.descriptions.build.forms import hsail31
from bifconv.descriptions.dump.bifs import BifDump
from bifconv.descriptions.dump.code_objects import CodeObjectDump
from bifconv.descriptions.dump.forms.hsail import HsailKernelDump
from bifconv.descriptions.dump.keys import Keys
from bifconv.formats.bif.layouts import kernel_parts


class Hsail31KernelDump(HsailKernelDump):
    builder = hsail31.Hsail31Kernel

    def usual_parts(self) -> tuple[str, ...]:
        return "metadata", "image"


class Hsail31BifDump(BifDump):
    builder = hsail31.Hsail31Bif
    kernel_dump = Hsail31KernelDump

    def device_keys(self) -> Keys:
        keys, bif = super().device_keys(), self.bif
        # Only beside a chip id does `build` take an ISA note that is not the chip's own.
        if bif.gpu and bif.code_object and bif.code_object.isa != bif.gpu.isa:
            keys["chip_id"] = bif.chip_id
        return keys

    def describe_code(self) -> None:
        bif = self.bif
        owned = kernel_parts(bif.version, bif.family)
        inner = None
        if self.open_shared and ("code_object", "") in self.parts and bif.code_object:
            inner = CodeObjectDump(bif.code_object)
        if inner is None or not inner.is_plain:
            self.keys["parts"] = {"code_object": None}
            self.describe_kernels([part for part in owned if part != "image"])
            return
        del self.parts["code_object", ""]
        self.parts |= {("image", name): image for name, image in inner.images.items()}
        self.describe_kernels(owned)
        names = [kernel.spec.name for kernel in self.kernels]
        usual = hsail31.usual_notes(self.program, self.keys.get("chip_id"), bif.gpu is not None)
        keys = inner.describe(names, usual)
        if keys or not inner.images:
            self.keys["code_object"] = keys
