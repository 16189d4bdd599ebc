"""Replacing or removing one part, byte for byte."""

from collections.abc import Iterable
from functools import partial

from bifconv.editing.typed_input import raw_bytes
from bifconv.errors import Context, RefusedError, UsageError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import part_name
from bifconv.formats.bif.symbols import Key
from bifconv.formats.loading import Source, load_bif
from bifconv.rules.finding import parse_codes
from bifconv.rules.revision import Revision
from bifconv.text import nearest


def replace_part(
    binary: Source,
    part: str,
    data: bytes,
    *,
    owner: str | int = "",
    allow_loss: bool = False,
    allow_findings: str | Iterable[str] | None = None,
) -> Bif:
    """A BIF with `data` as a part, such as `source`, or the `header` of the kernel `owner`.

    The part is added if it is absent, and its bytes are stored as given. A result with a new error
    is refused, unless `allow_findings` names its code.
    """
    data = raw_bytes(data, "a part's data")
    return _change(load_bif(binary), part, str(owner), data, allow_loss, allow_findings)


def remove_part(
    binary: Source,
    part: str,
    *,
    owner: str | int = "",
    allow_loss: bool = False,
    allow_findings: str | Iterable[str] | None = None,
) -> Bif:
    """A BIF without a part, and without its bytes. A kernel that needs the part is a loss."""
    return _change(load_bif(binary), part, str(owner), None, allow_loss, allow_findings)


def _change(
    source: Bif,
    part: str,
    owner: str,
    data: bytes | None,
    allow_loss: bool,
    allow_findings: str | Iterable[str] | None,
) -> Bif:
    accepted = parse_codes(allow_findings)
    with Context(source.path):
        key = _parse_key(source, part, owner)
        revision = Revision(source)
        revision.apply(
            partial(_remove, key=key) if data is None else partial(_set, key=key, data=data)
        )
        return revision.finish(allow_loss=allow_loss, allow_findings=accepted).binary


def _parse_key(source: Bif, word: str, owner: str) -> Key:
    part = part_name(word, source.family)
    row = source.layout.get(part)
    if row is None:
        guess = nearest(part, source.layout)
        raise UsageError(f"it has no place for {word!r}; the nearest part is {guess}")
    if row.scope == "program" and owner:
        raise UsageError(f"{part} has no owner")
    if row.scope != "program" and not owner:
        raise UsageError(f"{part} needs an owner: a {row.scope}")
    if row.scope == "kernel":
        source.kernel(owner)
    if row.scope == "number":
        owner = _buffer_owner(source, part, owner)
    if "\0" in owner:
        raise UsageError(f"{owner!r} cannot own {part}")
    if part == "image" and "code_object" in source.layout:
        raise UsageError("in HSAIL 3.1 the images are inside the part code_object")
    return part, owner


def _buffer_owner(source: Bif, part: str, owner: str) -> str:
    """`2` and `02` are one buffer, however the file spells it."""
    digits = owner.strip()
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10):
        raise UsageError(f"{owner!r} cannot own {part}: it is not a number")
    spellings = (known for known in source.form.parts.owners(part) if int(known) == int(digits))
    return next(spellings, str(int(digits)))


def _set(editor: BifEditor, key: Key, data: bytes) -> None:
    part, owner = key
    form = editor.source.form
    if data and form.needed_parts_are_empty and part in form.needed_parts:
        raise RefusedError(
            f"the {part} of a CPU kernel is inside the x86 image; replace the part cpu_image"
        )
    editor.set_part(part, owner, data)
    if part == "image":
        editor.new_code.add(owner)
    elif part == "code_object":
        editor.new_code.update(form.kernel_names())
    _drop_carried_facts(editor, key)


def _remove(editor: BifEditor, key: Key) -> None:
    part, owner = key
    source = editor.source
    if source.part(part, owner) is None and key not in source.part_symbols:
        raise UsageError(f"it has no {part} for {owner}" if owner else f"it has no {part}")
    editor.remove_part(part, owner)
    _drop_carried_facts(editor, key)


def _drop_carried_facts(editor: BifEditor, key: Key) -> None:
    part, owner = key
    if part == "code_object":
        carried.drop(editor)
    elif owner:
        carried.drop_kernel(editor, owner)
