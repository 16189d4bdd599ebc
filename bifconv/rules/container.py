"""Rules on a BIF's sections and symbols. They decode no payload, and so cost little."""

from collections.abc import Iterator
from typing import NamedTuple

from bifconv.elf.body import same_bytes
from bifconv.elf.model import Elf
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.symbols import SymbolName
from bifconv.rules.finding import Finding
from bifconv.structs.elf import SHN_LORESERVE


class _Extent(NamedTuple):
    section: int
    start: int
    end: int
    part: str
    name: str


def findings(bif: Bif) -> Iterator[Finding]:
    yield from overlapping_sections(bif.elf)
    yield from _symbols_out_of_bounds(bif)
    yield from _overlapping_symbols(bif)
    yield from _duplicate_parts(bif)
    yield from _missing_parts(bif)


def overlapping_sections(elf: Elf) -> Iterator[Finding]:
    for index, section in enumerate(elf.sections):
        if section.place.pinned is not None and section.size:
            where = f"section {index} ({section.name}) at byte {section.place.pinned:,}"
            yield Finding("section-overlap", f"{where} lies inside another section or table")
    if elf.section_table.pinned is not None or elf.segment_table.pinned is not None:
        yield Finding("section-overlap", "a header table lies inside a section")


def _kernel_of(name: SymbolName | None) -> str | None:
    return name.owner if name and name.scope == "kernel" else None


def _symbols_out_of_bounds(bif: Bif) -> Iterator[Finding]:
    sections = bif.sections
    sizes = [section.size or section.unstored_size for section in sections]
    for symbol, name in zip(bif.symbols, bif.demangled, strict=True):
        if symbol.section >= len(sizes):
            is_needed = bool(name and symbol.size)
            if is_needed or symbol.section < SHN_LORESERVE:
                code = "symbol-bounds" if is_needed and _kernel_of(name) else "symbol-section"
                message = f"symbol {symbol.name} is in section {symbol.section} of {len(sizes)}"
                yield Finding(code, message, _kernel_of(name))
        elif symbol.size and symbol.value + symbol.size > sizes[symbol.section]:
            home = sections[symbol.section].name or symbol.section
            where = f"byte {symbol.value + symbol.size:,} of {home}"
            message = f"symbol {symbol.name} ends at {where}, which has {sizes[symbol.section]:,}"
            yield Finding("symbol-bounds", message, _kernel_of(name))


def _overlapping_symbols(bif: Bif) -> Iterator[Finding]:
    sizes = [section.size for section in bif.sections]
    extents = []
    for symbol, name in zip(bif.symbols, bif.demangled, strict=True):
        if name and symbol.size and symbol.section < len(sizes):
            end = symbol.value + symbol.size
            if end <= sizes[symbol.section]:
                extents.append(_Extent(symbol.section, symbol.value, end, name.part, symbol.name))
    furthest = None
    for extent in sorted(extents):
        if furthest and furthest.section == extent.section and extent.start < furthest.end:
            # An alias, or one part that two kernels share, covers the very same bytes.
            is_same_span = extent.start == furthest.start and extent.end == furthest.end
            if not is_same_span or extent.part != furthest.part:
                message = f"symbols {furthest.name} and {extent.name} overlap"
                yield Finding("symbol-overlap", message)
            if extent.end <= furthest.end:
                continue
        furthest = extent


def _duplicate_parts(bif: Bif) -> Iterator[Finding]:
    elf = bif.elf
    for (part, owner), indexes in bif.part_symbols.items():
        if len(indexes) > 1 and not _are_aliases(elf, indexes):
            what = f"the {part} of {owner}" if owner else f"the {part}"
            kernel = _kernel_of(bif.demangled[indexes[0]])
            yield Finding("duplicate-part", f"{len(indexes)} symbols hold {what}", kernel)


def _are_aliases(elf: Elf, indexes: tuple[int, ...]) -> bool:
    """A part has one name in 2.x and one in 3.x, so at most two symbols can be sound."""
    if len(indexes) > 2:
        return False
    first, second = elf.symbols[indexes[0]], elf.symbols[indexes[1]]
    if first.name == second.name:
        return False
    if (first.section, first.value, first.size) == (second.section, second.value, second.size):
        return True
    return same_bytes(elf.view(first), elf.view(second))


def _missing_parts(bif: Bif) -> Iterator[Finding]:
    form, symbols, indexes = bif.form, bif.symbols, bif.part_symbols
    for name in form.kernel_names():
        has_code = form.has_code(name)
        if not has_code and not form.can_be_compiled(name):
            yield Finding("missing-part", "it has no code, and nothing to compile it from", name)
        if not has_code and not form.needed_parts_are_empty:
            continue
        for part in form.needed_parts:
            found = indexes.get((part, name))
            if not found or not (form.needed_parts_are_empty or symbols[found[0]].size):
                yield Finding("missing-part", f"it has no {part}", name)
