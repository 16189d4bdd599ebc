"""Text metadata: the lines between `;ARGSTART` and `;ARGEND`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bifconv import text
from bifconv.errors import DamagedError, RefusedError
from bifconv.model.interface import (
    ACCESSES,
    KIND_SPACES,
    MEMORY_SPACES,
    Argument,
    Interface,
    Printf,
    leading_hidden,
)
from bifconv.structs import kernel_header

_PLACE = ("constant_buffer", "offset")
GRAMMAR = {
    "version": ("major", "minor", "revision"),
    "device": ("name",),
    "memory": ("kind", "bytes"),
    "value": ("name", "type", "length", *_PLACE),
    "pointer": (
        *("name", "type", "length", *_PLACE, "memory", "id"),
        *("alignment", "access", "volatile", "restrict"),
    ),
    "image": ("name", "shape", "access", "id", *_PLACE),
    "counter": ("name", "bits", "id", *_PLACE),
    "sema": ("name", "id", *_PLACE),
    "sampler": ("name", "id", "is_literal", "value"),
    "constarg": ("index", "name"),
    "reflection": ("index", "type"),
    "vth": ("type",),
    "limitgroupsize": (),
    **dict.fromkeys(("uniqueid", "uavid", "printfid", "cbid", "privateid"), ("id",)),
    **dict.fromkeys(("lws", "WavesPerSimdHint"), ("number",)),
    **dict.fromkeys(("cws", "wsh", "crs"), ("x", "y", "z")),
    **dict.fromkeys(("error", "warning"), ("text",)),
}
"""The fields of each key. `function`, `intrinsic` and `printf_fmt` have counted lists."""

POINTER_FORMS = (8, 9, 11)
"""Fields in a pointer line: access came with metadata 2:0:88, the qualifiers with 3:1:103."""

_TEXT_FIELDS = {"name", "type", "text", "kind", "memory", "shape", "access"}
_SHORT_ACCESSES = {long: short for short, long in ACCESSES.items()}
_QUALIFIERS = {
    (const, restrict, volatile): ("const",) * const
    + ("restrict",) * restrict
    + ("volatile",) * volatile
    for const in (False, True)
    for restrict in (False, True)
    for volatile in (False, True)
}
_BLOCK = re.compile(rb"^;ARGSTART:.*\n(?:(?!;ARGSTART:|;ARGEND:).*\n)*+;ARGEND:.*", re.MULTILINE)


class TextMetadata(NamedTuple):
    name: str
    """The linkage name."""
    lines: tuple[str, ...]
    """Every line between the first and the last, known or not, in order and without its `;`."""
    interface: Interface
    memory: Mapping[str, int | None]
    """Bytes by kind of memory; None for a mere flag, such as `datareqd`."""

    def entries(self) -> list[tuple[str, Any]]:
        """Each line's key, and its fields by name. Those of an unknown key are a list."""
        return [_entry(line) for line in self.lines if line]


def is_text(data: bytes) -> bool:
    """Whether metadata is text. A binary record starts with its size, which has a zero byte."""
    return 0 not in data[:4]


