"""What bundles and host programs hold besides their code objects."""

import io

from bifconv.analysis.diff.elf_files import OTHER_BYTES
from bifconv.analysis.diff.fields import Fields, Names
from bifconv.formats.bundles import ccob, plain
from bifconv.formats.bundles.bundle import Bundle, HostProgram
from bifconv.model import Binary
from bifconv.structs.bundles import BUNDLE_ENTRY, BUNDLE_HEADER
from bifconv.text import encode


def contents(binary: Binary) -> Fields:
    if isinstance(binary, Bundle):
        return _bundle(binary)
    return _host(binary) if isinstance(binary, HostProgram) else {}


def _bundle(bundle: Bundle) -> Fields:
    """Compression is a bundle's version, so this is about its plain form."""
    data, after = bundle.to_bytes(), b""
    if bundle.compression:
        inflated = io.BytesIO()
        _, length = ccob.inflate(data, inflated.write)
        data, after = inflated.getvalue(), data[length:]
    slots, end = plain.read_table(data)
    rest = bytearray(data[:end])
    for slot in slots:
        rest[slot.offset : slot.offset + slot.size] = bytes(slot.size)
    table_size = BUNDLE_HEADER.size + sum(
        BUNDLE_ENTRY.size + len(encode(slot.id)) for slot in slots
    )
    fields: Fields = {
        "entries": [entry.id for entry in bundle.entries],
        "bytes between entries": bytes(rest[table_size:].strip(b"\0")) or None,
        OTHER_BYTES: data[end:] + after or None,
    }
    opened = {member.to_bytes() for _, member in bundle.members}
    names = Names()
    for entry in bundle.entries:
        name = names.unique(f"entry {entry.id}")
        if entry.data not in opened:
            fields[name] = entry.data
    return fields


def _host(program: HostProgram) -> Fields:
    data, cursor = program.to_bytes(), 0
    pieces = []
    for bundle in program.bundles:
        start = data.index(bundle.to_bytes(), cursor)
        pieces.append(data[cursor:start])
        cursor = start + len(bundle.to_bytes())
    return {"host program": b"".join(pieces) + data[cursor:]}
