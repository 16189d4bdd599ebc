"""The one image that all the kernels of a CPU or HSAIL 3.1 file share, decoded on first use."""

from functools import cached_property
from typing import TYPE_CHECKING

from bifconv.model import Details

if TYPE_CHECKING:
    from bifconv.formats.hsa.code_object import CodeObject
    from bifconv.payloads.cpu_image import CpuImage


class SharedImage:
    """Kernels hold this and not their BIF, so that no cycle keeps a large file in memory."""

    def __init__(self, part: str | None = None, data: bytes | None = None) -> None:
        self._part, self._data = part, data

    @cached_property
    def _details(self) -> Details:
        details = Details()
        if self._part == "cpu_image":
            from bifconv.payloads.cpu_image import CpuImage

            details.decode("CPU image", CpuImage, self._data)
        elif self._part == "code_object":
            from bifconv.formats.hsa.code_object import CodeObject

            details.decode("code object", CodeObject.parse, self._data)
        return details

    @property
    def code_object(self) -> "CodeObject | None":
        return self._details.records.get("code object")

    @property
    def cpu_image(self) -> "CpuImage | None":
        return self._details.records.get("CPU image")

    @property
    def problems(self) -> list[str]:
        return list(self._details.problems)


NONE = SharedImage()
