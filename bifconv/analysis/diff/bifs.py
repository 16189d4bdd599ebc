"""The contents of a BIF, in a form that no conversion changes.

Parts go by their own names, not by those of their symbols and sections. Every byte of a section
is in a part, in an unknown symbol, or among the section's loose bytes.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from bifconv import text
from bifconv.analysis.diff import elf_files, kernels, metadata
from bifconv.analysis.diff.fields import Contents, Fields, IfBoth, Names, Payload
from bifconv.elf.model import Section, Symbol
from bifconv.elf.notes import read_notes, write_notes
from bifconv.elf.spans import Span, subtract
from bifconv.errors import BifError
from bifconv.formats.bif.carried import OWNER, has_note
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import LAYOUTS
from bifconv.formats.bif.machines import EM_AMDIL, EM_AMDIL_64
from bifconv.model import chips
from bifconv.payloads.compiler_record import ISA_METADATA
from bifconv.structs.elf import ET_EXEC, ET_NONE, ET_REL, STT_FUNC, STT_OBJECT

Key = tuple[str, str]
"""A part and its owner."""

_NOTE_ALIGNMENT = 4
_KNOWN_SECTIONS = {row.section for layout in LAYOUTS.values() for row in layout.values()}
_READERS: dict[str, Callable[[bytes], object]] = {
    "image": lambda data: Payload(data, kernels.image),
    "header": lambda data: Payload(data, kernels.header),
    "metadata": metadata.payload,
    "compile_options": text.decode,
    "link_options": text.decode,
}


def contents(bif: Bif) -> Contents:
    found: Contents = defaultdict(dict)
    found[None] = {
        **_file_type(bif),
        **_device(bif),
        **elf_files.headers(bif.elf),
        **_unknown_symbols(bif),
        **_sections(bif),
        **elf_files.outside_sections(bif.elf),
    }
    kernel_names = {name.owner for name in bif.demangled if name and name.scope == "kernel"}
    for (part, owner), payloads in _parts(bif).items():
        symbols = [bif.elf.symbols[number] for number in bif.part_symbols.get((part, owner), ())]
        if owner in kernel_names and part not in ("function_metadata", "constants"):
            kernel, name = owner, "il" if part == "hsail_text" else part
        else:
            kernel, name = None, f"{part} {owner}".rstrip()
        found[kernel] |= _part(bif, part, name, payloads) | _part_symbols(name, symbols)
        if bif.family == "hsail" and part == "image":
            found[kernel].setdefault("isa_metadata", IfBoth(None))
    if bif.code_object:
        from bifconv.analysis.diff import code_objects

        inner = code_objects.contents(bif.code_object, code_objects.IN_A_BIF)
        for kernel, fields in inner.items():
            found[kernel] |= fields
    if bif.family == "hsail" and has_note(bif):
        from bifconv.analysis.diff import carried

        carried.add_to(found, bif)
    return found


def _file_type(bif: Bif) -> Fields:
    """2.0 has none, and is taken to agree with an executable and with an object."""
    file_type = bif.elf.header.e_type
    if file_type == ET_NONE:
        return {}
    return {"e_type": IfBoth(file_type) if file_type in (ET_EXEC, ET_REL) else file_type}


def _device(bif: Bif) -> Fields:
    """What e_machine and e_flags say beyond the chip or the processor."""
    header = bif.elf.header
    if bif.gpu is None and bif.cpu_mask is None:
        return {"e_machine": header.e_machine, "e_flags": header.e_flags}
    if bif.chip_id is None:
        return {"e_flags": header.e_flags} if header.e_flags else {}
    if header.e_machine == EM_AMDIL_64:
        return {"e_machine": IfBoth(EM_AMDIL), "64-bit chip id": IfBoth(header.e_flags)}
    fields: Fields = {"e_machine": IfBoth(header.e_machine)}
    if bif.family == "amdil" and header.e_flags not in chips.BY_ID:
        fields["chip id"] = header.e_flags  # The images name the chip, but no driver has this id.
    elif bif.gpu:
        ids = bif.gpu.hsail_ids if bif.family == "hsail" else bif.gpu.ids
        fields["chip id"] = IfBoth(ids[0] if header.e_flags in ids else header.e_flags)
    return fields


def _whole_sections(bif: Bif) -> dict[int, str]:
    """The part that each such section is. The runtime wants `.debugil` in any version."""
    rows = [*bif.layout.values(), LAYOUTS["2.1", "amdil"]["debug_il"]]
    indexes = {row.part: bif.elf.find(row.section) for row in rows if row.prefix is None}
    return {index: part for part, index in indexes.items() if index is not None}


def _parts(bif: Bif) -> dict[Key, list[bytes | str]]:
    """The payloads of each part. An alias adds none, so there is one unless the file is odd."""
    parts: dict[Key, list[bytes | str]] = defaultdict(list)
    for key, numbers in bif.part_symbols.items():
        parts[key] = [_payload(bif, bif.elf.symbols[number]) for number in numbers]
    for index, part in _whole_sections(bif).items():
        is_opened = part == "code_object" and bif.code_object
        if bif.elf.sections[index].size and not is_opened:
            parts[part, ""].append(bif.elf.sections[index].data)
    return {key: list(dict.fromkeys(payloads)) for key, payloads in parts.items()}


def _payload(bif: Bif, symbol: Symbol) -> bytes | str:
    payload = bif.elf.payload(symbol)
    if payload is None:
        return f"{symbol.size:,} bytes at {symbol.value:,}, which is outside its section"
    return payload


def _part(bif: Bif, part: str, name: str, payloads: list[bytes | str]) -> Fields:
    first, *others = payloads
    fields: Fields = {f"copy {number} of {name}": other for number, other in enumerate(others, 2)}
    if isinstance(first, str):
        return {name: first, **fields}
    if part == "stamp":
        # Its bytes count as loose ones, which is what they are in 2.x.
        return {name: IfBoth(Payload(first, lambda _: {"producer": bif.stamp})), **fields}
    if bif.family == "hsail" and part == "image":
        return kernels.hsail_image(first) | fields
    if bif.family == "hsail" and part == "isa_metadata" and first == ISA_METADATA:
        return {name: IfBoth(first), **fields}
    reader = _READERS.get(part)
    return {name: reader(first) if reader else first, **fields}


def _part_symbols(name: str, symbols: list[Symbol]) -> Fields:
    if not symbols:
        return {}
    attributes = set()
    for symbol in symbols:
        # Whether a part is a function or an object follows from its section.
        kind = STT_OBJECT if symbol.type == STT_FUNC else symbol.type
        attributes.add(f"type {kind}, binding {symbol.binding}, other {symbol.other}")
    fields: Fields = {f"attributes of {name}": IfBoth("; ".join(sorted(attributes)))}
    copies = sum(symbol.name == symbols[0].name for symbol in symbols)
    if copies > 1:
        fields[f"symbols for {name}"] = copies
    return fields


def _unknown_symbols(bif: Bif) -> Fields:
    fields: Fields = {}
    names = Names()
    for symbol, meaning in zip(bif.elf.symbols, bif.demangled, strict=True):
        if meaning is None and symbol != Symbol(""):
            name = names.unique(f"symbol {symbol.name}")
            section = elf_files.section_name(bif.elf, symbol.section)
            fields[name] = {
                name: _payload(bif, symbol),
                f"{name} info": symbol.info,
                f"{name} other": symbol.other,
                f"{name} section": section,
                f"{name} value": None if isinstance(section, str) else symbol.value,
            }
    return fields


def _sections(bif: Bif) -> Fields:
    whole, covered = _whole_sections(bif), _covered(bif)
    fields: Fields = {}
    names = Names()
    for index, section in elf_files.content_sections(bif.elf).items():
        name = names.unique(f"section {section.name}")
        fields[f"header of {name}"] = IfBoth(elf_files.section_header(bif.elf, section, name))
        if index in whole:
            continue
        loose = _loose_bytes(section, covered[index])
        if section.name == ".comment":
            fields[name] = Payload(loose, lambda _: {"producer": bif.stamp}) if loose else None
        elif section.name in _KNOWN_SECTIONS or section.name == ".note":
            fields[name] = loose or None
        else:
            fields[name] = loose
    return fields


def _covered(bif: Bif) -> dict[int, list[Span]]:
    """What the symbols hold, by section."""
    spans = defaultdict(list)
    for symbol, meaning in zip(bif.elf.symbols, bif.demangled, strict=True):
        is_stamp = meaning and meaning.part == "stamp"
        if symbol.size and not is_stamp and bif.elf.view(symbol) is not None:
            spans[symbol.section].append((symbol.value, symbol.value + symbol.size))
    return spans


def _loose_bytes(section: Section, covered: list[Span]) -> bytes:
    """The bytes that no symbol covers, without the zeros that pad the symbols."""
    if not covered and section.name not in _KNOWN_SECTIONS:
        return _without_our_note(section.data) if section.name == ".note" else section.data
    spans = subtract([(0, section.size)], covered)
    return b"".join(section.view(start, end) for start, end in spans).strip(b"\0")


def _without_our_note(data: bytes) -> bytes:
    """What that note carries is compared in its usual place: see `carried`."""
    with suppress(BifError):
        notes = read_notes(data, _NOTE_ALIGNMENT)
        others = [note for note in notes if note.owner != OWNER]
        if len(others) < len(notes):
            return write_notes(others, _NOTE_ALIGNMENT)
    return data
