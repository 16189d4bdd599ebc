"""The plain bundle: a table of IDs, each with an offset and a size."""

from collections.abc import Sequence
from typing import NamedTuple

from bifconv import limits, text
from bifconv.errors import DamagedError, LimitError
from bifconv.structs.bundles import BUNDLE_ENTRY, BUNDLE_HEADER, BUNDLE_MAGIC
from bifconv.structs.record import Buffer, padding, truncated

_LONGEST_ID = 4096


class Slot(NamedTuple):
    id: str
    offset: int
    size: int


def read_table(data: Buffer) -> tuple[list[Slot], int]:
    """The table of the bundle that starts `data`, and the bundle's length, which is not stored."""
    magic, count = BUNDLE_HEADER.parse(data)
    if magic != BUNDLE_MAGIC:
        raise DamagedError("byte 0: no bundle magic")
    if not count:
        raise DamagedError("byte 24: the bundle has no entry")
    if count > limits.BUNDLE_ENTRIES:
        raise LimitError(f"byte 24: {count:,} entries; the limit is {limits.BUNDLE_ENTRIES:,}")
    slots, cursor, end = [], BUNDLE_HEADER.size, 0
    for number in range(count):
        offset, size, id_length = BUNDLE_ENTRY.parse(data, cursor)
        start, cursor = cursor + BUNDLE_ENTRY.size, cursor + BUNDLE_ENTRY.size + id_length
        end = max(end, cursor, offset + size)
        if end > len(data):
            raise truncated(f"entry {number}", end, len(data))
        if not 0 < id_length <= _LONGEST_ID:
            raise DamagedError(f"entry {number}: an ID of {id_length:,} bytes")
        slots.append(Slot(text.decode(bytes(data[start:cursor])), offset, size))
    if sum(slot.size for slot in slots) > limits.shared_bytes(end):
        raise LimitError("its entries cover the same bytes many times")
    return slots, end


def write(entries: Sequence[tuple[str, bytes]], alignment: int = 1) -> bytes:
    """A bundle of (ID, payload) pairs."""
    ids = [text.encode(entry_id) for entry_id, _ in entries]
    table = [BUNDLE_HEADER.build((BUNDLE_MAGIC, len(entries)))]
    payloads: list[bytes] = []
    cursor = BUNDLE_HEADER.size + sum(BUNDLE_ENTRY.size + len(entry_id) for entry_id in ids)
    for entry_id, (_, payload) in zip(ids, entries, strict=True):
        gap = padding(cursor, alignment)
        table += BUNDLE_ENTRY.build((cursor + len(gap), len(payload), len(entry_id))), entry_id
        payloads += gap, payload
        cursor += len(gap) + len(payload)
    return b"".join(table + payloads)
