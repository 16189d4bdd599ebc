"""The suffixes of a mnemonic, which come from the control: the upper half of the opcode word."""

from collections.abc import Callable

_CHOICES = {
    "none": ("",),
    "ieee": ("", "_ieee"),
    "ffb": ("_lo", "_hi", "_shi"),
    "zeroop": tuple(f"_zeroop({name})" for name in ("fltmax", "zero", "infinity", "inf_else_max")),
    "relop": tuple(f"_relop({name})" for name in ("ne", "eq", "ge", "gt", "le", "lt")),
}
_FENCES = ("_threads", "_lds", "_memory", "_sr", "_mem_write_only", "_mem_read_only", "_gds")
_CACHING = {0: "", 0x400: "_cached", 0x800: "_uncached"}
_ALIGNED = 1 << 14

IMAGE_TYPES = {1: "1d", 2: "2d", 3: "3d", 7: "buffer", 8: "1darray", 9: "2darray"}
FORMATS = ("unknown", "snorm", "unorm", "sint", "uint", "float", "srgb", "mixed")


def suffix(meaning: str, control: int) -> str | None:
    """The suffixes for a control, or None if it is not understood."""
    if meaning in _CHOICES:
        choices = _CHOICES[meaning]
        return choices[control] if control < len(choices) else None
    return _SPELLERS[meaning](control)


def _number(name: str, bits: int) -> Callable[[int], str | None]:
    return lambda control: None if control >> bits else f"_{name}({control})"


def _cached_load(control: int) -> str | None:
    caching = _CACHING.get(control & ~_ALIGNED & ~0x3FF)
    if caching is None:
        return None
    return f"_id({control & 0x3FF}){caching}{'_aligned' if control & _ALIGNED else ''}"


def _fence(control: int) -> str | None:
    if control >> len(_FENCES):
        return None
    return "".join(name for bit, name in enumerate(_FENCES) if control >> bit & 1)


def _image_uav(control: int) -> str | None:
    image_type, image_format = IMAGE_TYPES.get(control >> 8), control >> 4 & 15
    if image_type is None or image_format >= len(FORMATS):
        return None
    return f"_id({control & 15})_type({image_type})_fmtx({FORMATS[image_format]})"


_SPELLERS: dict[str, Callable[[int], str | None]] = {
    "id": _number("id", 10),
    "atomic": _number("resource", 10),
    "resource": _number("resource", 8),
    "cached_load": _cached_load,
    "fence": _fence,
    "dcl_uav": _image_uav,
    "unknown": lambda control: None,
}
