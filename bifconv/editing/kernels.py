"""Giving a kernel new code, IL or metadata, with the records around them repaired."""

from bifconv import text
from bifconv.editing.parts import set_part, splice_kernel
from bifconv.errors import BifError, Context, DamagedError, RefusedError, UsageError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.formats.loading import load_bif
from bifconv.model import Binary, Kernel
from bifconv.model.names import linkage_name
from bifconv.payloads import (
    binary_metadata,
    cal_image,
    compiler_record,
    kernel_code,
    text_metadata,
)
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import kernel_header


def replace_kernel(
    binary: Binary,
    name: str,
    donor: Binary | None = None,
    *,
    code: bytes | None = None,
    il: str | bytes | None = None,
    metadata: str | bytes | None = None,
    hidden_args: int | None = None,
    allow_loss: bool = False,
) -> Bif:
    """A BIF in which the kernel `name` has new machine code, IL text, metadata or hidden count.

    Each may have any length. Register counts stay as they are. With `donor`, a BIF for the same
    device, the kernel is first replaced whole by the donor's kernel of that name.
    """
    source = load_bif(binary)
    kernel = source.kernel(name)
    if donor is not None:
        source = _transplant(source, name, load_bif(donor), allow_loss)
        kernel = source.kernel(name)
    elif code is None and il is None and metadata is None and hidden_args is None:
        raise UsageError(
            "nothing to replace: give code, IL, metadata or a count of hidden arguments"
        )
    with Context(binary.path), Context(place=f"kernel {name}"):
        if source.family == "cpu":
            raise RefusedError(
                "a CPU kernel is linked into the x86 image; replace the part cpu_image"
            )
        revision = BifEditor(source)
        if code is not None:
            _set_code(revision, kernel, bytes(code))
        if il is not None:
            part = "il" if source.family == "amdil" else "hsail_text"
            set_part(revision, part, name, _clean_text(il, "IL"))
        if metadata is not None or hidden_args is not None:
            _set_metadata(revision, kernel, metadata, hidden_args)
        return revision.finish(allow_loss).binary


def _transplant(source: Bif, name: str, donor: Bif, allow_loss: bool) -> Bif:
    new = donor.kernel(name)
    with Context(source.path):
        traits = [(b.family, b.version, b.bits, b.chip or b.target) for b in (source, donor)]
        if traits[0] != traits[1] or source.family == "cpu":
            raise RefusedError(
                "a donor must be a GPU file of the same family, version, bitness and chip"
            )
        if new.problems:
            raise DamagedError(f"kernel {name}: {new.problems[0]}", donor.path)
        if donor.code_object and donor.code_object.relocations:
            raise RefusedError("the donor's code has relocations, which would stay behind")
        revision = BifEditor(source)
        if donor.constants != source.constants:
            revision.losses.append("the donor's constant data, which differs from this file's")
        old, parts = source.kernel(name).parts, dict(new.parts)
        if source.version == "3.1":
            splice_kernel(revision, name, parts.pop("image", None))
        for part in old.keys() - parts.keys():
            revision.remove_part(part, name)
        for part, data in parts.items():
            if part in source.layout:
                set_part(revision, part, name, data)
        return revision.finish(allow_loss).binary


def _set_code(revision: BifEditor, kernel: Kernel, code: bytes) -> None:
    source, image = revision.source, kernel.parts.get("image")
    if not code:
        raise UsageError("the new code is empty")
    if not image:
        raise RefusedError("it has no image to put code in")
    if source.family == "amdil":
        set_part(revision, "image", kernel.name, cal_image.replace_code(image, source.gpu, code))
    elif source.version == "3.1":
        splice_kernel(revision, kernel.name, kernel_code.replace_code(image, code))
    else:
        record = compiler_record.decode(image)
        if record.kernel is None:
            raise RefusedError("too little is known of the compiler record of 2012 to repair it")
        headed = kernel_code.replace_code(record.kernel, code)
        set_part(
            revision, "image", kernel.name, compiler_record.encode(headed, record.departures())
        )


def _clean_text(given: str | bytes, what: str) -> bytes:
    """Text as a driver would store it, however an editor saved it."""
    data = text.encode(given) if isinstance(given, str) else bytes(given)
    if 0 in data.rstrip(b"\0"):
        raise UsageError(f"the new {what} has NUL bytes: it must be text, in UTF-8")
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _set_metadata(
    revision: BifEditor, kernel: Kernel, given: str | bytes | None, hidden_args: int | None
) -> None:
    source = revision.source
    data = text.encode(given) if isinstance(given, str) else given
    if data is None:
        data = kernel.parts.get("metadata", b"")
    if text_metadata.is_text(data) and (hidden_args is not None or source.family == "hsail"):
        raise RefusedError("HSAIL files, and a count of hidden arguments, need binary metadata")
    try:
        if text_metadata.is_text(data):
            decoded = text_metadata.decode(_clean_text(data, "metadata").lstrip())
            data = text_metadata.encode(linkage_name(kernel.name), filter(str.strip, decoded.lines))
            _adjust_header(revision, kernel, decoded)
        elif not is_3x(source.version):
            raise UsageError("metadata in BIF 2.x must be text, in UTF-8")
        else:
            binary_metadata.decode(data)
    except BifError as error:
        error.reason = f"{'its' if given is None else 'the new'} metadata: {error.reason}"
        raise
    if hidden_args is not None:
        data = _with_hidden_count(data, hidden_args)
    set_part(revision, "metadata", kernel.name, data)


def _with_hidden_count(data: bytes, count: int) -> bytes:
    record = binary_metadata.decode(data)
    if not record.has("hidden_count"):
        raise RefusedError("this form of metadata has no count of hidden arguments; convert to 3.1")
    if not 0 <= count <= len(record.arguments):
        raise UsageError(f"it has {len(record.arguments)} arguments, so {count} cannot be hidden")
    return binary_metadata.patch(data, record, hidden_count=count)


def _adjust_header(revision: BifEditor, kernel: Kernel, new: TextMetadata) -> None:
    """The header sums the sizes of the kernel and its functions, so it moves by the difference."""
    records = kernel.records
    header, old = records.get("header"), records.get("metadata")
    if header is None or not isinstance(old, TextMetadata):
        return
    before, after = text_metadata.derive_header([old]), text_metadata.derive_header([new])
    sizes = {
        field: max(0, getattr(header, field) + getattr(after, field) - getattr(before, field))
        for field in kernel_header.WORDS
        if field.endswith("_size") and (header.version or "region" not in field)
    }
    flags = header.flags & ~(before.flags & ~after.flags) | after.flags & ~before.flags
    if max(sizes.values()) >> 32:
        raise UsageError("a memory size does not fit in the kernel's header")
    if (adjusted := header._replace(**sizes, flags=flags)) != header:
        set_part(revision, "header", kernel.name, kernel_header.encode(adjusted))
