"""What a binary holds, by the kinds that the layout tables name: source, IR, IL, code, ..."""

from collections import Counter
from collections.abc import Iterator

from bifconv.elf.model import Section
from bifconv.formats.bif import aliases
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, ROWS, Row
from bifconv.model import Binary


def loose_sections(bif: Bif) -> Iterator[tuple[Section, Row | None]]:
    """Sections with bytes but no part of their own, and the part that such a section is for.

    Some files keep IL or HSAIL text in its usual section with no symbol over it.
    """
    spoken_for = bif.elf.tables()
    spoken_for.update([symbol.section for symbol in bif.symbols if symbol.size])
    whole = [row.section for row in bif.layout.values() if row.prefix is None]
    repeated = aliases.second_section(bif, "debug_il")
    if repeated and bif.elf.contents(repeated) == bif.part("debug_il"):
        whole.append(repeated)
    for index, section in enumerate(bif.sections):
        if section.size and index not in spoken_for and section.name not in whole:
            rows = (row for row in ROWS[bif.family] if row.section == section.name)
            yield section, next(rows, None)


def sizes(binary: Binary) -> dict[str, int]:
    """Bytes of each kind that is present."""
    if isinstance(binary, Bif):
        found = _sizes_of_parts(binary)
    else:
        found = Counter(code=sum(len(kernel.code or b"") for kernel in binary.kernels))
    # Drivers of 2012 put the IL into the CAL image, beside the machine code.
    for kernel in binary.kernels:
        if "binary_il" not in kernel.parts and (stream := kernel.binary_il):
            found["il"] += len(stream)
            if isinstance(binary, Bif):
                found["code"] -= len(stream)
    return dict(found)


def _sizes_of_parts(bif: Bif) -> Counter[str]:
    rows, parts = PARTS[bif.family], bif.form.parts
    found: Counter[str] = Counter()
    for part, owner in parts:
        if size := parts.size(part, owner):
            found[rows[part].kind] += size
    for section, row in loose_sections(bif):
        other = "debug" if section.name.startswith(".debug") else "other"
        found[row.kind if row else other] += section.size
    return found
