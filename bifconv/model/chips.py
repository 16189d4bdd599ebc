"""The tables of `schemas/chips.yaml`, and the ways to look things up in them."""

from typing import Any, NamedTuple

from bifconv.errors import UsageError
from bifconv.text import fold, nearest
from bifconv.yaml_reader import read_schema


class Chip(NamedTuple):
    """A GPU of the BIF era. The YAML file explains the numbers."""

    name: str
    architecture: str
    target: int
    inner: int | None
    ids: tuple[int, ...]
    ids_64: tuple[int, ...]
    hsail_ids: tuple[int, ...]
    isa: tuple[int, ...]
    device: str
    processor: str | None
    fixed_sgprs: int | None

    @property
    def is_gcn(self) -> bool:
        return self.architecture.startswith("gfx")


def _numbers(row: dict[str, Any], key: str) -> tuple[int, ...]:
    """A column such as `40 35-39`."""
    ranges = [word.partition("-") for word in str(row.get(key, "")).split()]
    return tuple(n for low, _, high in ranges for n in range(int(low), int(high or low) + 1))


_TABLE = read_schema("chips.yaml")

CHIPS = tuple(
    Chip(
        row["name"],
        row["architecture"],
        row["target"],
        row.get("inner"),
        _numbers(row, "ids"),
        _numbers(row, "ids_64"),
        _numbers(row, "hsail_ids"),
        _numbers(row, "isa"),
        row.get("device", row["name"].lower()),
        row.get("processor"),
        row.get("sgprs"),
    )
    for row in _TABLE["gpus"]
)
BY_NAME = {fold(chip.name): chip for chip in CHIPS}
BY_TARGET = {chip.target: chip for chip in CHIPS}
BY_INNER = {chip.inner: chip for chip in CHIPS if chip.inner}
BY_ID = {number: chip for chip in CHIPS for number in chip.ids}
BY_ID_64 = {number: chip for chip in CHIPS for number in chip.ids_64}
BY_HSAIL_ID = {number: chip for chip in CHIPS for number in chip.hsail_ids}
FIRST_UNSTABLE_ID: int = _TABLE["first_unstable_id"]

CPU_FEATURES: dict[str, int] = _TABLE["cpu_features"]
CPU_IDS: dict[int, dict[int, tuple[int, ...]]] = {
    bits: {row["mask"]: ids for row in _TABLE["cpus"] if (ids := _numbers(row, f"ids_{bits}"))}
    for bits in (32, 64)
}
"""By bitness, then by feature mask."""

PROCESSORS: dict[str, int] = {name: number for name, (number, *_) in _TABLE["processors"].items()}
PROCESSOR_FEATURES: dict[str, list[str]] = {
    name: features for name, (_, *features) in _TABLE["processors"].items()
}
GENERICS: dict[str, list[str]] = _TABLE["generics"]
ISA_NOTES: dict[str, str] = _TABLE["isa_notes"]

_OTHER_NAMES: dict[str, list[str]] = _TABLE["other_names"]
_OTHER_PROCESSOR_NAMES: dict[str, str] = _TABLE["other_processor_names"]
_PROCESSOR_BY_NAME = {fold(name): name for name in PROCESSORS} | _OTHER_PROCESSOR_NAMES
_NOTES_TAKEN = {
    processor: tuple(tuple(map(int, note.split("."))) for note in notes)
    for processor, notes in _TABLE["notes_taken"].items()
}
GPU_NAMES = (*(chip.name for chip in CHIPS), *PROCESSORS, *_OTHER_NAMES, *_OTHER_PROCESSOR_NAMES)
"""Every name of a chip or a processor."""


def chips_called(name: str) -> tuple[Chip, ...]:
    """The chips that `Fiji`, `polaris10` or `gfx803` may mean, in any case; empty if none."""
    key = fold(name).removeprefix("amd")
    if key in BY_NAME:
        return (BY_NAME[key],)
    key = _PROCESSOR_BY_NAME.get(key, key)
    if key in _OTHER_NAMES:
        return tuple(BY_NAME[fold(own)] for own in _OTHER_NAMES[key])
    return tuple(chip for chip in CHIPS if chip.processor == key)


def find_chips(name: str) -> tuple[Chip, ...]:
    """`chips_called`, with an error if the name means no chip of the BIF era."""
    if found := chips_called(name):
        return found
    if processor := processor_called(name):
        raise UsageError(f"{processor} is no chip that a BIF can name")
    raise UsageError(f"unknown chip {name!r}; the nearest is {nearest(name, GPU_NAMES)}")


def processor_called(name: str) -> str | None:
    """LLVM's name for a GCN or later GPU, from any of its names."""
    if processor := _PROCESSOR_BY_NAME.get(fold(name).removeprefix("amd")):
        return processor
    return next((chip.processor for chip in chips_called(name)), None)


def notes_taken(chip: Chip) -> tuple[tuple[int, ...], ...]:
    """The ISA notes of the HSAIL 3.1 code that AMD's OpenCL runtime takes on this chip."""
    return _NOTES_TAKEN.get(chip.processor, ())


def find_chip(name: str) -> Chip:
    """The chip that a person means by `name`."""
    if chip := BY_NAME.get(fold(name).removeprefix("amd")):
        return chip
    guess = nearest(name, (chip.name for chip in CHIPS))
    raise UsageError(f"unknown chip {name!r}; the nearest is {guess}")


def feature_names(mask: int) -> tuple[str, ...]:
    """The x86 features in a mask."""
    return tuple(name for name, bit in CPU_FEATURES.items() if mask & bit)


def feature_mask(names: str) -> int:
    """The mask for a list such as `sse2,avx`. `x86` alone is a processor with none."""
    mask = 0
    for word in names.lower().replace("+", " ").replace(",", " ").split():
        if word not in (*CPU_FEATURES, "x86"):
            raise UsageError(
                f"unknown x86 feature {word!r}; the nearest is {nearest(word, CPU_FEATURES)}"
            )
        mask |= CPU_FEATURES.get(word, 0)
    return mask


def cpu_id(mask: int, bits: int) -> tuple[int, int]:
    """The 3.x id of the least processor that has the features in `mask`, and its own mask."""
    least = min(listed for listed in CPU_IDS[bits] if listed & mask == mask)
    return CPU_IDS[bits][least][0], least
