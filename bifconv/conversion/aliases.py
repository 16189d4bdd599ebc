"""Second names for the same bytes: added for AMD's runtime in 3.x, and dropped on the way back."""

from collections.abc import Iterator

from bifconv.formats.bif.aliases import alias_name
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.text import counted


def _second_names(source: Bif) -> Iterator[tuple[int, bool]]:
    """Symbols that name a part in another version's way, and whether they hold the same bytes."""
    elf = source.elf
    if len(set(source.demangled)) == len(source.demangled):
        return
    for first, *others in source.part_symbols.values():
        for number in others:
            if source.is_native(first) and not source.is_native(number):
                yield number, elf.payload(elf.symbols[number]) == elf.payload(elf.symbols[first])


def drop_other_names(revision: BifEditor) -> None:
    """Before renaming: two names for one part would become one name twice."""
    remove(revision)
    for number, is_alias in _second_names(revision.source):
        if not is_alias:
            name = revision.rewrite.symbols[number].name
            revision.losses.append(
                f"symbol {name}, which differs from the same part under its other name"
            )
            revision.rewrite.remove_symbol(number)


def remove(revision: BifEditor) -> None:
    """Drop the aliases. The bytes stay under their first names."""
    aliases = [
        number
        for number, is_alias in _second_names(revision.source)
        if is_alias and number in revision.rewrite.symbols
    ]
    for number in aliases:
        revision.rewrite.remove_symbol(number)
    if aliases:
        revision.changes.append(f"removed {counted(len(aliases), 'runtime alias')}")


def add(revision: BifEditor) -> None:
    """Give each image, header, IL text and function's metadata its 2.x name as well."""
    source, rewrite = revision.source, revision.rewrite
    present = {symbol.name for symbol in rewrite.symbols.values()} if is_3x(source.version) else ()
    added = 0
    for number, meaning in enumerate(source.demangled):
        name = meaning and alias_name(meaning.part, meaning.owner)
        if name and name not in present and number in rewrite.symbols:
            rewrite.add_alias(name, number)
            added += 1
    if added:
        revision.changes.append(f"added {counted(added, 'runtime alias')}")
