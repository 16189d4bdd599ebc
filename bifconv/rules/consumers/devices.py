"""The device that a person names: a chip, an HSA processor, or an x86 processor's features."""

import re
from contextlib import suppress
from typing import NamedTuple

from bifconv.errors import UsageError
from bifconv.formats.hsa.device import device_target
from bifconv.formats.hsa.target import Target
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.text import fold, nearest

_CARD = re.compile(r"(?i)radeon|fire ?pro|\b(rx|hd|r[579]) ?\d{3}")


class Device(NamedTuple):
    """One device, in the terms of each loader. What a loader has no name for is empty."""

    name: str
    """The usual spelling."""
    chips: tuple[Chip, ...] = ()
    """The chips that it may be. A processor such as gfx803 stands for several."""
    target: Target | None = None
    cpu_mask: int | None = None

    @property
    def chip(self) -> Chip | None:
        """The first chip that it may be."""
        return self.chips[0] if self.chips else None


def parse_device(text: str | Device) -> Device:
    """The device that a person means by `Fiji`, `polaris10`, `gfx906:xnack-` or `sse2,avx`."""
    if isinstance(text, Device):
        return text
    name, _, features = text.rpartition("amdhsa-")[2].partition(":")
    meant = chips.chips_called(name)
    if chips.processor_called(name):
        target = device_target(text)
        if len(meant) == 1 and not features and fold(name) != target.processor:
            return Device(meant[0].name, meant, target)
        return Device(str(target), meant, target)
    if meant and features:
        raise UsageError(f"{meant[0].name} has no feature {features!r}")
    if meant:
        return Device(" or ".join(chip.name for chip in meant), meant)
    if text.strip(" ,+"):
        with suppress(UsageError):
            mask = chips.feature_mask(text)
            return Device("+".join(("x86", *chips.feature_names(mask))), cpu_mask=mask)
    if _CARD.search(text):
        raise UsageError(
            f"{text!r} is a card; give its chip, such as Ellesmere, which clinfo shows as its Name"
        )
    guess = nearest(name, (*chips.GPU_NAMES, *chips.CPU_FEATURES))
    raise UsageError(f"unknown device {text!r}; the nearest is {guess}")