def decode(data: bytes) -> TextMetadata:  # noqa: C901
    """One block of metadata."""
    block = text.decode(data).removeprefix("\ufeff").replace("\r\n", "\n").strip("\0\r\n ")
    first, *lines = [line.removeprefix(";") for line in block.split("\n")]
    if not first.startswith("ARGSTART:"):
        raise DamagedError("line 1 is not ;ARGSTART")
    if not lines or not lines.pop().startswith("ARGEND:"):
        raise DamagedError("truncated: the last line is not ;ARGEND")

    slots: list[list[Any]] = []
    types: dict[int, str] = {}
    constants: set[int] = set()
    samplers: dict[str, int] = {}
    memory: dict[str, int | None] = {}
    printf = []
    required = None
    for number, line in enumerate(lines, 2):
        key, _, rest = line.partition(":")
        try:
            if key == "reflection":
                index, _, c_type = rest.partition(":")
                types[int(index)] = c_type
            elif key in _SLOT_READERS:
                slots.append(_SLOT_READERS[key](*rest.split(":")))
            elif key == "memory":
                kind, _, size = rest.partition(":")
                memory[kind] = (memory.get(kind) or 0) + int(size) if size else None
            elif key == "constarg":
                constants.add(int(rest.partition(":")[0]))
            elif key == "sampler":
                name, sampler_id, is_literal, *_ = rest.split(":")
                if not int(is_literal):
                    samplers[name] = int(sampler_id)
            elif key == "cws":
                x, y, z = map(int, rest.split(":"))
                required = x, y, z
            elif key == "printf_fmt":
                printf.append(_printf(rest))
        except (ValueError, TypeError, IndexError):
            raise DamagedError(f"line {number} is not a valid ;{key} line: {line[:80]!r}") from None

    arguments = []
    for position, slot in enumerate(slots):
        slot[1] = types.get(position) or None
        slot[5] = _QUALIFIERS[position in constants, slot[5][0], slot[5][1]]
        if samplers and slot[0] in samplers:
            slot[2], slot[11] = "sampler", samplers[slot[0]]
        arguments.append(Argument._make(slot))
    hidden = leading_hidden(arguments)
    sizes = [n for kind in ("hwlocal", "local") if (n := memory.get(kind)) is not None]
    interface = Interface(
        tuple(arguments[hidden:]),
        tuple(arguments[:hidden]),
        sum(sizes) if sizes else None,
        required,
        tuple(printf),
    )
    return TextMetadata(first.partition(":")[2], tuple(lines), interface, memory)


# Each reader takes a line's fields and gives an Argument's, to be completed by later lines.
# Until then, `qualifiers` is the pair (restrict, volatile).
_PLAIN = (False, False)


def _value(name: str, element: str, length: str, buffer: str, offset: str) -> list[Any]:
    space = KIND_SPACES["value"]
    return [
        name, None, "value", space, None, _PLAIN, int(offset),
        element, int(length), int(buffer), None, None, None,
    ]  # fmt: skip


def _pointer(
    name: str,
    element: str,
    length: str,
    buffer: str,
    offset: str,
    memory: str,
    uav: str,
    *rest: str,
) -> list[Any]:
    # Memory `g` has no alignment, so what follows the id is told by its form.
    has_alignment = bool(rest) and rest[0] not in ACCESSES
    access, volatile, restrict = (*rest[has_alignment:], "", "", "")[:3]
    return [
        name, None, "pointer", MEMORY_SPACES.get(memory), ACCESSES.get(access),
        (restrict == "1", volatile == "1"), int(offset), element, int(length), int(buffer),
        memory, int(uav), int(rest[0]) if has_alignment else None,
    ]  # fmt: skip


def _image(name: str, shape: str, access: str, image: str, buffer: str, offset: str) -> list[Any]:
    return [
        name, None, "image", KIND_SPACES["image"], ACCESSES.get(access), _PLAIN, int(offset),
        shape, None, int(buffer), None, int(image), None,
    ]  # fmt: skip


def _counter(name: str, bits: str | None, counter: str, buffer: str, offset: str) -> list[Any]:
    return [
        name, None, "counter" if bits else "semaphore", None, None, _PLAIN, int(offset),
        bits, None, int(buffer), None, int(counter), None,
    ]  # fmt: skip


_SLOT_READERS: dict[str, Any] = {
    "value": _value,
    "pointer": _pointer,
    "image": _image,
    "counter": _counter,
    "sema": lambda name, *rest: _counter(name, None, *rest),
}


def _printf(fields: str) -> Printf:
    number, count, rest = fields.split(":", 2)
    if not 0 <= int(count) < len(rest):
        raise ValueError
    *sizes, length, stored = rest.split(":", int(count) + 1)
    if len(sizes) != int(count):
        raise ValueError
    stored = stored.removesuffix(";")
    # The length counts an escaped line break as one, which tells it from a real backslash.
    if len(text.encode(stored)) != int(length):
        stored = stored.replace("\\n", "\n").replace("\\r", "\r")
    return Printf(int(number), tuple(map(int, sizes)), stored)


def _entry(line: str) -> tuple[str, Any]:
    key, _, rest = line.partition(":")
    if key == "printf_fmt":
        return key, _printf(rest)._asdict()
    values = rest.split(":") if rest else []
    if key in ("function", "intrinsic"):
        return key, {"ids": [_number(value) for value in values[1:]]}
    if key not in GRAMMAR:
        return key, values
    names = GRAMMAR[key]
    if key == "pointer" and len(values) > 7 and values[7] in ACCESSES:
        names = tuple(name for name in names if name != "alignment")
    fields = zip(names, rest.split(":", len(names) - 1), strict=False)
    return key, {name: value if name in _TEXT_FIELDS else _number(value) for name, value in fields}


