"""A CAL image as a file of its own."""

from dataclasses import dataclass
from functools import cached_property, partial

from bifconv.model import Binary, Code, Details, Kernel, chips
from bifconv.model.chips import Chip
from bifconv.payloads import cal_image
from bifconv.payloads.cal_image import CalImage

UNNAMED = "(unnamed)"


@dataclass(frozen=True, repr=False, eq=False)
class CalFile(Binary):
    """One kernel, whose name and arguments stayed behind in its BIF."""

    format = "cal"

    image: CalImage

    @classmethod
    def parse(cls, data: bytes, path: str | None = None) -> "CalFile":
        return cls(data, path, None, "amdil", 32, cal_image.validate(data))

    @cached_property
    def gpu(self) -> Chip | None:
        """The chip table's row for the machine code."""
        own = self.image.own(None)
        return chips.BY_INNER.get(own.machine) if own else None

    @property
    def chip(self) -> str | None:
        return self.gpu.name if self.gpu else None

    @property
    def target(self) -> str | None:
        return self.gpu.architecture if self.gpu else None

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        decode = partial(decode_image, None)
        return (Kernel(UNNAMED, {"image": self._data}, decode, self.target, self.chip),)


def decode_image(chip: Chip | None, kernel: Kernel, details: Details) -> None:
    """Add what a kernel's CAL image says."""
    details.il_decoder = _il_text
    found = details.decode("image", _image_and_code, kernel.parts.get("image"), chip)
    if found:
        details.records["image"], details.code = found


def _il_text(stream: bytes) -> str:
    # Imported here, because the decoder loads its table.
    from bifconv.isa import amdil

    return str(amdil.disassemble(stream))


def _image_and_code(data: bytes, chip: Chip | None) -> tuple[CalImage, Code]:
    image = cal_image.decode(data)
    own = image.own(chip)
    return image, cal_image.code_of(own) if own else Code()
