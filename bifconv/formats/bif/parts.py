"""A BIF's ELF file, seen as parts: the things that its symbols and sections hold."""

from collections.abc import Iterator

from bifconv.elf.body import Chunk
from bifconv.elf.model import Elf
from bifconv.formats.bif.layouts import LAYOUTS
from bifconv.formats.bif.symbols import Classification, Key

_PORTABLE = ("llvmir", "spir", "spirv", "brig", "brig_code", "debug_il")
_PROGRAM_SECTIONS = (".text", ".amdil", ".cg")


class Parts:
    """Finds the bytes of each part. It decodes none of them."""

    def __init__(self, elf: Elf, symbols: Classification, version: str, family: str) -> None:
        self.elf = elf
        self.symbols = symbols
        self.version = version
        self.layout = LAYOUTS[version, family]
        self.indexes = symbols.indexes

    def view(self, part: str, owner: str = "") -> Chunk | None:
        """A part's bytes, without copying a large one. None if they are not all there."""
        if indexes := self.indexes.get((part, owner)):
            return self.elf.view(self.elf.symbols[indexes[0]])
        row = self.layout.get(part)
        if row is None or row.prefix or owner:
            return None
        index = self.elf.find(row.section)
        if index is None:
            return None
        section = self.elf.sections[index]
        return section.view(0, section.size)

    def get(self, part: str, owner: str = "") -> bytes | None:
        """A part's bytes."""
        view = self.view(part, owner)
        return None if view is None else bytes(view)

    def has(self, part: str, owner: str = "") -> bool:
        """Whether a part is present and not empty."""
        return self.size(part, owner) > 0

    def size(self, part: str, owner: str = "") -> int:
        """A part's length. It is 0 if its bytes are not all there."""
        sections = self.elf.sections
        if indexes := self.indexes.get((part, owner)):
            symbol = self.elf.symbols[indexes[0]]
            room = sections[symbol.section].size if symbol.section < len(sections) else 0
            return symbol.size if symbol.value + symbol.size <= room else 0
        return len(self.view(part, owner) or b"")

    def __iter__(self) -> Iterator[Key]:
        """Every part that has a symbol or a section."""
        yield from self.indexes
        for row in self.layout.values():
            is_section = row.prefix is None and (row.part, "") not in self.indexes
            if is_section and self.elf.find(row.section) is not None:
                yield row.part, ""

    def owners(self, wanted: str) -> list[str]:
        """Who has a symbol for a part."""
        return [owner for part, owner in self.indexes if part == wanted]

    def by_owner(self, part: str) -> dict[str, bytes]:
        """The bytes of a part, for each owner that has them."""
        found = {owner: self.get(part, owner) for owner in self.owners(part)}
        return {owner: payload for owner, payload in found.items() if payload is not None}

    @property
    def has_portable_program(self) -> bool:
        """Whether the whole program is here in a form that a driver can compile for any chip."""
        return any(map(self.has, _PORTABLE))

    @property
    def has_any_program(self) -> bool:
        """Whether there is code, IL or IR at all, even under no symbol."""
        return self.has_portable_program or any(map(self.elf.size_of, _PROGRAM_SECTIONS))
