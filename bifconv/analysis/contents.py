"""What a binary holds, by the kinds that the layout tables name: source, IR, IL, code, ..."""

from collections.abc import Iterator

from bifconv.elf.model import Section
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, ROWS, Row
from bifconv.model import Binary


def loose_sections(bif: Bif) -> Iterator[tuple[Section, Row | None]]:
    """Sections with bytes but no part of their own, and the part that such a section is for.

    Some files keep IL or HSAIL text in its usual section with no symbol over it.
    """
    spoken_for = bif.elf.tables()
    spoken_for.update([symbol.section for symbol in bif.elf.symbols if symbol.size])
    whole = [row.section for row in bif.layout.values() if row.prefix is None]
    for index, section in enumerate(bif.elf.sections):
        if section.data and index not in spoken_for and section.name not in whole:
            yield section, next((r for r in ROWS[bif.family] if r.section == section.name), None)


def sizes(binary: Binary) -> dict[str, int]:
    """Bytes of each kind that is present."""
    if not isinstance(binary, Bif):
        return {"code": sum(len(kernel.code or b"") for kernel in binary.kernels)}
    found: dict[str, int] = {}
    rows, symbols = PARTS[binary.family], binary.elf.symbols
    amounts = [
        (rows[part].holds[0], symbols[ns[0]].size) for (part, _), ns in binary.part_symbols.items()
    ]
    for row in binary.layout.values():
        if row.prefix is None and (data := binary.elf.contents(row.section)):
            amounts.append((row.holds[0], len(data)))
    for section, host in loose_sections(binary):
        other = "debug" if section.name.startswith(".debug") else "other"
        amounts.append((host.holds[0] if host else other, len(section.data)))
    for kind, size in amounts:
        # A damaged symbol may claim any size at all.
        if 0 < size <= len(binary.to_bytes()):
            found[kind] = found.get(kind, 0) + size
    return found
