"""What a file still holds after `strip`, in words."""

from bifconv.editing.home_paths import has_home_path
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS
from bifconv.text import counted, listed

_WORDS = {"ir": "IR", "il": "IL"}


def describe(bif: Bif, has_binary_il: bool) -> str:
    """Every kind of content, every unknown section, and the bytes that belong to no section."""
    rows, parts = PARTS[bif.family], bif.form.parts
    kinds = {rows[part].kind for part, owner in parts if parts.has(part, owner)}
    if has_binary_il:
        kinds.add("il")
    if bif.elf.contents(".comment"):
        kinds.add("comment")
    words = _WORDS | {"code": f"code for {bif.chip or bif.target or 'its device'}"}
    found = [words.get(kind, kind) for kind in sorted(kinds)]
    found += [*_stray_bytes(bif), *_home_paths(bif)]
    found += [f"section {name}" for name in bif.form.unknown_sections()]
    return listed(found) or "nothing"


def _home_paths(bif: Bif) -> list[str]:
    """A kernel that prints `__FILE__` needs its path, so it can only be pointed out."""
    return [
        f"a path into a home folder in {section.name}"
        for section in bif.sections
        if any(map(has_home_path, section.chunks))
    ]


def _stray_bytes(bif: Bif) -> list[str]:
    elf = bif.elf
    places = [*(section.place for section in elf.sections), elf.segment_table, elf.section_table]
    between = sum(len(place.gap) for place in places if place.gap.strip(b"\0"))
    found = []
    if between:
        found.append(f"{counted(between, 'byte')} between sections")
    if elf.tail:
        found.append(f"{counted(len(elf.tail), 'byte')} after the last section")
    return found
