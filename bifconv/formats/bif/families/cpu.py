"""CPU code: one x86 image holds every kernel, and the BIF's own symbols for them are empty."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NoReturn

from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.families.form import Decoder, Form
from bifconv.formats.bif.families.shared_image import SharedImage, strip_debug_sections
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import Code, Details, Kernel, chips
from bifconv.payloads.cpu_image import CpuImage

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor


class Cpu(Form):
    family = "cpu"
    needed_parts = ("entry", "stub", "metadata")
    needed_parts_are_empty = True

    @property
    def cpu_mask(self) -> int | None:
        return machines.cpu_mask(self.parts.elf.header)

    @property
    def target(self) -> str | None:
        if self.cpu_mask is None:
            return None
        return "+".join(("x86", *chips.feature_names(self.cpu_mask)))

    def device_mismatches(self) -> Iterator[str]:
        bits = self.parts.elf.header.bits
        if self.cpu_image and self.cpu_image.bits != bits:
            yield f"the file is {bits}-bit, its image {self.cpu_image.bits}-bit"

    def relabel_device(self, editor: "BifEditor", version: str) -> None:
        if is_3x(version) == is_3x(self.parts.version):
            return
        header, mask = self.parts.elf.header, self.cpu_mask
        if mask is None:
            raise RefusedError(machines.unknown_device(header))
        if is_3x(version):
            _, nearest_mask = chips.cpu_id(mask, header.bits)
            if nearest_mask != mask:
                needs = "+".join(chips.feature_names(nearest_mask))
                editor.losses.append(
                    f"the feature set {self.target}: the nearest id in 3.x needs {needs}"
                )
        editor.set_machine(*machines.for_cpu(mask, version, header.bits))

    @cached_property
    def _image(self) -> SharedImage[CpuImage]:
        return SharedImage("CPU image", CpuImage, self.parts.get("cpu_image"))

    @property
    def cpu_image(self) -> CpuImage | None:
        return self._image.decoded

    @property
    def problems(self) -> tuple[str, ...]:
        return self._image.problems

    def _decoder(self) -> Decoder:
        return partial(_decode, self._image)

    def has_code(self, name: str) -> bool:
        return self.parts.has("cpu_image")

    def strip_code(self, editor: "BifEditor", groups: set[str]) -> None:
        strip_debug_sections(editor, "cpu_image", groups)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise RefusedError(
            "the kernels of a CPU file are linked into one image; replace the part cpu_image"
        )

    set_code = set_il = set_metadata = set_resources = set_chip = _refuse
    rename_kernel = remove_kernel = put_kernel = _refuse


def _decode(shared: SharedImage[CpuImage], kernel: Kernel, details: Details) -> None:
    details.problems += shared.problems
    image = shared.decoded
    if image is None:
        return
    if metadata := details.decode("metadata", image.metadata, kernel.name):
        details.interface = metadata.interface
    details.code = Code(details.decode("code", image.code, kernel.name))
    details.records.pop("code", None)
