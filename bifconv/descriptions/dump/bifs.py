"""A whole BIF's description. `forms` has a subclass for each form of code."""

from contextlib import suppress
from typing import ClassVar

from bifconv.descriptions import schema
from bifconv.descriptions.build import bifs, layout
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.dump.kernels import KernelDump
from bifconv.descriptions.dump.keys import Hex, Keys, present
from bifconv.descriptions.dump.layout import LayoutDump
from bifconv.descriptions.dump.slots import Slots
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources
from bifconv.elf.writer import write
from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x, kernel_parts, symbol_type
from bifconv.model import chips
from bifconv.structs import elf

_HEX_KEYS = ("llvmir", "brig")
_FILE_TYPES = {number: name for name, number in elf.FILE_TYPES.items()}
_KEY_ORDER = (
    *("version", "family", "bits", "chip", "chip_id", "features", "file_type"),
    *("stamp", "compile_options", "link_options", "runtime_aliases", "options_aliases"),
    *("kernels", "functions", "constants", "code_object"),
    *("source", "llvmir", "brig", "debug_il", "parts", "symbols", "sections", "layout"),
)


class BifDump:
    """Describes a BIF, builds the description, and refuses it unless the bytes are the same."""

    builder: ClassVar[type[bifs.BifBuilder]]
    kernel_dump: ClassVar[type[KernelDump]]

    def __init__(self, bif: Bif, *, find_parts: bool = True, open_shared: bool = True) -> None:
        """Without `find_parts`, the file is given as plain sections and symbols.

        Without `open_shared`, an image that all the kernels share is given as bytes.
        """
        self.bif, self.open_shared = bif, open_shared
        chip = bif.gpu or chips.BY_NAME[self.builder.usual_chip]
        self.program = Program(bif.version, bif.family, bif.bits, chip, schema.DESCRIPTION_VERSION)
        self.keys: Keys = {"version": bif.version, "family": bif.family, "bits": bif.bits}
        self.kernels: list[KernelBuilder] = []
        whole = self._whole_sections() if find_parts else {}
        usual = self._usual_symbols() if find_parts else {}
        self.slots = Slots(bif.elf, dict.fromkeys(usual, 1), whole)
        self.parts = {(part, ""): bif.sections[index].data for index, part in whole.items()}
        """The payloads that the description's own keys can stand for, by part and owner."""
        for number in sorted(self.slots.regular):
            self.parts[usual[number]] = bif.elf.payload(bif.symbols[number]) or b""

    def device_keys(self) -> Keys:
        bif, usual_id = self.bif, None
        keys: Keys = {}
        if bif.gpu:
            keys["chip"] = bif.gpu.name
            with suppress(RefusedError):
                _, usual_id = machines.for_gpu(bif.gpu, bif.version, bif.family, bif.bits)
        if bif.chip_id not in (None, usual_id):
            keys["chip_id"] = bif.chip_id
        return keys

    def describe_code(self) -> None:
        """Add `kernels`, and whatever other keys the form of code has."""
        self.describe_kernels(kernel_parts(self.bif.version, self.bif.family))

    def describe_kernels(self, owned: list[str]) -> None:
        described: list[Keys] = []
        self.kernels = []
        for kernel in self.bif.kernels:
            payloads = {part: self.parts.get((part, kernel.name)) for part in owned}
            if any(payload is not None for payload in payloads.values()):
                dump = self.kernel_dump(kernel, payloads, len(described), self.program)
                keys, builder = dump.describe()
                described.append(keys)
                self.kernels.append(builder)
        self.keys |= present(kernels=described)

    def describe(self) -> Keys:
        bif, keys = self.bif, self.keys
        comment = None if is_3x(bif.version) else bif.elf.find(".comment")
        if comment and (stamp := self.slots.claim_tail(comment, "stamp")):
            self.parts["stamp", ""] = stamp
        keys |= self.device_keys()
        file_type = bif.elf.header.e_type
        if file_type != bifs.usual_file_type(bif.version, bool(bif.elf.contents(".text"))):
            keys["file_type"] = _FILE_TYPES.get(file_type, file_type)
        self.describe_code()
        self._describe_program()
        elf_dump = LayoutDump(self.slots)
        keys |= present(symbols=elf_dump.symbols())

        # The kernels have been validated and built, one by one.
        given = keys | {"description_version": schema.DESCRIPTION_VERSION}
        given["kernels"] = [kernel.spec for kernel in self.kernels]
        spec = validate(schema.Bif, given, Sources(None))
        draft = self.builder(spec, self.kernels).draft()
        placing = elf_dump.sections_and_layout(draft)
        placed = validate(schema.ElfFile, placing | {"symbols": spec.symbols}, Sources(None))
        if write(layout.finish(draft, placed)) != bif.to_bytes():
            raise RefusedError("the description does not build back to the same bytes")
        keys |= placing
        return {key: keys[key] for key in _KEY_ORDER if key in keys}

    def _describe_program(self) -> None:
        constants, others = {}, dict(self.keys.get("parts", {}))
        for (part, owner), data in self.parts.items():
            if part == "constants":
                constants[int(owner)] = Hex(data)
            elif not owner and part not in bifs.PROGRAM_KEYS:
                others[part] = Hex(data)
        self.keys |= present(constants=constants, parts=others)
        usual = {
            "stamp": schema.SYNTHETIC_STAMP,
            "compile_options": self.builder.usual_options(self.program, self.keys.get("chip_id")),
        }
        for key in bifs.PROGRAM_KEYS:
            stored = self.parts.get((key, ""))
            if stored is not None and key in _HEX_KEYS:
                stored = Hex(stored)
            if stored != usual.get(key):
                self.keys[key] = stored

    def _whole_sections(self) -> dict[int, str]:
        """The sections that are one part each, such as `.source`."""
        bif, found = self.bif, {}
        for row in bif.layout.values():
            index = None if row.prefix else bif.elf.find(row.section)
            if index and index not in bif.elf.tables() and bif.sections[index].data:
                found[index] = row.part
        return found

    def _usual_symbols(self) -> dict[int, tuple[str, str]]:
        """The part and owner of each symbol that is named, typed and placed as `build` would."""
        bif = self.bif
        rows, symbols = bif.layout, bif.symbols
        kernels = {kernel.name for kernel in bif.kernels}
        homes = {name: bif.elf.find(name) for name in {row.section for row in rows.values()}}
        found = {}
        for (part, owner), (number, *_) in bif.part_symbols.items():
            row, symbol = rows.get(part), symbols[number]
            if not row or not row.prefix or (row.scope == "unit" and owner not in kernels):
                continue
            if row.scope == "number" and (str(int(owner)) != owner or int(owner) >> 32):
                continue
            usual = row.symbol(owner, bif.family), symbol_type(row.section), 0, homes[row.section]
            if (symbol.name, symbol.info, symbol.other, symbol.section) == usual and symbol.section:
                found[number] = part, owner
        return found
