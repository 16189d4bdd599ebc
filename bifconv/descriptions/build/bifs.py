"""What BIFs of every form of code have in common. `forms` has a subclass for each."""

from typing import ClassVar, NamedTuple

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import layout
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.layout import Draft
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import MistakeError, at
from bifconv.elf.assembly import Entry
from bifconv.elf.writer import write
from bifconv.formats.bif import machines
from bifconv.formats.bif.layouts import LAYOUTS, is_3x, symbol_type
from bifconv.model import chips
from bifconv.structs import elf
from bifconv.text import nearest

PROGRAM_KEYS = ("stamp", "compile_options", "link_options", "source", "llvmir", "brig", "debug_il")
"""The parts that have a key of their own. The rest go under `parts`."""
_FIRST = ("source", "llvmir", "spir", "spirv", "compile_options", "link_options", "cpu_image")
_KERNEL_ORDER = ("il", "entry", "metadata", "image", "header")

Parts = dict[str, bytes]


class Payload(NamedTuple):
    part: str
    owner: str
    data: bytes


def usual_file_type(version: str, has_code: bool) -> int:
    if version == "2.0":
        return elf.ET_NONE
    return elf.ET_EXEC if has_code else elf.ET_REL


class BifBuilder:
    """Makes a BIF's payloads and puts them in the order in which a driver would add them."""

    kernel_builder: ClassVar[type[KernelBuilder]]
    usual_chip: ClassVar[str] = "tahiti"
    usual_bits: ClassVar[int] = 32
    foreign_keys: ClassVar[tuple[str, ...]]
    """The keys that mean nothing in this form of code."""

    def __init__(self, spec: schema.Bif, kernels: list[KernelBuilder] | None = None) -> None:
        """`dump` has built the kernels already, and passes them in."""
        self.spec = spec
        chip = spec.chip or chips.BY_NAME[self.usual_chip]
        bits = spec.bits or self.usual_bits
        self.program = Program(spec.version, spec.family, bits, chip, spec.description_version)
        self.check_keys()
        self.rows = LAYOUTS[spec.version, spec.family]
        self.kernels = kernels or [
            self.kernel_builder(kernel, position, self.program)
            for position, kernel in enumerate(spec.kernels)
        ]

    def check_keys(self) -> None:
        spec = self.spec
        for key in self.foreign_keys:
            if key in spec.model_fields_set and getattr(spec, key) not in (None, []):
                raise MistakeError(f"it has no effect in {spec.family} {spec.version}", key)
        if spec.chip_id is not None and not is_3x(spec.version):
            raise MistakeError("only 3.x has chip ids", "chip_id")

    def machine(self) -> tuple[int, int]:
        """e_machine, and e_flags where the description has no `chip_id`."""
        program = self.program
        with at("chip"):
            return machines.for_gpu(program.chip, program.version, program.family, program.bits)

    @staticmethod
    def usual_options(program: Program, chip_id: int | None) -> bytes:
        """The compile options of a description that gives none."""
        return b""

    def parts_of(self, kernel: KernelBuilder) -> Parts:
        return kernel.parts()

    def shared_image(self, kernels: dict[str, Parts]) -> dict[str, bytes]:
        """The part that has the code of all the kernels, if the form has one."""
        return {}

    def take_early(self, own: Parts, kernels: dict[str, Parts]) -> list[Payload]:
        """Remove and return the payloads that come before those of the kernels."""
        return []

    def functions(self) -> list[Payload]:
        return []

    def aliases(self, payloads: list[Payload]) -> list[Entry]:
        """Second names for some of the payloads."""
        return []

    def build(self) -> bytes:
        return write(layout.finish(self.draft(), self.spec), limits.BUILT_BYTES)

    def draft(self) -> Draft:
        kernels = self._kernel_parts()
        own = self._program_parts() | self.shared_image(kernels)
        stamp = own.pop("stamp", None)
        payloads = self._in_order(own, kernels)
        entries = [self.entry(payload) for payload in payloads]
        entries += layout.extra_entries(self.spec)
        if stamp is not None and "stamp" in self.rows:
            entries.append(self.entry(Payload("stamp", "", stamp)))
        elif stamp is not None:
            entries.append(Entry(None, ".comment", stamp, elf.STT_OBJECT, role="stamp"))
        entries += self.aliases(payloads)
        has_code = any(entry.section == ".text" and entry.data for entry in entries)
        return Draft(self._header(has_code), entries, {})

    def entry(self, payload: Payload) -> Entry:
        row = self.rows[payload.part]
        symbol = row.symbol(payload.owner, self.program.family) if row.prefix else None
        return Entry(symbol, row.section, payload.data, symbol_type(row.section), role=payload.part)

    def _in_order(self, own: Parts, kernels: dict[str, Parts]) -> list[Payload]:
        payloads = [Payload(part, "", own.pop(part)) for part in _FIRST if part in own]
        for number, data in self.spec.constants.items():
            payloads.append(Payload("constants", str(number), data))
        payloads += self.take_early(own, kernels)
        for name, parts in kernels.items():
            for part in dict.fromkeys((*_KERNEL_ORDER, *parts)):
                if part in parts:
                    payloads.append(Payload(part, name, parts[part]))
        payloads += self.functions()
        return payloads + [Payload(part, "", data) for part, data in own.items()]

    def _kernel_parts(self) -> dict[str, Parts]:
        kernels: dict[str, Parts] = {}
        size = 0
        for kernel in self.kernels:
            with at("kernels", kernel.position):
                if kernel.spec.name in kernels:
                    reason = "a second kernel of this name; overrides.doubled does that on purpose"
                    raise MistakeError(reason, "name")
                kernels[kernel.spec.name] = parts = self.parts_of(kernel)
                size += sum(map(len, parts.values()))
                if size > limits.BUILT_BYTES:
                    reason = f"the output would pass the limit of {limits.BUILT_BYTES:,} bytes"
                    raise MistakeError(reason)
        return kernels

    def _program_parts(self) -> Parts:
        spec = self.spec
        known = ["stamp", *(row.part for row in self.rows.values() if row.scope == "program")]
        parts = {key: getattr(spec, key) for key in PROGRAM_KEYS}
        if "compile_options" not in spec.model_fields_set:
            parts["compile_options"] = self.usual_options(self.program, spec.chip_id)
        parts |= spec.parts
        for part, data in parts.items():
            if part not in known and (data is not None or part in spec.parts):
                path = ("parts", part) if part in spec.parts else (part,)
                guess = nearest(part, known)
                reason = f"no such part in {spec.family} {spec.version}; the nearest is {guess}"
                raise MistakeError(reason, *path)
        return {part: data for part, data in parts.items() if data is not None}

    def _header(self, has_code: bool) -> elf.ElfHeader:
        spec = self.spec
        machine, flags = self.machine()
        if spec.chip_id is not None:
            flags = spec.chip_id
        file_type = spec.file_type
        if file_type is None:
            file_type = usual_file_type(spec.version, has_code)
        elif not is_3x(spec.version) and (file_type == elf.ET_NONE) != (spec.version == "2.0"):
            raise MistakeError("the file type is what tells 2.0 (none) from 2.1", "file_type")
        return elf.new_header(self.program.bits, file_type, machine, flags)
