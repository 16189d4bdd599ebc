"""Adding other files' kernels to a BIF, with their functions and constant data."""

from dataclasses import replace
from itertools import count

from bifconv.errors import RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.model import Kernel
from bifconv.payloads import binary_metadata, metadata_edits, text_metadata
from bifconv.text import counted

_FIRST_FUNCTION_ID = 1024


class Joiner:
    """Keeps function ids and function names unique while kernels come in."""

    def __init__(self, editor: BifEditor) -> None:
        self._editor = editor
        base = editor.source
        self._ids = set(_ids_in(base, list(base.kernels)))
        self._function_names = set(base.functions)
        self._constants = dict(base.constants)
        self._kernels: list[tuple[Bif, Kernel]] = [(base, kernel) for kernel in base.kernels]
        self._renumbered = 0

    def add(self, donor: Bif, kernels: list[Kernel]) -> None:
        """Add all that `donor` has, which holds nothing but `kernels` and what they use."""
        editor = self._editor
        new_ids = self._free_ids(_ids_in(donor, kernels))
        new_names = {name: self._free_name(name) for name in donor.functions}
        renamed = {old: new for old, new in new_names.items() if new != old}

        def edited(data: bytes) -> bytes:
            if not text_metadata.is_text(data):
                function_id = binary_metadata.decode(data).header.function_id
                return metadata_edits.with_fields(
                    data, function_id=new_ids.get(function_id, function_id)
                )
            data = metadata_edits.with_function_ids(data, new_ids)
            return metadata_edits.with_block_names(data, renamed)

        for kernel in kernels:
            if kernel.problems:
                raise RefusedError(f"kernel {kernel.name} is damaged: {kernel.problems[0]}")
            parts = dict(kernel.parts)
            for part in ("metadata", "il"):
                if parts.get(part):
                    parts[part] = edited(parts[part])
            editor.source.form.put_kernel(editor, donor.form, replace(kernel, _parts=parts))
            self._kernels.append((donor, kernel))
        for name, data in donor.functions.items():
            editor.set_part("function_metadata", new_names[name], edited(data))
        editor.changes += [f"renamed function {old} to {new}" for old, new in renamed.items()]
        self._add_constants(donor)

    def _free_ids(self, wanted: list[int]) -> dict[int, int]:
        """New ids for those of `wanted` that are taken."""
        taken = [number for number in wanted if number in self._ids]
        self._ids.update(wanted)
        first_free = max(self._ids, default=_FIRST_FUNCTION_ID) + 1
        new_ids = dict(zip(taken, count(first_free), strict=False))
        self._ids.update(new_ids.values())
        self._renumbered += len(new_ids)
        return new_ids

    def _free_name(self, name: str) -> str:
        candidates = (f"{name}_{number}" for number in count(2))
        free = name
        while free in self._function_names:
            free = next(candidates)
        self._function_names.add(free)
        return free

    def _add_constants(self, donor: Bif) -> None:
        for number, data in donor.constants.items():
            if number not in self._constants:
                self._constants[number] = data
                self._editor.set_part("constants", str(number), data)
            elif self._constants[number] != data:
                raise RefusedError(f"its constant data {number} differs from that of another file")

    def finish(self) -> None:
        editor = self._editor
        if self._renumbered:
            editor.changes.append(f"gave {counted(self._renumbered, 'function')} a new id")
        for place, (home, kernel) in enumerate(self._kernels):
            self._require_free_buffers(home, kernel)
            # Binary metadata has the kernel's place in its program.
            data = editor.part("metadata", kernel.name)
            if data and not text_metadata.is_text(data):
                numbered = metadata_edits.with_fields(data, kernel_index=place)
                editor.set_part("metadata", kernel.name, numbered)

    def _require_free_buffers(self, home: Bif, kernel: Kernel) -> None:
        """A `constant` argument may lie in a hardware buffer that another file's data now fills."""
        for argument in kernel.args or ():
            number = argument.resource_id
            if (
                argument.memory == "hc"
                and number in self._constants
                and number not in home.constants
            ):
                raise RefusedError(
                    f"argument {argument.name} of {kernel.name} uses constant buffer {number}, "
                    "which another file fills with its constant data",
                    home.path,
                )


def _ids_in(bif: Bif, kernels: list[Kernel]) -> list[int]:
    """Every function id that a file mentions."""
    found = []
    payloads = [kernel.parts.get(part) for kernel in kernels for part in ("metadata", "il")]
    for data in (*payloads, *bif.functions.values()):
        if data and text_metadata.is_text(data):
            found += metadata_edits.function_ids(data)
        elif data:
            found.append(binary_metadata.decode(data).header.function_id)
    return list(dict.fromkeys(found))
