"""CPU: one x86 image has every kernel, and the BIF's own symbols are empty."""

from contextlib import suppress

from bifconv.descriptions import schema
from bifconv.descriptions.build import x86_images
from bifconv.descriptions.build.forms import cpu
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.dump.bifs import BifDump
from bifconv.descriptions.dump.kernels import KernelDump, interface_keys
from bifconv.descriptions.dump.keys import Hex, Keys, present
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import BifError
from bifconv.model import chips


class CpuKernelDump(KernelDump):
    builder = cpu.CpuKernel

    def usual_parts(self) -> tuple[str, ...]:
        return "entry", "metadata", "stub"


class CpuBifDump(BifDump):
    builder = cpu.CpuBif
    kernel_dump = CpuKernelDump

    def device_keys(self) -> Keys:
        bif, usual_id = self.bif, None
        keys: Keys = {}
        if bif.cpu_mask is not None:
            keys["features"] = bif.target
            usual_id, _ = chips.cpu_id(bif.cpu_mask, bif.bits)
        if bif.chip_id not in (None, usual_id):
            keys["chip_id"] = bif.chip_id
        return keys

    def describe_code(self) -> None:
        super().describe_code()
        with suppress(BifError):
            if self.open_shared and self.kernels and self._describe_image():
                return
        self.keys["parts"] = {"cpu_image": None}

    def _describe_image(self) -> bool:
        """An image that `build` made comes back as kernels. A driver's stays as bytes."""
        stored = self.parts.get(("cpu_image", ""))
        if not stored or x86_images.DATA.encode() not in stored:
            return False
        by_name = {kernel.name: kernel for kernel in self.bif.kernels}
        described = []
        builders: list[KernelBuilder] = []
        for keys, builder in zip(self.keys["kernels"], self.kernels, strict=True):
            kernel = by_name[builder.spec.name]
            keys = keys | interface_keys(kernel) | present(lds=kernel.lds)
            described.append(keys | {"code": Hex(kernel.code or b"")})
            spec = validate(schema.Kernel, described[-1], Sources(None))
            builders.append(cpu.CpuKernel(spec, builder.position, self.program))
        if x86_images.image(builders, self.bif.bits) != stored:
            return False
        self.keys["kernels"], self.kernels = described, builders
        del self.parts["cpu_image", ""]
        return True
