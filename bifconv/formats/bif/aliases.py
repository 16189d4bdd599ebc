"""Runtime aliases: AMD's GPU runtime looks for the 2.x names of some parts even in a 3.x file.

Source: github.com/ROCm/clr at ffcdad85e522, rocclr/runtime/device/gpu/gpubinary.cpp.
"""

from typing import TYPE_CHECKING

from bifconv.formats.bif.layouts import LAYOUTS, is_3x

if TYPE_CHECKING:
    from bifconv.formats.bif.file import Bif

ROWS = {part: row for part, row in LAYOUTS["2.1", "amdil"].items() if row.runtime}
"""The 2.x row of each part that the runtime looks for."""


def runtime_name(part: str, owner: str) -> str | None:
    """The symbol under which the runtime looks for a part, if that is not its 3.x name."""
    row = ROWS.get(part)
    return row.symbol(owner, "amdil") if row and row.prefix else None


def has_aliases(bif: "Bif") -> bool:
    """Whether a 3.x file has any part under its 2.x name as well."""
    if not is_3x(bif.version) or bif.family != "amdil":
        return False
    return any(len(indexes) > 1 for (part, _), indexes in bif.part_symbols.items() if part in ROWS)


def second_section(bif: "Bif", part: str) -> str | None:
    """The section in which a 3.x file repeats a part that the runtime seeks as a whole section."""
    row = ROWS.get(part)
    if row is None or row.prefix or (part, "") not in bif.part_symbols:
        return None
    return row.section if bif.elf.find(row.section) is not None else None
