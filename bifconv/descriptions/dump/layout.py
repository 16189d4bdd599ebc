"""For `dump`: the inverse of `layout`. What in an ELF file is not where its kind's keys put it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bifconv.descriptions import schema
from bifconv.descriptions.build import layout
from bifconv.descriptions.build.layout import SECTION_FIELDS, Draft
from bifconv.descriptions.dump.yaml_writer import Flow, FlowList, Hex
from bifconv.descriptions.schema.mistakes import departures
from bifconv.elf.assembly import Entry, TableKeys
from bifconv.elf.model import USUAL, Elf, Place, Section, Symbol
from bifconv.elf.writer import string_table
from bifconv.formats.bif.layouts import new_section, symbol_type
from bifconv.structs.elf import ProgramHeader

_DERIVED_HEADER_FIELDS = ("e_shoff", "e_shnum", "e_shstrndx", "e_phnum")
_SECTION_TYPES = {number: name for name, number in schema.SECTION_TYPES.items() if number}
_SYMBOL_TYPES = {number: name for name, number in schema.SYMBOL_TYPES.items()}
_BINDINGS = {number: name for name, number in schema.BINDINGS.items()}


class _Slot(NamedTuple):
    """A run of a section's bytes, and the symbol that brings them, if any."""

    start: int
    end: int
    symbol: int | None


