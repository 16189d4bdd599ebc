"""A code object, as a file of its own or as the `.text` of a BIF 3.1."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast

from bifconv import limits
from bifconv.elf.body import Chunk
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.notes import Note, read_notes
from bifconv.elf.reader import dynamic_symbols, read
from bifconv.elf.spans import subtract
from bifconv.errors import Context, DamagedError
from bifconv.formats.hsa import data, metadata, notes, target
from bifconv.formats.hsa.data import Definition, Initialiser, Patch
from bifconv.formats.hsa.metadata import KernelEntry
from bifconv.formats.hsa.target import Target
from bifconv.model import Binary, Code, Details, Kernel, Printf
from bifconv.model.names import source_name
from bifconv.payloads import kernel_code
from bifconv.structs import elf, hsa
from bifconv.text import c_string

_DESCRIPTOR_SUFFIX = ".kd"
_METADATA_RECORDS = ("yaml note", "msgpack note", "metadata")
_DATA_SECTIONS = (".hsadata", ".hsarodata", ".hsabss", ".hsaimage", ".rodata", ".data", ".bss")
_SHARED = "too many symbols without a size cover the same bytes"
_NOWHERE = "its symbol is empty or outside its section"


@dataclass(frozen=True, repr=False, eq=False)
class CodeObject(Binary):
    """An HSA code object of any version from 1 to 6."""

    format = "code-object"

    elf: Elf
    _symbols: tuple[Symbol, ...]
    notes: tuple[Note, ...]

    @classmethod
    def parse(cls, contents: Chunk, path: str | None = None) -> "CodeObject":
        image = read(contents)
        header = image.header
        if (header.e_machine, header.bits) != (hsa.EM_AMDGPU, 64):
            raise DamagedError(
                f"ELF{header.bits} with e_machine {header.e_machine} is no code object"
            )
        found: list[Note] = []
        for section in image.sections:
            if section.type == elf.SHT_NOTE:
                with Context(place=section.name):
                    found += read_notes(section.data, notes.ALIGNMENT)
        version = _version(header.ei_abiversion, found)
        symbols = image.symbols or dynamic_symbols(contents, image)
        # A large one inside a BIF stays a view of that file until `to_bytes` is called.
        stored = cast(bytes, contents)
        return cls(stored, path, str(version), "hsa", 64, image, symbols, tuple(found))

    def to_bytes(self) -> bytes:
        return bytes(self._data)

    def __reduce__(self) -> tuple[Any, ...]:
        return CodeObject.parse, (self.to_bytes(), self.path)

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """From `.symtab`, or from `.dynsym` if the file has been stripped."""
        return self._symbols

    @property
    def _number(self) -> int:
        return int(self.version or 0)

    @cached_property
    def _decoded(self) -> Details:
        return Details()

    def note(self, kind: str) -> Any:
        """The first note of a kind, decoded; None if there is none or it is damaged."""
        return deepcopy(self._note(kind))

    def _note(self, kind: str) -> Any:
        records = self._decoded.records
        if kind not in records:
            first = next((note for note in self.notes if notes.kind_of(note) == kind), None)
            records[kind] = self._decoded.decode(f"{kind} note", notes.decode_note, first)
        return records[kind]

    @property
    def metadata(self) -> Any:
        """The YAML or MessagePack document, with every key that it has."""
        return deepcopy(self._metadata)

    @property
    def _metadata(self) -> Any:
        return self._note("msgpack" if self._number > 2 else "yaml")

    @property
    def isa(self) -> tuple[int, ...] | None:
        """The ISA note's major, minor and stepping."""
        note = self._note("isa")
        return (note["major"], note["minor"], note["stepping"]) if note else None

    @cached_property
    def target_id(self) -> Target | None:
        """The processor, xnack and sramecc."""
        flags = self.elf.header.e_flags
        found = target.from_flags(self._number, flags)
        if found is None and self.isa:
            finalized = any(notes.kind_of(note) == "hsail" for note in self.notes)
            return target.from_isa(self.isa, bool(flags & 1) if finalized else None)
        return found

    @property
    def chip(self) -> str | None:
        return self.target_id.processor if self.target_id else None

    @property
    def target(self) -> str | None:
        return str(self.target_id) if self.target_id else None

    @property
    def stamp(self) -> str | None:
        if isinstance(producer := self._note("producer"), dict):
            return str(producer["text"])
        comments = (self.elf.contents(".comment") or b"").split(b"\0")
        return "; ".join(c_string(comment) for comment in comments if comment) or None

    @property
    def compile_options(self) -> str | None:
        return str(options["text"]) if (options := self._note("options")) else None

    @property
    def sections(self) -> tuple[Section, ...]:
        return self.elf.sections

    @property
    def data_sections(self) -> dict[str, bytes | int]:
        """The bytes of each section of variables or initialisers, or an unstored one's size."""
        found: dict[str, bytes | int] = {}
        for section in self.sections:
            if section.name.startswith(_DATA_SECTIONS):
                found[section.name] = section.unstored_size or section.data
        return found

    def sized(self, symbol: Symbol) -> Symbol:
        """`symbol`, with a size if it is code for which an assembler left st_size zero.

        Such code reaches to the next symbol, or to the end of its section.
        """
        if symbol.size or not 0 < symbol.section < len(self.sections):
            return symbol
        if self._number >= 3 and symbol.name.endswith(_DESCRIPTOR_SUFFIX):
            return symbol._replace(size=hsa.KERNEL_DESCRIPTOR.size)
        if symbol.type not in (hsa.STT_KERNEL, elf.STT_FUNC):
            return symbol
        starts = self._starts[symbol.section]
        position = bisect_right(starts, symbol.value)
        if position < len(starts):
            end = starts[position]
        else:
            end = data.base_of(self.elf, symbol) + self.sections[symbol.section].size
        return symbol._replace(size=max(0, end - symbol.value))

    @cached_property
    def _starts(self) -> dict[int, list[int]]:
        """Where things start in each section. A plain label lies inside a kernel, and ends none."""
        starts = defaultdict(list)
        for symbol in self.symbols:
            if symbol.type in (hsa.STT_KERNEL, elf.STT_FUNC, elf.STT_OBJECT):
                starts[symbol.section].append(symbol.value)
        return {section: sorted(values) for section, values in starts.items()}

    @cached_property
    def kernel_symbols(self) -> tuple[Symbol, ...]:
        """The symbol of each kernel's amd_kernel_code_t or, from version 3, its descriptor."""
        if self._number < 3:
            return tuple(symbol for symbol in self.symbols if symbol.type == hsa.STT_KERNEL)
        return tuple(
            symbol
            for symbol in self.symbols
            if symbol.type == elf.STT_OBJECT and symbol.name.endswith(_DESCRIPTOR_SUFFIX)
        )

    def has_loose_code(self, text: int) -> bool:
        """Whether section `text` has anything but zeros outside the kernels."""
        section = self.sections[text]
        kernels = map(self.sized, self.kernel_symbols)
        covered = [(symbol.value, symbol.value + symbol.size) for symbol in kernels]
        gaps = subtract([(0, section.size)], covered)
        return any(bytes(section.view(start, end)).strip(b"\0") for start, end in gaps)

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """The kernels' and variables' symbols, with their segment and linkage."""
        return tuple(data.definitions(self.elf, self.symbols, self.kernel_symbols))

    @cached_property
    def relocations(self) -> tuple[Patch, ...]:
        """Every relocation."""
        if not any(section.type in (elf.SHT_REL, elf.SHT_RELA) for section in self.sections):
            return ()
        return tuple(self._decoded.decode("relocations", _patches, self, self._number) or ())

    @cached_property
    def initialisers(self) -> tuple[Initialiser, ...]:
        """The samplers and images that the loader must create. Only the finalizer made these."""
        if not any(symbol.type == hsa.STT_INITIALISER for symbol in self.symbols):
            return ()
        return tuple(self._decoded.decode("initialisers", data.initialisers, self.elf) or ())

    @cached_property
    def printf(self) -> tuple[Printf, ...] | None:
        """The printf formats of all the kernels."""
        return self._decoded.decode("printf", metadata.printf_formats, self._metadata)

    @cached_property
    def _entries(self) -> dict[str, KernelEntry]:
        return self._decoded.decode("metadata", metadata.kernel_entries, self._metadata) or {}

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        # Each entry is used once, so that many symbols of one name cannot multiply its arguments.
        unclaimed = dict(self._entries)
        shared = [line for line in self._decoded.problems if line.startswith(_METADATA_RECORDS)]
        kernels = []
        for name, views, problems in self._stored_kernels():
            parts = {part: bytes(view) for part, view in views.items()}
            decode = partial(_decode, unclaimed.pop(name, None), shared + problems)
            kernels.append(Kernel(source_name(name), parts, decode, self.target, self.chip))
        return tuple(kernels)

    def images(self) -> list[tuple[str, Chunk | None]]:
        """Each kernel's name and its `image` part, if that is whole, without copying the code."""
        return [
            (source_name(name), views.get("image")) for name, views, _ in self._stored_kernels()
        ]

    def _stored_kernels(self) -> Iterator[tuple[str, dict[str, Chunk], list[str]]]:
        """Each kernel's name, the bytes of its parts, and why any part is left out."""
        room = limits.shared_bytes(len(self._data))
        for symbol in self.kernel_symbols:
            name, symbols = self._symbols_of(symbol)
            views, problems = {}, []
            for part, stored in symbols.items():
                sized = self.sized(stored)
                view = self.elf.view(sized, data.base_of(self.elf, sized))
                room -= len(view or b"")
                if view and room >= 0:
                    views[part] = view
                else:
                    problems.append(f"{part}: {_SHARED if view else _NOWHERE}")
            yield name, views, problems

    def kernel_names(self) -> list[str]:
        """The names of `kernels`, without copying their code."""
        return [source_name(name) for name, _ in map(self._symbols_of, self.kernel_symbols)]

    def _symbols_of(self, kernel: Symbol) -> tuple[str, dict[str, Symbol]]:
        """A kernel's name, and the symbol of each of its parts."""
        if self._number < 3:
            return kernel.name, {"image": kernel}
        name = kernel.name.removesuffix(_DESCRIPTOR_SUFFIX)
        symbols = {"descriptor": kernel}
        if name in self._functions:
            symbols["code"] = self._functions[name]
        return name, symbols

    @cached_property
    def _functions(self) -> dict[str, Symbol]:
        return {symbol.name: symbol for symbol in self.symbols if symbol.type == elf.STT_FUNC}

    @property
    def undefined_kernels(self) -> list[str]:
        """Kernels that the metadata describes and no symbol defines."""
        defined = {s.name.removesuffix(_DESCRIPTOR_SUFFIX) for s in self.kernel_symbols}
        return [name for name in self._entries if name not in defined]

    @property
    def problems(self) -> tuple[str, ...]:
        for note in self.notes:
            if kind := notes.kind_of(note):
                self._note(kind)
        # Each of these records its problem when it is first decoded.
        _ = self._entries, self.printf, self.relocations, self.initialisers
        return tuple(self._decoded.problems)


