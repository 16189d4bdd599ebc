"""Edits of one kernel. Its form of code makes every copy of a fact follow."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypedDict, Unpack

from bifconv.editing import typed_input
from bifconv.errors import Context, DamagedError, RefusedError, UsageError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.families.form import Resources
from bifconv.formats.bif.file import Bif
from bifconv.formats.loading import Source, load_bif
from bifconv.isa import decoding
from bifconv.model import Kernel
from bifconv.model.architectures import architecture_of
from bifconv.payloads import binary_metadata, metadata_edits, text_metadata
from bifconv.rules.finding import parse_codes
from bifconv.rules.revision import Result, Revision
from bifconv.text import counted, listed


class KernelEdits(TypedDict, total=False):
    """What can be changed in a kernel, and what the caller accepts."""

    code: bytes | None
    """Bare machine code of any length. The register counts rise to what it uses."""
    il: str | bytes | None
    """IL text. Without new `code`, the old image goes, so that a driver compiles this."""
    metadata: str | bytes | None
    hidden_args: int | None
    vgprs: int | None
    sgprs: int | None
    lds: int | None
    rename: str | None
    allow_loss: bool
    allow_findings: str | Iterable[str] | None
    """The codes of errors that the result may have, such as `no-end`."""


_KernelStep = Callable[[BifEditor, Kernel], None]
_CONSENTS = {"allow_loss", "allow_findings"}


def replace_kernel(
    binary: Source, name: str, donor: Source | None = None, **edits: Unpack[KernelEdits]
) -> Bif:
    """The new binary of `edit_kernel`, without the list of changes."""
    return edit_kernel(binary, name, donor, **edits).binary


def edit_kernel(
    binary: Source, name: str, donor: Source | None = None, **edits: Unpack[KernelEdits]
) -> Result:
    """Give the kernel `name` new code, IL, metadata, registers, LDS or another name.

    With `donor`, a BIF for the same device, the kernel is first replaced whole by the donor's
    kernel of that name. Returns the new `binary` and the list of `changes`.
    """
    for keyword in edits.keys() - KernelEdits.__annotations__:
        raise TypeError(f"edit_kernel() got an unexpected keyword argument {keyword!r}")
    source = load_bif(binary)
    source.kernel(name)
    given = {key for key, value in edits.items() if value is not None} - _CONSENTS
    if donor is None and not given:
        raise UsageError("nothing to replace: give code, IL, metadata, registers, LDS or a name")
    accepted = parse_codes(edits.get("allow_findings"))
    with Context(source.path), Context(place=f"kernel {name}"):
        revision = Revision(source)
        if donor is not None:
            other = load_bif(donor)
            revision.add_donor(other)
            revision.apply(partial(_transplant, name=name, donor=other))
        # Each step sees the kernel as the one before left it.
        for step in _steps(edits):
            revision.apply(partial(_on_kernel, step, name))
        if revision.current != source:
            revision.apply(partial(carried.drop_kernel, name=name))
    with Context(source.path):
        return revision.finish(allow_loss=edits.get("allow_loss", False), allow_findings=accepted)


def remove_kernel(binary: Source, name: str) -> Bif:
    """A BIF without a kernel's parts. The program's source and IR still have it."""
    source = load_bif(binary)
    source.kernel(name)
    with Context(source.path):
        revision = Revision(source)
        revision.apply(
            partial(source.form.remove_kernel, name=name), partial(carried.drop_kernel, name=name)
        )
        return revision.finish().binary


def _steps(edits: KernelEdits) -> Iterator[_KernelStep]:
    code = edits.get("code")
    resources = Resources(edits.get("vgprs"), edits.get("sgprs"), edits.get("lds"))
    if (il := edits.get("il")) is not None:
        yield partial(_set_il, il=il, keep_code=code is not None)
    if (metadata := edits.get("metadata")) is not None:
        yield partial(_set_metadata, metadata=metadata)
    if (hidden_args := edits.get("hidden_args")) is not None:
        yield partial(_set_hidden_count, count=hidden_args)
    if code is not None:
        yield partial(_set_code, code=typed_input.raw_bytes(code, "code"), resources=resources)
    elif resources != Resources():
        yield partial(_set_resources, resources=resources)
    if (new_name := edits.get("rename")) is not None:
        yield partial(_rename, new_name=new_name)


def _on_kernel(step: _KernelStep, name: str, editor: BifEditor) -> None:
    step(editor, editor.source.kernel(name))


def _transplant(editor: BifEditor, name: str, donor: Bif) -> None:
    source, kernel = editor.source, donor.kernel(name)
    traits = {
        (bif.family, bif.version, bif.bits, bif.chip or bif.target) for bif in (source, donor)
    }
    if len(traits) > 1:
        raise RefusedError("a donor must be a file of the same family, version, bitness and chip")
    if kernel.problems:
        raise DamagedError(kernel.problems[0], donor.path)
    if donor.constants != source.constants:
        editor.losses.append("the donor's constant data, which differs from this file's")
    source.form.put_kernel(editor, donor.form, kernel)
    editor.new_code.add(name)
    editor.changes.append(f"took {name} from {donor.path or 'the donor'}")


def _set_il(editor: BifEditor, kernel: Kernel, il: str | bytes, keep_code: bool) -> None:
    editor.changes.append("replaced the IL")
    editor.source.form.set_il(editor, kernel, typed_input.il_text(il, kernel), keep_code)


def _set_metadata(editor: BifEditor, kernel: Kernel, metadata: str | bytes) -> None:
    data = _with_own_id(typed_input.metadata(metadata, kernel), editor, kernel)
    editor.source.form.set_metadata(editor, kernel, data)
    editor.changes.append("replaced the metadata")


def _set_code(editor: BifEditor, kernel: Kernel, code: bytes, resources: Resources) -> None:
    editor.source.form.set_code(editor, kernel, typed_input.machine_code(code, kernel))
    editor.new_code.add(kernel.name)
    editor.changes.append(f"code: {len(kernel.code or b''):,} -> {counted(len(code), 'byte')}")
    if decoding.decoder_name(kernel.target, kernel.chip):
        resources = _raised_for(code, editor, kernel, resources)
    else:
        editor.changes.append("the new code was not examined, so no register count followed it")
    if resources != Resources():
        _set_resources(editor, kernel, resources)


def _raised_for(code: bytes, editor: BifEditor, kernel: Kernel, given: Resources) -> Resources:
    """`given`, with each register count that it leaves open raised to what `code` uses."""
    flow = decoding.decode(code, kernel.target, kernel.chip).flow()
    if flow.undecoded is not None:
        return given  # The rules refuse it.
    if given.vgprs is None and kernel.vgprs is not None and (flow.vgprs or 0) > kernel.vgprs:
        given = given._replace(vgprs=flow.vgprs)
    sgprs = (flow.sgprs or 0) + editor.source.form.reserved_sgprs(kernel)
    if given.sgprs is None and kernel.sgprs is not None and flow.sgprs and sgprs > kernel.sgprs:
        given = given._replace(sgprs=sgprs)
    return given


def _set_resources(editor: BifEditor, kernel: Kernel, resources: Resources) -> None:
    form = editor.source.form
    for field, value in resources._asdict().items():
        if value is not None and not 0 <= value < 1 << 31:
            raise UsageError(f"{field} cannot be {value:,}")
    if resources.sgprs is not None and resources.sgprs != kernel.sgprs:
        _require_possible_sgprs(editor.source, kernel, resources.sgprs)
    form.set_resources(editor, kernel, resources)
    for field, value in resources._asdict().items():
        if value is not None:
            editor.changes.append(f"{field}: {getattr(kernel, field)} -> {value}")
    if resources.vgprs is not None or resources.sgprs is not None:
        editor.new_code.add(kernel.name)


def _require_possible_sgprs(bif: Bif, kernel: Kernel, sgprs: int) -> None:
    architecture = architecture_of(kernel.target)
    if architecture and not architecture.is_gcn:
        raise UsageError(f"{kernel.chip} has no scalar registers")
    if not (bif.gpu and bif.gpu.fixed_sgprs):
        return
    # These chips start a wave wrongly with any other count. Some assemblers ignore that.
    fixed = bif.form.counted_sgprs(bif.gpu.fixed_sgprs)
    if kernel.sgprs == fixed or sgprs > max(fixed, kernel.sgprs or 0):
        raise RefusedError(f"{bif.chip} gives every kernel {fixed} SGPRs, not {sgprs}")


def _with_own_id(data: bytes, editor: BifEditor, kernel: Kernel) -> bytes:
    """Metadata that is copied from another kernel of the file must not bring that kernel's id."""
    stored = editor.source.form.parts.by_owner("metadata")
    own_id = metadata_edits.unique_id(stored.pop(kernel.name, b""))
    taken = set(map(metadata_edits.unique_id, stored.values())) - {None}
    if own_id is None or metadata_edits.unique_id(data) not in taken:
        return data
    return metadata_edits.with_value(data, "uniqueid", own_id)


