"""Compile options, without those that mean nothing once the source is gone."""

import re

from bifconv.formats.bif.families.hsail import chip_macro

# An apostrophe quotes only where it also ends a word, because names such as O'Brien have one.
_WORD = re.compile(rb"""(?:"[^"]*"|(?<![a-z])'[^']*'(?!\S)|[^\s\0])+""")
_OPTION_START = re.compile(rb"""["']?--?[A-Za-z]""")
_ABOUT_THE_SOURCE = re.compile(
    rb"""["']?(-[IDU]|--?i(nclude|system|quote|macros|dirafter)|--?save-temps)"""
)
_PATH_SEPARATOR = re.compile(rb"[/\\]")
_PLAIN_OPERAND = re.compile(rb"[\d.]+|cl|clc|clc\+\+|spir")
"""A number, or the language after `-x`."""


def without_source_options(options: bytes) -> bytes:
    """Without macros, include folders, and any other option that names a file.

    These carry user names and project names. The macro that names the chip stays, because for late
    drivers nothing else in the file does.
    """
    words = _WORD.findall(options)
    chip = chip_macro(b" ".join(words))
    kept = [word for option in _grouped(words) for word in _public_words(option, chip)]
    return options if kept == words else b" ".join(kept)


def _grouped(words: list[bytes]) -> list[list[bytes]]:
    """Each option with the words that follow it, so that a path keeps its spaces."""
    options: list[list[bytes]] = []
    for word in words:
        if not options or _OPTION_START.match(word):
            options.append([])
        options[-1].append(word)
    return options


def _public_words(option: list[bytes], chip: bytes | None) -> list[bytes]:
    flag, *operands = option
    if flag == chip:
        return [flag]
    if b" ".join(option[:2]) == chip:
        return option[:2]
    is_private = _ABOUT_THE_SOURCE.match(flag) or _PATH_SEPARATOR.search(flag)
    if is_private or not _OPTION_START.match(flag):
        return []
    if all(map(_PLAIN_OPERAND.fullmatch, operands)):
        return option
    # What follows is a file. Only a flag such as `-o` takes it, and makes no sense without it.
    takes_a_file = flag.lstrip(b"-").isalpha()
    return [] if takes_a_file else [flag]
