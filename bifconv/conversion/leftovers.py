"""What describes a program as a whole, and so is wrong once the program has other kernels."""

from bifconv.elf.spans import subtract
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.families.shared_image import is_debug_section
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, ROWS
from bifconv.formats.bif.symbols import Key
from bifconv.text import counted, listed

_DESCRIPTIONS = {"source", "ir", "il", "debug"}


def whole_program_parts(source: Bif) -> list[Key]:
    """The source, IR and IL that describe all the kernels at once."""
    rows, kernels = PARTS[source.family], set(source.form.kernel_names())
    return [
        (part, owner)
        for part, owner in source.form.parts
        if rows[part].kind in _DESCRIPTIONS and owner not in kernels
    ]


def unknown_content(bif: Bif) -> list[str]:
    """The sections and symbols that no BIF version defines, in words."""
    own_note = carried.SECTION if carried.has_note(bif) else None
    found = [f"section {name}" for name in bif.form.unknown_sections() if name != own_note]
    for symbol, name in zip(bif.symbols, bif.demangled, strict=True):
        if symbol.size and not name:
            found.append(f"symbol {symbol.name or '(unnamed)'}")
    if bif.elf.tail:
        found.append(f"{counted(len(bif.elf.tail), 'byte')} after the last section")
    return found


def empty_inner_debug_sections(editor: BifEditor) -> None:
    """Those of a code object hold the source and the BRIG of every kernel."""
    editor.source.form.strip_code(editor, {"debug"})


def leave_out_program(editor: BifEditor) -> None:
    """A driver that fell back on the whole program would build other kernels than the file has."""
    parts = whole_program_parts(editor.source)
    for part, owner in parts:
        editor.remove_part(part, owner)
    found = list(dict.fromkeys(part for part, _ in parts))
    found += _clear_sections(editor)
    editor.remove_emptied_sections()
    if found:
        editor.changes.append(f"left out what describes the whole old program: {listed(found)}")


def _clear_sections(editor: BifEditor) -> list[str]:
    """Where code, IL and debug information live, only the kernels' own parts may stay."""
    source = editor.source
    rows = ROWS[source.family]
    cleared = {row.section for row in rows if row.kind in _DESCRIPTIONS}
    if source.form.parts.owners("image"):
        cleared.add(".text")
    found = []
    for index, section in enumerate(source.sections):
        if not section.size or not editor.has_section(index):
            continue
        if section.name in cleared:
            if size := _remove_all_but_parts(editor, index):
                found.append(f"{counted(size, 'byte')} of {section.name} outside every part")
        elif is_debug_section(section.name, {"debug"}):
            editor.remove_section(index)
            found.append(f"section {section.name}")
    return found


def _remove_all_but_parts(editor: BifEditor, section: int) -> int:
    """Returns how many of the section's bytes belonged to no part."""
    source = editor.source
    covered = []
    for index, symbol in enumerate(source.symbols):
        if symbol.section != section or not symbol.size:
            continue
        if source.demangled[index]:
            covered.append((symbol.value, symbol.value + symbol.size))
        else:
            editor.remove_symbol(index)
            editor.changes.append(f"left out symbol {symbol.name or '(unnamed)'}")
    loose = subtract([(0, source.sections[section].size)], covered)
    if loose:
        editor.discard(section, loose)
    return sum(end - start for start, end in loose)