def _version(abi_version: int, found: list[Note]) -> int:
    """Versions 1 and 2 share an EI_ABIVERSION, and have a note to tell them apart."""
    version = abi_version + 2
    if not abi_version:
        stated = next((note for note in found if notes.kind_of(note) == "version"), None)
        if stated is None:
            raise DamagedError("no note gives the code object's version")
        version = notes.decode_note(stated)["major"]
    if not 1 <= version <= 6 or (version > 2 and not abi_version):
        raise DamagedError(f"code object version {version} is not one of 1 to 6")
    return version


def _patches(code_object: CodeObject, version: int) -> list[Patch]:
    image = code_object.elf
    return data.patches(image, dynamic_symbols(code_object.to_bytes(), image), version)


def _decode(
    entry: KernelEntry | None, problems: list[str], kernel: Kernel, details: Details
) -> None:
    parts = kernel.parts
    details.problems += problems
    if entry:
        details.records["metadata"] = entry.fields
        details.interface = entry.interface
    if headed := details.decode("kernel_code", kernel_code.decode, parts.get("image")):
        details.code = headed.resources()
    elif "image" not in parts:
        code = Code(parts.get("code"))
        # A descriptor rounds registers up to blocks; only the metadata has the counts.
        if entry:
            code = code._replace(vgprs=entry.vgprs, sgprs=entry.sgprs)
        found = details.decode("descriptor", hsa.KERNEL_DESCRIPTOR.parse, parts.get("descriptor"))
        if found:
            code = code._replace(lds=found.lds_bytes, scratch=found.private_bytes)
        details.code = code