def _number(field: str) -> int | str:
    return int(field) if field.isascii() and field.isdigit() and len(field) < 21 else field


def encode(name: str, lines: Iterable[str]) -> bytes:
    """The block for the function with linkage name `name`."""
    return text.encode(
        "".join(f";{line}\n" for line in (f"ARGSTART:{name}", *lines, f"ARGEND:{name}"))
    )


def compose(
    interface: Interface,
    preamble: Mapping[str, Any],
    memory: Mapping[str, int | None],
    closing: Sequence[str],
    pointer_form: int = POINTER_FORMS[-1],
) -> list[str]:
    """A kernel's lines, in the order in which drivers write them."""
    arguments = (*interface.hidden_args, *interface.args)
    lines = [_line(key, value) for key, value in preamble.items()]
    lines += [_line("memory", kind, size) for kind, size in memory.items() if size is not None]
    if interface.required_group_size:
        lines.append(_line("cws", *interface.required_group_size))
    for number, sizes, form in interface.printf or ():
        stored = form.replace("\n", "\\n").replace("\r", "\\r") + ";"
        lines.append(
            _line("printf_fmt", number, len(sizes), *sizes, len(text.encode(form)), stored)
        )
    for index, argument in enumerate(arguments):
        lines.append(_argument_line(argument, pointer_form))
        if "const" in argument.qualifiers:
            lines.append(_line("constarg", index, argument.name))
    lines += [_line("memory", kind) for kind, size in memory.items() if size is None]
    lines += [
        _line("sampler", a.name, a.resource_id, 0, 0) for a in arguments if a.kind == "sampler"
    ]
    lines += closing
    return lines + [_line("reflection", n, a.type) for n, a in enumerate(arguments) if a.type]


def _line(*fields: object) -> str:
    return ":".join(map(str, fields))


def _argument_line(argument: Argument, pointer_form: int) -> str:
    name, kind, element, number = (
        argument.name,
        argument.kind,
        argument.element,
        argument.resource_id,
    )
    place = argument.constant_buffer, argument.offset
    access = _SHORT_ACCESSES.get(argument.access or "", "RW")
    if kind == "value":
        return _line("value", name, element, argument.length, *place)
    if kind == "sampler":
        return _line("value", name, "u32", 1, *place)
    if kind == "image":
        return _line("image", name, element, access, number, *place)
    if kind == "counter":
        return _line("counter", name, element, number, *place)
    if kind == "semaphore":
        return _line("sema", name, number, *place)
    if kind != "pointer":
        raise RefusedError(f"argument {name} is a {kind}, which text metadata has no line for")
    flags = [int(qualifier in argument.qualifiers) for qualifier in ("volatile", "restrict")]
    fields = [name, element, 1, *place, argument.memory, number, argument.alignment, access, *flags]
    del fields[pointer_form:]
    if argument.memory == "g":
        del fields[7]
    return _line("pointer", *fields)


def blocks_in(il: bytes) -> list[bytes]:
    """The metadata of each function in IL text."""
    return _BLOCK.findall(il)


def derive_header(blocks: Iterable[TextMetadata]) -> kernel_header.KernelHeader:
    """The header for a kernel made of these functions: their sizes summed, their flags joined."""
    sizes = dict.fromkeys(("private", "local", "region", "hwprivate", "hwlocal", "hwregion"), 0)
    flags = 0
    for block in blocks:
        for kind, size in block.memory.items():
            # Drivers since 2013 count private memory kept in a UAV under both private sizes.
            for counted in ("private", "hwprivate") if kind == "uavprivate" else (kind,):
                if counted in sizes:
                    sizes[counted] += size or 0
        flags |= kernel_header.ADDRESSES_64 * ("64bitABI" in block.memory)
        flags |= kernel_header.PRINTF * bool(block.interface.printf)
        flags |= kernel_header.LIMIT_WORK_GROUP * ("limitgroupsize" in block.lines)
    fields = {f"{kind.replace('hw', 'hw_')}_size": size for kind, size in sizes.items()}
    return kernel_header.KernelHeader(flags=flags)._replace(**fields)  # type: ignore[arg-type]
