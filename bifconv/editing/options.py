"""Compile options, without those that mean nothing once the source is gone."""

import re

from bifconv.formats.bif.families.hsail import chip_macro

# An option runs to the next word that starts with a dash, so that a path keeps its spaces.
_OPTION = re.compile(rb"""\s*(?:"[^"]*"|\S)+(?:\s+(?!-)(?:"[^"]*"|\S)+)*""")
_ABOUT_THE_SOURCE = re.compile(
    rb"""["']?(-[IDU]|-i(nclude|system|quote|macros|dirafter)|--?save-temps)"""
)
_PATH_SEPARATOR = re.compile(rb"[/\\]")


def without_source_options(options: bytes) -> bytes:
    """Without macros, include folders, and any other option that holds a path.

    These carry user names and project names. The macro that names the chip stays, because for late
    drivers nothing else in the file does.
    """
    chip = chip_macro(options)
    every = _OPTION.findall(options)
    kept = [option for option in every if option.strip() == chip or not _is_private(option.strip())]
    return options if kept == every else b"".join(kept).strip()


def _is_private(option: bytes) -> bool:
    return bool(_ABOUT_THE_SOURCE.match(option) or _PATH_SEPARATOR.search(option))
