"""What every form of code can be asked, and the answers that most of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.layouts import ROWS
from bifconv.formats.bif.parts import Parts
from bifconv.model import Details, Kernel
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name
from bifconv.payloads import metadata_edits

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor
    from bifconv.formats.hsa.code_object import CodeObject
    from bifconv.payloads.cpu_image import CpuImage

OUTSIDE = "its symbol reaches outside its section"

Decoder = Callable[[Kernel, Details], None]
"""It must not hold the form, or one kernel would keep its whole file in memory."""


class Resources(NamedTuple):
    """New values for what a kernel declares. None leaves one as it is."""

    vgprs: int | None = None
    sgprs: int | None = None
    lds: int | None = None


class Form(ABC):
    """The code of one BIF. A method that takes an editor changes every copy of one fact."""

    family: ClassVar[str]
    needed_parts: ClassVar[tuple[str, ...]]
    """What a kernel must have beside its code."""
    needed_parts_are_empty: ClassVar[bool] = False
    """Whether those parts are only marks, which hold no bytes."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    # The device

    @cached_property
    def chip(self) -> Chip | None:
        return machines.stated_chip(self.parts.elf.header)

    @property
    def cpu_mask(self) -> int | None:
        return None

    @property
    def target(self) -> str | None:
        return self.chip.architecture if self.chip else None

    @property
    def is_device_unknown(self) -> bool:
        """Whether the header should name a device in our tables, and does not."""
        return self.target is None

    def device_mismatches(self) -> Iterator[str]:
        """The ways in which the header contradicts what the whole program's code says."""
        return iter(())

    @abstractmethod
    def relabel_device(self, editor: "BifEditor", version: str) -> None:
        """Give the header the e_machine and e_flags that `version` has for the same device."""

    # The program

    @property
    def is_also_31(self) -> bool:
        """Whether the file, if it is valid as 3.0, is also valid as 3.1."""
        return True

    @property
    def code_object(self) -> "CodeObject | None":
        return None

    @property
    def cpu_image(self) -> "CpuImage | None":
        return None

    @property
    def problems(self) -> tuple[str, ...]:
        """Why the image that all kernels share cannot be decoded."""
        return ()

    @cached_property
    def has_constants(self) -> bool:
        owners = self.parts.owners("constants")
        return any(self.parts.has("constants", owner) for owner in owners)

    def unknown_sections(self) -> list[str]:
        """The names of the sections with bytes that no BIF version defines."""
        elf = self.parts.elf
        known, tables = {row.section for row in ROWS[self.family]}, elf.tables()
        return [
            section.name
            for index, section in enumerate(elf.sections)
            if section.size and section.name not in known and index not in tables
        ]

    # Kernels

    def kernels(self, only: Container[str] | None = None) -> Iterator[Kernel]:
        """Every kernel, or `only` some. Its payloads are copied in its turn, and decoded on use."""
        decoder, target = self._decoder(), self.target
        chip = self.chip.name if self.chip else None
        symbols = self.parts.symbols.by_owner("kernel")
        for name in self.kernel_names():
            if only is not None and name not in only:
                continue
            found = self._payloads(name, symbols.get(name, {}))
            present = {part: data for part, data in found.items() if data is not None}
            decode = decoder
            if len(present) < len(found):
                outside = [part for part in found if part not in present]
                decode = partial(_decode_damaged, decoder, outside)
            yield Kernel(name, present, decode, target, chip)

    def kernel_names(self) -> list[str]:
        """The names of `kernels`, without copying their payloads."""
        return list(self.parts.symbols.kernel_names)

    def _payloads(self, name: str, symbols: dict[str, int]) -> dict[str, bytes | None]:
        """A kernel's payloads by part. None stands for one whose bytes are not all there."""
        elf = self.parts.elf
        return {part: elf.payload(elf.symbols[index]) for part, index in symbols.items()}

    @abstractmethod
    def _decoder(self) -> Decoder: ...

    def has_code(self, name: str) -> bool:
        """Whether a kernel has machine code. Damaged code counts."""
        if ("image", name) not in self.parts.indexes:
            return False
        image = self.parts.view("image", name)
        return image is None or len(image) > 0

    def can_be_compiled(self, name: str) -> bool:
        """Whether the file has something from which a driver would make a kernel's code."""
        return self.parts.has("il", name) or self.parts.has_portable_program

    # Edits

    @abstractmethod
    def set_code(self, editor: "BifEditor", kernel: Kernel, code: bytes) -> None:
        """Give a kernel new machine code."""

    @abstractmethod
    def set_il(self, editor: "BifEditor", kernel: Kernel, il: bytes, keep_code: bool) -> None:
        """Give a kernel new IL text, so that a driver uses it unless `keep_code`."""

    @abstractmethod
    def set_metadata(self, editor: "BifEditor", kernel: Kernel, data: bytes) -> None:
        """Give a kernel new metadata, which is known to decode."""

    @abstractmethod
    def set_resources(self, editor: "BifEditor", kernel: Kernel, resources: Resources) -> None:
        """Change the registers or the local memory that a kernel declares."""

    @abstractmethod
    def set_chip(self, editor: "BifEditor", chip: Chip) -> None:
        """Label the file and all its kernels for another chip."""

    def rename_kernel(self, editor: "BifEditor", kernel: Kernel, name: str) -> None:
        """Give a kernel another name."""
        rename = partial(
            metadata_edits.renamed, old=linkage_name(kernel.name), new=linkage_name(name)
        )
        editor.edit_part("metadata", kernel.name, rename)
        editor.rename_owner(kernel.name, name)

    def remove_kernel(self, editor: "BifEditor", name: str) -> None:
        """Remove all that a kernel owns."""
        editor.remove_owner(name)

    def put_kernel(self, editor: "BifEditor", donor: "Form", kernel: Kernel) -> None:
        """Add a kernel from a file of the same form, in place of any kernel of its name."""
        self._put_parts(editor, kernel)

    def _put_parts(self, editor: "BifEditor", kernel: Kernel, but: str | None = None) -> None:
        given = kernel.parts
        for part, row in self.parts.layout.items():
            if row.scope not in ("kernel", "unit") or part == but:
                continue
            if part in given:
                editor.set_part(part, kernel.name, given[part])
            elif (part, kernel.name) in self.parts.indexes:
                editor.remove_part(part, kernel.name)

    def reserved_sgprs(self, kernel: Kernel) -> int:
        """How many of `kernel.sgprs` are not numbered ones, but VCC and the like."""
        return 0

    def counted_sgprs(self, numbered: int) -> int:
        """`kernel.sgprs` of a kernel that has so many numbered SGPRs, and VCC."""
        return numbered

    def initial_sgprs(self, kernel: Kernel) -> int:
        """How many SGPRs the hardware fills before a kernel starts."""
        return 0

    def needed_options(self, options: bytes | None) -> bytes:
        """Those of the compile options without which a driver would not load the file."""
        return b""

    @property
    def has_binary_il(self) -> bool:
        """Whether any image holds IL."""
        return False

    @abstractmethod
    def strip_code(self, editor: "BifEditor", groups: set[str]) -> None:
        """Remove the IL or the debug information that lies inside the code's own containers."""


def _decode_damaged(decoder: Decoder, outside: list[str], kernel: Kernel, details: Details) -> None:
    details.problems += [f"{part}: {OUTSIDE}" for part in outside]
    decoder(kernel, details)


def no_image() -> RefusedError:
    """The error for an edit of the code of a kernel that has none."""
    return RefusedError("it has no image with machine code")