def _set_hidden_count(editor: BifEditor, kernel: Kernel, count: int) -> None:
    data = editor.part("metadata", kernel.name) or b""
    if text_metadata.is_text(data):
        raise RefusedError("only binary metadata has a count of hidden arguments")
    with Context(place="its metadata"):
        record = binary_metadata.decode(data)
    if not record.has("hidden_count"):
        raise RefusedError("this form of metadata has no count of hidden arguments; convert to 3.1")
    if not 0 <= count <= len(record.arguments):
        raise UsageError(f"it has {len(record.arguments)} arguments, so {count} cannot be hidden")
    editor.set_part("metadata", kernel.name, metadata_edits.with_fields(data, hidden_count=count))
    editor.changes.append(f"hidden arguments: {record.header.hidden_count} -> {count}")


def _rename(editor: BifEditor, kernel: Kernel, new_name: str) -> None:
    source, name = editor.source, kernel.name
    if new_name == name:
        return
    new_name = typed_input.kernel_name(new_name)
    if new_name in source.form.kernel_names():
        raise RefusedError(f"the file has a kernel called {new_name} already")
    source.form.rename_kernel(editor, kernel, new_name)
    editor.changes.append(f"renamed {name} to {new_name}")
    whole = ("source", "llvmir", "spir", "spirv", "brig", "brig_strings")
    if stale := [part for part in whole if source.form.parts.has(part)]:
        editor.changes.append(
            f"kept {listed(stale)}, where it is still {name}: "
            "a driver that compiles the program again gives the old name"
        )
