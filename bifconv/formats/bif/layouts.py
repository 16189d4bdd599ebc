"""The four versions' layouts, from `schemas/bif-*.yaml`."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from bifconv.elf.model import Section, Symbol
from bifconv.errors import UsageError
from bifconv.model.names import hsail_name
from bifconv.structs import elf
from bifconv.text import fold
from bifconv.yaml_reader import read_schema

VERSIONS = ("2.0", "2.1", "3.0", "3.1")
FAMILIES = ("amdil", "cpu", "hsail")

_SECTION_FLAGS = {".rodata": elf.SHF_ALLOC, ".text": elf.SHF_ALLOC | elf.SHF_EXECINSTR}
_SECTION_ALIGNMENTS = {".brig": 4}


class Row(NamedTuple):
    """Where one version keeps one part."""

    part: str
    section: str
    prefix: str | None
    """The symbol's name up to its owner's; None if the part is the whole section."""
    scope: str
    """Who owns the part: kernel, function, number, unit or program."""
    suffix: str
    runtime: bool
    holds: tuple[str, ...]
    file: str | None

    @property
    def kind(self) -> str:
        """What `info` counts the part as: source, ir, il, code, ..."""
        return self.holds[0]

    def names(self, symbol: str) -> bool:
        """Whether a symbol of this part has this row's name, and not another version's."""
        if self.prefix is None:
            return False
        return symbol.startswith(self.prefix) and symbol.endswith(self.suffix)

    def symbol(self, owner: str, family: str) -> str:
        """The name of the symbol that holds `owner`'s part."""
        if family == "hsail" and self.scope == "kernel":
            owner = hsail_name(owner)
        return f"{self.prefix}{owner}{self.suffix}"


def _row(entry: dict[str, Any]) -> Row:
    prefix, _, rest = entry.get("symbol", "").partition("{")
    scope, _, suffix = rest.partition("}")
    return Row(
        entry["part"],
        entry["section"],
        prefix or None,
        scope or "program",
        suffix,
        entry.get("runtime", False),
        tuple(entry.get("holds", ["other"])),
        entry.get("file"),
    )


def _read_layouts() -> dict[tuple[str, str], dict[str, Row]]:
    layouts: dict[tuple[str, str], dict[str, Row]] = {}
    for version in VERSIONS:
        table = read_schema(f"bif-{version}.yaml")
        for family in FAMILIES:
            rows = [
                _row(entry) for entry in table["parts"] if family in entry.get("families", FAMILIES)
            ]
            inherited = layouts.get((table.get("extends"), family), {})
            layouts[version, family] = inherited | {row.part: row for row in rows}
    return layouts


LAYOUTS: Mapping[tuple[str, str], Mapping[str, Row]] = {
    key: MappingProxyType(rows) for key, rows in _read_layouts().items()
}
"""Each part's row, by version and family."""
ROWS = {
    family: tuple(dict.fromkeys(r for v in VERSIONS for r in LAYOUTS[v, family].values()))
    for family in FAMILIES
}
"""The rows of every version, by family. A file may use another version's name for a part."""
PARTS = {family: {row.part: row for row in rows} for family, rows in ROWS.items()}
"""A row for each part, by family, for the columns that all versions agree on."""

SUFFIXES = {
    "kernel": "image",
    "fmetadata": "function_metadata",
    "amdil": "il",
    "global": "constants",
}
"""The parts whose 2.x symbols end in another word than the part's name."""


def part_name(word: str, family: str = "amdil") -> str:
    """The part that a person means by its name, or by the last word of its 2.x symbol."""
    word = word.strip().lower().replace("-", "_")
    if (word, family) == ("kernel", "cpu"):
        return "entry"
    return SUFFIXES.get(word, word)


def kernel_parts(version: str, family: str) -> list[str]:
    """The parts that a kernel can own."""
    return [r.part for r in LAYOUTS[version, family].values() if r.scope in ("kernel", "unit")]


def parse_version(text: object) -> str:
    """The version that a person means by `3.1`, `31`, `bif3.1`, `BIF 3.1` or `v3.1`."""
    digits = fold(str(text)).removeprefix("bif").removeprefix("v").replace(".", "").replace(",", "")
    version = ".".join(digits)
    if version not in VERSIONS:
        raise UsageError(f"unknown BIF version {str(text)!r}; choose one of {', '.join(VERSIONS)}")
    return version


def is_3x(version: str) -> bool:
    return version >= "3"


def new_section(name: str, data: bytes = b"") -> Section:
    """A section with the flags and alignment that a driver gives one of this name."""
    flags, align = _SECTION_FLAGS.get(name, 0), _SECTION_ALIGNMENTS.get(name, 1)
    return Section(name, data, flags=flags, align=align)


def symbol_type(section: str) -> int:
    """The type that a driver gives the symbols of a section."""
    return elf.STT_FUNC if section == ".text" else elf.STT_OBJECT


def new_symbol(name: str, section_name: str, section: int, value: int = 0, size: int = 0) -> Symbol:
    """A symbol as a driver would make it."""
    return Symbol(name, value, size, info=symbol_type(section_name), section=section)
