"""Paths into a user's home folder, which give away the user's name."""

import re
from contextlib import suppress

from bifconv.elf.body import Chunk
from bifconv.errors import BifError
from bifconv.formats.bif.families.shared_image import debug_sections_in, is_debug_section
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS

# Each pattern starts with fixed bytes, which makes the search of a large section quick.
_HOMES = (
    re.compile(rb"/home/\w"),
    re.compile(rb"sers(?<=[/\\][Uu]sers)[/\\]"),
    re.compile(rb"Documents and Settings[/\\]"),
)
_SHARED_IMAGES = ("cpu_image", "code_object")


def has_home_path(data: Chunk | None) -> bool:
    return any(home.search(data or b"") for home in _HOMES)


def is_in_debug_information(bif: Bif) -> bool:
    """Debug information and listings name the source files, and the folder of the build."""
    rows, parts = PARTS[bif.family], bif.form.parts
    sections = [section for section in bif.sections if is_debug_section(section.name, {"debug"})]
    for part in _SHARED_IMAGES:
        # Whether a damaged image stops the strip is decided where it is stripped.
        with suppress(BifError):
            sections += debug_sections_in(parts.view(part), {"debug"})
    views = [section.view(0, section.size) for section in sections]
    listings = [parts.view(part, owner) for part, owner in parts if rows[part].kind == "debug"]
    return any(map(has_home_path, [*views, *listings]))
