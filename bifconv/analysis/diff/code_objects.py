"""The contents of a code object, alone or inside a BIF.

What a code object of kernels alone has and BIF 3.0 has no place for is `IfBoth`.
"""

from collections.abc import Iterable
from functools import partial

from bifconv.analysis.diff import elf_files, kernels
from bifconv.analysis.diff.fields import Contents, Fields, IfBoth, Names, Payload, prefixed
from bifconv.elf.model import Elf, Symbol
from bifconv.elf.notes import Note
from bifconv.formats.hsa import notes
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.formats.hsa.data import base_of
from bifconv.model import Kernel
from bifconv.structs.elf import SHT_NOTE, STT_SECTION

IN_A_BIF = "code object "

_FINALIZER_NOTES = ("version", "hsail", "isa", "producer", "options")
_DECODERS = {"image": kernels.headed_code, "descriptor": kernels.descriptor, "code": kernels.code}


def contents(code_object: CodeObject, prefix: str = "") -> Contents:
    """`prefix` goes before the name of each field that is not a kernel's."""
    image = code_object.elf
    program = {
        "e_flags": image.header.e_flags or None,
        **other_notes(code_object.notes),
        **_symbols(code_object),
        **_sections(code_object, prefix),
        **elf_files.outside_sections(image),
        "tables": IfBoth(prefixed(prefix, _tables(code_object))),
    }
    found: Contents = {None: prefixed(prefix, program)}
    names = Names()
    for kernel in code_object.kernels:
        found[names.unique(kernel.name)] = _kernel(kernel)
    return found


def _kernel(kernel: Kernel) -> Fields:
    fields: Fields = {part: Payload(data, _DECODERS[part]) for part, data in kernel.parts.items()}
    entry = kernel.records.get("metadata")
    for key, value in entry.items() if isinstance(entry, dict) else ():
        if isinstance(value, int | str):
            fields[f"metadata.{str(key).lstrip('.')}"] = value
    return fields


def other_notes(every: Iterable[Note]) -> Fields:
    """The notes that are not the finalizer's."""
    return _notes(note for note in every if notes.kind_of(note) not in _FINALIZER_NOTES)


def _notes(chosen: Iterable[Note]) -> Fields:
    fields: Fields = {}
    names = Names()
    for note in chosen:
        label = notes.kind_of(note) or f"{notes.owner_of(note)} {note.type}"
        fields[names.unique(f"note {label}")] = note.data
    return fields


def _kernel_symbols(code_object: CodeObject) -> set[Symbol]:
    """The symbols whose bytes are compared as parts of a kernel."""
    found = set(code_object.kernel_symbols)
    descriptors = {symbol.name for symbol in found}
    return found | {symbol for symbol in code_object.symbols if f"{symbol.name}.kd" in descriptors}


def _symbols(code_object: CodeObject) -> Fields:
    """The bytes of each variable and function."""
    image, of_kernels = code_object.elf, _kernel_symbols(code_object)
    fields: Fields = {}
    names = Names()
    for symbol in code_object.symbols:
        if symbol not in of_kernels and symbol.type != STT_SECTION and symbol != Symbol(""):
            data = image.payload(symbol, base_of(image, symbol))
            fields[names.unique(f"symbol {symbol.name}")] = symbol.size if data is None else data
    return fields


def _sections(code_object: CodeObject, prefix: str) -> Fields:
    """The notes, and each other section without its symbols' bytes. Relocations are among them."""
    image = code_object.elf
    symbols_in: dict[int, list[Symbol]] = {}
    for symbol in code_object.symbols:
        symbols_in.setdefault(symbol.section, []).append(symbol)
    with_kernels = {symbol.section for symbol in code_object.kernel_symbols}
    fields: Fields = {}
    names = Names()
    for index, section in elf_files.content_sections(image).items():
        name = names.unique(f"section {section.name}")
        if section.type == SHT_NOTE:
            fields[name] = IfBoth(Payload(section.data, partial(_all_notes, code_object, prefix)))
            continue
        rest = _blanked(image, section.data, symbols_in.get(index, []))
        if index in with_kernels:
            # Zeros between the kernels only align them.
            fields[name] = rest.rstrip(b"\0") or None
        else:
            fields[name] = rest
    return fields


def _all_notes(code_object: CodeObject, prefix: str, section: bytes) -> Fields:
    return prefixed(prefix, _notes(code_object.notes))


def _blanked(image: Elf, data: bytes, symbols: list[Symbol]) -> bytes:
    """A section with zeros for its symbols. The rest keeps its place, which code may rely on."""
    if not symbols:
        return data
    rest = bytearray(data)
    for symbol in symbols:
        start = symbol.value - base_of(image, symbol)
        if symbol.type != STT_SECTION and 0 <= start <= len(data) - symbol.size:
            rest[start : start + symbol.size] = bytes(symbol.size)
    return bytes(rest)


def _tables(code_object: CodeObject) -> Fields:
    image, of_kernels = code_object.elf, _kernel_symbols(code_object)
    fields = {"e_type": image.header.e_type, **elf_files.headers(image)}
    names = Names()
    for section in elf_files.content_sections(image).values():
        label = names.unique(f"section {section.name}")
        header = elf_files.section_header(image, section, label)
        fields[f"header of {label}"] = header | {f"{label} alignment": section.align}
    for symbol in code_object.symbols:
        if symbol == Symbol(""):
            continue
        label = names.unique(f"symbol {symbol.name}")
        entry: Fields = {
            f"{label} info": symbol.info,
            f"{label} other": symbol.other,
            f"{label} section": elf_files.section_name(image, symbol.section),
        }
        if symbol not in of_kernels:
            entry |= {f"{label} offset": symbol.value, f"{label} size": symbol.size}
        fields[f"entry of {label}"] = entry
    return fields
