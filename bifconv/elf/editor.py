"""Changes to an ELF file: payloads that move, grow or go, and everything that must follow."""

from collections import defaultdict
from collections.abc import Sequence

from bifconv.elf import strings
from bifconv.elf.body import Chunk, Payload
from bifconv.elf.model import Elf, Place, Section, Segment, Symbol
from bifconv.elf.repacking import Incoming, repack
from bifconv.elf.spans import Span, subtract
from bifconv.errors import DamagedError
from bifconv.structs.elf import SHF_INFO_LINK, SHT_REL, SHT_RELA

# Above every st_shndx, so that a new section is never mistaken for an index out of range.
_FIRST_NEW_SECTION = 0x10000


class ElfEditor:
    """Collects changes to `elf`, then `finish` applies them at once.

    Sections and symbols keep their numbers until then, whatever is added or removed. Bytes that
    no symbol covers stay in their section, in their order.
    """

    def __init__(self, elf: Elf) -> None:
        for index, section in enumerate(elf.sections):
            if section.place.pinned is not None and section.size:
                raise DamagedError(f"section {index} ({section.name}) overlaps another")
        if elf.section_table.pinned is not None or elf.segment_table.pinned is not None:
            raise DamagedError("a header table overlaps a section")
        self.original = elf
        self.header = elf.header
        self.sections = dict(enumerate(elf.sections))
        self.symbols = dict(enumerate(elf.symbols))
        self.section_order = list(self.sections)
        self.repacked: set[int] = set()
        """Sections whose bytes have changed."""
        self._incoming: dict[int, Incoming] = {}
        self._vacated: dict[int, list[Span]] = defaultdict(list)
        self._symbol_order = list(self.symbols)
        self._added_before: dict[int, list[int]] = defaultdict(list)
        """New symbols that are not last, by the one that follows them."""
        self._next_symbol = len(elf.symbols)
        self._aliases: list[tuple[str, int]] = []
        self._replaced: dict[int, int] = {}
        """For a section that has taken another's place, that other section."""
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

    def set_section(self, number: int, *chunks: Chunk) -> None:
        """Replace all the bytes of a section. They may be given in several chunks."""
        self.sections[number] = self.sections[number].with_chunks(chunks)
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
        self._replaced[number] = self._replaced.get(of, of)
        self.remove_section(of)

    def symbols_in(self, section: int) -> list[int]:
        """The symbols that now belong to a section."""
        return [number for number, symbol in self.symbols.items() if symbol.section == section]

    def is_vacant(self, section: int) -> bool:
        """Whether a section will end up with no symbol and no byte."""
        if self.symbols_in(section):
            return False
        return not subtract([(0, self.sections[section].size)], self._vacated.get(section, ()))

    def add_symbol(self, symbol: Symbol, payload: Payload | None, before: int | None = None) -> int:
        """Add a symbol, by default last. Without a payload it covers bytes that are there."""
        number, self._next_symbol = self._next_symbol, self._next_symbol + 1
        self.symbols[number] = symbol
        if before is None:
            self._symbol_order.append(number)
        else:
            self._added_before[before].append(number)
        if payload is not None:
            self._incoming[number] = Incoming(payload, replaces=None, origin=number)
        return number

    def add_alias(self, name: str, of: int) -> None:
        """Add a last symbol that is another one under a new name."""
        self._aliases.append((name, of))

    def set_symbol(self, number: int, symbol: Symbol, payload: Payload) -> None:
        """Give a symbol a new payload, section or both. Symbols given equal ones still share."""
        old = self.symbols[number]
        span = old.value, old.value + old.size
        replaces = span if old.size and old.section == symbol.section else None
        self._incoming[number] = Incoming(payload, replaces, origin=(old.section, span))
        if old.size:
            self._vacated[old.section].append(span)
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
        order = self._with_those_before(self._symbol_order)
        return [number for number in order if number in self.symbols]

    def _with_those_before(self, numbers: list[int]) -> list[int]:
        order = []
        for number in numbers:
            if number in self._added_before:
                order += self._with_those_before(self._added_before[number])
            order.append(number)
        return order

    def finish(self) -> Elf:
        """The changed file."""
        symbols = self.symbols
        order = self.survivors()
        members: dict[int, dict[int, Symbol]] = {section: {} for section in self._vacated}
        for number in self._incoming:
            if number in symbols:
                members[symbols[number].section] = {}
        for number in order:
            symbol = symbols[number]
            if symbol.section in members:
                members[symbol.section][number] = symbol
        for section in members.keys() & self.sections.keys():
            vacated = self._vacated.get(section, [])
            chunks, moved = repack(
                self.sections[section], members[section], self._incoming, vacated
            )
            self.set_section(section, *chunks)
            symbols.update(moved)
        table = [symbols[number] for number in order]
        table += [symbols[of].renamed(name) for name, of in self._aliases]
        return self._with_names_in_place(self._renumbered(table))

    def _renumbered(self, symbols: list[Symbol]) -> Elf:
        """The file, with each section's number changed to its index in the new table."""
        index = {number: position for position, number in enumerate(self.section_order)}
        for position, symbol in enumerate(symbols):
            moved = index.get(symbol.section)
            if moved is None:
                # An index that was out of range must stay so.
                moved = max(symbol.section, len(index))
            if moved != symbol.section:
                symbols[position] = symbol._replace(section=moved)
        sections = [self._relinked(number, index, symbols) for number in self.section_order]
        header = self.header
        if index[header.e_shstrndx] != header.e_shstrndx:
            header = header._replace(e_shstrndx=index[header.e_shstrndx])
        return Elf(
            header=header,
            sections=tuple(sections),
            symbols=tuple(symbols),
            segments=tuple([self._retied(segment, index) for segment in self.original.segments]),
            segment_table=self.original.segment_table,
            section_table=self._section_table(sections),
            tail=self.original.tail,
        )

    def _relinked(self, number: int, index: dict[int, int], symbols: list[Symbol]) -> Section:
        """A section whose sh_link and sh_info follow what they point at."""
        section = self.sections[number]
        if not (section.link or section.info):
            return section
        link, info = index.get(section.link, 0), section.info
        if number == self.original.symbol_table():
            info = self._first_global(info, symbols)
        elif section.type in (SHT_REL, SHT_RELA) or section.flags & SHF_INFO_LINK:
            info = index.get(info, 0)
        if (link, info) == (section.link, section.info):
            return section
        return section._replace(link=link, info=info)

    def _with_names_in_place(self, elf: Elf) -> Elf:
        """Edit the string tables that have an order of their own. The writer remakes the rest."""
        for number, old_names in strings.names_by_table(self.original).items():
            old = self.original.sections[number]
            if not strings.has_own_order(old, old_names):
                continue
            index = self.section_order.index(number)
            names = strings.names_by_table(elf)[index]
            table = strings.edited(old, names, self._old_name_offsets(number))
            sections = list(elf.sections)
            sections[index] = sections[index]._replace(
                data=table.data, name_offsets=table.name_offsets
            )
            elf = elf._replace(sections=tuple(sections))
        return elf

    def _old_name_offsets(self, table: int) -> list[int | None]:
        """Where each name that a table will supply was before; None for a new one."""
        old = self.original
        offsets = old.sections[table].name_offsets
        found: list[int | None] = []
        if table == old.header.e_shstrndx:
            count = len(old.sections)
            by_section, offsets = dict(enumerate(offsets[:count])), offsets[count:]
            found += [by_section.get(self._replaced.get(n, n)) for n in self.section_order]
        symbol_table = old.symbol_table()
        if symbol_table is not None and table == old.sections[symbol_table].link:
            by_symbol = dict(enumerate(offsets))
            found += [by_symbol.get(number) for number in self.survivors()]
            found += [None] * len(self._aliases)
        return found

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
        names = old.sections[symbol_table].link
        users = [
            section
            for number, section in self.sections.items()
            if section.link and number != symbol_table and section.link in (symbol_table, names)
        ]
        if not users:
            return []
        renumbered = any(now != n for now, n in enumerate(self.survivors()) if n < len(old.symbols))
        return [
            f"the meaning of section {section.name}, which points at things that move"
            for section in users
            if renumbered or section.link == names or section.info in self.repacked
        ]


def _insert(order: list[int], number: int, before: int | None) -> None:
    order.insert(len(order) if before is None else order.index(before), number)


def _leading_locals(symbols: Sequence[Symbol]) -> int:
    return next((n for n, symbol in enumerate(symbols) if symbol.binding), len(symbols))
