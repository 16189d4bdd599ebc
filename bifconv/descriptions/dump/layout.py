"""The `symbols`, `sections` and `layout` keys: what in an ELF file no other key accounts for."""

from collections import Counter

from bifconv.descriptions import schema
from bifconv.descriptions.build import layout
from bifconv.descriptions.build.layout import SECTION_FIELDS, Draft
from bifconv.descriptions.dump.keys import Flow, FlowList, Hex, Keys, present
from bifconv.descriptions.dump.order import mentions, orders
from bifconv.descriptions.dump.slots import Slot, Slots
from bifconv.descriptions.schema.mistakes import departures
from bifconv.elf.assembly import TableKeys
from bifconv.elf.model import USUAL, Elf, Place, Section, Segment, Symbol
from bifconv.elf.writer import string_table
from bifconv.formats.bif.layouts import new_section, symbol_type
from bifconv.structs.elf import ProgramHeader

_SECTION_TYPES = {number: name for name, number in schema.SECTION_TYPES.items() if number}
_SYMBOL_TYPES = {number: name for name, number in schema.SYMBOL_TYPES.items()}
_BINDINGS = {number: name for name, number in schema.BINDINGS.items()}

Extent = tuple[int, int, int]


class LayoutDump:
    """The inverse of `build.layout`."""

    def __init__(self, slots: Slots) -> None:
        self._slots, self._elf = slots, slots.elf
        self._keys = _section_keys(slots.elf)
        self._symbol_table = slots.elf.symbol_table()

    def symbols(self) -> list[Keys]:
        """The `symbols` key."""
        extras = self._slots.extras()
        targets = self._alias_targets() if extras else {}
        described = []
        for extra in extras:
            if isinstance(extra, Slot):
                data = Hex(self._elf.sections[extra.section].data[extra.start : extra.end])
                described.append({"name": None, "section": self._keys[extra.section], "data": data})
            else:
                described.append(self._symbol(extra, targets))
        return described

    def sections_and_layout(self, draft: Draft) -> Keys:
        """The keys that turn `draft` into the file."""
        elf, keys, entries = self._elf, self._keys, draft.entries
        tables, order = self._tables(), orders(self._slots, entries)
        if order.payloads:
            entries = [entries[number] for number in order.payloads]
        usual = layout.usual_sections(draft, entries, tables)
        found = present(header=self._header(draft))
        if list(dict.fromkeys([*usual, *keys])) != keys:
            found["sections"] = FlowList(keys[1:])
        if order.payloads:
            found["order"] = mentions(draft.entries, order.payloads)
        if order.symbols:
            found["symbol_order"] = mentions(draft.entries, order.symbols)
        if tables != TableKeys():
            found["tables"] = Flow(tables._asdict())
        found |= present(
            segment_table=_place(elf.segment_table),
            section_table=_place(elf.section_table),
            tail=Hex(elf.tail),
        )
        if self._symbol_table is not None and not self._slots.has_null_symbol:
            found["null_symbol"] = False
        if elf.segments != draft.segments(elf):
            found["segments"] = [self._segment(segment) for segment in elf.segments]
        sections = [entry for index in range(len(keys)) if (entry := self._section(index, usual))]
        return present(sections=sections, layout=found)

    def _alias_targets(self) -> dict[Extent, str]:
        """The names of the symbols that bring bytes, where a name is not ambiguous."""
        symbols = self._elf.symbols
        uses = Counter(symbol.name for symbol in symbols)
        owners = [symbols[number] for number in self._slots.owners]
        return {_extent(symbol): symbol.name for symbol in owners if uses[symbol.name] == 1}

    def _symbol(self, number: int, targets: dict[Extent, str]) -> Keys:
        symbol = self._elf.symbols[number]
        section = self._reference(symbol.section)
        entry: Keys = {"name": symbol.name, "section": section}
        if number in self._slots.owners:
            entry["data"] = Hex(self._elf.payload(symbol) or b"")
        elif _extent(symbol) in targets:
            entry["alias_of"] = targets[_extent(symbol)]
        else:
            entry |= present(value=symbol.value, size=symbol.size)
        if symbol.type != symbol_type(str(section)):
            entry["type"] = _SYMBOL_TYPES.get(symbol.type, symbol.type)
        if symbol.binding:
            entry["binding"] = _BINDINGS.get(symbol.binding, symbol.binding)
        entry |= present(other=symbol.other)
        return entry if "data" in entry else Flow(entry)

    def _reference(self, index: int) -> str | int:
        return self._keys[index] if 0 < index < len(self._keys) else index

    def _tables(self) -> TableKeys:
        keys, table = self._keys, self._symbol_table
        names = keys[self._elf.header.e_shstrndx]
        if table is None:
            return TableKeys(names, None, None)
        return TableKeys(names, keys[self._elf.sections[table].link], keys[table])

    def _header(self, draft: Draft) -> Flow:
        derived = ["e_shoff", "e_shnum", "e_shstrndx", "e_phnum"]
        if self._elf.segments:
            derived += ["e_phoff", "e_phentsize"]
        fields = departures(self._elf.header, draft.header)
        return Flow({name: value for name, value in fields.items() if name not in derived})

    def _segment(self, segment: Segment) -> Flow:
        entry = Flow(fields=Flow(departures(segment.header, ProgramHeader())))
        if segment.first is not None:
            entry["first"] = self._keys[segment.first]
        if segment.last is not None:
            entry["last"] = self._keys[segment.last]
        return entry

    def _section(self, index: int, usual: dict[str, Section]) -> Keys | None:
        key, section = self._keys[index], self._elf.sections[index]
        default = usual.get(key) or new_section(key)
        entry: Keys = {} if key == section.name else {"id": key}
        for name in SECTION_FIELDS:
            if getattr(section, name) != getattr(default, name):
                entry[name] = getattr(section, name)
        if "type" in entry:
            entry["type"] = _SECTION_TYPES.get(section.type, section.type)
        if section.link and index != self._symbol_table:
            entry["link"] = self._reference(section.link)
        entry |= present(place=_place(section.place)) | self._contents(index, default)
        if not entry and key in usual:
            return None
        entry = {"name": section.name, **entry}
        return entry if "data" in entry else Flow(entry)

    def _contents(self, index: int, default: Section) -> Keys:
        """A section's bytes, if nothing else gives them."""
        section, slots = self._elf.sections[index], self._slots
        if index == self._symbol_table or index in slots.whole or index in slots.by_section:
            return {}
        if index and index in self._elf.tables():
            if self._is_usual_string_table(index):
                return {}
            return {"data": Hex(section.data), "name_offsets": list(section.name_offsets)}
        return {} if section.data == default.data else {"data": Hex(section.data)}

    def _is_usual_string_table(self, index: int) -> bool:
        elf, table, names = self._elf, self._symbol_table, []
        if index == elf.header.e_shstrndx:
            names += [section.name for section in elf.sections]
        if table is not None and elf.sections[table].link == index:
            names += [symbol.name for symbol in elf.symbols]
        data, offsets = string_table(names, Section(""))
        stored = elf.sections[index]
        return data == stored.data and tuple(offsets) == stored.name_offsets


def _extent(symbol: Symbol) -> Extent:
    return symbol.section, symbol.value, symbol.size


def _section_keys(elf: Elf) -> list[str]:
    """Each section's name, or an id where that would be ambiguous."""
    keys = {"": None}
    for index, section in enumerate(elf.sections[1:], 1):
        key = section.name
        if key[:1].isdigit() or not key.isprintable():
            key = f"section ({index})"
        while key in keys:
            key = f"{key} ({index})"
        keys[key] = None
    return list(keys)


def _place(place: Place) -> Flow:
    fields = Flow()
    if place == USUAL:
        return fields
    for name in place._fields:
        if getattr(place, name) != getattr(USUAL, name):
            fields[name] = getattr(place, name)
    return Flow(fields | present(gap=Hex(place.gap)))
