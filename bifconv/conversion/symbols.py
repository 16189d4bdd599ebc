"""Between 2.x and 3.x: each part gets the name and the section that the layout tables give it."""

from functools import cache

from bifconv.elf.model import Symbol
from bifconv.elf.spans import uncovered
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.layouts import LAYOUTS, Row, is_3x, new_section, new_symbol, symbol_type
from bifconv.formats.bif.symbols import SymbolName
from bifconv.text import counted

_STAMP = SymbolName("stamp", "", "program")


def relabel(revision: BifEditor, version: str) -> None:
    """Rename and move every part that `version` has a place for. The rest is carried as it is.

    The way to 2.x undoes the way to 3.x step by step, so that a round trip is exact.
    """
    source = revision.source
    renamed, unwrapped, wrapped = _whole_sections(source.version, version, source.family)
    if is_3x(version):
        for old, target in renamed:
            _rename_section(revision, old, target)
        for old, target in wrapped:
            _wrap_section(revision, old, target)
        _move_symbols(revision, version)
        _remove_emptied_sections(revision, version)
        _cover_stamp(revision)
    else:
        _uncover_stamp(revision)
        _move_symbols(revision, version)
        taken = [_unwrap_symbol(revision, target) for _, target in unwrapped]
        _remove_emptied_sections(revision, version)
        for part in filter(None, taken):
            _add_unwrapped(revision, *part)
        for old, target in renamed:
            _rename_section(revision, old, target)


Pairs = list[tuple[Row, Row]]


@cache
def _whole_sections(old_version: str, version: str, family: str) -> tuple[Pairs, Pairs, Pairs]:
    """The parts that go from section to section, from symbol to section, and the reverse."""
    old, target = LAYOUTS[old_version, family], LAYOUTS[version, family]
    pairs = [(row, target[part]) for part, row in old.items() if part in target]
    return (
        [(a, b) for a, b in pairs if not a.prefix and not b.prefix and a.section != b.section],
        [(a, b) for a, b in pairs if a.prefix and not b.prefix],
        [(a, b) for a, b in pairs if not a.prefix and b.prefix],
    )


@cache
def _heirs(old_version: str, version: str, family: str) -> dict[str, str | None]:
    """The symbols' sections that `version` has no use for, each with the one that replaces it."""
    old, target = LAYOUTS[old_version, family], LAYOUTS[version, family]
    kept = {row.section for row in target.values()}
    heirs = dict.fromkeys(
        row.section for row in old.values() if row.prefix and row.section not in kept
    )
    if "il" in target:
        heirs[old["il"].section] = target["il"].section
    return heirs


def _remove_emptied_sections(revision: BifEditor, version: str) -> None:
    source, rewrite = revision.source, revision.rewrite
    for name, heir_name in _heirs(source.version, version, source.family).items():
        section = source.elf.find(name)
        if section is None or not rewrite.is_vacant(section):
            continue
        if not any(symbol.section == section for symbol in source.elf.symbols):
            continue
        heir = rewrite.find(heir_name) if heir_name and source.elf.find(heir_name) is None else None
        if heir is None:
            rewrite.remove_section(section)
        else:
            rewrite.take_place(heir, section)
        revision.changes.append(f"removed the emptied section {name}")


@cache
def _routes(old_version: str, version: str, family: str) -> dict[str, tuple[Row, bool]]:
    """The new row of each part that stays a symbol, and whether that has another section."""
    old = LAYOUTS[old_version, family]
    return {
        part: (row, row.section != old[part].section)
        for part, row in LAYOUTS[version, family].items()
        if part in old and row.prefix
    }


