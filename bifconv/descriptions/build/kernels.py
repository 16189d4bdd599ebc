"""A kernel's payloads from its description, with a driver's defaults for what it leaves out."""

from functools import cached_property
from typing import NamedTuple

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, cal_defaults
from bifconv.descriptions.schema.mistakes import MistakeError, at, with_fields
from bifconv.errors import DamagedError
from bifconv.formats.bif.layouts import is_3x, kernel_parts
from bifconv.model import Code, Interface, Printf
from bifconv.model.chips import Chip
from bifconv.model.interface import HIDDEN_PREFIX
from bifconv.model.names import linkage_name
from bifconv.payloads import binary_metadata, compiler_record, kernel_code, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata, StoredArgument
from bifconv.payloads.kernel_code import HeadedKernel
from bifconv.structs import acl, hsa, kernel_header

FIRST_FUNCTION_ID = 1024
REGISTER_BLOCKS = 0x3FF
"""The bits of RSRC1 that follow from the register counts."""

_RET = b"\xc3"
_METADATA_VERSIONS = {8: "1:4:53", 9: "2:0:88", 11: "3:1:111"}
_UNUSED_KEYS = {
    "amdil": ("kernel_code", "compiler_record"),
    "hsail": ("header", "image"),
    "cpu": (
        "vgprs",
        "sgprs",
        "scratch",
        "printf",
        "il",
        "metadata",
        "header",
        "image",
        "kernel_code",
        "compiler_record",
    ),
    "hsa": ("il", "metadata", "header", "image", "compiler_record", "parts"),
}


class Program(NamedTuple):
    """What a kernel's defaults depend on."""

    version: str
    family: str
    bits: int
    chip: Chip


