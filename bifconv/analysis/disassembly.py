"""A kernel, or bare code and the name of its chip, as instructions."""

from typing import NamedTuple

from bifconv.errors import Context, DamagedError, RefusedError, UsageError
from bifconv.isa import decoding
from bifconv.isa.listing import Listing
from bifconv.model import Kernel, chips
from bifconv.model.architectures import ARCHITECTURES, architecture_of
from bifconv.text import fold, nearest

_ARCHITECTURE_NAMES = {name: name for name in ARCHITECTURES} | {
    row.decoder: row.name for row in ARCHITECTURES.values() if not row.is_gcn
}
"""TeraScale's generations are also called `evergreen` and the like."""


class Device(NamedTuple):
    """What code is for, in the terms of `Kernel.target` and `Kernel.chip`."""

    target: str | None
    chip: str | None = None

    @property
    def decoder(self) -> str | None:
        """LLVM's name for a GCN processor, or a TeraScale generation. None if we have none."""
        return decoding.decoder_name(self.target, self.chip)

    def covers(self, other: "Device") -> bool:
        """Whether both are one processor, or one is only an architecture and the other is of it."""
        if architecture_of(self.target) != architecture_of(other.target):
            return False
        if self._is_architecture or other._is_architecture:
            return True
        return self.decoder == other.decoder

    @property
    def _is_architecture(self) -> bool:
        return self.chip is None and self.target in ARCHITECTURES


def find_device(name: str) -> Device:
    """The device that is meant by `Fiji`, `gfx803`, `gfx900:xnack-`, `gfx6` or `evergreen`."""
    word, _, _features = name.partition(":")
    if chip := chips.BY_NAME.get(fold(word).removeprefix("amd")):
        return Device(chip.architecture, chip.name)
    if processor := chips.processor_called(word):
        return Device(processor)
    if called := chips.chips_called(word):
        return Device(called[0].architecture, called[0].name)
    for known, architecture in _ARCHITECTURE_NAMES.items():
        if fold(word) == fold(known):
            return Device(architecture)
    guess = nearest(word, (*chips.GPU_NAMES, *_ARCHITECTURE_NAMES))
    raise UsageError(f"unknown chip {name!r}; the nearest is {guess}")


def disassemble(
    code: Kernel | bytes | bytearray | memoryview,
    chip: str | None = None,
    *,
    il: bool = False,
    label_prefix: str = ".L",
) -> Listing:
    """The instructions of a kernel, or of bare code for a chip, a processor or an architecture.

    With `il` they are those of the kernel's binary IL, or of a bare stream. GCN listings with
    different values of `label_prefix` can be assembled as one file.
    """
    device = None if chip is None else find_device(chip)
    if isinstance(code, Kernel):
        with Context(place=f"kernel {code.name}"):
            return disassemble_kernel(code, device, il=il, label_prefix=label_prefix)
    if not isinstance(code, bytes | bytearray | memoryview):
        raise UsageError(f"disassemble takes a Kernel or bytes, not {type(code).__name__}")
    if il:
        return _il_listing(bytes(code))
    if device is None:
        raise UsageError("bare code needs a chip, such as Tahiti, gfx803 or Cypress")
    return decoding.decode(bytes(code), device.target, device.chip, label_prefix=label_prefix)


def disassemble_kernel(
    kernel: Kernel, device: Device | None = None, *, il: bool = False, label_prefix: str = ".L"
) -> Listing:
    """As `disassemble`, but an error does not name the kernel."""
    if il:
        if stream := kernel.binary_il:
            return _il_listing(stream)
        if kernel.stored_il:
            raise RefusedError("its IL is text, which needs no decoding")
        raise _lack_of("IL", kernel)
    device = device or Device(kernel.target, kernel.chip)
    if kernel.code is None and (device.decoder or not kernel.target):
        raise _lack_of("machine code", kernel)
    code = kernel.code or b""
    return decoding.decode(code, device.target, device.chip, label_prefix=label_prefix)


def _lack_of(what: str, kernel: Kernel) -> DamagedError | RefusedError:
    if kernel.problems:
        return DamagedError(f"it has no {what} that can be read ({kernel.problems[0]})")
    return RefusedError(f"it has no {what}")


def _il_listing(stream: bytes) -> Listing:
    # Imported here, because the decoder loads its table.
    from bifconv.isa import amdil

    return amdil.disassemble(stream)
