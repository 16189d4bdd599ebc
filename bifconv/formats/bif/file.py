"""A BIF: its version, its device, its parts and its kernels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bifconv import text
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.reader import read
from bifconv.elf.spans import uncovered
from bifconv.errors import WrongFormatError
from bifconv.formats.bif import families, machines
from bifconv.formats.bif.families.form import Form
from bifconv.formats.bif.layouts import LAYOUTS, Row, is_3x, part_name
from bifconv.formats.bif.parts import Parts
from bifconv.formats.bif.symbols import Key, SymbolName, classify_names
from bifconv.model import Binary, Kernel
from bifconv.model.chips import Chip
from bifconv.structs.elf import ET_NONE

if TYPE_CHECKING:
    from bifconv.formats.hsa.code_object import CodeObject
    from bifconv.payloads.cpu_image import CpuImage


@dataclass(frozen=True, repr=False, eq=False)
class Bif(Binary):
    """A BIF of any version and family. What depends on the family is left to its `form`."""

    format = "bif"

    version: str
    bits: int

    @classmethod
    def parse(cls, data: bytes, path: str | None = None) -> "Bif":
        return cls.of(data, path, read(data))

    @classmethod
    def of(cls, data: bytes, path: str | None, elf: Elf) -> "Bif":
        """The BIF in `data`, whose sections and symbols are known to be those of `elf`."""
        form = _form_of(elf)
        bif = cls(data, path, form.parts.version, form.family, elf.header.bits)
        vars(bif)["form"] = form
        return bif

    def named(self, path: str | None) -> "Bif":
        """The same bytes with another path. Its tables are read when they are first used."""
        return Bif(self._data, path, self.version, self.family, self.bits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Bif, (self._data, self.path, self.version, self.family, self.bits)

    @cached_property
    def form(self) -> Form:
        """The form of its code: AMDIL, CPU, HSAIL 3.0 or HSAIL 3.1."""
        return _form_of(read(self._data))

    @property
    def elf(self) -> Elf:
        """The file's sections and symbols."""
        return self.form.parts.elf

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return self.elf.symbols

    @property
    def sections(self) -> tuple[Section, ...]:
        return self.elf.sections

    @property
    def demangled(self) -> tuple[SymbolName | None, ...]:
        """What each of `symbols` is, if it is anything that a BIF version defines."""
        return self.form.parts.symbols.demangled

    @property
    def part_symbols(self) -> Mapping[Key, tuple[int, ...]]:
        """The symbols that hold each part. One under this version's own name comes first."""
        return self.form.parts.indexes

    @property
    def layout(self) -> Mapping[str, Row]:
        """Where this version keeps each part."""
        return LAYOUTS[self.version, self.family]

    def is_native(self, index: int) -> bool:
        """Whether a symbol has this version's name for its part, and not another version's."""
        name = self.demangled[index]
        row = self.layout.get(name.part) if name else None
        return row is not None and row.names(self.symbols[index].name)

    def part(self, part: str, owner: str | int = "") -> bytes | None:
        return self.form.parts.get(part_name(part, self.family), str(owner))

    def parts(self) -> Iterator[tuple[str, str, bytes]]:
        parts = self.form.parts
        for part, owner in parts:
            payload = parts.get(part, owner)
            if payload is not None:
                yield part, owner, payload

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        return tuple(self.form.kernels())

    @property
    def versions(self) -> tuple[str, ...]:
        if self.version == "3.0" and self.form.is_also_31:
            return "3.0", "3.1"
        return (self.version,)

    @property
    def gpu(self) -> Chip | None:
        """The chip table's row for this file."""
        return self.form.chip

    @property
    def chip(self) -> str | None:
        return self.gpu.name if self.gpu else None

    @property
    def chip_id(self) -> int | None:
        return self.elf.header.e_flags if is_3x(self.version) else None

    @property
    def cpu_mask(self) -> int | None:
        """The x86 features that a CPU file needs."""
        return self.form.cpu_mask

    @property
    def target(self) -> str | None:
        return self.form.target

    @property
    def stamp(self) -> str | None:
        stamp = self.part("stamp")
        index = self.elf.find(".comment")
        if stamp is None and index is not None:
            data = self.sections[index].data
            stamp = b"".join(data[start:end] for start, end in uncovered(self.elf, index))
        return text.decode(stamp.strip(b"\0")) if stamp else None

    def _text(self, part: str) -> str | None:
        data = self.part(part)
        return None if data is None else text.decode(data)

    @property
    def compile_options(self) -> str | None:
        return self._text("compile_options")

    @property
    def link_options(self) -> str | None:
        return self._text("link_options")

    @property
    def source(self) -> str | None:
        return self._text("source") or None

    @property
    def functions(self) -> Mapping[str, bytes]:
        return self.form.parts.by_owner("function_metadata")

    @property
    def constants(self) -> Mapping[int, bytes]:
        found = self.form.parts.by_owner("constants")
        return {int(number): payload for number, payload in found.items()}

    @property
    def code_object(self) -> "CodeObject | None":
        """The code object of an HSAIL 3.1 file, unless it is damaged."""
        return self.form.code_object

    @property
    def cpu_image(self) -> "CpuImage | None":
        """The x86 image of a CPU file, unless it is damaged."""
        return self.form.cpu_image

    @property
    def problems(self) -> tuple[str, ...]:
        return self.form.problems


def _form_of(elf: Elf) -> Form:
    header = elf.header
    if header.e_machine not in machines.FAMILIES:
        raise WrongFormatError(f"no BIF has e_machine {header.e_machine}")
    family, major = machines.FAMILIES[header.e_machine]
    if major == 3:
        version = "3.0"
    elif header.e_type == ET_NONE:
        version = "2.0"
    else:
        version = "2.1"
    symbols = classify_names(tuple([symbol.name for symbol in elf.symbols]), family, version)
    return families.choose(Parts(elf, symbols, version, family), family)
