"""AMDIL: each kernel has text metadata, a header and a CAL image. An image can stand alone."""

from functools import cached_property, lru_cache

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, cal_images, metadata, program_info
from bifconv.descriptions.build.bifs import BifBuilder, Payload
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.program import FIRST_FUNCTION_ID, Program
from bifconv.descriptions.build.program_info import Usage
from bifconv.descriptions.schema.mistakes import MistakeError, at, reject, with_fields
from bifconv.elf.assembly import Entry
from bifconv.errors import DamagedError
from bifconv.formats.bif import aliases, machines
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import chips
from bifconv.model.names import linkage_name
from bifconv.payloads import text_metadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import cal, kernel_header
from bifconv.structs.kernel_header import KernelHeader

_METADATA_VERSIONS = {8: "1:4:53", 9: "2:0:88", 11: "3:1:111"}
_LONGEST_HEADER = 4096
_MOST_USER_SGPRS = 16


def usual_header(decoded: TextMetadata | None, program: Program, lds: int) -> KernelHeader:
    """The header that follows from text metadata or, without any, from `lds`."""
    if decoded:
        return text_metadata.derive_header([decoded])
    return KernelHeader(hw_local_size=lds, flags=kernel_header.ADDRESSES_64 * (program.bits == 64))


@lru_cache(maxsize=64)
def _encoded_header(header: KernelHeader) -> bytes:
    """Kept, since most kernels have the same header."""
    words = [getattr(header, name) for name in kernel_header.WORDS]
    if min(words) < 0 or max(words) >= 1 << 32 or header.length > _LONGEST_HEADER:
        raise MistakeError("a size does not fit in the kernel's header", "header")
    if header.length > kernel_header.SIZE:
        header = header._replace(extra=bytes(header.length - kernel_header.SIZE))
    return kernel_header.encode(header)


def scratch_in(decoded: TextMetadata) -> int:
    return decoded.memory.get("uavprivate") or decoded.memory.get("hwprivate") or 0


class AmdilKernel(KernelBuilder):
    foreign_keys = ("kernel_code", "kernarg_rounding", "kernarg_extra", "compiler_record")

    def convention(self) -> arguments.Convention:
        return super().convention()._replace(is_amdil=True)

    def described(self, part: str) -> bytes | None:
        if part == "metadata":
            return self._metadata
        if part == "header":
            return self._header()
        if part == "image":
            return self._image()
        if part == "il":
            return self._il()
        return None

    @cached_property
    def _metadata(self) -> bytes:
        spec, program = self.spec, self.program
        if metadata.is_written_out(spec.metadata):
            return metadata.written_out(spec, program)
        if spec.metadata.record is None:
            return metadata.as_text(linkage_name(spec.name), spec.metadata, self._lines())
        sizes = {"hwlocal": spec.lds, "hwprivate": spec.scratch}
        record = metadata.as_record(spec, program, self.interface, program.chip.device, sizes)
        return metadata.encoded(record)

    @cached_property
    def decoded_metadata(self) -> TextMetadata | None:
        """None if the metadata is binary, left out, or broken on purpose."""
        try:
            return text_metadata.decode(self.part("metadata") or b"")
        except DamagedError:
            return None

    def _lines(self) -> list[str]:
        spec, chip, interface = self.spec, self.program.chip, self.interface
        form = spec.metadata.pointer_form
        number = FIRST_FUNCTION_ID + self.position
        preamble = {"version": _METADATA_VERSIONS[form], "device": chip.device, "uniqueid": number}
        private, private_id = ("uavprivate", 8) if chip.is_gcn else ("hwprivate", 1)
        memory: dict[str, int | None] = {private: spec.scratch, "hwlocal": spec.lds, "hwregion": 0}
        if self.program.bits == 64:
            memory["64bitABI"] = None
        closing = [
            f"function:1:{number}",
            f"uavid:{arguments.DEFAULT_UAV}",
            f"privateid:{private_id}",
        ]
        with at("args"):
            return text_metadata.compose(interface, preamble, memory, closing, form)

    def _header(self) -> bytes:
        usual = usual_header(self.decoded_metadata, self.program, self.spec.lds)
        return _encoded_header(with_fields(usual, self.spec.header))

    def _image(self) -> bytes:
        spec, given = self.spec, self.spec.image
        if given.encodings is None:
            usage = self._usage()
            with at("image"):
                return cal_images.generated(given, usage, copies_follow=self.program.copies_follow)
        unused = ["code", "vgprs", "sgprs", "user_data", "dimensions"]
        if metadata.is_written_out(spec.metadata):
            unused += ["lds", "scratch", "required_group_size"]
        reject(spec, *unused, because="where the encodings are written out")
        with at("image"):
            return cal_images.written_out(given, self.program.chip)

    def _usage(self) -> Usage:
        spec, code, interface = self.spec, self.code, self.interface
        if cal.PROGRAM_INFO_KEYS["rsrc2"] in spec.image.program_info:
            reject(spec, "dimensions", because="beside image.program_info.rsrc2")
        is_written_out = metadata.is_written_out(spec.metadata)
        if self.program.copies_follow and is_written_out and (decoded := self.decoded_metadata):
            because = "where the metadata is written out; change the line there"
            reject(spec, "lds", "required_group_size", because=because)
            interface = decoded.interface
            scratch = spec.scratch if "scratch" in spec.model_fields_set else scratch_in(decoded)
            code = code._replace(lds=interface.lds, scratch=scratch)
            numbers = (interface.lds or 0, scratch, *(interface.required_group_size or ()))
            if not all(0 <= n < 1 << 32 for n in (*numbers, *cal_images.uav_ids(interface.args))):
                raise MistakeError("a size or an id does not fit in the image", "metadata")
        return Usage(
            self.program.chip,
            code,
            cal_images.uav_ids(interface.args),
            interface.required_group_size,
            spec.dimensions,
            self._user_data(),
        )

    def _user_data(self) -> dict[range, schema.UserData]:
        if self.spec.user_data is None:
            return program_info.USUAL_USER_DATA
        taken = [register for held_in in self.spec.user_data for register in held_in]
        if len(set(taken)) < len(taken):
            raise MistakeError("two elements share a register", "user_data")
        if max(taken, default=0) >= _MOST_USER_SGPRS:
            raise MistakeError(f"only s0 to s{_MOST_USER_SGPRS - 1} can hold it", "user_data")
        return self.spec.user_data

    def _il(self) -> bytes | None:
        spec = self.spec
        if spec.il != schema.AUTO:
            return spec.il and self.program.filled(spec.il, spec.name)
        name, number = linkage_name(spec.name), FIRST_FUNCTION_ID + self.position
        function = f"il_cs_2_0\ncall {number}\nendmain\nfunc {number} ; {name}\nret\nendfunc\n"
        comments = self.part("metadata") or self._metadata
        if not text_metadata.is_text(comments):
            comments = b""
        return text.encode(function) + comments + b"end\n"


