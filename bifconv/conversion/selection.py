"""Keeping some of a file's kernels, with the functions and the constant data that they use."""

from collections.abc import Collection, Iterable

from bifconv.errors import RefusedError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS
from bifconv.model import Kernel
from bifconv.payloads import metadata_edits
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.structs import acl
from bifconv.text import counted, listed

_DESCRIPTIONS_OF_THE_PROGRAM = {"source", "ir", "il", "debug"}
_DATA_REQUIRED = b";memory:datareqd"


def keep_only(editor: BifEditor, names: Collection[str]) -> None:
    """Remove every other kernel, and what only those use."""
    source = editor.source
    present, wanted = source.form.kernel_names(), set(names)
    if absent := wanted.difference(present):
        raise RefusedError(
            f"no kernel is called {listed(sorted(absent))}; "
            f"its kernels are: {listed(present) or 'none'}"
        )
    others = [name for name in present if name not in wanted]
    if not others:
        return
    kept = [kernel for kernel in source.kernels if kernel.name in wanted]
    require_independent(source, kept)
    for name in others:
        source.form.remove_kernel(editor, name)
    editor.changes.append(f"left out {counted(len(others), 'kernel')}: {listed(others)}")
    functions = functions_of(source, kept)
    unused = [name for name in source.functions if name not in functions]
    for name in unused:
        editor.remove_part("function_metadata", name)
    if unused:
        editor.changes.append(f"left out the metadata of {counted(len(unused), 'function')}")
    if not uses_constants(source, kept):
        for number in source.form.parts.owners("constants"):
            editor.remove_part("constants", number)
            editor.changes.append(f"left out constant data {number}, which no kept kernel uses")
    leave_out_program(editor)


def require_independent(source: Bif, kernels: Iterable[Kernel]) -> None:
    """Refuse kernels that work only in the program that they were compiled in."""
    if source.form.parts.has("loader_map"):
        raise RefusedError("its __Loader_Map places data for the program as a whole", source.path)
    for kernel in kernels:
        metadata = kernel.records.get("metadata")
        if isinstance(metadata, BinaryMetadata) and metadata.header.enqueues:
            raise RefusedError(
                f"kernel {kernel.name} enqueues other kernels by their places in its own program",
                source.path,
            )


def whole_program_parts(source: Bif) -> list[tuple[str, str]]:
    """The source, IR and IL that describe all the kernels at once."""
    rows, kernels = PARTS[source.family], set(source.form.kernel_names())
    return [
        (part, owner)
        for part, owner in source.form.parts
        if rows[part].kind in _DESCRIPTIONS_OF_THE_PROGRAM and owner not in kernels
    ]


def leave_out_program(editor: BifEditor) -> None:
    """A driver that fell back on the whole program would build other kernels than the file has."""
    found = whole_program_parts(editor.source)
    for part, owner in found:
        editor.remove_part(part, owner)
    editor.remove_emptied_sections()
    if found:
        names = listed(dict.fromkeys(part for part, _ in found))
        editor.changes.append(f"left out what describes the whole old program: {names}")
    carried.drop(editor)


def functions_of(source: Bif, kernels: Iterable[Kernel]) -> dict[str, bytes]:
    """The metadata of the functions that some kernels call, directly or not."""
    functions = source.functions
    by_id = {metadata_edits.unique_id(data): name for name, data in functions.items()}
    waiting = [kernel.parts.get(part, b"") for kernel in kernels for part in ("metadata", "il")]
    called = set()
    while waiting:
        for number in metadata_edits.function_ids(waiting.pop()):
            name = by_id.get(number)
            if name is not None and name not in called:
                called.add(name)
                waiting.append(functions[name])
    return {name: data for name, data in functions.items() if name in called}


def uses_constants(source: Bif, kernels: list[Kernel]) -> bool:
    """Drivers mark the kernels that need constant data. Where none is marked, all may need it."""
    if any(map(_is_marked, kernels)):
        return True
    if any(_DATA_REQUIRED in data for data in functions_of(source, kernels).values()):
        return True
    return not any(map(_is_marked, source.kernels))


def _is_marked(kernel: Kernel) -> bool:
    metadata = kernel.records.get("metadata")
    if isinstance(metadata, BinaryMetadata):
        return bool(metadata.header.capabilities & acl.DATA_SECTION)
    return any(_DATA_REQUIRED in kernel.parts.get(part, b"") for part in ("metadata", "il"))
