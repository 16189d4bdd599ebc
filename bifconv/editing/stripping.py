"""Removing source, IR, IL and more, so that the bytes are gone and not merely unlisted."""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress

from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Symbol
from bifconv.elf.reader import read
from bifconv.elf.spans import Span, subtract
from bifconv.elf.writer import write
from bifconv.errors import BifError, Context, DamagedError, UsageError, refuse_losses
from bifconv.formats.bif.editor import BifEditor, Result
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, ROWS
from bifconv.formats.loading import load_bif
from bifconv.model import Binary
from bifconv.payloads import cal_image
from bifconv.structs.elf import MAGIC
from bifconv.text import counted, fold, listed, nearest, split_commas

GROUPS = ("source", "ir", "il", "comment", "debug", "code")
DEFAULT_GROUPS = GROUPS[:3]
NOT_RECOMPILABLE = "it can no longer be recompiled for another chip"

# Sections that no layout names. A finalizer's debug sections embed the source and the BRIG.
_SECTION_GROUPS = {".debug": {"debug"}, ".hsahldebug": {"debug", "source", "il"}}
_WHOLE_PROGRAM = "the program"


def parse_groups(remove: str | Iterable[str] | None) -> tuple[str, ...]:
    """The groups that a person means by a list such as `source, IR`."""
    if remove is None:
        return DEFAULT_GROUPS
    words = [fold(word) for word in split_commas(remove)]
    for word in filter(None, words):
        if word not in GROUPS:
            raise UsageError(f"cannot remove {word!r}; the nearest is {nearest(word, GROUPS)}")
    if not any(words):
        raise UsageError(f"nothing to remove; choose from {', '.join(GROUPS)}")
    return tuple(group for group in GROUPS if group in words)


def strip(
    binary: Binary, remove: str | Iterable[str] | None = None, *, allow_loss: bool = False
) -> Result:
    """Remove any of source, ir, il, comment, debug and code; by default the first three.

    The `changes` say what went and what remains. Raises LossError if a kernel would be left with
    nothing to load, unless `allow_loss`.
    """
    groups = set(parse_groups(remove))
    source = load_bif(binary)
    with Context(source.path):
        revision = BifEditor(source)
        _remove_parts(revision, groups)
        _empty_sections(revision, groups)
        if "code" in groups:
            encoded_il_goes = _has_il_encoding(source)
        else:
            encoded_il_goes = _strip_images(revision, groups) and source.family == "amdil"
        stripped, changes = revision.finish(allow_loss)
        left = _loadable(stripped)
        # A kernel with no symbol left is still there if the whole program can be compiled.
        if _WHOLE_PROGRAM not in left and (emptied := _loadable(source) - left):
            loss = f"everything that could be loaded of {listed(sorted(emptied))}"
            changes += refuse_losses([loss], allow_loss)
        encoded_il_stays = "il" not in groups and _has_il_encoding(stripped)
        changes.append(f"remains: {_remainder(stripped, encoded_il_stays)}")
        can_recompile = encoded_il_stays or _is_portable(stripped)
        if not can_recompile and (encoded_il_goes or _is_portable(source)):
            changes.append(NOT_RECOMPILABLE)
        return Result(stripped, changes)


def _remove_parts(revision: BifEditor, groups: set[str]) -> None:
    source = revision.source
    removed: dict[str, int] = {}
    for (part, owner), numbers in source.part_symbols.items():
        if not groups.isdisjoint(PARTS[source.family][part].holds):
            removed[part] = removed.get(part, 0) + source.elf.symbols[numbers[0]].size
            revision.remove_part(part, owner)
    revision.changes += [
        f"removed {part} ({counted(size, 'byte')})" for part, size in removed.items()
    ]


def _section_is_in(name: str, groups: set[str]) -> bool:
    name = name.removeprefix(".rela").removeprefix(".rel")
    return any(name.startswith(start) and groups & of for start, of in _SECTION_GROUPS.items())


def _empty_sections(revision: BifEditor, groups: set[str]) -> None:
    """In a section where a removed part lives, only what another part covers may stay."""
    source, rewrite = revision.source, revision.rewrite
    elf, rows = source.elf, ROWS[source.family]
    # `.rodata` is for data of all kinds, so what nothing covers there is not presumed to be code.
    hosts = {row.section for row in rows if not groups.isdisjoint(row.holds)} - {".rodata"}
    members: dict[int, list[int]] = {}
    for number, symbol in enumerate(elf.symbols):
        members.setdefault(symbol.section, []).append(number)
    tables = elf.tables()
    for index, section in enumerate(elf.sections):
        if index in tables:
            continue
        is_host = section.name in hosts or _section_is_in(section.name, groups)
        is_shared = any(r.section == section.name and groups.isdisjoint(r.holds) for r in rows)
        whole = [(0, len(section.data))]
        gone = [_span(elf.symbols[n]) for n in members.get(index, ()) if n not in rewrite.symbols]
        staying = [n for n in members.get(index, ()) if n in rewrite.symbols]
        _remove_symbols_over(revision, staying, gone, every_unknown=is_host and not is_shared)
        if not is_host:
            continue
        loose = subtract(
            whole, gone + [_span(elf.symbols[n]) for n in staying if n in rewrite.symbols]
        )
        rewrite.discard(index, loose)
        if not any(number in rewrite.symbols for number in staying):
            rewrite.remove_section(index)
            size = counted(len(section.data), "byte")
            revision.changes.append(
                f"removed section {section.name}" + (f" ({size})" if loose else "")
            )
        elif loose:
            revision.changes.append(f"removed the bytes of {section.name} that no symbol covers")


