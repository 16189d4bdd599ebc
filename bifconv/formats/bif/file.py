"""A BIF: its version, its device, and its parts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bifconv import text
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.reader import read
from bifconv.elf.spans import uncovered
from bifconv.errors import BifError, WrongFormatError
from bifconv.formats.bif import machines, shared_image
from bifconv.formats.bif.kernels import Decoder
from bifconv.formats.bif.layouts import LAYOUTS, Row, is_3x
from bifconv.formats.bif.shared_image import SharedImage
from bifconv.formats.bif.symbols import CLASSIFIERS, SymbolName
from bifconv.model import Binary, Kernel, chips
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.structs.elf import ET_NONE

if TYPE_CHECKING:
    from bifconv.formats.hsa.code_object import CodeObject
    from bifconv.payloads.cpu_image import CpuImage

Key = tuple[str, str]
"""A part and its owner."""


@dataclass(frozen=True, repr=False, eq=False)
class Bif(Binary):
    """A BIF of any version and family."""

    format = "bif"

    version: str
    bits: int

    @classmethod
    def parse(cls, data: bytes, path: str | None = None) -> "Bif":
        return cls.of(data, path, read(data), is_exact=True)

    @classmethod
    def of(cls, data: bytes, path: str | None, elf: Elf, *, is_exact: bool) -> "Bif":
        """The BIF that `elf` pictures. A mere plan is read again if more is ever asked of it."""
        header = elf.header
        if header.e_machine not in machines.FAMILIES:
            raise WrongFormatError(f"no BIF has e_machine {header.e_machine}")
        family, major = machines.FAMILIES[header.e_machine]
        known: dict[str, object] = {"elf": elf} if is_exact else {}
        if major == 2:
            version = "2.0" if header.e_type == ET_NONE else "2.1"
        elif family == "hsail" and elf.contents(".text"):
            known["demangled"] = meanings = _meanings(elf, family)
            version = "3.0" if _has_images(meanings) else "3.1"
        else:
            version = "3.0"
        bif = cls(data, path, version, family, header.bits)
        vars(bif).update(known)
        return bif

    @cached_property
    def elf(self) -> Elf:
        """The file's sections and symbols."""
        return read(self._data)

    @cached_property
    def demangled(self) -> tuple[SymbolName | None, ...]:
        """What each of `elf.symbols` is, if it is anything that a BIF version names."""
        return _meanings(self.elf, self.family)

    @property
    def versions(self) -> tuple[str, ...]:
        if self.version == "3.0" and not (self.family == "hsail" and _has_images(self.demangled)):
            return "3.0", "3.1"
        return (self.version,)

    @property
    def layout(self) -> dict[str, Row]:
        """Where this version keeps each part."""
        return LAYOUTS[self.version, self.family]

    @cached_property
    def part_symbols(self) -> dict[Key, list[int]]:
        """The symbols that hold each part. One under this version's own name comes first."""
        holders: dict[Key, list[int]] = {}
        for number, meaning in enumerate(self.demangled):
            if meaning is None:
                continue
            key = meaning[:2]
            if key not in holders:
                holders[key] = [number]
            elif self.is_native(holders[key][0]) or not self.is_native(number):
                holders[key].append(number)
            else:
                holders[key].insert(0, number)
        return holders

    def is_native(self, number: int) -> bool:
        """Whether a symbol has this version's name for its part, and not another version's."""
        meaning = self.demangled[number]
        row = self.layout.get(meaning.part) if meaning else None
        if row is None or row.prefix is None:
            return False
        name = self.elf.symbols[number].name
        return name.startswith(row.prefix) and name.endswith(row.suffix)

    def part(self, part: str, owner: str | int = "") -> bytes | None:
        """The bytes of a part, such as `source` or a kernel's `image`; None if there is none."""
        if numbers := self.part_symbols.get((part, str(owner))):
            return self.elf.payload(self.elf.symbols[numbers[0]])
        row = self.layout.get(part)
        return self.elf.contents(row.section) if row and row.prefix is None and not owner else None

    def parts(self) -> Iterator[tuple[str, str, bytes]]:
        """Every part that is present, with its owner and its bytes."""
        whole = [(row.part, "") for row in self.layout.values() if row.prefix is None]
        for part, owner in dict.fromkeys([*self.part_symbols, *whole]):
            if (payload := self.part(part, owner)) is not None:
                yield part, owner, payload

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """Every ELF symbol, in the table's order."""
        return self.elf.symbols

    @property
    def sections(self) -> tuple[Section, ...]:
        return self.elf.sections

    @cached_property
    def gpu(self) -> Chip | None:
        """The chip table's row for this file. Where ids moved between drivers, images decide."""
        header = self.elf.header
        if machines.has_unstable_id(header) and (inner := self.inner_chip()):
            return inner
        return machines.stated_chip(header)

    def inner_chip(self) -> Chip | None:
        """The chip that the first readable CAL image names."""
        for symbol, meaning in zip(self.elf.symbols, self.demangled, strict=True):
            if meaning and meaning.part == "image":
                try:
                    _, entries = cal_image.directory(self.elf.payload(symbol) or b"")
                except BifError:
                    continue  # The kernel's own problem; another image may tell.
                return chips.BY_INNER.get(entries[-1].machine)
        return None

    @property
    def chip(self) -> str | None:
        return self.gpu.name if self.gpu else None

    @property
    def chip_id(self) -> int | None:
        """e_flags of a 3.x file. HSAIL ids above 9 mean different chips in different drivers."""
        return self.elf.header.e_flags if is_3x(self.version) else None

    @property
    def cpu_mask(self) -> int | None:
        """The x86 features that a CPU file needs."""
        return machines.cpu_mask(self.elf.header) if self.family == "cpu" else None

    @property
    def target(self) -> str | None:
        if (mask := self.cpu_mask) is not None:
            return "+".join(("x86", *chips.feature_names(mask)))
        if self.code_object and self.code_object.target:
            return self.code_object.target
        return self.gpu.architecture if self.gpu else None

    @property
    def stamp(self) -> str | None:
        stamp = self.part("stamp")
        index = self.elf.find(".comment")
        if stamp is None and index is not None:
            data = self.elf.sections[index].data
            stamp = b"".join(data[start:end] for start, end in uncovered(self.elf, index))
        return text.decode(stamp.strip(b"\0")) if stamp else None

    @property
    def compile_options(self) -> str | None:
        return None if (options := self.part("compile_options")) is None else text.decode(options)

    @property
    def link_options(self) -> str | None:
        return None if (options := self.part("link_options")) is None else text.decode(options)

    @property
    def source(self) -> str | None:
        """The program's OpenCL C."""
        return text.decode(source) if (source := self.part("source")) else None

    @cached_property
    def has_portable_program(self) -> bool:
        """Whether it has the whole program in a form that a driver can compile for any chip."""
        return any(map(self.part, ("llvmir", "spir", "spirv", "brig", "brig_code", "debug_il")))

    def _owned(self, wanted: str) -> dict[str, bytes]:
        found = {
            owner: self.part(part, owner) for part, owner in self.part_symbols if part == wanted
        }
        return {owner: payload for owner, payload in found.items() if payload is not None}

    @property
    def functions(self) -> Mapping[str, bytes]:
        return self._owned("function_metadata")

    @property
    def constants(self) -> Mapping[int, bytes]:
        return {int(number): payload for number, payload in self._owned("constants").items()}

    @cached_property
    def _shared(self) -> SharedImage:
        for part in ("cpu_image", "code_object"):
            if part in self.layout:
                return SharedImage(part, self.part(part))
        return shared_image.NONE

    @property
    def code_object(self) -> "CodeObject | None":
        """The code object of an HSAIL 3.1 file, unless it is damaged."""
        return self._shared.code_object

    @property
    def cpu_image(self) -> "CpuImage | None":
        """The x86 image of a CPU file, unless it is damaged."""
        return self._shared.cpu_image

    @property
    def image_problems(self) -> list[str]:
        """Why `code_object` or `cpu_image` is None."""
        return self._shared.problems

    @property
    def problems(self) -> tuple[str, ...]:
        inside = self.code_object.problems if self.code_object else ()
        return *self.image_problems, *(f"code object: {problem}" for problem in inside)

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        elf, meanings = self.elf, self.demangled
        parts: dict[str, dict[str, bytes]] = {}
        outside: dict[str, list[str]] = {}
        for (part, owner), (number, *_) in self.part_symbols.items():
            if (meaning := meanings[number]) and meaning.scope == "kernel":
                found = parts.setdefault(owner, {})
                payload = elf.payload(elf.symbols[number])
                if payload is None:
                    outside.setdefault(owner, []).append(part)
                else:
                    found[part] = payload
        if self.family == "hsail":
            for kernel in self.code_object.kernels if self.code_object else ():
                parts.setdefault(kernel.name, {}).update(kernel.parts)
                if not kernel.parts:
                    outside.setdefault(kernel.name, []).append("image")
            for name, found in parts.items():
                if hsail := self.part("hsail_text", name):
                    found["hsail_text"] = hsail
        decode = Decoder(self.family, self.version, self.gpu, self._shared, outside)
        return tuple([Kernel(name, found, decode) for name, found in parts.items()])


def _meanings(elf: Elf, family: str) -> tuple[SymbolName | None, ...]:
    meaning = CLASSIFIERS[family]
    return tuple([meaning(symbol[0]) for symbol in elf.symbols])


def _has_images(meanings: tuple[SymbolName | None, ...]) -> bool:
    return any(meaning and meaning.part == "image" for meaning in meanings)