class AmdilBif(BifBuilder):
    kernel_builder = AmdilKernel
    foreign_keys = ("features", "code_object")

    def machine(self) -> tuple[int, int]:
        if self.spec.chip_id is not None:
            return machines.EM_AMDIL, 0
        return super().machine()

    def functions(self) -> list[Payload]:
        payloads = []
        first = FIRST_FUNCTION_ID + len(self.kernels)
        for number, function in enumerate(self.spec.functions, first):
            data = metadata.as_text(function.name, function.metadata, [f"uniqueid:{number}"])
            payloads.append(Payload("function_metadata", function.name, self.program.filled(data)))
        return payloads

    def aliases(self, payloads: list[Payload]) -> list[Entry]:
        if not (is_3x(self.spec.version) and self.spec.runtime_aliases):
            return []
        for_options = self.spec.options_aliases
        if for_options is None:
            for_options = self.program.description_version >= 2
        entries = []
        for payload in payloads:
            name = aliases.runtime_name(payload.part, payload.owner)
            if name and (payload.owner or for_options):
                own = self.entry(payload)
                entries.append(
                    Entry(name, own.section, info=own.info, alias_of=own.name, role="alias")
                )
        return entries


def bare_program(chip: chips.Chip | None, description_version: int) -> Program:
    """What stands in for the BIF around an image that has none."""
    chip = chip or chips.BY_NAME[AmdilBif.usual_chip]
    return Program("2.1", "amdil", 32, chip, description_version)


def build_bare_image(spec: schema.CalFile) -> bytes:
    """A CAL image as a file of its own."""
    kernel = AmdilKernel(spec.kernel, 0, bare_program(spec.chip, spec.description_version))
    with at("kernel"):
        kernel.check_keys()
        reject(spec.kernel, "name", "metadata", "header", "il", "printf", because="in a CAL image")
        image = kernel.part("image")
        if image is None or kernel.raw_parts.keys() - {"image"}:
            raise MistakeError("a CAL image has one part, image", "parts")
    return image
