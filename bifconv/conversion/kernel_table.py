"""The table through which HSAIL kernels enqueue blocks, which are kernels too.

If any kernel enqueues, the runtime makes a table with one place for each kernel, and puts each at
the `kernel_index` of its metadata. The code that enqueues a block has that place built in.
Source: ROCm/clr, HSAILProgram::allocKernelTable in gpuprogram.cpp.
"""

from collections.abc import Collection

from bifconv.errors import Context, RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.payloads import binary_metadata, metadata_edits, text_metadata
from bifconv.structs.acl import AclHeader
from bifconv.text import counted, listed

_IN_NAME_OF_BLOCK = "_block_invoke"


def require_blocks(source: Bif, kept: Collection[str]) -> None:
    """Refuse to part a kernel that enqueues from any block. Nothing says which ones it uses."""
    absent = [name for name in source.form.kernel_names() if _is_block(name) and name not in kept]
    if not absent:
        return
    for name, header in _headers(source).items():
        if header.enqueues and name in kept:
            raise RefusedError(
                f"kernel {name} enqueues kernels, so it needs these too: {listed(absent)}"
            )


def renumber(editor: BifEditor) -> None:
    """Give each kernel a place of its own. Blocks that may be enqueued stay where they are."""
    headers = _headers(editor.source)
    places = {name: header.kernel_index for name, header in headers.items()}
    has_table = any(header.enqueues for header in headers.values())
    are_distinct = len(set(places.values())) == len(places)
    if are_distinct and not (has_table and max(places.values()) >= len(places)):
        return
    blocks = {name: place for name, place in places.items() if has_table and _is_block(name)}
    free = iter(_places_beside(blocks, len(places)))
    moved = 0
    for name, old in places.items():
        new = old if name in blocks else next(free)
        if new != old:
            data = metadata_edits.with_fields(
                editor.part("metadata", name) or b"", kernel_index=new
            )
            editor.set_part("metadata", name, data)
            moved += 1
    editor.changes.append(f"gave {counted(moved, 'kernel')} a new place in the kernel table")


def _places_beside(blocks: dict[str, int], size: int) -> list[int]:
    """The places that `blocks` leave free in a table of `size`."""
    holders: dict[int, str] = {}
    for name, place in blocks.items():
        need = f"kernel {name} is enqueued through place {place} of the kernel table"
        if place >= size:
            raise RefusedError(f"{need}, which exists only with {place + 1} kernels or more")
        if place in holders:
            raise RefusedError(f"{need}, and so is {holders[place]}")
        holders[place] = name
    return [place for place in range(size) if place not in holders]


def _is_block(name: str) -> bool:
    return _IN_NAME_OF_BLOCK in name


def _headers(bif: Bif) -> dict[str, AclHeader]:
    """The struct of each kernel whose metadata has a place in the table."""
    headers = {}
    for name, data in bif.form.parts.by_owner("metadata").items():
        if not text_metadata.is_text(data):
            with Context(place=f"metadata of {name}"):
                record = binary_metadata.decode(data)
            if record.has("kernel_index"):
                headers[name] = record.header
    return headers
