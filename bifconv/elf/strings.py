"""String tables: those that a driver would write, and edits to those of other producers."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from bifconv.elf.model import Elf, Section
from bifconv.text import encode


def names_by_table(elf: Elf) -> dict[int, list[str]]:
    """The names that each string table supplies. If one serves both, the sections' come first."""
    names = {elf.header.e_shstrndx: [section.name for section in elf.sections]}
    symbol_table = elf.symbol_table()
    if symbol_table is not None:
        strings = elf.sections[symbol_table].link
        names[strings] = names.get(strings, []) + [symbol.name for symbol in elf.symbols]
    return names


def string_table(names: list[str], old: Section) -> tuple[bytes, Sequence[int]]:
    """A table of `names` and their offsets: `old` if it has them all, else a driver's.

    A driver stores each name once per use, in order. Strings in `old` that nothing pointed at
    are somebody's bytes too, and go last. Stored descriptions rely on these bytes.
    """
    wanted = _encoded(names)
    if _supplies(old, wanted):
        return old.data, old.name_offsets
    offsets, cursor = [], 1
    for name in wanted:
        if name:
            offsets.append(cursor)
            cursor += len(name) + 1
        else:
            offsets.append(0)
    return _joined([*wanted, *_unused(old)]), offsets


def has_own_order(table: Section, names: list[str]) -> bool:
    """Whether `table` supplies `names`, but not in the way that a driver's would."""
    wanted = _encoded(names)
    return bool(names) and table.data != _joined(wanted) and _supplies(table, wanted)


def _encoded(names: list[str]) -> list[bytes]:
    return encode("\0".join(names)).split(b"\0") if names else []


def _joined(strings: list[bytes]) -> bytes:
    return b"\0".join([b"", *filter(None, strings), b""])


def _supplies(table: Section, names: list[bytes]) -> bool:
    if len(names) != len(table.name_offsets):
        return False
    return all(map(table.data.startswith, [name + b"\0" for name in names], table.name_offsets))


def _unused(table: Section) -> list[bytes]:
    used = set(table.name_offsets)
    strings = []
    start = 0
    for string in table.data.split(b"\0"):
        if start not in used:
            strings.append(string)
        start += len(string) + 1
    return strings


class _Use(NamedTuple):
    """A section or symbol whose name was in the old table."""

    old_offset: int
    number: int
    name: bytes
    is_renamed: bool


class _NewTable:
    """A table that grows at its end."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.offsets: dict[int, int] = {}
        self.last: bytes | None = None
        """The last string, if a name may share its end."""
        self.last_is_renamed = False

    def append(self, string: bytes, *, is_renamed: bool = False) -> None:
        self.data += string + b"\0"
        self.last, self.last_is_renamed = string, is_renamed

    def point_at_end(self, number: int, name: bytes) -> None:
        self.offsets[number] = len(self.data) - len(name) - 1

    def add_new(self, number: int, name: bytes) -> None:
        if not name and self.data.startswith(b"\0"):
            self.offsets[number] = 0
            return
        self.append(name)
        self.point_at_end(number, name)

    def add_old(self, use: _Use, *, was_shared: bool) -> None:
        """Add a name, or let it share the end of the last string.

        A rename can part two names that shared bytes. They then lie side by side, and the rename
        back joins them again.
        """
        if use.is_renamed and not use.name:
            self.add_new(use.number, use.name)
            return
        fits = self.last is not None and self.last.endswith(use.name)
        rejoins = (use.is_renamed or self.last_is_renamed) and use.name != self.last
        if not (fits and (was_shared or rejoins)):
            self.append(use.name, is_renamed=use.is_renamed)
        self.point_at_end(use.number, use.name)


def edited(old: Section, names: list[str], old_offsets: Sequence[int | None]) -> Section:
    """`old` with other names, in its own order.

    `old_offsets` says where each name's section or symbol had its name before; None if it is new.
    A renamed name keeps its place, and a removed one goes. Strings that nothing used stay.
    """
    wanted = _encoded(names)
    *strings, unterminated = old.data.split(b"\0")
    starts = list(accumulate([len(string) + 1 for string in strings], initial=0))

    def string_at(offset: int) -> int:
        return bisect_right(starts, offset) - 1

    def name_at(offset: int) -> bytes:
        return old.data[offset : starts[string_at(offset) + 1] - 1]

    first_used = {string_at(offset): offset for offset in sorted(old.name_offsets, reverse=True)}
    removed = set(map(name_at, set(old.name_offsets) - set(old_offsets))) - {b"", *wanted}
    uses: dict[int, list[_Use]] = defaultdict(list)
    for number, offset in enumerate(old_offsets):
        if offset is not None:
            name = wanted[number]
            uses[string_at(offset)].append(_Use(offset, number, name, name != name_at(offset)))
    newcomers: dict[int, list[int]] = defaultdict(list)
    for number, offset in _places_of_new_names(old_offsets, max(old.name_offsets)).items():
        newcomers[string_at(offset)].append(number)

    table = _NewTable()
    for index, string in enumerate(strings):
        if index in first_used:
            unused_start = old.data[starts[index] : first_used[index]]
            _add_string(table, string, unused_start, first_used[index], sorted(uses[index]))
        elif string not in removed:
            table.append(string)
            table.last = None
        for number in newcomers[index]:
            table.add_new(number, wanted[number])
    offsets = tuple(table.offsets[number] for number in range(len(wanted)))
    return old._replace(data=bytes(table.data) + unterminated, name_offsets=offsets)


def _places_of_new_names(old_offsets: Sequence[int | None], end: int) -> dict[int, int]:
    """For each new name, an offset in the old string that it is to follow.

    A driver appends names as it adds their owners. So a new name follows that of the entry
    before it, and those of the last entries follow the last name.
    """
    places: dict[int, int] = {}
    waiting: list[int] = []
    previous = 0
    for number, offset in enumerate(old_offsets):
        if offset is None:
            waiting.append(number)
        else:
            places |= dict.fromkeys(waiting, previous)
            waiting, previous = [], offset
    return places | dict.fromkeys(waiting, end)


def _add_string(
    table: _NewTable, string: bytes, unused_start: bytes, first_used: int, uses: list[_Use]
) -> None:
    """Add what becomes of one old string. Several names may have shared its end."""
    has_begun = True
    if not string:
        table.append(b"")
    elif unused_start and uses and uses[0].old_offset == first_used:
        table.append(unused_start + uses[0].name, is_renamed=uses[0].is_renamed)
    elif unused_start:
        table.append(unused_start)
    else:
        has_begun = False
    for use in uses:
        table.add_old(use, was_shared=has_begun)
        has_begun = True
