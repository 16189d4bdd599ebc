"""From OpenCL C declarations to arguments, laid out as AMD's drivers lay them out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from bifconv.descriptions import schema
from bifconv.descriptions.schema.mistakes import MistakeError, at
from bifconv.model.interface import ACCESSES, HIDDEN_PREFIX, IMAGES, KIND_SPACES, SCALARS, Argument
from bifconv.text import listed, nearest

LANES = (2, 3, 4, 8, 16)
DEFAULT_UAV = 11
UAV_MEMORIES = ("uav", "c")
"""The kinds of memory whose pointers have a UAV id."""

_POINTER_SPACES = ("global", "constant", "local")
_QUALIFIERS = ("const", "restrict", "volatile")
_SLOT = 16
_HSAIL_BUFFER_ID = 7
_BYTES = {"half": 2, "float": 4, "double": 8} | {
    e: int(e[1:]) // 8 for e in SCALARS if e[0] in "iu"
}
_TYPES: dict[str, tuple[str, str | None, int | None]] = {
    **{
        f"{c_type}{lanes if lanes > 1 else ''}": ("value", element, lanes)
        for element, c_type in SCALARS.items()
        for lanes in (1, *LANES)
    },
    **{c_type: ("image", shape, None) for shape, c_type in IMAGES.items()},
    "void": ("value", "u8", 1),
    "sampler_t": ("sampler", "u32", 1),
    "counter32_t": ("counter", "32", None),
    "counter64_t": ("counter", "64", None),
    "sema_t": ("semaphore", None, None),
    "queue_t": ("queue", None, None),
}
"""Each C type's kind, element and length."""
_DECLARATION = re.compile(r"([\w\s*]*[\s*])([^\W\d][\w.]*)")


class Convention(NamedTuple):
    """What the layout depends on."""

    bits: int
    is_gcn: bool
    is_hsail: bool = False
    is_amdil: bool = False


def size_of(argument: Argument) -> int:
    """The bytes of a value, or of what a pointer points at."""
    length = argument.length or 1
    if argument.element not in _BYTES:
        return length
    return _BYTES[argument.element] * (4 if length == 3 else length)


@cache
def hidden_arguments(bits: int) -> tuple[Argument, ...]:
    """The six that Catalyst puts first in the HSAIL family."""
    value = Argument(
        "", "size_t", "value", "private", element=f"u{bits}", length=1, constant_buffer=1
    )
    printf = value._replace(
        kind="pointer", element="u8", memory="uav", access="read_write", alignment=1
    )
    names = (
        "global_offset_0",
        "global_offset_1",
        "global_offset_2",
        "printf_buffer",
        "vqueue_pointer",
        "aqlwrap_pointer",
    )
    hidden = []
    for position, name in enumerate(names):
        argument = value
        if name == "printf_buffer":
            argument = printf._replace(resource_id=_HSAIL_BUFFER_ID)
        hidden.append(argument._replace(name=HIDDEN_PREFIX + name, offset=_SLOT * position))
    return tuple(hidden)


def lay_out(
    specs: Sequence[schema.Argument], convention: Convention, start: int = 0
) -> list[Argument]:
    """Each argument with its offset and its resource, from slot `start` on."""
    counters: dict[str, Iterator[int]] = {"uav": count(DEFAULT_UAV + 1), "hc": count(2)}
    arguments: dict[str | None, Argument] = {}
    offset = start * _SLOT
    for position, spec in enumerate(specs):
        with at("args", position):
            argument = _declared(spec, convention.bits)
            if argument.name in arguments:
                raise MistakeError(f"a second argument called {argument.name}")
        memory, number = None, None
        if argument.kind in ("pointer", "pipe"):
            memory = spec.memory or _memory(argument, convention)
            number = _buffer_id(memory, convention, counters)
        elif argument.kind != "value":
            # Images that are read and images that are written are numbered apart.
            group = f"{argument.kind} {argument.access == 'read_only'}"
            number = next(counters.setdefault(group, count()))
        if spec.offset is not None:
            offset = spec.offset
        if spec.id is not None:
            number = spec.id
        arguments[argument.name] = argument._replace(
            offset=offset, constant_buffer=1, memory=memory, resource_id=number
        )
        offset += _slot_bytes(argument, convention)
    return list(arguments.values())


def with_uav_ids(arguments: list[Argument], ids: Mapping[str, int]) -> list[Argument]:
    """`arguments` with new ids for the pointers that `ids` names."""
    pointers = [argument.name or "" for argument in arguments if argument.memory in UAV_MEMORIES]
    for name in ids:
        if name not in pointers:
            known = listed(pointers) or "none"
            raise MistakeError(f"not a pointer in a UAV; those are: {known}", "uav_ids", name)
    changed = []
    for argument in arguments:
        if argument.name in ids:
            argument = argument._replace(resource_id=ids[argument.name or ""])
        changed.append(argument)
    return changed


