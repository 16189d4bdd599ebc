"""Adding other files' kernels to a BIF, with their functions and constant data."""

from collections import Counter, defaultdict
from dataclasses import replace

from bifconv.errors import DamagedError, RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.model import Kernel
from bifconv.payloads import metadata_edits, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.text import counted

_PARTS_WITH_IDS = ("metadata", "il")


class Joiner:
    """Keeps function ids and function names unique while kernels come in.

    Binary IL keeps its old ids. It has every function that it calls, so its ids are only labels,
    and nothing looks them up in the metadata. So an image stays byte for byte as it was.
    """

    def __init__(self, editor: BifEditor, label: str) -> None:
        self._editor = editor
        base = editor.source
        self._homes = [(label, base)]
        self._ids = set(_ids_in(base))
        self._highest_id = max(self._ids, default=0)
        self._functions = dict(base.functions)
        self._namesakes: Counter[str] = Counter()
        self._constants = dict(base.constants)
        self._renumbered = 0
        self._has_old_ids_in_binary_il = False

    def add(self, label: str, donor: Bif) -> None:
        """Add every kernel, function and constant data of `donor`."""
        editor = self._editor
        shared = self._shared_functions(donor)
        functions = {name: data for name, data in donor.functions.items() if name not in shared}
        shared_ids = set(map(metadata_edits.unique_id, shared.values()))
        new_ids = self._claim_ids([number for number in _ids_in(donor) if number not in shared_ids])
        new_names = self._claim_names(functions)
        for kernel in donor.kernels:
            if kernel.problems:
                raise DamagedError(f"kernel {kernel.name}: {kernel.problems[0]}")
            edited = _with_new_ids(kernel, new_ids, new_names)
            editor.source.form.put_kernel(editor, donor.form, edited)
            if kernel.binary_il and edited != kernel:
                self._has_old_ids_in_binary_il = True
        for old_name, data in functions.items():
            name = new_names.get(old_name, old_name)
            self._functions[name] = _edited_text(data, new_ids, new_names)
            editor.set_part("function_metadata", name, self._functions[name])
        editor.changes += [f"renamed function {old} to {new}" for old, new in new_names.items()]
        self._add_constants(donor)
        self._homes.append((label, donor))

    def _shared_functions(self, donor: Bif) -> dict[str, bytes]:
        """The functions that are here already, with the same id and all that they call."""
        shared = {
            name: data
            for name, data in donor.functions.items()
            if self._functions.get(name) == data
        }
        shared_ids = set(map(metadata_edits.unique_id, shared.values()))
        callers = defaultdict(list)
        for name, data in shared.items():
            for number in metadata_edits.function_ids(data):
                callers[number].append(name)
        unshared: list[int | None] = [number for number in callers if number not in shared_ids]
        while unshared:
            for name in callers.pop(unshared.pop() or 0, ()):
                if name in shared:
                    unshared.append(metadata_edits.unique_id(shared.pop(name)))
        return shared

    def _claim_ids(self, wanted: list[int]) -> dict[int, int]:
        """New ids for those of `wanted` that are taken."""
        self._highest_id = max([self._highest_id, *wanted])
        new_ids = {}
        for number in wanted:
            if number in self._ids:
                self._highest_id += 1
                new_ids[number] = self._highest_id
        self._ids.update(wanted, new_ids.values())
        self._renumbered += len(new_ids)
        return new_ids

    def _claim_names(self, wanted: dict[str, bytes]) -> dict[str, str]:
        """New names for those of `wanted` that are taken."""
        new_names = {}
        for name in wanted:
            if name not in self._functions:
                continue
            free = name
            while free in self._functions or free in wanted:
                self._namesakes[name] += 1
                free = f"{name}_{self._namesakes[name] + 1}"
            new_names[name] = free
        return new_names

    def _add_constants(self, donor: Bif) -> None:
        for number, data in donor.constants.items():
            if number not in self._constants:
                self._constants[number] = data
                self._editor.set_part("constants", str(number), data)
            elif self._constants[number] != data:
                other = next(label for label, home in self._homes if number in home.constants)
                raise RefusedError(
                    f"its constant data {number} differs from that of {other}, "
                    "and the code of both has that number built in"
                )

    def finish(self) -> None:
        changes = self._editor.changes
        if self._renumbered:
            changes.append(f"gave {counted(self._renumbered, 'function')} a new id")
        if self._has_old_ids_in_binary_il:
            changes.append("binary IL keeps its old ids, which are only labels inside it")
        for _label, home in self._homes:
            _require_free_buffers(home, self._constants.keys() - home.constants.keys())


def _require_free_buffers(home: Bif, filled: set[int]) -> None:
    """A `constant` argument may lie in a hardware buffer that another file's data now fills."""
    for kernel in home.kernels if filled else ():
        for argument in kernel.args or ():
            if argument.memory == "hc" and argument.resource_id in filled:
                raise RefusedError(
                    f"argument {argument.name} of {kernel.name} uses constant buffer "
                    f"{argument.resource_id}, which another file fills with its constant data"
                )


def _binary_id(kernel: Kernel) -> int | None:
    """The function id of a kernel whose metadata is binary."""
    if text_metadata.is_text(kernel.parts.get("metadata", b"")):
        return None
    record = kernel.records.get("metadata")
    return record.header.function_id if isinstance(record, BinaryMetadata) else None


def _texts(kernel: Kernel) -> dict[str, bytes]:
    """The parts of a kernel that mention functions in text."""
    parts = kernel.parts
    return {
        part: parts[part]
        for part in _PARTS_WITH_IDS
        if part in parts and text_metadata.is_text(parts[part])
    }


def _ids_in(bif: Bif) -> list[int]:
    """Every function id that a file mentions."""
    found = []
    for kernel in bif.kernels:
        if (number := _binary_id(kernel)) is not None:
            found.append(number)
        for data in _texts(kernel).values():
            found += metadata_edits.function_ids(data)
    for data in bif.functions.values():
        found += metadata_edits.function_ids(data)
    return list(dict.fromkeys(found))


def _with_new_ids(kernel: Kernel, new_ids: dict[int, int], new_names: dict[str, str]) -> Kernel:
    parts = dict(kernel.parts)
    for part, data in _texts(kernel).items():
        parts[part] = _edited_text(data, new_ids, new_names)
    number = _binary_id(kernel)
    if number is not None and number in new_ids:
        data = parts["metadata"]
        parts["metadata"] = metadata_edits.with_fields(data, function_id=new_ids[number])
    return replace(kernel, _parts=parts)


def _edited_text(data: bytes, new_ids: dict[int, int], new_names: dict[str, str]) -> bytes:
    data = metadata_edits.with_function_ids(data, new_ids)
    return metadata_edits.with_block_names(data, new_names)
