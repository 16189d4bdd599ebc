"""What HSAIL 3.0 and 3.1 share: binary metadata, and amd_kernel_code_t before the code."""

from functools import cached_property

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, kernel_code, metadata
from bifconv.descriptions.build.bifs import BifBuilder, Parts, Payload
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.formats.bif import machines
from bifconv.model import Argument
from bifconv.model.names import linkage_name
from bifconv.payloads.binary_metadata import BinaryMetadata

USUAL_DEVICE = "generic"


def usual_rounding(program: Program) -> int:
    """The finalizers of 3.1 files round the size of the arguments up to a multiple of this."""
    return 16 if program.copies_follow and program.version == "3.1" else 1


class HsailKernel(KernelBuilder):
    foreign_keys = ("header", "image", "uav_ids", "user_data")

    def convention(self) -> arguments.Convention:
        return super().convention()._replace(is_hsail=True)

    def hidden_arguments(self) -> tuple[Argument, ...]:
        return arguments.hidden_arguments(self.program.bits)

    def described(self, part: str) -> bytes | None:
        if part == "metadata" and metadata.is_written_out(self.spec.metadata):
            return metadata.written_out(self.spec, self.program)
        if part == "metadata":
            return metadata.encoded(self._record)
        if part == "hsail_text":
            return self._hsail_text()
        return None

    @cached_property
    def _record(self) -> BinaryMetadata:
        return metadata.as_record(self.spec, self.program, self.interface, USUAL_DEVICE, {})

    def _hsail_text(self) -> bytes | None:
        spec = self.spec
        if spec.il == schema.AUTO:
            return text.encode(f"prog kernel &{linkage_name(spec.name)}()\n{{\n\tret;\n}};\n")
        return spec.il and self.program.filled(spec.il, spec.name)

    def headed_code(self) -> bytes:
        """amd_kernel_code_t and the code."""
        spec, program, interface = self.spec, self.program, self.interface
        record = spec.metadata.record
        if program.copies_follow and record and record.arguments is not None:
            interface = self._record.interface()
        every = (*interface.hidden_args, *interface.args)
        size = kernel_code.kernarg_bytes(spec, every, program.bits, usual_rounding(program))
        usual = kernel_code.plain(self.code, spec.dimensions, size)
        if program.copies_follow:
            properties = spec.kernel_code.get("properties", usual.properties)
            group = interface.required_group_size
            usual = kernel_code.with_copies(usual, group, properties, program.bits)
        code = self.code.code or b""
        return kernel_code.encode(spec, usual, code, copies_follow=program.copies_follow)


class HsailBif(BifBuilder):
    usual_chip = "bonaire"
    usual_bits = 64

    def check_keys(self) -> None:
        super().check_keys()
        if not self.program.chip.is_gcn:
            raise MistakeError(f"{self.program.chip.name} does not run HSAIL", "chip")

    def machine(self) -> tuple[int, int]:
        if self.spec.chip_id is not None:
            return machines.EM_HSAIL[self.program.bits], 0
        return super().machine()

    def take_early(self, own: Parts, kernels: dict[str, Parts]) -> list[Payload]:
        payloads = []
        for name, parts in kernels.items():
            if "metadata" in parts:
                payloads.append(Payload("metadata", name, parts.pop("metadata")))
        if "brig" in own:
            payloads.append(Payload("brig", "", own.pop("brig")))
        return payloads
