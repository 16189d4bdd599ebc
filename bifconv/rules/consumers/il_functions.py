"""The functions in AMDIL text, and the header that the runtime derives from their metadata.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614, in rocclr/runtime/device/gpu:
gpuprogram.cpp (findAllILFuncs) and gpubinary.cpp (loadKernels).
"""

import re
from collections.abc import Iterable
from functools import cached_property

from bifconv import text
from bifconv.elf.model import Elf, Symbol
from bifconv.errors import Context
from bifconv.model.names import linkage_name, source_name
from bifconv.payloads import text_metadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs.kernel_header import KernelHeader

# A function or a macro has its name in a comment on its first line, and again in its metadata.
_NAME = re.compile(rb"^[ \t]*+(?:(?:func |mdef\()[^;\n]*+;[ \t]*+|;ARGSTART:)(\S+)", re.MULTILINE)


def named_in(il: bytes) -> list[str]:
    """The linkage names of the functions in IL text."""
    return [text.decode(name) for name in dict.fromkeys(_NAME.findall(il))]


def kernels_in(il: bytes) -> list[str]:
    """The source names of the kernels in IL text."""
    names = {name: source_name("&" + name) for name in named_in(il)}
    return [kernel for name, kernel in names.items() if linkage_name(kernel) == name]


class Functions:
    """The metadata symbols of a file, by linkage name. Each is decoded on first use."""

    def __init__(self, elf: Elf, symbols: dict[str, Symbol]) -> None:
        self._elf = elf
        self._symbols = symbols
        self._decoded: dict[str, TextMetadata] = {}

    def _metadata(self, name: str) -> TextMetadata | None:
        if name not in self._decoded:
            payload = self._elf.payload(self._symbols[name]) if name in self._symbols else None
            if not payload:
                return None
            with Context(place=f"the metadata of {name}"):
                self._decoded[name] = text_metadata.decode(payload)
        return self._decoded[name]

    def header(self, names: Iterable[str]) -> KernelHeader:
        """The header of a kernel made of these functions. Metadata in the IL does not count."""
        return text_metadata.derive_header(filter(None, map(self._metadata, names)))

    def reached_from(self, name: str) -> list[str]:
        """A function, and those that it calls directly or through others."""
        reached, seen = [name], {name}
        for caller in reached:
            for _count, *numbers in self._fields(caller, "function"):
                callees = {self._by_id[number] for number in numbers if number in self._by_id}
                reached += callees - seen
                seen |= callees
        return reached

    @cached_property
    def _by_id(self) -> dict[str, str]:
        return {
            number: name for name in self._symbols for number, *_ in self._fields(name, "uniqueid")
        }

    def _fields(self, name: str, key: str) -> list[list[str]]:
        """The fields of each line with this key."""
        metadata = self._metadata(name)
        lines = metadata.lines if metadata else ()
        return [line.split(":")[1:] for line in lines if line.startswith(key + ":")]
