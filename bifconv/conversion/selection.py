"""Keeping some of a file's kernels, with the functions and the constant data that they use."""

from collections.abc import Collection, Iterable
from functools import partial

from bifconv.conversion import kernel_table, leftovers
from bifconv.errors import RefusedError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.hsa import packing
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model import Kernel
from bifconv.payloads import metadata_edits
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.rules.revision import Revision
from bifconv.structs import acl
from bifconv.structs.elf import STT_SECTION
from bifconv.text import counted, listed

_DATA_REQUIRED = b";memory:datareqd"


def split(revision: Revision, names: Collection[str]) -> None:
    """Make a program of some kernels alone."""
    whole = revision.current
    keep_only(revision, names)
    if revision.current is not whole:
        complete_program(revision)


def keep_only(revision: Revision, names: Collection[str]) -> None:
    """Remove every other kernel, what only those use, and what describes them all."""
    source = revision.current
    present, wanted = source.form.kernel_names(), set(names)
    require_present(wanted, present)
    if wanted.issuperset(present):
        return
    require_separable(source)
    kernel_table.require_blocks(source, wanted)
    revision.apply(leftovers.empty_inner_debug_sections)
    revision.apply(partial(_remove_others, wanted=wanted), leftovers.leave_out_program)
    revision.apply(_remove_unused_data)


def complete_program(revision: Revision) -> None:
    """The last step, once a file has the kernels that it is to have."""
    revision.apply(kernel_table.renumber)
    if unknown := leftovers.unknown_content(revision.current):
        revision.changes.append(f"kept, though it may describe the old program: {listed(unknown)}")


def require_present(wanted: set[str], present: list[str]) -> None:
    if absent := wanted.difference(present):
        raise RefusedError(
            f"no kernel is called {listed(sorted(absent))}; "
            f"the kernels are: {listed(present) or 'none'}"
        )


def require_separable(source: Bif) -> None:
    """Refuse a file whose kernels work only in the program that they were compiled in."""
    if source.family == "cpu":
        reason = "the kernels of a CPU file are linked into one image, and stay together"
        raise RefusedError(reason, source.path)
    if source.form.parts.has("loader_map"):
        raise RefusedError("its __Loader_Map places data for the program as a whole", source.path)


def _remove_others(editor: BifEditor, wanted: set[str]) -> None:
    source = editor.source
    others = [name for name in source.form.kernel_names() if name not in wanted]
    for name in others:
        source.form.remove_kernel(editor, name)
    editor.changes.append(f"left out {counted(len(others), 'kernel')}: {listed(others)}")
    carried.drop_kernels(editor, others)
    kept = [kernel for kernel in source.kernels if kernel.name in wanted]
    called = _functions_of(source, kept)
    unused = [name for name in source.functions if name not in called]
    for name in unused:
        editor.remove_part("function_metadata", name)
    if unused:
        editor.changes.append(f"left out the metadata of {counted(len(unused), 'function')}")
    if source.form.has_constants and not _may_use_constants(source, kept, called.values()):
        for number in source.form.parts.owners("constants"):
            editor.remove_part("constants", number)
            editor.changes.append(f"left out constant data {number}, which no kept kernel uses")


def _functions_of(source: Bif, kernels: list[Kernel]) -> dict[str, bytes]:
    """The metadata of the functions that some kernels call, directly or not."""
    functions = source.functions
    if not functions:
        return {}
    by_id = {metadata_edits.unique_id(data): name for name, data in functions.items()}
    waiting = [kernel.parts.get(part, b"") for kernel in kernels for part in ("metadata", "il")]
    called = {}
    while waiting:
        for number in metadata_edits.function_ids(waiting.pop()):
            name = by_id.get(number)
            if name is not None and name not in called:
                called[name] = functions[name]
                waiting.append(functions[name])
    return called


def _may_use_constants(source: Bif, kernels: list[Kernel], functions: Iterable[bytes]) -> bool:
    """Drivers mark the kernels that need constant data. Where none is marked, all may need it."""
    if any(map(_is_marked, kernels)) or any(_DATA_REQUIRED in data for data in functions):
        return True
    return not any(map(_is_marked, source.kernels))


def _is_marked(kernel: Kernel) -> bool:
    metadata = kernel.records.get("metadata")
    if isinstance(metadata, BinaryMetadata):
        return bool(metadata.header.capabilities & acl.DATA_SECTION)
    return any(_DATA_REQUIRED in kernel.parts.get(part, b"") for part in ("metadata", "il"))


def uses_inner_data(bif: Bif) -> bool:
    """Whether any code of an HSAIL 3.1 file has the address of something outside itself."""
    patches = bif.code_object.relocations if bif.code_object else ()
    return any(patch.section == packing.TEXT.name for patch in patches)


def _remove_unused_data(editor: BifEditor) -> None:
    """A code object's variables and samplers are reached only through relocations."""
    code_object = editor.source.code_object
    if code_object is None or not code_object.data_sections or uses_inner_data(editor.source):
        return
    if not _text_has_only_kernels(code_object):
        return
    packed = packing.pack(
        [(kernel.name, kernel.parts["image"]) for kernel in code_object.kernels],
        code_object.notes,
        flags=code_object.elf.header.e_flags,
        layout=packing.layout_of(code_object.elf),
    )
    editor.set_part("code_object", "", packed)
    kept = {section.name for section in CodeObject.parse(packed.joined).sections}
    gone = [section.name for section in code_object.sections if section.name not in kept]
    editor.changes.append(f"left out data that no kept kernel uses: {listed(gone)}")


def _text_has_only_kernels(code_object: CodeObject) -> bool:
    text = code_object.elf.find(packing.TEXT.name)
    if text is None or code_object.problems:
        return False
    inside = [s for s in code_object.symbols if s.section == text and s.type != STT_SECTION]
    return len(inside) == len(code_object.kernel_symbols) and not code_object.has_loose_code(text)