def _span(symbol: Symbol) -> Span:
    return symbol.value, symbol.value + symbol.size


def _remove_symbols_over(
    revision: BifEditor, numbers: list[int], gone: list[Span], every_unknown: bool
) -> None:
    """A symbol that stayed over removed bytes would keep them in the file."""
    source = revision.source
    merged = subtract(gone, [])
    for number in numbers:
        symbol = source.elf.symbols[number]
        start, end = _span(symbol)
        before = bisect_left(merged, (end,))
        overlaps = symbol.size and before and merged[before - 1][1] > start
        if source.demangled[number] and overlaps:
            raise DamagedError(f"symbol {symbol.name} covers bytes of a part that is to be removed")
        if overlaps or (every_unknown and not source.demangled[number]):
            revision.rewrite.remove_symbol(number)
            revision.changes.append(f"removed symbol {symbol.name or '(unnamed)'}")


def _strip_images(revision: BifEditor, groups: set[str]) -> bool:
    """Images have IL and debug information of their own. Returns whether any was removed."""
    source = revision.source
    size = 0
    for part, owner, data in source.parts():
        with Context(place=f"{part} {owner}".strip()):
            if part == "image" and source.family == "amdil" and data and "il" in groups:
                stripped = _without_il(data, owner, revision.losses)
            elif part in ("code_object", "cpu_image") and data.startswith(MAGIC):
                stripped = _without_debug_sections(data, groups)
            else:
                continue
        if stripped != data:
            size += len(data) - len(stripped)
            if stripped:
                revision.set_part(part, owner, stripped)
            else:
                revision.remove_part(part, owner)
    if size:
        what = "the IL encoding" if source.family == "amdil" else "debug sections"
        revision.changes.append(f"removed {what} inside the code ({counted(size, 'byte')})")
    return size > 0


def _without_il(data: bytes, kernel: str, losses: list[str]) -> bytes:
    image = cal_image.validate(data)
    kept = tuple(encoding for encoding in image.encodings if not encoding.is_il)
    if kept == image.encodings:
        return data
    if (unknown := len(data) - len(cal_image.encode(image))) > 0:
        losses.append(f"{counted(unknown, 'byte')} of the image of {kernel} outside its encodings")
    return cal_image.encode(image._replace(encodings=kept)) if kept else b""


def _without_debug_sections(data: bytes, groups: set[str]) -> bytes:
    """The sections stay, empty, so that no index in the image changes."""
    image = read(data)
    doomed = [n for n, s in enumerate(image.sections) if s.data and _section_is_in(s.name, groups)]
    if not doomed:
        return data
    rewrite = ElfEditor(image)
    for index in doomed:
        rewrite.set_section(index, b"")
    return write(rewrite.finish())


def _has_il_encoding(bif: Bif) -> bool:
    """A damaged image is passed over: one that nothing is removed from need not be readable."""
    for part, _, data in bif.parts() if bif.family == "amdil" else ():
        with suppress(BifError):
            if part == "image" and any(e.is_il for e in cal_image.decode(data).encodings):
                return True
    return False


def _is_portable(bif: Bif) -> bool:
    has_text = any(part in ("il", "binary_il", "hsail_text") for part, _ in bif.part_symbols)
    return has_text or bif.has_portable_program


def _loadable(bif: Bif) -> set[str]:
    """The kernels that have code or IL, or can be compiled from the program's IR."""
    has_program = bif.has_portable_program or bool(bif.part("cpu_image"))
    if not bif.kernels:
        has_program |= any(bif.elf.contents(name) for name in (".text", ".amdil", ".cg"))
        return {_WHOLE_PROGRAM} if has_program else set()
    return {
        kernel.name
        for kernel in bif.kernels
        if has_program or any(map(kernel.parts.get, ("image", "il", "hsail_text")))
    }


def _remainder(bif: Bif, has_encoded_il: bool) -> str:
    rows = PARTS[bif.family]
    kinds = dict.fromkeys(rows[part].holds[0] for part, _, data in bif.parts() if data)
    if has_encoded_il:
        kinds["il"] = None
    if bif.elf.contents(".comment"):
        kinds["comment"] = None
    named, tables = {row.section for row in ROWS[bif.family]}, bif.elf.tables()
    others = [
        f"section {section.name}"
        for index, section in enumerate(bif.sections)
        if section.data and section.name not in named and index not in tables
    ]
    words = {"code": f"code for {bif.chip or bif.target or 'its device'}", "ir": "IR", "il": "IL"}
    return listed([*(words.get(kind, kind) for kind in sorted(kinds)), *others]) or "nothing"
