"""Changes to a picture: payloads that move, grow or go, and everything that must follow."""

from collections import defaultdict

from bifconv.elf.model import Elf, Place, Section, Segment, Symbol
from bifconv.elf.spans import Span, inside_any, subtract
from bifconv.errors import DamagedError
from bifconv.structs.elf import SHF_INFO_LINK, SHT_REL, SHT_RELA
from bifconv.structs.record import new

# Above every st_shndx, so that a new section is never mistaken for an index out of range.
_FIRST_NEW_SECTION = 0x10000
_INSERT, _STAY, _CUT = range(3)

_Incoming = tuple[bytes, Span | None, object]
"""A payload, the bytes of its section that it replaces, and what it shares with its aliases."""


class ElfEditor:
    """Collects changes to `elf`, then `finish` applies them at once.

    Sections and symbols keep their numbers until then, whatever is added or removed. Bytes that
    no symbol covers stay in their section, in their order.
    """

    def __init__(self, elf: Elf) -> None:
        for index, section in enumerate(elf.sections):
            if section.place.pinned is not None and section.data:
                raise DamagedError(f"section {index} ({section.name}) overlaps another")
        if elf.section_table.pinned is not None or elf.segment_table.pinned is not None:
            raise DamagedError("a header table overlaps a section")
        self.original = elf
        self.header = elf.header
        self.sections = dict(enumerate(elf.sections))
        self.symbols = dict(enumerate(elf.symbols))
        self.section_order = list(self.sections)
        self.symbol_order = list(self.symbols)
        self.repacked: set[int] = set()
        """Sections whose bytes have changed."""
        self._incoming: dict[int, _Incoming] = {}
        self._vacated: dict[int, list[Span]] = defaultdict(list)
        self._aliases: list[tuple[str, int]] = []
        self._next_section = _FIRST_NEW_SECTION

    def find(self, name: str) -> int | None:
        """The first section called `name`."""
        for number in self.section_order:
            if self.sections[number].name == name:
                return number
        return None

    def add_section(self, section: Section, before: int | None = None) -> int:
        """Add a section, by default last."""
        number, self._next_section = self._next_section, self._next_section + 1
        self.sections[number] = section
        _insert(self.section_order, number, before)
        return number

    def set_section(self, number: int, data: bytes) -> None:
        """Replace all the bytes of a section."""
        old = self.sections[number]
        self.sections[number] = new(Section, (old[0], data, *old[2:]))
        self._vacated.pop(number, None)
        self.repacked.add(number)

    def remove_section(self, number: int) -> None:
        """Remove a section and the symbols in it."""
        if number in self.original.tables():
            name = self.sections[number].name
            raise DamagedError(f"section {name} is also the table of names or symbols")
        for symbol in self.symbols_in(number):
            del self.symbols[symbol]
        self.section_order.remove(number)
        del self.sections[number]
        self.repacked.add(number)

    def take_place(self, number: int, of: int) -> None:
        """Put a section where another is, in the table and in the file, and remove that one."""
        self.section_order.remove(number)
        _insert(self.section_order, number, of)
        old = self.sections[of]
        self.sections[number] = self.sections[number]._replace(place=old.place, align=old.align)
        self.remove_section(of)

    def symbols_in(self, section: int) -> list[int]:
        """The symbols that now belong to a section."""
        return [number for number, symbol in self.symbols.items() if symbol.section == section]

    def is_vacant(self, section: int) -> bool:
        """Whether a section will end up with no symbol and no byte."""
        if self.symbols_in(section):
            return False
        return not subtract([(0, len(self.sections[section].data))], self._vacated.get(section, ()))

    def add_symbol(self, symbol: Symbol, payload: bytes | None, before: int | None = None) -> int:
        """Add a symbol, by default last. Without a payload it covers bytes that are there."""
        number = len(self.symbol_order)
        self.symbols[number] = symbol
        _insert(self.symbol_order, number, before)
        if payload is not None:
            self._incoming[number] = payload, None, number
        return number

    def add_alias(self, name: str, of: int) -> None:
        """Add a last symbol that is another one under a new name."""
        self._aliases.append((name, of))

    def set_symbol(self, number: int, symbol: Symbol, payload: bytes) -> None:
        """Give a symbol a new payload, section or both. Symbols given equal ones still share."""
        _, value, size, _, _, section = self.symbols[number]
        span = value, value + size
        in_place = span if size and section == symbol[5] else None
        self._incoming[number] = payload, in_place, (section, span)
        if size:
            self._vacated[section].append(span)
        self.symbols[number] = symbol

    def remove_symbol(self, number: int, *, keep_bytes: bool = False) -> None:
        """Remove a symbol, and those of its bytes that no other covers."""
        symbol = self.symbols.pop(number)
        if symbol.size and not keep_bytes:
            self._vacated[symbol.section].append((symbol.value, symbol.value + symbol.size))

    def discard(self, section: int, spans: list[Span]) -> None:
        """Remove bytes from a section, as far as no symbol covers them."""
        self._vacated[section] += spans

    def survivors(self) -> list[int]:
        """The numbers of the symbols that the new table will have, in its order, aliases apart."""
        return [number for number in self.symbol_order if number in self.symbols]

    def finish(self) -> Elf:
        """The new picture."""
        symbols = self.symbols
        order = self.survivors()
        members: dict[int, list[int]] = {number: [] for number in self._vacated}
        for number in self._incoming:
            if number in symbols:
                members[symbols[number].section] = []
        for number in order:
            if (section := symbols[number].section) in members:
                members[section].append(number)
        for section, numbers in members.items():
            if section in self.sections:
                self._repack(section, numbers)
        table = [symbols[number] for number in order]
        table += [symbols[of].renamed(name) for name, of in self._aliases]
        return self._renumbered(table)

    def _repack(self, section: int, members: list[int]) -> None:  # noqa: C901
        """Cut the vacated bytes out of a section, and put the incoming ones in.

        A payload goes where its old one was, or else after that of the symbol before it, which
        is how a driver would have appended it.
        """
        data, symbols, incoming = self.sections[section].data, self.symbols, self._incoming
        events: list[tuple[int, int, int, int]] = []
        staying: list[Span] = []
        arrivals = []
        after = None
        for number in members:
            if number in incoming:
                old = incoming[number][1]
                arrivals.append((old[0] if old else after, number))
                after = old[1] if old else after
                continue
            _, value, size, _, _, _ = symbols[number]
            if (size or value) and value + size <= len(data):
                events.append((value, _STAY, 0, number))
                staying.append((value, after := value + size))
        if section in self._vacated:
            events += [(at, _CUT, 0, end) for at, end in subtract(self._vacated[section], staying)]
        # A payload must not land inside another; where one would, it goes last.
        inside = inside_any([spot for spot, _ in arrivals if spot], staying) if staying else ()
        for turn, (spot, number) in enumerate(arrivals):
            if spot is None:
                spot = len(data) if after is None else 0
            events.append((len(data) if spot in inside else spot, _INSERT, turn, number))

        chunks, cursor, length = [], 0, 0
        shared: dict[object, tuple[int, bytes]] = {}
        events.sort()
        for position, action, _, number in events:
            if position > cursor:
                chunks.append(data[cursor:position])
                length += position - cursor
                cursor = position
            if action == _CUT:
                cursor = number
                continue
            name, value, size, info, other, _ = symbols[number]
            start = length
            if action == _INSERT:
                payload, _, origin = incoming[number]
                if origin in shared and shared[origin][1] == payload:
                    start = shared[origin][0]
                else:
                    shared[origin] = start, payload
                    chunks.append(payload)
                    length += len(payload)
                start, size = start if payload else 0, len(payload)
            if start != value or action == _INSERT:
                symbols[number] = new(Symbol, (name, start, size, info, other, section))
        chunks.append(data[cursor:])
        self.set_section(section, b"".join(chunks))

    def _renumbered(self, symbols: list[Symbol]) -> Elf:
        old = self.original
        index = {number: position for position, number in enumerate(self.section_order)}
        sections = [self.sections[number] for number in self.section_order]
        for position, symbol in enumerate(symbols):
            section = symbol[5]
            # An index that was out of range must stay so.
            moved = index[section] if section in index else max(section, len(sections))
            if moved != section:
                symbols[position] = new(Symbol, (*symbol[:5], moved))
        symbol_table = old.symbol_table()
        for position, kept in enumerate(sections):
            if not (kept.link or kept.info):
                continue
            link, info = index.get(kept.link, 0), kept.info
            if self.section_order[position] == symbol_table:
                info = self._first_global(info, symbols)
            elif kept.type in (SHT_REL, SHT_RELA) or kept.flags & SHF_INFO_LINK:
                info = index.get(info, 0)
            if link != kept.link or info != kept.info:
                sections[position] = kept._replace(link=link, info=info)
        header = self.header
        if index[header.e_shstrndx] != header.e_shstrndx:
            header = header._replace(e_shstrndx=index[header.e_shstrndx])
        segments = tuple([self._retied(segment, index) for segment in old.segments])
        return Elf(
            header, tuple(sections), tuple(symbols), segments,
            old.segment_table, self._section_table(sections), old.tail,
        )  # fmt: skip

    def _first_global(self, old: int, symbols: list[Symbol]) -> int:
        """A symbol table's sh_info: drivers leave it 0, others count the leading local symbols."""
        if old and old == _leading_locals(self.original.symbols):
            return _leading_locals(symbols)
        return min(old, len(symbols))

    def _retied(self, segment: Segment, index: dict[int, int]) -> Segment:
        def nearest(number: int | None) -> int | None:
            return None if number is None else index[max(n for n in index if n <= number)]

        return Segment(segment.header, nearest(segment.first), nearest(segment.last))

    def _section_table(self, sections: list[Section]) -> Place:
        """The section table's place, with the stray bytes that lay before removed sections."""
        place = self.original.section_table
        gaps = [section.place for section in self.original.sections if section.place.gap]
        if not gaps:
            return place
        kept = {id(section.place) for section in sections}
        return place._replace(gap=b"".join(p.gap for p in gaps if id(p) not in kept) + place.gap)

    def broken_references(self) -> list[str]:
        """After `finish`: other sections that point into the tables or bytes that have changed."""
        old = self.original
        symbol_table = old.symbol_table()
        if symbol_table is None:
            return []
        strings = old.sections[symbol_table].link
        users = [
            section
            for number, section in self.sections.items()
            if section.link and number != symbol_table and section.link in (symbol_table, strings)
        ]
        if not users:
            return []
        renumbered = any(now != n for now, n in enumerate(self.survivors()) if n < len(old.symbols))
        return [
            f"the meaning of section {section.name}, which points at things that move"
            for section in users
            if renumbered or section.link == strings or section.info in self.repacked
        ]


def _insert(order: list[int], number: int, before: int | None) -> None:
    order.insert(len(order) if before is None else order.index(before), number)


def _leading_locals(symbols: "list[Symbol] | tuple[Symbol, ...]") -> int:
    return next((n for n, symbol in enumerate(symbols) if symbol.binding), len(symbols))
