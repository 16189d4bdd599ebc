"""HSAIL 3.1: `.text` is one HSA code object of version 1, which holds the code of every kernel."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from bifconv.elf.body import Chunk
from bifconv.formats.bif import machines
from bifconv.formats.bif.families.form import Decoder, Form
from bifconv.formats.bif.families.hsail import Hsail, decode_headed, decode_metadata
from bifconv.formats.bif.families.shared_image import SharedImage, strip_debug_sections
from bifconv.formats.hsa import target
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model import Details, Kernel, chips
from bifconv.model.chips import Chip

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor

# Every gfx7 chip takes every gfx7 note, so there the note cannot contradict an id.
_MAJOR_OF_ONE_ISA = 7


class Hsail31(Hsail):
    @cached_property
    def _image(self) -> SharedImage[CodeObject]:
        return SharedImage("code object", CodeObject.parse, self.parts.view("code_object"))

    @property
    def code_object(self) -> CodeObject | None:
        return self._image.decoded

    @property
    def problems(self) -> tuple[str, ...]:
        if self.code_object is None:
            return self._image.problems
        return tuple(f"code object: {problem}" for problem in self.code_object.problems)

    @cached_property
    def chip(self) -> Chip | None:
        """Late drivers gave the low ids to other chips, so the ISA note has the last word."""
        isa = self.code_object.isa if self.code_object else None
        stated = machines.stated_chip(self.parts.elf.header)
        for chip in (stated, self._chip_in_options):
            if chip and (isa is None or _fits(chip, isa)):
                return chip
        fitting = [chip for chip in chips.CHIPS if isa and chip.isa and _fits(chip, isa)]
        return fitting[0] if len(fitting) == 1 else None

    @property
    def target(self) -> str | None:
        if self.code_object and self.code_object.target:
            return self.code_object.target
        return super().target

    @cached_property
    def _names_with_code(self) -> dict[str, None]:
        return dict.fromkeys(self.code_object.kernel_names() if self.code_object else ())

    @cached_property
    def _code(self) -> dict[str, Chunk | None]:
        return dict(self.code_object.images() if self.code_object else ())

    def _payloads(self, name: str, symbols: dict[str, int]) -> dict[str, bytes | None]:
        found = super()._payloads(name, symbols)
        if name in self._code:
            image = self._code[name]
            found["image"] = None if image is None else bytes(image)
        return found

    def kernel_names(self) -> list[str]:
        return list(dict.fromkeys([*super().kernel_names(), *self._names_with_code]))

    def _decoder(self) -> Decoder:
        return partial(_decode, self._image.problems)

    def has_code(self, name: str) -> bool:
        return self.code_object is None or name in self._names_with_code

    def _headed(self, editor: "BifEditor", name: str) -> bytes:
        return editor.code_object.kernel(name)

    def _set_headed(self, editor: "BifEditor", name: str, headed: bytes) -> None:
        editor.code_object.set_kernel(name, headed)

    def set_chip(self, editor: "BifEditor", chip: Chip) -> None:
        super().set_chip(editor, chip)
        if editor.code_object.set_isa(chip.isa):
            editor.changes.append(f"the ISA note is now {'.'.join(map(str, chip.isa))}")
        if not chip.hsail_ids:
            editor.changes.append(
                f"{chip.name} has no known HSAIL id, so e_flags is 0; "
                "the runtime reads the ISA note, not e_flags"
            )

    def rename_kernel(self, editor: "BifEditor", kernel: Kernel, name: str) -> None:
        if self.has_code(kernel.name):
            editor.code_object.rename_kernel(kernel.name, name)
        super().rename_kernel(editor, kernel, name)

    def remove_kernel(self, editor: "BifEditor", name: str) -> None:
        if self.has_code(name):
            editor.code_object.remove_kernel(name)
        super().remove_kernel(editor, name)

    def put_kernel(self, editor: "BifEditor", donor: Form, kernel: Kernel) -> None:
        if donor.code_object and "image" in kernel.parts:
            editor.code_object.copy_kernel(donor.code_object, kernel.name)
        elif self.has_code(kernel.name):
            editor.code_object.remove_kernel(kernel.name)
        self._put_parts(editor, kernel, but="image")

    def strip_code(self, editor: "BifEditor", groups: set[str]) -> None:
        strip_debug_sections(editor, "code_object", groups)


def _fits(chip: Chip, isa: tuple[int, ...]) -> bool:
    major, _, _ = isa
    if major == _MAJOR_OF_ONE_ISA:
        return chip.architecture == f"gfx{major}"
    return target.from_isa(isa).processor == chip.processor


def _decode(shared_problems: tuple[str, ...], kernel: Kernel, details: Details) -> None:
    decode_metadata(kernel, details)
    details.problems += shared_problems
    decode_headed(kernel.parts.get("image"), details)
