"""HSAIL 3.1: one code object has the code of every kernel."""

from bifconv import limits
from bifconv.descriptions.build import code_objects
from bifconv.descriptions.build.bifs import Parts
from bifconv.descriptions.build.forms.hsail import HsailBif, HsailKernel
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import MistakeError, at, reject
from bifconv.elf.notes import Note
from bifconv.elf.writer import write
from bifconv.formats.hsa import notes, packing
from bifconv.model import chips

_LATE_ISA = (8, 0, 3)
"""For a chip id that is in no table."""


def usual_notes(program: Program, chip_id: int | None, has_chip: bool) -> list[Note]:
    """The code object's notes. Its ISA note is what tells a runtime the chip."""
    chip: chips.Chip | None = program.chip
    if chip_id is not None and not (program.copies_follow and has_chip):
        chip = chips.BY_HSAIL_ID.get(chip_id)
    isa = chip.isa if chip and chip.isa else _LATE_ISA
    return notes.finalizer_notes(isa, program.bits, packing.PRODUCER, packing.CALL_CONVENTION)


class Hsail31Kernel(HsailKernel):
    def described(self, part: str) -> bytes | None:
        if part == "image":
            return self.headed_code()
        return super().described(part)


class Hsail31Bif(HsailBif):
    kernel_builder = Hsail31Kernel
    foreign_keys = ("features", "functions")

    def machine(self) -> tuple[int, int]:
        if self.spec.chip_id is None and not self.program.chip.isa:
            raise MistakeError(f"{self.program.chip.name} does not run HSAIL", "chip")
        return super().machine()

    @staticmethod
    def usual_options(program: Program, chip_id: int | None) -> bytes:
        """Chips with no id may share an ISA note. Then only a driver's macro tells them apart."""
        if chip_id is None and not program.chip.hsail_ids:
            return f"-D__{program.chip.name}__=1".encode()
        return b""

    def parts_of(self, kernel: KernelBuilder) -> Parts:
        return kernel.parts(without="image" if "code_object" in self.spec.parts else None)

    def shared_image(self, kernels: dict[str, Parts]) -> Parts:
        spec = self.spec
        images = [(name, parts.pop("image")) for name, parts in kernels.items() if "image" in parts]
        if "code_object" in spec.parts:
            because = "beside parts.code_object"
            reject(spec, "code_object", because=because)
            unused = (
                "code",
                "vgprs",
                "sgprs",
                "kernel_code",
                "dimensions",
                "kernarg_rounding",
                "kernarg_extra",
            )
            for kernel in self.kernels:
                with at("kernels", kernel.position):
                    reject(kernel.spec, *unused, because=because)
                    if self.program.copies_follow:
                        reject(kernel.spec, "lds", "scratch", because=because)
            return {}
        if not images and "code_object" not in spec.model_fields_set:
            return {}
        usual = usual_notes(self.program, spec.chip_id, spec.chip is not None)
        with at("code_object"):
            draft = code_objects.draft(spec.code_object, images, usual)
            image = code_objects.finish(draft, spec.code_object)
            return {"code_object": write(image, limits.BUILT_BYTES)}