class Survey:
    """Finds which symbols own their bytes, so that a description can say so once and in order.

    `candidates` are the symbols that the kind's own keys could stand for, with the alignment that
    those keys would give each. Sections in `whole` are described as one payload.
    """

    def __init__(self, elf: Elf, candidates: Mapping[int, int], whole: Mapping[int, str]) -> None:
        self.elf = elf
        self.keys = _section_keys(elf)
        self.whole = dict(whole)
        self.slots: dict[int, list[_Slot]] = {}
        members: dict[int, list[int]] = {}
        tables = elf.tables()
        for number, (_, value, size, _, _, index) in enumerate(elf.symbols):
            has_bytes = (
                size and index < len(elf.sections) and value + size <= len(elf.sections[index].data)
            )
            if has_bytes and index not in whole and index not in tables:
                members.setdefault(index, []).append(number)
        for index, numbers in members.items():
            self.slots[index] = list(self._sweep(index, numbers, candidates))
        self._owners = {slot.symbol for slots in self.slots.values() for slot in slots}
        self.regular = {
            number
            for number in candidates
            if number in self._owners or elf.symbols[number][1:3] == (0, 0)
        }
        """The candidates that need no entry under `symbols`."""
        self._roles: dict[tuple[int, _Slot | None], str] = {}

    def _sweep(
        self, index: int, numbers: list[int], candidates: Mapping[int, int]
    ) -> Iterator[_Slot]:
        symbols, data = self.elf.symbols, self.elf.sections[index].data
        cursor = 0
        for number in sorted(numbers, key=lambda n: (symbols[n].value, n not in candidates)):
            _, start, size, _, _, _ = symbols[number]
            if start < cursor:
                continue
            alignment = candidates.get(number, 1)
            if start % alignment:
                continue
            if start - cursor >= alignment or data[cursor:start].strip(b"\0"):
                yield _Slot(cursor, start, None)
            yield _Slot(start, cursor := start + size, number)
        if cursor < len(data):
            yield _Slot(cursor, len(data), None)

    def claim_tail(self, index: int, role: str) -> bytes | None:
        """Give a role to the bytes after a section's last symbol."""
        data = self.elf.sections[index].data
        if index in self.whole or index in self.elf.tables() or not data:
            return None
        last = self.slots.setdefault(index, [_Slot(0, len(data), None)])[-1]
        if last.symbol is not None:
            return None
        self._roles[index, last] = role
        return data[last.start :]

    def _has_null_symbol(self) -> bool:
        return self.elf.symbols[:1] == (Symbol(""),)

    def _extras(self) -> list[tuple[int, _Slot] | int]:
        """Symbols that no key stands for, then bytes that nothing covers."""
        first = self._has_null_symbol()
        return [
            *(n for n in range(first, len(self.elf.symbols)) if n not in self.regular),
            *(
                (index, slot)
                for index, slots in self.slots.items()
                for slot in slots
                if slot.symbol is None and (index, slot) not in self._roles
            ),
        ]

    def symbols(self) -> list[dict[str, Any]]:
        """The `symbols` key."""
        elf = self.elf
        first = {symbol.name: symbol for symbol in reversed(elf.symbols)}
        owners = {
            (s.section, s.value, s.size): s
            for n in self._owners
            if n is not None and first[(s := elf.symbols[n]).name] is s
        }
        uses: dict[str, int] = {}
        for symbol in elf.symbols:
            uses[symbol.name] = uses.get(symbol.name, 0) + 1
        described: list[dict[str, Any]] = []
        for extra in self._extras():
            if not isinstance(extra, int):
                index, (start, end, _) = extra
                described.append(
                    {
                        "name": None,
                        "section": self.keys[index],
                        "data": Hex(elf.sections[index].data[start:end]),
                    }
                )
                continue
            name, value, size, _, other, index = symbol = elf.symbols[extra]
            section = self.keys[index] if 0 < index < len(self.keys) else index
            entry: dict[str, Any] = {"name": name, "section": section}
            owner = owners.get((index, value, size))
            if extra in self._owners:
                entry["data"] = Hex(elf.payload(symbol) or b"")
            elif owner and uses[owner.name] == 1:
                entry["alias_of"] = owner.name
            else:
                entry |= {
                    key: number for key, number in (("value", value), ("size", size)) if number
                }
            if symbol.type != symbol_type(str(section)):
                entry["type"] = _SYMBOL_TYPES.get(symbol.type, symbol.type)
            entry |= (
                {"binding": _BINDINGS.get(symbol.binding, symbol.binding)} if symbol.binding else {}
            )
            entry |= {"other": other} if other else {}
            described.append(entry if "data" in entry else Flow(entry))
        return described

    def complete(self, spec: dict[str, Any], draft: Draft) -> None:
        """Add the `sections` and `layout` keys to `spec`, which makes `draft` without them."""
        elf, keys = self.elf, self.keys
        table = elf.symbol_table()
        tables = TableKeys(
            keys[elf.header.e_shstrndx],
            None if table is None else keys[elf.sections[table].link],
            None if table is None else keys[table],
        )
        found: dict[str, Any] = {}
        header = departures(elf.header, draft.header)
        derived = _DERIVED_HEADER_FIELDS + ("e_phoff", "e_phentsize") * bool(elf.segments)
        found["header"] = Flow(
            {name: value for name, value in header.items() if name not in derived}
        )
        order, symbol_order = self._orders(draft.entries)
        usual = layout.usual_sections(
            draft, [draft.entries[n] for n in order or range(len(draft.entries))], tables
        )
        found["sections"] = (
            FlowList(keys[1:]) if [*usual, *(k for k in keys if k not in usual)] != keys else None
        )
        found["order"] = order and _mentions(draft.entries, order)
        found["symbol_order"] = symbol_order and _mentions(draft.entries, symbol_order)
        found["tables"] = Flow(tables._asdict()) if tables != TableKeys() else None
        found["segment_table"], found["section_table"] = (
            _place(elf.segment_table),
            _place(elf.section_table),
        )
        found["tail"] = Hex(elf.tail)
        found = {key: value for key, value in found.items() if value}
        if table is not None and not self._has_null_symbol():
            found["null_symbol"] = False
        if elf.segments != draft.segments(elf):
            found["segments"] = [
                Flow(
                    fields=Flow(departures(header, ProgramHeader())),
                    **{
                        key: keys[n]
                        for key, n in (("first", first), ("last", last))
                        if n is not None
                    },
                )
                for header, first, last in elf.segments
            ]
        sections = [entry for index in range(len(keys)) if (entry := self._section(index, usual))]
        spec |= {key: value for key, value in (("sections", sections), ("layout", found)) if value}

    def _orders(self, entries: Sequence[Entry]) -> tuple[list[int] | None, list[int] | None]:
        """The order of the payloads and of the symbols, where they are not the draft's own."""
        elf = self.elf
        extras = iter([n for n, entry in enumerate(entries) if entry.role == "extra"])
        by_name = {entry.name: n for n, entry in enumerate(entries) if entry.role != "extra"}
        by_role = {entry.role: n for n, entry in enumerate(entries) if entry.name is None}
        place: dict[Any, int] = {extra: next(extras) for extra in self._extras()}
        place |= {number: by_name[elf.symbols[number].name] for number in self.regular}
        place |= {slot: by_role[role] for slot, role in self._roles.items()}
        symbols = [place[number] for number in range(self._has_null_symbol(), len(elf.symbols))]
        payloads = [
            [place[(index, slot) if slot.symbol is None else slot.symbol] for slot in slots]
            for index, slots in self.slots.items()
        ]

        def keeps(order: Sequence[int], sequences: list[list[int]]) -> bool:
            position = {number: at for at, number in enumerate(order)}
            return all(
                sorted(sequence, key=position.__getitem__) == sequence for sequence in sequences
            )

        usual = range(len(entries))
        if keeps(usual, [symbols, *payloads]):
            return None, None
        wholes = [
            n for n in usual if entries[n].name is None and entries[n].role in self.whole.values()
        ]
        order = list(dict.fromkeys([*wholes, *symbols, *usual]))
        if keeps(order, payloads):
            return order, None
        return list(
            dict.fromkeys([*wholes, *(n for sequence in payloads for n in sequence), *usual])
        ), symbols

    def _section(self, index: int, usual: dict[str, Section]) -> dict[str, Any] | None:
        elf, key = self.elf, self.keys[index]
        section, default = elf.sections[index], usual.get(key) or new_section(key)
        entry = {
            name: getattr(section, name)
            for name in SECTION_FIELDS
            if getattr(section, name) != getattr(default, name)
        }
        if "type" in entry:
            entry["type"] = _SECTION_TYPES.get(section.type, section.type)
        if section.link and index != elf.symbol_table():
            entry["link"] = (
                self.keys[section.link] if section.link < len(self.keys) else section.link
            )
        entry |= {"place": _place(section.place)} if section.place != USUAL else {}
        if index in elf.tables() and index and index != elf.symbol_table():
            if not self._is_usual_string_table(index):
                entry |= {"data": Hex(section.data), "name_offsets": list(section.name_offsets)}
        elif index not in self.whole and index not in self.slots and index != elf.symbol_table():
            entry |= {"data": Hex(section.data)} if section.data != default.data else {}
        if key != section.name:
            entry = {"id": key, **entry}
        if not entry and key in usual:
            return None
        return (
            {"name": section.name, **entry} if "data" in entry else Flow(name=section.name, **entry)
        )

    def _is_usual_string_table(self, index: int) -> bool:
        elf, table = self.elf, self.elf.symbol_table()
        names = [section.name for section in elf.sections] if index == elf.header.e_shstrndx else []
        if table is not None and elf.sections[table].link == index:
            names += [symbol.name for symbol in elf.symbols]
        data, offsets = string_table(names, Section(""))
        return (data, tuple(offsets)) == (
            elf.sections[index].data,
            elf.sections[index].name_offsets,
        )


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
    fields = {
        name: value
        for name, value, usual in zip(place._fields, place, USUAL, strict=True)
        if value != usual
    }
    return Flow(fields | ({"gap": Hex(place.gap)} if place.gap else {}))


def _mentions(entries: Sequence[Entry], order: list[int]) -> list[str]:
    """The inverse of `layout.in_order`."""
    counts: dict[str, int] = {}
    nth = []
    for entry in entries:
        nth.append(counts.get(entry.role, 0))
        counts[entry.role] = nth[-1] + 1
    taken: set[tuple[str, int]] = set()
    upcoming = dict.fromkeys(counts, 0)
    mentions = []
    for number in order:
        role = entries[number].role
        while (role, upcoming[role]) in taken:
            upcoming[role] += 1
        mentions.append(role if nth[number] == upcoming[role] else f"{role} {nth[number]}")
        taken.add((role, nth[number]))
    return FlowList(mentions)
