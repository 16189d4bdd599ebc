"""Removing source, IR, IL and more, so that the bytes are gone and not merely unlisted."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

from bifconv.editing import home_paths, options, remainder
from bifconv.elf.model import Symbol
from bifconv.elf.spans import Span, subtract
from bifconv.errors import Context, DamagedError, UsageError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.families.shared_image import is_debug_section
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, ROWS
from bifconv.formats.loading import Source, load_bif
from bifconv.rules.revision import Result, Revision
from bifconv.text import counted, fold, nearest, split_commas

GROUPS = ("source", "ir", "il", "comment", "debug", "code")
DEFAULT_GROUPS = GROUPS[:3]
NOT_RECOMPILABLE = "it can no longer be recompiled for another chip"

_SYNONYMS = {"amdil": "il"}
_OPTIONS = ("compile_options", "link_options", "kernel_options")
_KERNELS_IL = ("il", "binary_il", "hsail_text")


def parse_groups(remove: str | Iterable[str] | None) -> tuple[str, ...]:
    """The groups that a person means by a list such as `source, IR`."""
    if remove is None:
        return DEFAULT_GROUPS
    words = [_SYNONYMS.get(fold(word), fold(word)) for word in split_commas(remove)]
    for word in filter(None, words):
        if word not in GROUPS:
            raise UsageError(f"cannot remove {word!r}; the nearest is {nearest(word, GROUPS)}")
    if not any(words):
        raise UsageError(f"nothing to remove; choose from {', '.join(GROUPS)}")
    return tuple(group for group in GROUPS if group in words)


def strip(
    binary: Source, remove: str | Iterable[str] | None = None, *, allow_loss: bool = False
) -> Result:
    """Remove any of source, ir, il, comment, debug and code; by default the first three.

    The `changes` say what went and what remains. Raises LossError if a kernel would be left with
    nothing that a driver loads, unless `allow_loss`.
    """
    groups = set(parse_groups(remove))
    source = load_bif(binary)
    with Context(source.path):
        steps = [_remove_parts, _clear_sections, _strip_options, _strip_code]
        revision = Revision(source)
        hides_user = "source" in groups and "debug" not in groups
        if hides_user and home_paths.is_in_debug_information(source):
            groups.add("debug")
            revision.changes.append("debug information goes too, because it names a home folder")
        revision.apply(*(partial(step, groups=groups) for step in steps), carried.drop)
        stripped, changes = revision.finish(allow_loss=allow_loss)
        has_binary_il = "il" not in groups and stripped.form.has_binary_il
        changes.append(f"remains: {remainder.describe(stripped, has_binary_il)}")
        can_recompile = has_binary_il or _has_il_or_ir(stripped)
        if not can_recompile and (_has_il_or_ir(source) or source.form.has_binary_il):
            changes.append(NOT_RECOMPILABLE)
        return Result(stripped, changes)


def _has_il_or_ir(bif: Bif) -> bool:
    has_kernels_il = any(part in _KERNELS_IL for part, _ in bif.part_symbols)
    return has_kernels_il or bif.form.parts.has_portable_program


def _remove_parts(editor: BifEditor, groups: set[str]) -> None:
    source = editor.source
    rows = PARTS[source.family]
    sizes: Counter[str] = Counter()
    for (part, owner), indexes in source.part_symbols.items():
        if groups.isdisjoint(rows[part].holds):
            continue
        size = source.symbols[indexes[0]].size
        if part == "compile_options" and (needed := source.form.needed_options(editor.part(part))):
            editor.set_part(part, owner, needed)
            size -= len(needed)
        else:
            editor.remove_part(part, owner)
        sizes[part] += size
    editor.changes += [f"removed {part} ({counted(size, 'byte')})" for part, size in sizes.items()]


def _strip_options(editor: BifEditor, groups: set[str]) -> None:
    if "source" not in groups:
        return
    removed = 0
    for part, owner in editor.source.part_symbols:
        if part in _OPTIONS and (old := editor.part(part, owner)):
            new = options.without_source_options(old)
            if new != old:
                editor.set_part(part, owner, new)
                removed += len(old) - len(new)
    if removed:
        editor.changes.append(
            f"removed paths and macros from the options ({counted(removed, 'byte')})"
        )


def _strip_code(editor: BifEditor, groups: set[str]) -> None:
    if "code" not in groups:
        editor.source.form.strip_code(editor, groups)
    elif editor.source.version == "3.1":
        # It goes with its section. No symbol names it, so the rules would not hear of that.
        editor.new_parts["code_object", ""] = None


def _clear_sections(editor: BifEditor, groups: set[str]) -> None:
    """In a section where a removed part lives, only what another part covers may stay."""
    source = editor.source
    rows = ROWS[source.family]
    # `.rodata` is for data of all kinds, so what nothing covers there is not presumed to be code.
    cleared = {row.section for row in rows if not groups.isdisjoint(row.holds)} - {".rodata"}
    with_kept_parts = {row.section for row in rows if groups.isdisjoint(row.holds)}
    members = defaultdict(list)
    for index, symbol in enumerate(source.symbols):
        members[symbol.section].append(index)
    tables = source.elf.tables()
    for index, section in enumerate(source.sections):
        if index in tables or not editor.has_section(index):
            continue
        _remove_symbols_over_removed_bytes(editor, members[index])
        if section.name in cleared or is_debug_section(section.name, groups):
            if section.name not in with_kept_parts:
                _remove_unknown_symbols(editor, members[index])
            _clear_section(editor, index, members[index])


def _span(symbol: Symbol) -> Span:
    return symbol.value, symbol.value + symbol.size


def _remove_symbols_over_removed_bytes(editor: BifEditor, members: list[int]) -> None:
    """A symbol that stayed over removed bytes would keep them in the file."""
    source = editor.source
    removed = subtract([_span(source.symbols[i]) for i in members if not editor.has_symbol(i)], [])
    for index in filter(editor.has_symbol, members) if removed else ():
        symbol = source.symbols[index]
        start, end = _span(symbol)
        before = bisect_left(removed, (end,))
        _, end_of_removed = removed[before - 1] if before else (0, 0)
        if not symbol.size or end_of_removed <= start:
            continue
        if source.demangled[index]:
            raise DamagedError(f"symbol {symbol.name} covers bytes of a part that is to be removed")
        _remove_symbol(editor, index)


def _remove_unknown_symbols(editor: BifEditor, members: list[int]) -> None:
    for index in filter(editor.has_symbol, members):
        if not editor.source.demangled[index]:
            _remove_symbol(editor, index)


def _remove_symbol(editor: BifEditor, index: int) -> None:
    editor.remove_symbol(index)
    editor.changes.append(f"removed symbol {editor.source.symbols[index].name or '(unnamed)'}")


def _clear_section(editor: BifEditor, index: int, members: list[int]) -> None:
    """Remove the bytes that no part covers, and the section if no symbol is left in it."""
    source = editor.source
    section = source.sections[index]
    parts = [i for i in members if editor.has_symbol(i) or source.demangled[i]]
    loose = subtract([(0, section.size)], [_span(source.symbols[i]) for i in parts])
    editor.discard(index, loose)
    if not any(map(editor.has_symbol, members)):
        editor.remove_section(index)
        size = f" ({counted(section.size, 'byte')})" if loose else ""
        editor.changes.append(f"removed section {section.name}{size}")
    elif loose:
        editor.changes.append(f"removed the bytes of {section.name} that no symbol covers")