def _move_symbols(revision: BifEditor, version: str) -> None:
    source, rewrite = revision.source, revision.rewrite
    elf, family, symbols = source.elf, source.family, rewrite.symbols
    routes = _routes(source.version, version, family)
    renames: dict[str, int] = {}
    moves: dict[str, int] = {}
    sections: dict[str, int] = {}
    for number, meaning in enumerate(source.demangled):
        if meaning is None or (part := meaning.part) not in routes or number not in symbols:
            continue
        row, changes_section = routes[part]
        old = elf.symbols[number]
        name = row.symbol(meaning.owner, family)
        if name != old.name:
            renames[part] = renames.get(part, 0) + 1
            symbols[number] = old.renamed(name)
        # A symbol whose section index is out of range has nothing to move.
        if not (changes_section and 0 < old.section < len(elf.sections)):
            continue
        _, value, size, info, other, section = old
        home, target = elf.sections[section].name, row.section
        # Nor may bytes be cut out of the x86 image, should a CPU symbol cover some.
        if home == target or (size and family == "cpu"):
            continue
        if target not in sections:
            sections[target] = revision.section(target)
        if info & 0xF == symbol_type(home):
            info += symbol_type(target) - symbol_type(home)
        moved = Symbol(name, value, size, info, other, sections[target])
        if size:
            rewrite.set_symbol(number, moved, elf.payload(old) or b"")
        else:
            symbols[number] = moved
        moves[part] = moves.get(part, 0) + 1
    for part, count in renames.items():
        row = routes[part][0]
        pattern = row.symbol("" if row.scope == "program" else "*", family)
        revision.changes.append(f"renamed {counted(count, 'symbol')} to {pattern}")
    for part, count in moves.items():
        target = routes[part][0].section
        revision.changes.append(f"moved {counted(count, part + ' symbol')} to {target}")


def _rename_section(revision: BifEditor, old: Row, target: Row) -> None:
    rewrite = revision.rewrite
    section = rewrite.find(old.section)
    if section is None or rewrite.find(target.section) is not None:
        return
    # Bytes under a symbol of their own are that symbol's, and not the whole-section part.
    if not any(rewrite.symbols[number].size for number in rewrite.symbols_in(section)):
        rewrite.sections[section] = rewrite.sections[section]._replace(name=target.section)
        revision.changes.append(f"renamed section {old.section} to {target.section}")


def _wrap_section(revision: BifEditor, old: Row, target: Row) -> None:
    """A section becomes a symbol, listed before those of the next section to mark its place."""
    source, rewrite = revision.source, revision.rewrite
    section = source.elf.find(old.section)
    if section is None or rewrite.symbols_in(section) or source.elf.symbol_table() is None:
        return
    if (target.part, "") in source.part_symbols:
        return
    later = [
        (symbol.section, number)
        for number, symbol in rewrite.symbols.items()
        if section < symbol.section < len(source.elf.sections)
    ]
    payload = source.elf.sections[section].data
    rewrite.remove_section(section)
    symbol = new_symbol(
        target.symbol("", source.family), target.section, revision.section(target.section)
    )
    rewrite.add_symbol(symbol, payload, before=min(later)[1] if later else None)
    revision.expected[target.part, ""] = payload
    revision.changes.append(
        f"made section {old.section} the symbol {symbol.name} in {target.section}"
    )


def _unwrap_symbol(revision: BifEditor, target: Row) -> tuple[Row, bytes, int] | None:
    source = revision.source
    numbers, payload = source.part_symbols.get((target.part, ""), []), source.part(target.part)
    if len(numbers) != 1 or payload is None or source.elf.find(target.section) is not None:
        return None
    revision.rewrite.remove_symbol(numbers[0])
    return target, payload, numbers[0]


def _add_unwrapped(revision: BifEditor, target: Row, payload: bytes, number: int) -> None:
    """The way back from `_wrap_section`."""
    source, rewrite = revision.source, revision.rewrite
    successor = rewrite.symbols.get(number + 1)
    is_placed = successor and successor.section and successor.section in rewrite.sections
    before = successor.section if successor and is_placed else None
    rewrite.add_section(new_section(target.section, payload), before)
    revision.expected[target.part, ""] = payload
    revision.changes.append(
        f"made symbol {source.elf.symbols[number].name} the section {target.section}"
    )


def _cover_stamp(revision: BifEditor) -> None:
    source = revision.source
    row = LAYOUTS["3.0", source.family]["stamp"]
    section = source.elf.find(row.section)
    if section is None or _STAMP in source.demangled or not source.elf.symbols:
        return
    if spans := uncovered(source.elf, section):
        start, end = spans[-1]
        name = row.symbol("", source.family)
        revision.rewrite.add_symbol(
            new_symbol(name, row.section, section, start, end - start), None
        )
        revision.changes.append(f"added {name} over the stamp")


def _uncover_stamp(revision: BifEditor) -> None:
    source = revision.source
    numbers = source.part_symbols.get(("stamp", ""), [])
    if len(numbers) == 1 and source.part("stamp"):
        symbol = source.elf.symbols[numbers[0]]
        if symbol.section == source.elf.find(source.layout["stamp"].section):
            revision.rewrite.remove_symbol(numbers[0], keep_bytes=True)
            revision.expected["stamp", ""] = None
            revision.changes.append(f"removed {symbol.name}; the stamp stays")
