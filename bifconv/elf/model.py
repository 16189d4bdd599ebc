"""An ELF file in memory. File offsets are computed when it is written."""

from collections.abc import Sequence
from typing import NamedTuple

from bifconv.elf.body import LARGE, Body, Chunk
from bifconv.structs.elf import (
    SHT_NULL,
    SHT_PROGBITS,
    SHT_SYMTAB,
    STT_NOTYPE,
    ElfHeader,
    ProgramHeader,
)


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
        return f"<Section {self.name!r}, {self.size or self.unstored_size:,} bytes>"

    @property
    def size(self) -> int:
        """`len(data)`, without copying a large section."""
        return len(self.data)

    @property
    def chunks(self) -> Sequence[Chunk]:
        """`data` in pieces, without copying a large section."""
        return (self.data,)

    def view(self, start: int, end: int) -> Chunk:
        """`data[start:end]`, without copying a large section."""
        return self.data[start:end]

    def with_chunks(self, chunks: Sequence[Chunk]) -> "Section":
        """This section with other bytes."""
        if sum(map(len, chunks)) < LARGE:
            return self._replace(data=b"".join(chunks))
        return LargeSection._make(self._replace(data=Body(chunks)))  # type: ignore[arg-type]


class LargeSection(Section):
    """A section whose `data` field may hold a `Body`. Reading `data` still gives bytes."""

    __slots__ = ()

    @property
    def _body(self) -> Body:
        stored: bytes | Body = super().data
        return stored if isinstance(stored, Body) else Body([stored])

    @property
    def data(self) -> bytes:
        return self._body.joined

    @property
    def size(self) -> int:
        return len(self._body)

    @property
    def chunks(self) -> Sequence[Chunk]:
        return self._body.chunks

    def view(self, start: int, end: int) -> Chunk:
        views = list(self._body.between(start, end))
        return views[0] if len(views) == 1 else b"".join(views)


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
        return Symbol(name, self.value, self.size, self.info, self.other, self.section)

    def covering(self, value: int, size: int) -> "Symbol":
        """The same symbol over other bytes of its section."""
        return Symbol(self.name, value, size, self.info, self.other, self.section)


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

    def size_of(self, name: str) -> int:
        """How many bytes the first section called `name` has; 0 if there is none."""
        index = self.find(name)
        return 0 if index is None else self.sections[index].size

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
        view = self.view(symbol, base)
        return None if view is None else bytes(view)

    def view(self, symbol: Symbol, base: int = 0) -> Chunk | None:
        """`payload`, without copying from a large section."""
        if not symbol.size:
            return b""
        start = symbol.value - base
        if symbol.section >= len(self.sections) or start < 0:
            return None
        view = self.sections[symbol.section].view(start, start + symbol.size)
        return view if len(view) == symbol.size else None
