"""Replacing or removing one part, or one kernel, byte for byte."""

from bifconv.errors import Context, DamagedError, RefusedError, UsageError
from bifconv.formats.bif import aliases
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, is_3x
from bifconv.formats.hsa import packing
from bifconv.formats.loading import load_bif
from bifconv.model import Binary
from bifconv.text import nearest


def replace_part(binary: Binary, part: str, data: bytes, *, owner: str | int = "") -> Bif:
    """A BIF with `data` as a part, such as `source`, or the `header` of the kernel `owner`.

    The part is added if it is absent. The bytes are stored as given, without being decoded.
    """
    source = load_bif(binary)
    with Context(source.path):
        _validate(source, part, str(owner))
        revision = BifEditor(source)
        set_part(revision, part, str(owner), bytes(data))
        return revision.finish(allow_loss=False).binary


def remove_part(binary: Binary, part: str, *, owner: str | int = "") -> Bif:
    """A BIF without a part, and without its bytes."""
    source = load_bif(binary)
    with Context(source.path):
        _validate(source, part, str(owner))
        if source.part(part, owner) is None and (part, str(owner)) not in source.part_symbols:
            raise UsageError(f"it has no {part}" + (f" for {owner}" if owner != "" else ""))
        revision = BifEditor(source)
        revision.remove_part(part, str(owner))
        revision.changes.append(f"removed {part}")
        return revision.finish(allow_loss=False).binary


def remove_kernel(binary: Binary, name: str) -> Bif:
    """A BIF without a kernel's parts. The program's source and IR still have it."""
    source = load_bif(binary)
    kernel = source.kernel(name)
    with Context(source.path):
        if source.family == "cpu":
            raise RefusedError("the kernels of a CPU file are linked into one image")
        revision = BifEditor(source)
        for part, owner in source.part_symbols:
            if owner == name and PARTS[source.family][part].scope in ("kernel", "unit"):
                revision.remove_part(part, owner)
        if source.version == "3.1" and ("image" in kernel.parts or source.image_problems):
            splice_kernel(revision, name, None)
        revision.changes.append(f"removed kernel {name}")
        return revision.finish(allow_loss=False).binary


def _validate(source: Bif, part: str, owner: str) -> None:
    row = source.layout.get(part)
    if row is None:
        raise UsageError(
            f"it has no place for {part!r}; the nearest part is {nearest(part, source.layout)}"
        )
    if (row.scope == "program") != (owner == ""):
        raise UsageError(
            f"{part} has no owner" if owner else f"{part} needs an owner: a {row.scope}"
        )
    if row.scope == "kernel":
        source.kernel(owner)
    if "\0" in owner or (row.scope == "number" and not owner.isdigit()):
        raise UsageError(f"{owner!r} cannot own {part}")
    if part == "image" and source.version == "3.1":
        raise UsageError("in HSAIL 3.1 the images are inside the part code_object")


def set_part(revision: BifEditor, part: str, owner: str, data: bytes) -> None:
    """`BifEditor.set_part`, with a runtime alias for a new part if the file has such aliases."""
    source = revision.source
    revision.set_part(part, owner, data)
    revision.changes.append(f"set {part}")
    alias = aliases.alias_name(part, owner)
    is_new = is_3x(source.version) and (part, owner) not in source.part_symbols
    if alias and is_new and _has_aliases(source):
        revision.rewrite.add_alias(alias, revision.rewrite.symbol_order[-1])


def _has_aliases(bif: Bif) -> bool:
    return any(len(ns) > 1 for (part, _), ns in bif.part_symbols.items() if part in aliases.ROWS)


def splice_kernel(revision: BifEditor, name: str, image: bytes | None) -> None:
    """Replace or remove a kernel in the code object of a 3.1 file."""
    source = revision.source
    if source.code_object is None:
        raise DamagedError(source.image_problems[0])
    with Context(place="code object"):
        code_object, losses = packing.splice(source.code_object, name, image)
    revision.losses += losses
    set_part(revision, "code_object", "", code_object)
