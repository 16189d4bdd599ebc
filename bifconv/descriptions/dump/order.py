"""`layout.order` and `layout.symbol_order`: where a file's order is not a driver's."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from bifconv.descriptions.dump.keys import FlowList
from bifconv.descriptions.dump.slots import Slot, Slots
from bifconv.elf.assembly import Entry


class Orders(NamedTuple):
    """Numbers of a draft's entries. Each list is None if the draft's own order will do."""

    payloads: list[int] | None = None
    symbols: list[int] | None = None


def orders(slots: Slots, entries: Sequence[Entry]) -> Orders:
    entry_of = _entry_numbers(slots, entries)
    symbols = [entry_of[n] for n in range(slots.has_null_symbol, len(slots.elf.symbols))]
    sections = []
    for section in slots.by_section.values():
        sections.append(
            [entry_of[slot if slot.symbol is None else slot.symbol] for slot in section]
        )
    usual = range(len(entries))
    if _agrees(usual, [symbols, *sections]):
        return Orders()
    roles = slots.whole.values()
    wholes = [n for n in usual if entries[n].name is None and entries[n].role in roles]
    as_symbols = list(dict.fromkeys(chain(wholes, symbols, usual)))
    if _agrees(as_symbols, sections):
        return Orders(as_symbols)
    return Orders(list(dict.fromkeys(chain(wholes, *sections, usual))), symbols)


def _entry_numbers(slots: Slots, entries: Sequence[Entry]) -> dict[Slot | int, int]:
    """The draft's entry for each symbol, and for each slot without one."""
    extras, by_name, by_role = [], {}, {}
    for number, entry in enumerate(entries):
        if entry.role == "extra":
            extras.append(number)
        elif entry.name is None:
            by_role[entry.role] = number
        else:
            by_name[entry.name] = number
    found = dict(zip(slots.extras(), extras, strict=True))
    for number in slots.regular:
        found[number] = by_name[slots.elf.symbols[number].name]
    for slot, role in slots.roles.items():
        found[slot] = by_role[role]
    return found


def _agrees(order: Sequence[int], sequences: list[list[int]]) -> bool:
    """Whether `order` has the members of each sequence in that sequence's order."""
    position = {number: at for at, number in enumerate(order)}
    return all(sorted(sequence, key=position.__getitem__) == sequence for sequence in sequences)


def mentions(entries: Sequence[Entry], order: list[int]) -> list[str]:
    """The inverse of `layout.in_order`."""
    counts: dict[str, int] = {}
    nth = []
    for entry in entries:
        nth.append(counts.get(entry.role, 0))
        counts[entry.role] = nth[-1] + 1
    taken: set[tuple[str, int]] = set()
    upcoming = dict.fromkeys(counts, 0)
    found = []
    for number in order:
        role = entries[number].role
        while (role, upcoming[role]) in taken:
            upcoming[role] += 1
        found.append(role if nth[number] == upcoming[role] else f"{role} {nth[number]}")
        taken.add((role, nth[number]))
    return FlowList(found)
