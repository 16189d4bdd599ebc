"""Between 2.x and 3.x: each part gets the name and the section that the layout tables give it.

What has no place in the other version is carried as it is. The way to 2.x undoes the way to 3.x
step by step, so that a round trip is exact.
"""

from collections import Counter
from functools import cache
from typing import NamedTuple

from bifconv.elf.spans import uncovered
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.layouts import LAYOUTS, Row, new_section
from bifconv.text import counted

_STAMP = "stamp", ""


class _Route(NamedTuple):
    """Where a part is kept now, and where it will be."""

    old: Row
    new: Row


class _Routes(NamedTuple):
    """The routes of all the parts that both versions have, by kind."""

    symbol_to_symbol: dict[str, _Route]
    section_to_section: list[_Route]
    section_to_symbol: list[_Route]
    symbol_to_section: list[_Route]
    unused_sections: dict[str, str | None]
    """The old sections that the new version has no use for, each with the one that replaces it."""


@cache
def _routes(old_version: str, new_version: str, family: str) -> _Routes:
    old_rows, new_rows = LAYOUTS[old_version, family], LAYOUTS[new_version, family]
    routes = _Routes({}, [], [], [], {})
    new_sections = {row.section for row in new_rows.values()}
    for part, old in old_rows.items():
        if old.prefix and old.section not in new_sections:
            routes.unused_sections.setdefault(old.section, None)
        if part not in new_rows:
            continue
        route = _Route(old, new_rows[part])
        if old.prefix and route.new.prefix:
            routes.symbol_to_symbol[part] = route
        elif old.prefix:
            routes.symbol_to_section.append(route)
        elif route.new.prefix:
            routes.section_to_symbol.append(route)
        elif old.section != route.new.section:
            routes.section_to_section.append(route)
    if il := routes.symbol_to_symbol.get("il"):
        routes.unused_sections[il.old.section] = il.new.section
    return routes


def to_3x(editor: BifEditor, keep_sections: bool = False) -> None:
    routes = _routes("2.1", "3.0", editor.source.family)
    for route in routes.section_to_section:
        _rename_section(editor, route)
    for route in routes.section_to_symbol:
        _section_to_symbol(editor, route, keep_sections)
    _move_symbols(editor, routes)
    _remove_emptied_sections(editor, routes)
    _cover_stamp(editor)


def to_3x_keeping_sections(editor: BifEditor) -> None:
    """`to_3x`, but a section that becomes a symbol stays as well, for AMD's runtime."""
    to_3x(editor, keep_sections=True)


def to_2x(editor: BifEditor) -> None:
    routes = _routes("3.0", "2.1", editor.source.family)
    _uncover_stamp(editor)
    _move_symbols(editor, routes)
    # The symbols must go before their section can, and the new sections come after that.
    taken = [route for route in routes.symbol_to_section if _remove_symbol(editor, route)]
    _remove_emptied_sections(editor, routes)
    for route in taken:
        _add_section(editor, route)
    for route in routes.section_to_section:
        _rename_section(editor, route)


def _move_symbols(editor: BifEditor, routes: _Routes) -> None:
    source = editor.source
    family, sections = source.family, source.sections
    renamed: Counter[str] = Counter()
    moved: Counter[str] = Counter()
    for index, (symbol, name) in enumerate(zip(source.symbols, source.demangled, strict=True)):
        route = routes.symbol_to_symbol.get(name.part) if name else None
        if name is None or route is None or not editor.has_symbol(index):
            continue
        new_name = route.new.symbol(name.owner, family)
        if new_name != symbol.name:
            editor.rename_symbol(index, new_name)
            renamed[name.part] += 1
        # A symbol whose section index is out of range has nothing to move.
        if route.old.section == route.new.section or not 0 < symbol.section < len(sections):
            continue
        # Nor may bytes be cut out of an x86 image, should one of its empty marks cover some.
        is_mark_with_bytes = symbol.size and source.form.needed_parts_are_empty
        if sections[symbol.section].name != route.new.section and not is_mark_with_bytes:
            editor.move_symbol(index, route.new.section)
            moved[name.part] += 1
    for part, count in renamed.items():
        row = routes.symbol_to_symbol[part].new
        pattern = row.symbol("" if row.scope == "program" else "*", family)
        editor.changes.append(f"renamed {counted(count, 'symbol')} to {pattern}")
    for part, count in moved.items():
        section = routes.symbol_to_symbol[part].new.section
        editor.changes.append(f"moved {counted(count, part + ' symbol')} to {section}")