def _buffer_id(memory: str, convention: Convention, counters: dict[str, Iterator[int]]) -> int:
    if convention.is_hsail:
        return _HSAIL_BUFFER_ID
    if memory == "hl":
        return 1
    if memory == "hc":
        return next(counters["hc"])
    if convention.is_gcn:
        return next(counters["uav"])
    return DEFAULT_UAV


def _memory(argument: Argument, convention: Convention) -> str:
    if argument.address_space == "local":
        return "l" if convention.is_hsail else "hl"
    if argument.address_space == "constant":
        return "c" if convention.is_gcn else "hc"
    return "uav"


def _slot_bytes(argument: Argument, convention: Convention) -> int:
    if argument.kind == "image":
        return 2 * _SLOT
    if argument.kind != "value":
        return _SLOT
    # AMDIL drivers give a long3 one slot, though it needs two.
    if convention.is_amdil and argument.length == 3 and argument.element in ("i64", "u64"):
        return _SLOT
    # Each lane of a vector takes at least four bytes.
    size = size_of(argument) * max(1, 4 // _BYTES.get(argument.element or "", 4))
    return max(_SLOT, size + -size % _SLOT)


@lru_cache(maxsize=4096)
def _declared(spec: schema.Argument, bits: int) -> Argument:
    match = _DECLARATION.fullmatch(spec.declare.strip().rstrip(",;"))
    if not match:
        raise MistakeError(
            f"{spec.declare[:80]!r} is not a declaration such as 'global const float* in'"
        )
    words = match[1].replace("*", " * ").split()
    keywords = (*_POINTER_SPACES, "private", *_QUALIFIERS, *ACCESSES.values(), "pipe")
    marks = {word.removeprefix("__") for word in words} & {*keywords}
    base = " ".join(word for word in words if word != "*" and word.removeprefix("__") not in marks)
    kind, element, length = _resolve(base, spec.size, bits, keywords)
    argument = Argument(
        match[2],
        base + "*" * words.count("*"),
        kind,
        KIND_SPACES.get(kind),
        qualifiers=tuple(word for word in _QUALIFIERS if word in marks),
        element=element,
        length=length,
    )
    access = spec.access or next((word for word in ACCESSES.values() if word in marks), None)
    if "pipe" in marks:
        return argument._replace(
            kind="pipe",
            type=f"pipe {base}",
            address_space="global",
            access=access or "read_only",
            length=1,
            alignment=256,
        )
    if "*" in words:
        return _pointer(argument._replace(access=access), marks, spec.alignment)
    if base == "void" or (element in ("struct", "union") and length is None):
        raise MistakeError(
            f"{base} has no known size; write {{declare: {spec.declare}, size: BYTES}}"
        )
    if kind == "image":
        return argument._replace(access=access or "read_only")
    return argument


def _pointer(target: Argument, marks: set[str], alignment: int | None) -> Argument:
    """A pointer to `target`. `marks` are the keywords of its declaration."""
    space = next((word for word in _POINTER_SPACES if word in marks), None)
    if space is None or target.kind != "value":
        raise MistakeError("a pointer must be to global, constant or local data")
    usual_access = "read_write"
    if space == "constant" or (space == "global" and "const" in marks):
        usual_access = "read_only"
    usual_alignment = size_of(target) if target.length else 4
    return target._replace(
        kind="pointer",
        address_space=space,
        access=target.access or usual_access,
        length=1,
        alignment=alignment or usual_alignment,
    )


def _resolve(
    base: str, size: int | None, bits: int, keywords: Sequence[str]
) -> tuple[str, str | None, int | None]:
    plain = "uint" if base == "unsigned" else base.replace("unsigned ", "u").replace("signed ", "")
    if plain == "size_t":
        return "value", f"u{bits}", 1
    if plain in _TYPES:
        return _TYPES[plain]
    # Drivers record a union as a struct.
    if base.startswith(("struct ", "union ")) or (base and size is not None):
        return "value", "struct", size
    word = next((word for word in base.split() if word not in _TYPES), base)
    guess = nearest(word, (*_TYPES, *keywords))
    raise MistakeError(
        f"unknown type or keyword {word!r}; the nearest is {guess} (a typedef needs a size)"
    )


def kernarg_layout(arguments: Sequence[Argument], bits: int) -> list[tuple[int, int]]:
    """Each argument's size and alignment in HSA's kernarg segment."""
    places = []
    for argument in arguments:
        size = size_of(argument) if argument.kind == "value" else bits // 8
        alignment = 8 if argument.element == "struct" else size
        places.append((size, alignment))
    return places


def kernarg_bytes(arguments: Sequence[Argument], bits: int) -> int:
    end = 0
    for size, alignment in kernarg_layout(arguments, bits):
        end += -end % alignment + size
    return end
