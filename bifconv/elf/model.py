"""The picture. Offsets are not in it: the writer derives them from each piece's `Place`."""

from typing import NamedTuple

from bifconv.structs.elf import (
    SHT_NULL,
    SHT_PROGBITS,
    SHT_SYMTAB,
    STT_NOTYPE,
    ElfHeader,
    ProgramHeader,
)
from bifconv.structs.record import new


class Place(NamedTuple):
    """How a section's body, or a header table, departs from the way AMD's drivers place it."""

    rank: int = 0
    """Pieces are written by rank; within one, program headers, bodies, section headers."""
    gap: bytes = b""
    """Bytes before the piece that belong to nothing, beyond plain alignment."""
    aligned: bool = True
    pinned: int | None = None
    """The offset of a piece that lies inside another, and so brings no bytes of its own."""


USUAL = Place()


class Section(NamedTuple):
    """A section's name, bytes and header fields."""

    name: str
    data: bytes = b""
    type: int = SHT_PROGBITS
    flags: int = 0
    address: int = 0
    link: int = 0
    info: int = 0
    align: int = 1
    entry_size: int = 0
    unstored_size: int = 0
    """sh_size of a section that has no bytes in the file."""
    place: Place = USUAL
    name_offsets: tuple[int, ...] = ()
    """For a string table: where each name that it supplies starts in `data`."""

    def __repr__(self) -> str:
        return f"<Section {self.name!r}, {len(self.data) or self.unstored_size:,} bytes>"


NULL_SECTION = Section("", type=SHT_NULL, align=0)


class Symbol(NamedTuple):
    """A symbol. `section` is an index, which real files do not always keep in range."""

    name: str
    value: int = 0
    size: int = 0
    info: int = STT_NOTYPE
    other: int = 0
    section: int = 0

    @property
    def type(self) -> int:
        return self.info & 0xF

    @property
    def binding(self) -> int:
        return self.info >> 4

    def renamed(self, name: str) -> "Symbol":
        """The same bytes under another name."""
        return new(Symbol, (name, *self[1:]))


class Segment(NamedTuple):
    """A program header, tied to the sections that it covers so that it moves with them."""

    header: ProgramHeader
    first: int | None = None
    """If set, p_offset counts from this section's start."""
    last: int | None = None
    """If set, p_filesz and p_memsz count from this section's end."""


class Elf(NamedTuple):
    """A whole file. The writer remakes the header's counts, the names and the symbol table."""

    header: ElfHeader
    sections: tuple[Section, ...] = ()
    symbols: tuple[Symbol, ...] = ()
    segments: tuple[Segment, ...] = ()
    segment_table: Place = USUAL
    section_table: Place = USUAL
    tail: bytes = b""

    def __repr__(self) -> str:
        return (
            f"<Elf{self.header.bits}, {len(self.sections)} sections, {len(self.symbols)} symbols>"
        )

    def find(self, name: str) -> int | None:
        """The index of the first section called `name`."""
        for index, section in enumerate(self.sections):
            if section.name == name:
                return index
        return None

    def contents(self, name: str) -> bytes | None:
        """The bytes of the first section called `name`."""
        index = self.find(name)
        return None if index is None else self.sections[index].data

    def symbol_table(self) -> int | None:
        """The index of the section that `symbols` come from."""
        for index, section in enumerate(self.sections):
            if section.type == SHT_SYMTAB:
                return index
        return None

    def tables(self) -> set[int]:
        """The sections that hold structure and no content: null, names and symbols."""
        symbol_table = self.symbol_table()
        if symbol_table is None:
            return {0, self.header.e_shstrndx}
        return {0, self.header.e_shstrndx, symbol_table, self.sections[symbol_table].link}

    def payload(self, symbol: Symbol, base: int = 0) -> bytes | None:
        """The bytes that `symbol` covers, or None if they are not all there.

        `base` is the value that stands for the section's first byte.
        """
        _, value, size, _, _, index = symbol
        if not size:
            return b""
        if index >= len(self.sections) or value < base:
            return None
        data = self.sections[index].data
        return (
            data[value - base : value - base + size] if value - base + size <= len(data) else None
        )
