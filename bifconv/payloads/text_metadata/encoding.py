"""Writes a block of text metadata."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bifconv import text
from bifconv.errors import RefusedError
from bifconv.model.interface import ACCESSES, Argument, Interface, Printf
from bifconv.payloads.text_metadata.grammar import GRAMMAR, POINTER_FORMS

_SHORT_ACCESSES = {long: short for short, long in ACCESSES.items()}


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
    lines += map(_printf_line, interface.printf or ())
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


def _printf_line(printf: Printf) -> str:
    number, sizes, form = printf
    stored = form.replace("\n", "\\n").replace("\r", "\\r") + ";"
    return _line("printf_fmt", number, len(sizes), *sizes, len(text.encode(form)), stored)


def _argument_line(argument: Argument, pointer_form: int) -> str:
    name, kind = argument.name, argument.kind
    element, number = argument.element, argument.resource_id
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
        del fields[GRAMMAR["pointer"].index("alignment")]
    return _line("pointer", *fields)
