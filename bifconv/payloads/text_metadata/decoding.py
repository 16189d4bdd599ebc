"""Reads a block of text metadata."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from bifconv import text
from bifconv.errors import DamagedError
from bifconv.model.interface import (
    ACCESSES,
    KIND_SPACES,
    MEMORY_SPACES,
    Argument,
    Interface,
    Printf,
    leading_hidden,
)
from bifconv.payloads.text_metadata.grammar import parse_line, parse_printf
from bifconv.structs import kernel_header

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
        return [parse_line(line) for line in self.lines if line]


def is_text(data: bytes) -> bool:
    """Whether metadata is text. A binary record starts with its size, which has a zero byte."""
    return 0 not in data[:4]


def blocks_in(il: bytes) -> list[bytes]:
    """The metadata of each function in IL text."""
    return _BLOCK.findall(il)


def block_of(name: str, il: bytes) -> bytes | None:
    """The metadata in IL text of the function with linkage name `name`."""
    start = text.encode(f";ARGSTART:{name}")
    for block in blocks_in(il):
        first_line, _, _ = block.partition(b"\n")
        if first_line.rstrip() == start:
            return block
    return None


def decode(data: bytes) -> TextMetadata:
    """One block of metadata."""
    block = text.decode(data).removeprefix("\ufeff").replace("\r\n", "\n").strip("\0\r\n ")
    first, *lines = [line.removeprefix(";") for line in block.split("\n")]
    if not first.startswith("ARGSTART:"):
        raise DamagedError("line 1 is not ;ARGSTART")
    if not lines or not lines.pop().startswith("ARGEND:"):
        raise DamagedError("truncated: the last line is not ;ARGEND")

    facts = _Facts()
    for number, line in enumerate(lines, 2):
        key, _, rest = line.partition(":")
        try:
            facts.add(key, rest)
        except (ValueError, TypeError, IndexError):
            raise DamagedError(f"line {number} is not a valid ;{key} line: {line[:80]!r}") from None
    name = first.removeprefix("ARGSTART:")
    return TextMetadata(name, tuple(lines), facts.interface(), facts.memory)


class _Facts:
    """What the lines of a block say. An argument's own line is completed by later ones."""

    def __init__(self) -> None:
        self.arguments: list[Argument] = []
        self.c_types: dict[int, str] = {}
        self.const_positions: set[int] = set()
        self.sampler_ids: dict[str | None, int] = {}
        self.memory: dict[str, int | None] = {}
        self.printf: list[Printf] = []
        self.required_group_size: tuple[int, int, int] | None = None

    def add(self, key: str, rest: str) -> None:
        """Take in one line."""
        if key == "reflection":
            position, _, c_type = rest.partition(":")
            self.c_types[int(position)] = c_type
        elif key in _ARGUMENT_READERS:
            self.arguments.append(_ARGUMENT_READERS[key](*rest.split(":")))
        elif key == "memory":
            kind, _, size = rest.partition(":")
            self.memory[kind] = (self.memory.get(kind) or 0) + int(size) if size else None
        elif key == "constarg":
            position, _, _name = rest.partition(":")
            self.const_positions.add(int(position))
        elif key == "sampler":
            name, sampler_id, is_literal, *_value = rest.split(":")
            if not int(is_literal):
                self.sampler_ids[name] = int(sampler_id)
        elif key == "cws":
            x, y, z = map(int, rest.split(":"))
            self.required_group_size = x, y, z
        elif key == "printf_fmt":
            self.printf.append(parse_printf(rest))

    def interface(self) -> Interface:
        """The arguments and attributes in common terms."""
        arguments = [self._completed(*numbered) for numbered in enumerate(self.arguments)]
        hidden = leading_hidden(arguments)
        sizes = [n for kind in ("hwlocal", "local") if (n := self.memory.get(kind)) is not None]
        return Interface(
            tuple(arguments[hidden:]),
            tuple(arguments[:hidden]),
            sum(sizes) if sizes else None,
            self.required_group_size,
            tuple(self.printf),
        )

    def _completed(self, position: int, argument: Argument) -> Argument:
        qualifiers = argument.qualifiers
        if position in self.const_positions:
            qualifiers = ("const", *qualifiers)
        if argument.name in self.sampler_ids:
            sampler_id = self.sampler_ids[argument.name]
            argument = argument._replace(kind="sampler", resource_id=sampler_id)
        return argument._replace(type=self.c_types.get(position) or None, qualifiers=qualifiers)


def _value(name: str, element: str, length: str, buffer: str, offset: str) -> Argument:
    return Argument(
        name,
        type=None,
        kind="value",
        address_space=KIND_SPACES["value"],
        offset=int(offset),
        element=element,
        length=int(length),
        constant_buffer=int(buffer),
    )


def _pointer(
    name: str,
    element: str,
    length: str,
    buffer: str,
    offset: str,
    memory: str,
    uav: str,
    *rest: str,
) -> Argument:
    # Memory `g` has no alignment, so what follows the id is told by its form.
    alignment = None
    if rest and rest[0] not in ACCESSES:
        alignment, rest = int(rest[0]), rest[1:]
    later = dict(zip(("access", "volatile", "restrict"), rest, strict=False))
    return Argument(
        name,
        type=None,
        kind="pointer",
        address_space=MEMORY_SPACES.get(memory),
        access=ACCESSES.get(later.get("access", "")),
        qualifiers=tuple([word for word in ("restrict", "volatile") if later.get(word) == "1"]),
        offset=int(offset),
        element=element,
        length=int(length),
        constant_buffer=int(buffer),
        memory=memory,
        resource_id=int(uav),
        alignment=alignment,
    )


def _image(name: str, shape: str, access: str, image: str, buffer: str, offset: str) -> Argument:
    return Argument(
        name,
        type=None,
        kind="image",
        address_space=KIND_SPACES["image"],
        access=ACCESSES.get(access),
        offset=int(offset),
        element=shape,
        constant_buffer=int(buffer),
        resource_id=int(image),
    )


def _counter(name: str, bits: str | None, counter: str, buffer: str, offset: str) -> Argument:
    return Argument(
        name,
        type=None,
        kind="counter" if bits else "semaphore",
        offset=int(offset),
        element=bits,
        constant_buffer=int(buffer),
        resource_id=int(counter),
    )


def _semaphore(name: str, semaphore: str, buffer: str, offset: str) -> Argument:
    return _counter(name, None, semaphore, buffer, offset)


_ARGUMENT_READERS: dict[str, Callable[..., Argument]] = {
    "value": _value,
    "pointer": _pointer,
    "image": _image,
    "counter": _counter,
    "sema": _semaphore,
}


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
        if "64bitABI" in block.memory:
            flags |= kernel_header.ADDRESSES_64
        if block.interface.printf:
            flags |= kernel_header.PRINTF
        if "limitgroupsize" in block.lines:
            flags |= kernel_header.LIMIT_WORK_GROUP
    return kernel_header.KernelHeader(
        private_size=sizes["private"],
        local_size=sizes["local"],
        region_size=sizes["region"],
        hw_private_size=sizes["hwprivate"],
        hw_local_size=sizes["hwlocal"],
        hw_region_size=sizes["hwregion"],
        flags=flags,
    )
