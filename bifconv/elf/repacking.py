"""A section's new bytes, once payloads have left it and others have come in."""

from typing import NamedTuple

from bifconv.elf.body import Chunk, Payload, chunks_of, same_bytes
from bifconv.elf.model import Section, Symbol
from bifconv.elf.spans import Span, inside_any, subtract

# What can happen at one offset of the old bytes, in the order in which it happens.
_INSERT, _STAY, _CUT = range(3)


class Incoming(NamedTuple):
    """A symbol's new payload."""

    payload: Payload
    replaces: Span | None
    """The bytes of the same section that it takes the place of."""
    origin: object
    """Symbols with one origin and equal payloads share their bytes."""


class _Event(NamedTuple):
    offset: int
    action: int
    turn: int
    """The order among events of one offset and action."""
    symbol: int = 0
    cut_end: int = 0


def repack(
    section: Section, members: dict[int, Symbol], incoming: dict[int, Incoming], vacated: list[Span]
) -> tuple[list[Chunk], dict[int, Symbol]]:
    """The section's bytes without `vacated` and with `incoming`, and the symbols that moved.

    `members` are its symbols by number, in the table's order.
    """
    chunks: list[Chunk] = []
    moved = {}
    cursor = length = 0
    placed: dict[object, tuple[int, Payload]] = {}
    for event in sorted(_events(section.size, members, incoming, vacated)):
        if event.offset > cursor:
            chunks.append(section.view(cursor, event.offset))
            length += event.offset - cursor
            cursor = event.offset
        if event.action == _CUT:
            cursor = event.cut_end
            continue
        symbol = members[event.symbol]
        if event.action == _STAY:
            if symbol.value != length:
                moved[event.symbol] = symbol.covering(length, symbol.size)
            continue
        arrival = incoming[event.symbol]
        start, payload = placed.get(arrival.origin, (0, None))
        if not same_bytes(payload, arrival.payload):
            start = length
            placed[arrival.origin] = start, arrival.payload
            chunks += chunks_of(arrival.payload)
            length += len(arrival.payload)
        size = len(arrival.payload)
        moved[event.symbol] = symbol.covering(start if size else 0, size)
    chunks.append(section.view(cursor, section.size))
    return chunks, moved


def _events(
    size: int, members: dict[int, Symbol], incoming: dict[int, Incoming], vacated: list[Span]
) -> list[_Event]:
    """What stays, what is cut out, and where each payload goes.

    A payload goes where its old one was, or else after that of the symbol before it, which is how
    a driver would have appended it.
    """
    events = []
    staying: list[Span] = []
    wanted: dict[int, int | None] = {}
    previous_end = None
    for number, symbol in members.items():
        if number not in incoming:
            if (symbol.size or symbol.value) and symbol.value + symbol.size <= size:
                previous_end = symbol.value + symbol.size
                staying.append((symbol.value, previous_end))
                events.append(_Event(symbol.value, _STAY, turn=number, symbol=number))
        elif replaced := incoming[number].replaces:
            wanted[number], previous_end = replaced
        else:
            wanted[number] = previous_end
    events += [_Event(start, _CUT, 0, cut_end=end) for start, end in subtract(vacated, staying)]

    # A payload must not land inside another; where one would, it goes last.
    inside = inside_any([offset for offset in wanted.values() if offset], staying)
    for turn, (number, offset) in enumerate(wanted.items()):
        if offset is None:
            # It goes before the payloads of later symbols, but after bytes that no symbol covers.
            offset = size if previous_end is None else 0
        if offset in inside:
            offset = size
        events.append(_Event(offset, _INSERT, turn, symbol=number))
    return events
