"""The facts about a whole file that a kernel's defaults depend on."""

from typing import NamedTuple

from bifconv import text
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name

FIRST_FUNCTION_ID = 1024


class Program(NamedTuple):
    version: str
    family: str
    bits: int
    chip: Chip
    description_version: int

    @property
    def copies_follow(self) -> bool:
        """From version 2 of descriptions on, more of a fact's copies are derived from it."""
        return self.description_version >= 2

    def placeholders(self, kernel: str | None = None) -> dict[str, str]:
        """The phrases that stand for the chip and the kernel's name in metadata and IL."""
        if not self.copies_follow:
            return {}
        phrases = {"device:{chip}": f"device:{self.chip.device}"}
        if kernel is not None:
            phrases[linkage_name("{name}")] = linkage_name(kernel)
        return phrases

    def filled(self, data: bytes, kernel: str | None = None) -> bytes:
        """`data` with each placeholder replaced by what it stands for."""
        for placeholder, phrase in self.placeholders(kernel).items():
            data = data.replace(placeholder.encode(), text.encode(phrase))
        return data
