"""What HSAIL 3.0 and 3.1 share: binary metadata, and amd_kernel_code_t before each kernel's code.

| Fact      | Is recorded in                                                              |
|-----------|-----------------------------------------------------------------------------|
| name      | the symbols, also of the code object; HSAIL text; some metadata             |
| chip      | e_flags, a macro among the compile options, and in 3.1 the ISA note         |
| registers | amd_kernel_code_t (three times), and in 3.0 the compiler record             |
| LDS       | amd_kernel_code_t, the metadata of some drivers, and the compiler record    |
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from bifconv import text
from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.families.form import Form, Resources
from bifconv.model import Details, Kernel, chips
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name
from bifconv.payloads import (
    binary_metadata,
    kernel_code,
    kernel_code_edits,
    metadata,
    metadata_edits,
    text_metadata,
)

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor

_MACRO = re.compile(rb"(?<!\S)-D ?__(\w+)__=1(?!\S)")
_MACRO_IN_EITHER_FORM = re.compile(rb"(?<!\S)-D ?__([^\W_]+)(__|)=1(?!\S)")
_LANGUAGE = re.compile(rb"-cl-std=\S+")


class Hsail(Form):
    family = "hsail"
    needed_parts = ("metadata",)

    @cached_property
    def chip(self) -> Chip | None:
        return machines.stated_chip(self.parts.elf.header) or self._chip_in_options

    @property
    def _chip_in_options(self) -> Chip | None:
        """Late drivers define a macro that is named after the chip."""
        for match in _MACRO.finditer(self.parts.get("compile_options") or b""):
            if chip := _chip_of_macro(match):
                return chip
        return None

    @property
    def is_device_unknown(self) -> bool:
        return False  # Most HSAIL ids are in no table.

    def device_mismatches(self) -> Iterator[str]:
        header = self.parts.elf.header
        if header.e_machine != machines.EM_HSAIL[header.bits]:
            yield f"e_machine {header.e_machine:#x} is not that of ELF{header.bits}"

    def relabel_device(self, editor: "BifEditor", version: str) -> None:
        """3.0 and 3.1 label a device alike."""

    def can_be_compiled(self, name: str) -> bool:
        if self.parts.has("hsail_text", name):
            return True
        # A driver that finds code for any kernel compiles none.
        return self.parts.has_portable_program and not self.parts.elf.size_of(".text")

    def _payloads(self, name: str, symbols: dict[str, int]) -> dict[str, bytes | None]:
        found = super()._payloads(name, symbols)
        if hsail := self.parts.get("hsail_text", name):
            found["hsail_text"] = hsail
        return found

    @abstractmethod
    def _headed(self, editor: "BifEditor", name: str) -> bytes:
        """A kernel's amd_kernel_code_t and code, with the changes so far."""

    @abstractmethod
    def _set_headed(self, editor: "BifEditor", name: str, headed: bytes) -> None: ...

    def set_code(self, editor: "BifEditor", kernel: Kernel, code: bytes) -> None:
        headed = kernel_code.replace_code(self._headed(editor, kernel.name), code)
        self._set_headed(editor, kernel.name, headed)

    def set_il(self, editor: "BifEditor", kernel: Kernel, il: bytes, keep_code: bool) -> None:
        if self.has_code(kernel.name) and not keep_code:
            raise RefusedError(
                "a driver never compiles HSAIL text while the file has code, so the new text "
                "would have no effect; replace the code too, or strip it first"
            )
        editor.set_part("hsail_text", kernel.name, il)

    def set_metadata(self, editor: "BifEditor", kernel: Kernel, data: bytes) -> None:
        if text_metadata.is_text(data):
            raise RefusedError("HSAIL files need binary metadata")
        editor.set_part("metadata", kernel.name, data)

    def set_resources(self, editor: "BifEditor", kernel: Kernel, resources: Resources) -> None:
        old = self._headed(editor, kernel.name)
        new = kernel_code_edits.with_resources(
            old, vgprs=resources.vgprs, sgprs=resources.sgprs, lds=resources.lds
        )
        self._set_headed(editor, kernel.name, new)
        data = editor.part("metadata", kernel.name)
        if resources.lds is None or not data:
            return
        # Only some drivers repeat the size here, and they add the room for alignment.
        stated = binary_metadata.decode(data).header
        growth = resources.lds - kernel_code.decode(old).header.lds_bytes
        for field in ("local", "hwlocal"):
            if size := getattr(stated, field):
                data = metadata_edits.with_fields(data, **{field: max(0, size + growth)})
                editor.set_part("metadata", kernel.name, data)

    def rename_kernel(self, editor: "BifEditor", kernel: Kernel, name: str) -> None:
        rename = partial(
            metadata_edits.with_name, old=linkage_name(kernel.name), new=linkage_name(name)
        )
        for unit in self.parts.owners("hsail_text"):
            editor.edit_part("hsail_text", unit, rename)
        super().rename_kernel(editor, kernel, name)

    def reserved_sgprs(self, kernel: Kernel) -> int:
        headed = kernel.records.get("kernel_code")
        return kernel_code_edits.reserved_sgprs(headed.header) if headed else 0

    def counted_sgprs(self, numbered: int) -> int:
        return numbered + kernel_code_edits.VCC_SGPRS

    def initial_sgprs(self, kernel: Kernel) -> int:
        headed = kernel.records.get("kernel_code")
        return kernel_code_edits.initial_sgprs(headed.header.rsrc2) if headed else 0

    def needed_options(self, options: bytes | None) -> bytes:
        """The runtime chooses its HSAIL loader by the language version."""
        return b" ".join(_LANGUAGE.findall(options or b""))

    def set_chip(self, editor: "BifEditor", chip: Chip) -> None:
        header = self.parts.elf.header
        editor.set_machine(*machines.for_gpu(chip, self.parts.version, self.family, header.bits))

        def rename(match: re.Match[bytes]) -> bytes:
            if not _chip_of_macro(match):
                return match[0]
            return text.encode(f"-D__{chip.name}") + match[2] + b"=1"

        options = editor.part("compile_options")
        if options and (renamed := _MACRO_IN_EITHER_FORM.sub(rename, options)) != options:
            editor.set_part("compile_options", "", renamed)
            editor.changes.append(f"the options now define __{chip.name}__")


def chip_macro(options: bytes) -> bytes | None:
    """The option that names the chip, if there is one."""
    return next((match[0] for match in _MACRO.finditer(options) if _chip_of_macro(match)), None)


def _chip_of_macro(match: re.Match[bytes]) -> Chip | None:
    chip = chips.BY_NAME.get(text.fold(text.decode(match[1])))
    return chip if chip and chip.isa else None


def decode_metadata(kernel: Kernel, details: Details) -> None:
    """Add what a kernel's metadata says."""
    if stored := details.decode("metadata", metadata.decode, kernel.parts.get("metadata")):
        details.interface = metadata.interface_of(stored)


def decode_headed(headed: bytes | None, details: Details) -> None:
    """Add the code, and what amd_kernel_code_t says of it."""
    if decoded := details.decode("kernel_code", kernel_code.decode, headed):
        details.code = decoded.resources()
