"""The `sections`, `symbols` and `layout` keys, which any described ELF file can have."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.schema.mistakes import MistakeError, at, with_fields
from bifconv.elf.assembly import Entry, TableKeys, assemble, table_sections
from bifconv.elf.model import Elf, Place, Section, Segment
from bifconv.formats.bif.layouts import new_section, symbol_type
from bifconv.structs.elf import ElfHeader, ProgramHeader
from bifconv.text import nearest

SECTION_FIELDS = ("type", "flags", "address", "info", "align", "entry_size", "unstored_size")


class Draft(NamedTuple):
    """A file as its own kind's keys describe it."""

    header: ElfHeader
    entries: list[Entry]
    sections: dict[str, Section]
    """Those that it needs, in their usual order. Others come with the entries that use them."""
    segments: Callable[[Elf], tuple[Segment, ...]] = lambda elf: ()


def extra_entries(spec: schema.ElfFile) -> list[Entry]:
    """The entries for the `symbols` key."""
    entries = []
    for position, given in enumerate(spec.symbols):
        if given.data is not None and not isinstance(given.section, str):
            raise MistakeError("bytes need the name of a section to go in", "symbols", position)
        kind = symbol_type(str(given.section)) if given.type is None else given.type
        entries.append(
            Entry(
                given.name,
                given.section,
                given.data,
                given.binding << 4 | kind,
                given.other,
                value=given.value,
                size=given.size,
                alias_of=given.alias_of,
            )
        )
    return entries


def in_order(entries: Sequence[Entry], mentions: Sequence[str], key: str) -> list[int]:
    """Entries as `mentions` list them: `image` is the next image, and `image 2` the third.

    A mention with nothing to match is passed over and what is not mentioned goes last, so that an
    order outlives a kernel that is added, removed or renamed.
    """
    if not mentions:
        return list(range(len(entries)))
    by_role: dict[str, list[int]] = defaultdict(list)
    for number, entry in enumerate(entries):
        by_role[entry.role].append(number)
    waiting = {role: deque(numbers) for role, numbers in by_role.items()}
    taken: dict[int, None] = {}
    for position, mention in enumerate(mentions):
        role, _, nth = mention.partition(" ")
        if role not in schema.ROLES or (
            nth and not (nth.isascii() and nth.isdigit() and len(nth) < 10)
        ):
            raise MistakeError(
                f"unknown part {mention!r}; the nearest is {nearest(role, schema.ROLES)}",
                "layout",
                key,
                position,
            )
        queue = deque(by_role[role][int(nth) : int(nth) + 1]) if nth else waiting.get(role, deque())
        while queue and queue[0] in taken:
            queue.popleft()
        if queue:
            taken[queue[0]] = None
    return [*taken, *(number for number in range(len(entries)) if number not in taken)]


def usual_sections(draft: Draft, entries: Sequence[Entry], keys: TableKeys) -> dict[str, Section]:
    """The tables, the draft's own sections, then the rest in order of first use."""
    tables = table_sections(draft.header.bits, keys)
    sections = {
        key: section
        for key, section in draft.sections.items()
        if key in tables or key not in TableKeys()
    }
    sections = sections | tables if sections else tables
    for entry in entries:
        if isinstance(entry.section, str) and entry.section not in sections:
            sections[entry.section] = new_section(entry.section)
    return sections


def finish(draft: Draft, spec: schema.ElfFile) -> Elf:
    """The draft with the description's sections and layout. Its entries include the extra ones."""
    layout = spec.layout
    keys = TableKeys(layout.tables.names, layout.tables.strings, layout.tables.symbols)
    if keys.symbols and not keys.strings:
        raise MistakeError("symbols need strings", "layout", "tables")
    entries = [draft.entries[number] for number in in_order(draft.entries, layout.order, "order")]
    symbol_order = None
    if layout.symbol_order is not None:
        position = {id(entry): number for number, entry in enumerate(entries)}
        listed = in_order(draft.entries, layout.symbol_order, "symbol_order")
        symbol_order = [position[id(draft.entries[number])] for number in listed]
    _check_aliases(spec, entries)
    sections = _sections(usual_sections(draft, entries, keys), spec)
    with at("layout", "header"):
        header = with_fields(draft.header, layout.header)
        if header.ei_class != draft.header.ei_class:
            raise MistakeError(
                "the class follows from bits; overrides.header can falsify it", "ei_class"
            )
    elf = assemble(header, sections, entries, symbol_order, keys, layout.null_symbol)
    _within(limits.SYMBOLS, len(elf.symbols), "symbols")
    if layout.segments is None:
        segments = draft.segments(elf)
    else:
        segments = _segments(layout.segments, list(sections))
    with at("layout"):
        _within(limits.SEGMENTS, len(segments), "segments")
    return elf._replace(
        segments=segments,
        segment_table=_place(layout.segment_table),
        section_table=_place(layout.section_table),
        tail=layout.tail,
    )


def _check_aliases(spec: schema.ElfFile, entries: list[Entry]) -> None:
    names = {entry.name for entry in entries}
    for number, symbol in enumerate(spec.symbols):
        if symbol.alias_of is not None and symbol.alias_of not in names:
            guess = nearest(symbol.alias_of, [name or "" for name in names])
            reason = f"no such symbol; the nearest is {guess}"
            raise MistakeError(reason, "symbols", number, "alias_of")


def _place(given: schema.Place) -> Place:
    return Place(given.rank, given.gap, given.aligned, given.pinned)


def _index(key: str, keys: list[str], *path: str | int) -> int:
    if key not in keys:
        raise MistakeError(f"no such section; the nearest is {nearest(key, keys)}", *path)
    return keys.index(key)


def _sections(usual: dict[str, Section], spec: schema.ElfFile) -> dict[str, Section]:
    given: dict[str, tuple[int, schema.Section]] = {}
    for position, section in enumerate(spec.sections):
        key = section.name if section.id is None else section.id
        if given.setdefault(key, (position, section))[0] != position:
            raise MistakeError("a second section of this name needs an id", "sections", position)
    present = dict.fromkeys([*usual, *given])
    keys = list(
        dict.fromkeys(["", *(key for key in spec.layout.sections if key in present), *present])
    )
    _within(limits.SECTIONS, len(keys), "sections")
    sections = {key: usual.get(key) or new_section(key) for key in keys}
    for key, (position, section) in given.items():
        with at("sections", position):
            sections[key] = _changed(sections[key], section, keys)
    return sections


def _changed(usual: Section, given: schema.Section, keys: list[str]) -> Section:
    fields = {
        name: value
        for name in ("data", "link", *SECTION_FIELDS)
        if (value := getattr(given, name)) is not None
    }
    if isinstance(given.link, str):
        fields["link"] = _index(given.link, keys, "link")
    if given.place:
        fields["place"] = _place(given.place)
    return usual._replace(name=given.name, name_offsets=tuple(given.name_offsets or ()), **fields)


def _within(limit: int, count: int, key: str) -> None:
    if count > limit:
        raise MistakeError(f"{count:,} {key} would pass the limit of {limit:,}", key)


def _segments(given: list[schema.Segment], keys: list[str]) -> tuple[Segment, ...]:
    segments = []
    for position, segment in enumerate(given):
        first, last = (
            None if key is None else _index(key, keys, "layout", "segments", position)
            for key in (segment.first, segment.last)
        )
        segments.append(Segment(with_fields(ProgramHeader(), segment.fields), first, last))
    return tuple(segments)
