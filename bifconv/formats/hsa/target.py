"""Which processor code is for, and with which of xnack and sramecc."""

from typing import NamedTuple

from bifconv.errors import UsageError
from bifconv.model import chips
from bifconv.text import nearest

FEATURES = ("sramecc", "xnack")
_PROCESSOR_OF_MACH = {mach: name for name, mach in chips.PROCESSORS.items()}
_FIRST_GCN_MACH = 0x20
_SWITCHES = {"+": True, "-": False}


class Target(NamedTuple):
    """A processor, and each feature on, off, or None where it does not matter."""

    processor: str
    sramecc: bool | None = None
    xnack: bool | None = None

    def __str__(self) -> str:
        """The target ID, such as `gfx906:sramecc+:xnack-`."""
        settings = zip(FEATURES, self[1:], strict=True)
        return self.processor + "".join(
            f":{feature}{'+' if on else '-'}" for feature, on in settings if on is not None
        )

    def runs_on(self, device: "Target") -> bool:
        """Whether `device` can run the code. A feature that it leaves out may be either way."""
        processors = (self.processor, *chips.GENERICS.get(self.processor, ()))
        return device.processor in processors and all(
            needed is None or present is None or needed == present
            for needed, present in zip(self[1:], device[1:], strict=True)
        )


def split_id(target_id: str) -> Target:
    """A target ID as a file has it, whether or not the processor is known."""
    processor, *features = target_id.split(":")
    switches = {feature[:-1]: _SWITCHES.get(feature[-1:]) for feature in features}
    return Target(processor, switches.get("sramecc"), switches.get("xnack"))


def parse_device(text: str) -> Target:
    """A target ID as a person types it."""
    tidy = "".join(text.lower().split()).rpartition("amdhsa--")[2]
    target = split_id(tidy)
    if target.processor not in chips.PROCESSORS:
        guess = nearest(target.processor, chips.PROCESSORS)
        raise UsageError(f"unknown processor {target.processor!r}; the nearest is {guess}")
    for feature in tidy.split(":")[1:]:
        if feature[:-1] not in FEATURES or feature[-1] not in _SWITCHES:
            raise UsageError(
                f"unknown feature {feature!r}; write xnack+, xnack-, sramecc+ or sramecc-"
            )
    return target


def from_flags(version: int, flags: int) -> Target | None:
    """The target in e_flags. Version 1 and early version 2 keep it in the ISA note instead."""
    mach = flags & 0xFF
    if version < 3 and mach < _FIRST_GCN_MACH:
        return None
    processor = _PROCESSOR_OF_MACH.get(mach, f"unknown-{mach:#04x}")
    if version < 4:
        return _supported(processor, bool(flags & 0x200), bool(flags & 0x100))
    settings = (None, None, False, True)
    return Target(processor, settings[flags >> 10 & 3], settings[flags >> 8 & 3])


def from_isa(isa: tuple[int, ...], xnack: bool | None = None) -> Target:
    """The target that an ISA note names. A finalizer's e_flags has the say on `xnack`."""
    major, minor, stepping = isa
    target = split_id(
        chips.ISA_NOTES.get(f"{major}.{minor}.{stepping}", f"gfx{major}{minor}{stepping:x}")
    )
    return _supported(target.processor, False, bool(target.xnack) if xnack is None else xnack)


def to_isa(target: Target) -> tuple[int, ...]:
    """The ISA note for a target."""
    for isa, target_id in chips.ISA_NOTES.items():
        if target.xnack and split_id(target_id) == (target.processor, None, True):
            return tuple(map(int, isa.split(".")))
    digits = target.processor.removeprefix("gfx")
    if "-" in digits:
        raise UsageError(f"{target.processor} needs code object version 6")
    return int(digits[:-2]), int(digits[-2]), int(digits[-1], 16)


def _supported(processor: str, sramecc: bool, xnack: bool) -> Target:
    features = chips.PROCESSOR_FEATURES.get(processor, [])
    return Target(
        processor,
        sramecc if "sramecc" in features else None,
        xnack if "xnack" in features else None,
    )