def _remove_emptied_sections(editor: BifEditor, routes: _Routes) -> None:
    elf = editor.source.elf
    for name, successor_name in routes.unused_sections.items():
        section = elf.find(name)
        if section is None or not editor.is_vacant(section):
            continue
        if not any(symbol.section == section for symbol in elf.symbols):
            continue  # It was empty before, and is not ours to remove.
        successor = None
        if successor_name and elf.find(successor_name) is None:
            successor = editor.find_section(successor_name)
        editor.remove_section(section, successor)
        editor.changes.append(f"removed the emptied section {name}")


def _rename_section(editor: BifEditor, route: _Route) -> None:
    section = editor.find_section(route.old.section)
    if section is None or editor.find_section(route.new.section) is not None:
        return
    # Bytes under a symbol of their own are that symbol's, and not the whole section's part.
    if not any(symbol.size for symbol in editor.symbols_in(section)):
        editor.rename_section(section, route.new.section)
        editor.changes.append(f"renamed section {route.old.section} to {route.new.section}")


def _section_to_symbol(editor: BifEditor, route: _Route, keep_section: bool) -> None:
    """The symbol is listed before those of the next section, which marks the section's place."""
    source, part = editor.source, route.new.part
    section = source.elf.find(route.old.section)
    if section is None or editor.symbols_in(section) or source.elf.symbol_table() is None:
        return
    if (part, "") in source.part_symbols:
        return
    before = editor.first_symbol_after(section)
    if not keep_section:
        editor.remove_section(section)
    name, payload = route.new.symbol("", source.family), source.sections[section].data
    editor.add_symbol(name, route.new.section, payload, before)
    editor.new_parts[part, ""] = payload
    verb = "copied section {} to" if keep_section else "made section {}"
    editor.changes.append(
        f"{verb.format(route.old.section)} the symbol {name} in {route.new.section}"
    )


def _remove_symbol(editor: BifEditor, route: _Route) -> bool:
    """Remove the symbol of a part that becomes a section. Returns whether that must be added."""
    source, part = editor.source, route.old.part
    indexes, payload = source.part_symbols.get((part, ""), ()), source.part(part)
    present = source.elf.contents(route.new.section)
    if len(indexes) != 1 or payload is None or present not in (None, payload):
        return False
    editor.remove_symbol(indexes[0])
    editor.new_parts[part, ""] = payload
    name = source.symbols[indexes[0]].name
    if present is None:
        editor.changes.append(f"made symbol {name} the section {route.new.section}")
    else:
        editor.changes.append(f"removed symbol {name}; section {route.new.section} has its bytes")
    return present is None


def _add_section(editor: BifEditor, route: _Route) -> None:
    source, part = editor.source, route.old.part
    [index] = source.part_symbols[part, ""]
    section = new_section(route.new.section, source.part(part) or b"")
    editor.add_section(section, editor.next_section_after(index))


def _cover_stamp(editor: BifEditor) -> None:
    source = editor.source
    row = LAYOUTS["3.0", source.family]["stamp"]
    section = source.elf.find(row.section)
    if section is None or _STAMP in source.part_symbols or not source.symbols:
        return
    if spans := uncovered(source.elf, section):
        name = row.symbol("", source.family)
        editor.add_symbol_over(name, row.section, spans[-1])
        editor.changes.append(f"added {name} over the stamp")


def _uncover_stamp(editor: BifEditor) -> None:
    source = editor.source
    indexes = source.part_symbols.get(_STAMP, ())
    if len(indexes) == 1 and source.part("stamp"):
        symbol = source.symbols[indexes[0]]
        if symbol.section == source.elf.find(source.layout["stamp"].section):
            editor.remove_symbol(indexes[0], keep_bytes=True)
            editor.new_parts[_STAMP] = None
            editor.changes.append(f"removed {symbol.name}; the stamp stays")
