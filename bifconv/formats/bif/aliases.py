"""Runtime aliases: AMD's GPU runtime looks for the 2.x names of some parts even in a 3.x file."""

from bifconv.formats.bif.layouts import LAYOUTS

ROWS = {part: row for part, row in LAYOUTS["2.1", "amdil"].items() if row.runtime}
"""The 2.x row of each part that gets an alias."""


def alias_name(part: str, owner: str) -> str | None:
    """The name under which the runtime looks for a part, if that is not its 3.x name."""
    row = ROWS.get(part)
    return row.symbol(owner, "amdil") if row else None
