"""Second names for the same bytes: added for AMD's runtime in 3.x, and dropped on the way back."""

from collections.abc import Iterator
from typing import NamedTuple

from bifconv.elf.body import same_bytes
from bifconv.formats.bif import aliases
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x, new_section
from bifconv.text import counted

_DEBUG_IL = "debug_il"


class _SecondName(NamedTuple):
    """A symbol that names a part in another version's way."""

    symbol: int
    is_alias: bool
    """Whether it holds the same bytes as the part's first symbol."""


def _second_names(source: Bif) -> Iterator[_SecondName]:
    elf = source.elf
    for indexes in source.part_symbols.values():
        if len(indexes) == 1 or not source.is_native(indexes[0]):
            continue
        first, *others = indexes
        for index in others:
            if not source.is_native(index):
                views = elf.view(elf.symbols[index]), elf.view(elf.symbols[first])
                yield _SecondName(index, same_bytes(*views))


def drop_other_names(editor: BifEditor) -> None:
    """Before renaming: two names for one part would become one name twice."""
    _remove_alias_symbols(editor)
    for index, is_alias in _second_names(editor.source):
        if not is_alias:
            name = editor.source.symbols[index].name
            editor.losses.append(
                f"symbol {name}, which differs from the same part under its other name"
            )
            editor.remove_symbol(index)


def remove(editor: BifEditor) -> None:
    """Drop the aliases. The bytes stay under their first names."""
    source = editor.source
    _remove_alias_symbols(editor)
    section = aliases.second_section(source, _DEBUG_IL)
    if section and source.elf.contents(section) == source.part(_DEBUG_IL):
        editor.remove_sections(section)
        editor.changes.append(f"removed section {section}, which repeats the debug IL")


def _remove_alias_symbols(editor: BifEditor) -> None:
    found = [index for index, is_alias in _second_names(editor.source) if is_alias]
    for index in found:
        editor.remove_symbol(index)
    if found:
        editor.changes.append(f"removed {counted(len(found), 'runtime alias')}")


def add(editor: BifEditor) -> None:
    """Give each part that the runtime looks for its 2.x name as well."""
    source = editor.source
    present = editor.symbol_names() if is_3x(source.version) else set()
    added = 0
    for index, name in enumerate(source.demangled):
        alias = name and aliases.runtime_name(name.part, name.owner)
        if alias and alias not in present and editor.has_symbol(index):
            editor.add_alias(alias, index)
            added += 1
    if added:
        editor.changes.append(f"added {counted(added, 'runtime alias')}")
    if is_3x(source.version):
        _add_debug_section(editor)


def _add_debug_section(editor: BifEditor) -> None:
    source = editor.source
    section, indexes = aliases.ROWS[_DEBUG_IL].section, source.part_symbols.get((_DEBUG_IL, ""))
    debug_il = source.part(_DEBUG_IL)
    if indexes and debug_il is not None and editor.find_section(section) is None:
        editor.add_section(new_section(section, debug_il), editor.next_section_after(indexes[0]))
        editor.changes.append(f"added section {section}, where the runtime looks for debug IL")
