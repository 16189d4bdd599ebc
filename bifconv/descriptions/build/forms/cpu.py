"""CPU: one x86 image has every kernel, and the BIF's own symbols are empty."""

from functools import cached_property

from bifconv.descriptions.build import x86_images
from bifconv.descriptions.build.bifs import BifBuilder, Parts
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.schema.mistakes import at, reject
from bifconv.formats.bif import machines
from bifconv.model import Code, chips


class CpuKernel(KernelBuilder):
    foreign_keys = (
        *("vgprs", "sgprs", "scratch", "printf", "il", "metadata", "header", "image"),
        *("uav_ids", "dimensions", "user_data", "kernel_code", "kernarg_rounding", "kernarg_extra"),
        "compiler_record",
    )

    def described(self, part: str) -> bytes | None:
        return b"" if part in ("entry", "metadata", "stub") else None

    @cached_property
    def code(self) -> Code:
        spec = self.spec
        return Code(x86_images.RET if spec.code is None else spec.code, lds=spec.lds)


class CpuBif(BifBuilder):
    kernel_builder = CpuKernel
    foreign_keys = ("chip", "functions", "code_object")

    def machine(self) -> tuple[int, int]:
        mask = self.spec.features
        if mask is None:
            mask = chips.CPU_FEATURES["sse2"]
        return machines.for_cpu(mask, self.program.version, self.program.bits)

    def shared_image(self, kernels: dict[str, Parts]) -> Parts:
        if "cpu_image" in self.spec.parts:
            unused = ("code", "args", "lds", "required_group_size")
            for kernel in self.kernels:
                with at("kernels", kernel.position):
                    reject(kernel.spec, *unused, because="beside parts.cpu_image")
            return {}
        if not self.kernels:
            return {}
        return {"cpu_image": x86_images.image(self.kernels, self.program.bits)}
