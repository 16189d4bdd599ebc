"""A code object's variables, relocations, and sampler and image initialisers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bifconv.elf.model import Elf, Symbol
from bifconv.elf.relocations import read_relocations
from bifconv.errors import DamagedError
from bifconv.structs import elf, hsa

_STT_DECLARATION = 5
_CONST = 0x10
_RELOCATION_NAMES_1 = dict(enumerate(("LOW32", "HIGH32", "ABS64", "SAMPLER", "IMAGE"), 1))
_RELOCATION_NAMES = {
    **dict(enumerate(("ABS32_LO", "ABS32_HI", "ABS64", "REL32", "REL64", "ABS32", "GOTPCREL"), 1)),
    **dict(enumerate(("GOTPCREL32_LO", "GOTPCREL32_HI", "REL32_LO", "REL32_HI"), 8)),
    13: "RELATIVE64",
    14: "REL16",
}


class Definition(NamedTuple):
    """A kernel's or a variable's symbol."""

    name: str
    kind: str
    """kernel, variable or declaration."""
    section: str | None
    segment: str | None
    """code, global_program, global_agent or readonly_agent."""
    linkage: str
    """program (visible to other code objects) or module."""
    offset: int
    size: int
    is_const: bool


class Patch(NamedTuple):
    """A relocation."""

    section: str | None
    offset: int
    type: str
    symbol: str | None
    addend: int | None


class Initialiser(NamedTuple):
    """The sampler or image whose handle the loader stores at `offset` in `section`."""

    kind: str
    section: str | None
    offset: int
    fields: dict[str, Any]


def base_of(image: Elf, symbol: Symbol) -> int:
    """The value that stands for the start of a symbol's section: its address once linked."""
    if image.header.e_type == elf.ET_REL or symbol.section >= len(image.sections):
        return 0
    return image.sections[symbol.section].address


def _section_name(image: Elf, index: int) -> str | None:
    return image.sections[index].name if 0 < index < len(image.sections) else None


def definitions(
    image: Elf, symbols: Sequence[Symbol], kernels: Sequence[Symbol]
) -> list[Definition]:
    """The kernels' and the variables' symbols."""
    found, is_kernel = [], set(kernels)
    for symbol in symbols:
        if symbol in is_kernel:
            kind = "kernel"
        elif symbol.type == _STT_DECLARATION or (symbol.name and not symbol.section):
            kind = "declaration"
        elif symbol.type == elf.STT_OBJECT:
            kind = "variable"
        else:
            continue
        segment = "code" if kind == "kernel" else _segment(image, symbol)
        found.append(
            Definition(
                symbol.name,
                kind,
                _section_name(image, symbol.section),
                segment,
                "program" if symbol.binding else "module",
                symbol.value - base_of(image, symbol),
                symbol.size,
                segment == "readonly_agent" or bool(symbol.other & _CONST),
            )
        )
    return found


def _segment(image: Elf, symbol: Symbol) -> str | None:
    if not 0 < symbol.section < len(image.sections):
        return (None, *hsa.SEGMENTS)[symbol.other >> 2 & 3]
    return segment_of(image.sections[symbol.section].flags)


def segment_of(flags: int) -> str:
    """The segment of a section with these flags."""
    if flags & (hsa.SHF_CODE | elf.SHF_EXECINSTR):
        return "code"
    if flags & hsa.SHF_READONLY or not flags & (hsa.SHF_GLOBAL | elf.SHF_WRITE):
        return "readonly_agent"
    is_program = flags & hsa.SHF_GLOBAL and not flags & hsa.SHF_AGENT
    return "global_program" if is_program else "global_agent"


def patches(image: Elf, dynamic: Sequence[Symbol], version: int) -> list[Patch]:
    """The relocations. A finalizer numbers their types differently from LLVM."""
    found, symbol_table = [], image.symbol_table()
    for section, offset, kind, number, addend, table in read_relocations(image):
        symbols = image.symbols if table == symbol_table else dynamic
        if number >= max(len(symbols), 1):
            raise DamagedError(f"a relocation names symbol {number} of {len(symbols)}")
        symbol = symbols[number] if symbols else Symbol("")
        is_finalizers = version == 1 or symbol.type == hsa.STT_INITIALISER
        name = (_RELOCATION_NAMES_1 if is_finalizers else _RELOCATION_NAMES).get(kind, str(kind))
        found.append(
            Patch(_section_name(image, section), offset, name, symbol.name or None, addend)
        )
    return found


def initialisers(image: Elf) -> list[Initialiser]:
    """The samplers and images that a code object asks the loader to create."""
    found = []
    for section, offset, kind, number, addend, _ in read_relocations(image):
        symbol = image.symbols[number] if number < len(image.symbols) else Symbol("")
        if kind not in (hsa.R_SAMPLER, hsa.R_IMAGE) or symbol.type != hsa.STT_INITIALISER:
            continue
        if max(symbol.section, section) >= len(image.sections):
            raise DamagedError(f"the initialiser of symbol {number} is in no section")
        offset -= base_of(image, Symbol("", section=section))
        record = hsa.SAMPLER_DESCRIPTOR if kind == hsa.R_SAMPLER else hsa.IMAGE_DESCRIPTOR
        stored = record.parse(image.sections[symbol.section].data, symbol.value + (addend or 0))
        fields: dict[str, Any] = {}
        for name, value in stored._asdict().items():
            words = hsa.INITIALISER_ENUMS.get(name, ())
            if name == "kind" and kind == hsa.R_IMAGE:
                fields["access"] = hsa.IMAGE_ACCESSES.get(value, value)
            elif name not in ("size", "kind", "reserved"):
                fields[name] = words[value] if value < len(words) else value
        what = "sampler" if kind == hsa.R_SAMPLER else "image"
        found.append(Initialiser(what, _section_name(image, section), offset, fields))
    return found
