"""Proof that a written file is what was planned, and holds the source's payloads."""

from bifconv.elf.body import LARGE, same_bytes
from bifconv.elf.model import Elf, Symbol
from bifconv.elf.reader import is_within_limits
from bifconv.elf.second_opinion import first_disagreement
from bifconv.errors import BifError, DamagedError, LimitError, RefusedError
from bifconv.formats import detection
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif


def confirm_source(source: Bif) -> None:
    """lief must see the same sections, symbols and payloads in a source as we do."""
    if what := first_disagreement(source.to_bytes(), source.elf):
        raise DamagedError(f"lief and bifconv read {what} differently", source.path)


def confirm_result(editor: BifEditor, planned: Elf, data: bytes) -> Bif:
    """The BIF in `data`, once lief has read it as planned and its payloads are the source's."""
    try:
        # A large file's tables are read again, so that the planned pieces can be let go.
        result = Bif.parse(data) if len(data) >= LARGE else Bif.of(data, None, planned)
        wrong = first_disagreement(data, planned)
        wrong = wrong or _changed_symbol(editor, planned) or _wrong_part(editor, result)
        if not is_within_limits(planned, len(data)):
            raise LimitError("it would have more sections or symbols than bifconv reads")
    except BifError as error:
        raise RefusedError(f"the result would not read back: {error.reason}") from None
    if wrong:
        raise RefusedError(f"{wrong} would not read back as it should")
    if detection.identify(data) is not detection.BIF:
        raise RefusedError("with no kernel, options or stamp it would be a plain x86 file")
    return result


def _changed_symbol(editor: BifEditor, new: Elf) -> str | None:
    """A symbol that was to keep its bytes, and has others."""
    source, intended = editor.source, editor.new_parts
    old, demangled = source.elf, source.demangled
    kept = editor.kept_symbols()
    for index, symbol in zip(kept, new.symbols, strict=False):
        if index >= len(old.symbols):
            continue
        name = demangled[index]
        if name and (name.part, name.owner) in intended:
            continue
        was = old.symbols[index]
        if not _is_untouched(old, was, new, symbol) and not same_bytes(
            new.view(symbol), old.view(was)
        ):
            return f"symbol {symbol.name}"
    return None


def _wrong_part(editor: BifEditor, result: Bif) -> str | None:
    """A part that has gone unasked, or does not have its new bytes."""
    source, intended, parts = editor.source, editor.new_parts, result.form.parts
    for key in source.part_symbols:
        if key not in parts.indexes and key not in intended:
            return _in_words(*key)
    for key, payload in intended.items():
        if payload and not same_bytes(parts.view(*key), payload):
            return _in_words(*key)
    return None


def _is_untouched(old: Elf, was: Symbol, new: Elf, symbol: Symbol) -> bool:
    """Whether a symbol covers the same span of the very same section, so that no copy is needed."""
    if was.value != symbol.value or was.size != symbol.size:
        return False
    if was.section >= len(old.sections) or symbol.section >= len(new.sections):
        return False
    return old.sections[was.section] is new.sections[symbol.section]


def _in_words(part: str, owner: str) -> str:
    return f"{part} of {owner}" if owner else part