class KernelBuilder:
    """Each payload is built when it is asked for, so that `dump` can try them one at a time."""

    def __init__(self, spec: schema.Kernel, position: int, program: Program) -> None:
        self.spec, self.position, self.program = spec, position, program
        self._given = spec.model_fields_set

    def reject(self, *keys: str, because: str) -> None:
        """A key that would be ignored is a mistake."""
        for key in keys:
            if key in self._given:
                raise MistakeError(f"it has no effect {because}", key)

    def reject_foreign_keys(self) -> None:
        self.reject(
            *_UNUSED_KEYS[self.program.family], because=f"in the {self.program.family} family"
        )
        if not self.spec.name:
            raise MistakeError("a kernel needs a name", "name")

    def parts(self) -> dict[str, bytes]:
        """The payload of each of the kernel's symbols in a BIF."""
        self.reject_foreign_keys()
        version, family, _, _ = self.program
        owned = kernel_parts(version, family)
        for part in self.spec.parts:
            if part not in owned:
                raise MistakeError(
                    f"no such part here; the nearest is {text.nearest(part, owned)}", "parts", part
                )
        return {part: payload for part in owned if (payload := self.part(part)) is not None}

    def part(self, part: str) -> bytes | None:
        """One payload: the one under `parts` if there is one, or else the one described."""
        version, family, _, _ = self.program
        if part in self.spec.parts:
            if part == "image":
                self.reject(
                    "code", "vgprs", "sgprs", "image", "kernel_code", because="beside parts.image"
                )
            return self.spec.parts[part]
        if family == "cpu":
            return b"" if part in ("entry", "metadata", "stub") else None
        if part == "metadata":
            return self._metadata
        if part in ("il", "hsail_text"):
            return self._il() if self.spec.il == schema.AUTO else self.spec.il
        if family == "amdil":
            return (
                self._image() if part == "image" else self._header() if part == "header" else None
            )
        if part == "image":
            return self.headed() if version == "3.1" else self._compiler_record()
        return compiler_record.ISA_METADATA if (part, version) == ("isa_metadata", "3.0") else None

    @cached_property
    def interface(self) -> Interface:
        spec, (_, family, bits, chip) = self.spec, self.program
        hidden = arguments.hidden_arguments(bits) if family == "hsail" else []
        declared = arguments.lay_out(
            spec.args, arguments.Convention(family, bits, chip.is_gcn), len(hidden)
        )
        printf = [
            Printf(number if call.id is None else call.id, tuple(call.sizes), call.format)
            for number, call in enumerate(spec.printf)
        ]
        return Interface(
            tuple(declared), tuple(hidden), spec.lds, spec.required_group_size, tuple(printf)
        )

    @cached_property
    def code(self) -> Code:
        spec, (_, family, _, chip) = self.spec, self.program
        if family == "cpu":
            return Code(_RET if spec.code is None else spec.code, lds=spec.lds)
        if not chip.is_gcn:
            self.reject("sgprs", because=f"on {chip.name}, which has no scalar registers")
        return Code(
            cal_defaults.only_ends(chip) if spec.code is None else spec.code,
            1 if spec.vgprs is None else spec.vgprs,
            (16 if spec.sgprs is None else spec.sgprs) if chip.is_gcn else None,
            spec.lds,
            spec.scratch,
        )

    @cached_property
    def _metadata(self) -> bytes:
        given = self.spec.metadata
        if given.text is not None or given.lines is not None:
            self.reject("args", "printf", because="where the metadata is written out")
            return function_metadata(linkage_name(self.spec.name), given, [])
        if given.record is None and self.program.family == "amdil":
            return function_metadata(linkage_name(self.spec.name), given, self._lines())
        if not is_3x(self.program.version):
            raise MistakeError("only BIF 3.x has binary metadata", "metadata", "record")
        record = self._record(given.record or schema.Record.model_construct())
        with at("metadata", "record"):
            return binary_metadata.encode(record)

    def _lines(self) -> list[str]:
        spec, (_, _, bits, chip) = self.spec, self.program
        form, interface = spec.metadata.pointer_form, self.interface
        number = FIRST_FUNCTION_ID + self.position
        preamble = {"version": _METADATA_VERSIONS[form], "device": chip.device, "uniqueid": number}
        private = "uavprivate" if chip.is_gcn else "hwprivate"
        memory: dict[str, int | None] = {private: spec.scratch, "hwlocal": spec.lds, "hwregion": 0}
        memory |= {"64bitABI": None} if bits == 64 else {}
        closing = [
            f"function:1:{number}",
            f"uavid:{arguments.DEFAULT_UAV}",
            f"privateid:{8 if chip.is_gcn else 1}",
        ]
        with at("args"):
            return text_metadata.compose(interface, preamble, memory, closing, form)

    def _record(self, given: schema.Record) -> BinaryMetadata:
        spec, (version, family, file_bits, chip) = self.spec, self.program
        interface, bits = self.interface, given.bits or file_bits
        sizes = [binary_metadata.struct_size(bits, form) for form in binary_metadata.FORMS]
        size = given.size or binary_metadata.usual_size(bits, version)
        if size not in sizes:
            raise MistakeError(
                f"with {bits}-bit words the sizes are {sizes}", "metadata", "record", "size"
            )
        if given.arguments is None:
            stored = [binary_metadata.store(a) for a in (*interface.hidden_args, *interface.args)]
        else:
            self.reject("args", because="where the record's arguments are written out")
            stored = [_stored(argument, number) for number, argument in enumerate(given.arguments)]
        x, y, z = spec.required_group_size or (0, 0, 0)
        capabilities = acl.ADDRESSES_64 * (file_bits == 64) | acl.PRINTF * bool(spec.printf)
        header = acl.AclHeader(
            struct_size=size,
            capabilities=capabilities | acl.REQUIRED_GROUP_SIZE * bool(spec.required_group_size),
            group_x=x,
            group_y=y,
            group_z=z,
            hwlocal=spec.lds if family == "amdil" else 0,
            hwprivate=spec.scratch if family == "amdil" else 0,
            hidden_count=sum(argument.name.startswith(HIDDEN_PREFIX) for argument in stored),
            waves_hint=acl.NO_WAVES_HINT,
        )
        with at("metadata", "record", "fields"):
            header = with_fields(header, given.fields)
        usual_device = chip.device if family == "amdil" else "generic"
        return BinaryMetadata(
            bits,
            header,
            binary_metadata.KERNEL_NAME if given.kernel_name is None else given.kernel_name,
            usual_device if given.device is None else given.device,
            given.vector_hint,
            tuple(stored),
            interface.printf or (),
        )

    def _header(self) -> bytes:
        metadata = self.part("metadata") or b""
        try:
            header = text_metadata.derive_header([text_metadata.decode(metadata)])
        except DamagedError:
            # The metadata is binary, or broken on purpose.
            flags = kernel_header.ADDRESSES_64 * (self.program.bits == 64)
            header = kernel_header.KernelHeader(hw_local_size=self.spec.lds, flags=flags)
        header = with_fields(header, self.spec.header)
        if not all(0 <= word < 1 << 32 for word in header[:8]) or header.length > 4096:
            raise MistakeError("a size does not fit in the kernel's header", "header")
        return kernel_header.encode(
            header._replace(extra=bytes(max(0, header.length - kernel_header.SIZE)))
        )

    def _image(self) -> bytes:
        given, chip = self.spec.image, self.program.chip
        if given.encodings is None:
            return cal_defaults.generated(given, chip, self.interface, self.code)
        self.reject("code", "vgprs", "sgprs", because="where the encodings are written out")
        if self.spec.metadata.lines is not None or self.spec.metadata.text is not None:
            unused = ("lds", "scratch", "required_group_size")
            self.reject(*unused, because="where the metadata and the encodings are written out")
        if given.program_info or given.il_encoding is not None:
            raise MistakeError(
                "program_info and il_encoding have no effect beside it", "image", "encodings"
            )
        return cal_defaults.explicit(given, chip)

    def _il(self) -> bytes:
        name = linkage_name(self.spec.name)
        if self.program.family == "hsail":
            return text.encode(f"prog kernel &{name}()\n{{\n\tret;\n}};\n")
        number = FIRST_FUNCTION_ID + self.position
        function = f"il_cs_2_0\ncall {number}\nendmain\nfunc {number} ; {name}\nret\nendfunc\n"
        metadata = self.part("metadata") or self._metadata
        return (
            text.encode(function)
            + (metadata if text_metadata.is_text(metadata) else b"")
            + b"end\n"
        )

    def usual_kernel_code(self) -> hsa.KernelCode:
        """amd_kernel_code_t before the description's own fields are set."""
        _, vgprs, sgprs, lds, scratch = (value or 0 for value in (0, *self.code[1:]))
        usual = hsa.KernelCode()
        blocks = max(0, vgprs - 1) // 4 & 0x3F | (max(0, sgprs - 1) // 8 & 0xF) << 6
        every = (*self.interface.hidden_args, *self.interface.args)
        return usual._replace(
            rsrc1=usual.rsrc1 | blocks,
            rsrc2=usual.rsrc2 | bool(scratch),
            vgprs=vgprs,
            sgprs=sgprs,
            lds_bytes=lds,
            private_bytes=scratch,
            kernarg_bytes=arguments.kernarg_bytes(every, self.program.bits),
        )

    def headed(self) -> bytes:
        """amd_kernel_code_t and the code."""
        usual = self.usual_kernel_code()
        with at("kernel_code"):
            header = with_fields(usual, self.spec.kernel_code)
            if not header.rsrc1 & REGISTER_BLOCKS:
                header = header._replace(rsrc1=header.rsrc1 | usual.rsrc1 & REGISTER_BLOCKS)
            return kernel_code.encode(HeadedKernel(header, self.code.code or b""))

    def _compiler_record(self) -> bytes:
        for offset in self.spec.compiler_record:
            if offset % 4 or offset >= compiler_record.SIZE:
                raise MistakeError(
                    f"{offset:#x} is not the offset of a word of the record", "compiler_record"
                )
        return compiler_record.encode(self.headed(), self.spec.compiler_record)


def function_metadata(name: str, given: schema.Metadata, usual_lines: list[str]) -> bytes:
    """Text metadata as given whole, as given line by line, or else from `usual_lines`."""
    if given.text is not None:
        return given.text
    lines = usual_lines if given.lines is None else given.lines
    return text_metadata.encode(
        name, [line.removeprefix(";") for line in (*lines, *given.extra_lines)]
    )


def _stored(given: schema.StoredArgument, position: int) -> StoredArgument:
    names = acl.UNIONS.get(acl.KINDS.get(given.kind, ""), ())
    record = binary_metadata.with_union(
        acl.AclArgument(kind=given.kind), [given.fields.get(n, 0) for n in names]
    )
    raw = {name: value for name, value in given.fields.items() if name not in names}
    for name in raw.keys() - acl.AclArgument._fields:
        path = ("metadata", "record", "arguments", position, "fields", name)
        raise MistakeError(f"an argument of this kind has: {', '.join(names)}", *path)
    return StoredArgument(given.name, given.type, with_fields(record, raw))
