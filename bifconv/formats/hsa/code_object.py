"""A code object, as a file of its own or as the `.text` of a BIF 3.1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.notes import Note, read_notes
from bifconv.elf.reader import dynamic_symbols, read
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
_NOWHERE = "its symbol is empty or outside its section"


@dataclass(frozen=True, repr=False, eq=False)
class CodeObject(Binary):
    """An HSA code object of any version from 1 to 6."""

    format = "code-object"

    elf: Elf
    symbols: Sequence[Symbol]
    """From `.symtab`, or from `.dynsym` if the file has been stripped."""
    notes: tuple[Note, ...]

    @classmethod
    def parse(cls, contents: bytes, path: str | None = None) -> "CodeObject":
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
        version = header.ei_abiversion + 2
        if version == 2:
            stated = next((note for note in found if notes.kind_of(note) == "version"), None)
            if stated is None:
                raise DamagedError("no note gives the code object's version")
            version = notes.decode_note(stated)["major"]
        if not 1 <= version <= 6 or (version > 2 and not header.ei_abiversion):
            raise DamagedError(f"code object version {version} is not one of 1 to 6")
        symbols = image.symbols or dynamic_symbols(contents, image)
        return cls(contents, path, str(version), "hsa", 64, image, symbols, tuple(found))

    @property
    def _number(self) -> int:
        return int(self.version or 0)

    @cached_property
    def _decoded(self) -> Details:
        return Details()

    def note(self, kind: str) -> Any:
        """The first note of a kind, decoded; None if there is none or it is damaged."""
        records = self._decoded.records
        if kind not in records:
            first = next((note for note in self.notes if notes.kind_of(note) == kind), None)
            records[kind] = self._decoded.decode(f"{kind} note", notes.decode_note, first)
        return records[kind]

    @property
    def metadata(self) -> Any:
        """The YAML or MessagePack document, with every key that it has."""
        return self.note("msgpack" if self._number > 2 else "yaml")

    @property
    def isa(self) -> tuple[int, ...] | None:
        """The ISA note's major, minor and stepping."""
        note = self.note("isa")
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
        if isinstance(producer := self.note("producer"), dict):
            return str(producer["text"])
        comments = (self.elf.contents(".comment") or b"").split(b"\0")
        return "; ".join(c_string(comment) for comment in comments if comment) or None

    @property
    def compile_options(self) -> str | None:
        return str(options["text"]) if (options := self.note("options")) else None

    @property
    def sections(self) -> tuple[Section, ...]:
        return self.elf.sections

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
        return self._decoded.decode("printf", metadata.printf_formats, self.metadata)

    @cached_property
    def _entries(self) -> dict[str, KernelEntry]:
        return self._decoded.decode("metadata", metadata.kernel_entries, self.metadata) or {}

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        functions = {s.name: s for s in self.symbols if s.type == elf.STT_FUNC}
        kernels = []
        # Many symbols of one name must not multiply its arguments.
        unclaimed = dict(self._entries)
        spoilt = [line for line in self._decoded.problems if line.startswith(_METADATA_RECORDS)]
        for symbol in self.kernel_symbols:
            if self._number < 3:
                name, wanted = symbol.name, {"image": symbol}
            else:
                name, wanted = symbol.name.removesuffix(_DESCRIPTOR_SUFFIX), {"descriptor": symbol}
                wanted |= {"code": functions[name]} if name in functions else {}
            payloads = {
                part: self.elf.payload(found, data.base_of(self.elf, found))
                for part, found in wanted.items()
            }
            parts = {part: payload for part, payload in payloads.items() if payload}
            entry = unclaimed.pop(name, None)
            missing = [f"{part}: {_NOWHERE}" for part in wanted if part not in parts]
            decode = partial(_decode, entry, spoilt + missing)
            kernels.append(Kernel(source_name(name), parts, decode))
        return tuple(kernels)

    @property
    def undefined_kernels(self) -> list[str]:
        """Kernels that the metadata describes and no symbol defines."""
        defined = {s.name.removesuffix(_DESCRIPTOR_SUFFIX) for s in self.kernel_symbols}
        return [name for name in self._entries if name not in defined]

    @property
    def problems(self) -> tuple[str, ...]:
        for note in self.notes:
            if kind := notes.kind_of(note):
                self.note(kind)
        _ = self._entries, self.printf, self.relocations, self.initialisers
        return tuple(self._decoded.problems)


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
        found = details.decode("descriptor", hsa.KERNEL_DESCRIPTOR.parse, parts.get("descriptor"))
        # A descriptor rounds registers up to blocks; only the metadata has the counts.
        details.code = Code(
            parts.get("code"),
            entry.vgprs if entry else None,
            entry.sgprs if entry else None,
            found.lds_bytes if found else None,
            found.private_bytes if found else None,
        )
