"""Small changes to metadata that keep every other byte as its producer wrote it."""

import re
from collections.abc import Mapping

from bifconv import text
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata

# Where metadata, and the IL around it, mention functions by their ids.
_FUNCTION_IDS = re.compile(rb"(?m)^([ \t]*(?:;uniqueid:|;function:\d+:|func |call ))([\d:]+)")
_BLOCK_NAME = re.compile(rb"(?m)^(;ARGSTART:|;ARGEND:)([^\r\n]*)")
_UNIQUE_ID = re.compile(rb"\n;uniqueid:(\d{1,10})\b")


def with_value(data: bytes, key: str, value: object) -> bytes:
    """Text metadata with a new value on each line of a key, such as `memory:hwlocal`."""
    line = re.compile(rb"(?m)^;" + re.escape(text.encode(key)) + rb":[^\r\n]*")
    return line.sub(lambda _: text.encode(f";{key}:{value}"), data)


def with_line(data: bytes, key: str, value: object) -> bytes:
    """`with_value`, but a key that has no line gets one before `;ARGEND`."""
    if text.encode(f"\n;{key}:") in data:
        return with_value(data, key, value)
    return data.replace(b"\n;ARGEND", text.encode(f"\n;{key}:{value}\n;ARGEND"), 1)


def with_name(data: bytes, old: str, new: str) -> bytes:
    """Metadata or IL with a linkage name changed wherever it stands as a whole word."""
    word = re.compile(rb"(?<!\w)" + re.escape(text.encode(old)) + rb"(?!\w)")
    return word.sub(lambda _: text.encode(new), data)


def renamed(data: bytes, old: str, new: str) -> bytes:
    """Metadata of either form with a new linkage name. Most binary records have a dummy name."""
    if text_metadata.is_text(data):
        return with_name(data, old, new)
    if text.encode(old) not in data:
        return data
    record = binary_metadata.decode(data)
    name = text.decode(with_name(text.encode(record.kernel_name), old, new))
    return with_struct(data, record, record._replace(kernel_name=name))


def with_block_names(data: bytes, new_names: Mapping[str, str]) -> bytes:
    """Metadata or IL with other names in the first and last lines of some functions' blocks."""

    def rename(match: re.Match[bytes]) -> bytes:
        old = text.decode(match[2])
        return match[1] + text.encode(new_names.get(old, old))

    return _BLOCK_NAME.sub(rename, data)


def unique_id(data: bytes) -> int | None:
    """The function id in text metadata, found without decoding the rest."""
    match = _UNIQUE_ID.search(data)
    return int(match[1]) if match else None


def with_function_ids(data: bytes, new_ids: Mapping[int, int]) -> bytes:
    """Text metadata or IL with functions renumbered."""
    mentioned = [old for old in function_ids(data) if old in new_ids]
    replacements = {b"%d" % old: b"%d" % new_ids[old] for old in mentioned}

    def renumber(match: re.Match[bytes]) -> bytes:
        numbers = [replacements.get(number, number) for number in match[2].split(b":")]
        return match[1] + b":".join(numbers)

    return _FUNCTION_IDS.sub(renumber, data)


def function_ids(data: bytes) -> list[int]:
    """Every id that text metadata or IL mentions, in order."""
    fields = [field for match in _FUNCTION_IDS.finditer(data) for field in match[2].split(b":")]
    return list(dict.fromkeys(int(field) for field in fields if 0 < len(field) <= 10))


def with_struct(data: bytes, old: BinaryMetadata, new: BinaryMetadata) -> bytes:
    """Binary metadata, from which `old` was decoded, with the struct and the names of `new`."""
    start = binary_metadata.encode(new)[: _arguments_start(new)]
    rest = data[_arguments_start(old) :]
    # The total size is the second word. It keeps whatever it counted beyond the records.
    word = new.bits // 8
    total = (old.header.total_size + len(start) - _arguments_start(old)) % (1 << new.bits)
    return start[:word] + total.to_bytes(word, "little") + start[2 * word :] + rest


def with_fields(data: bytes, **fields: int) -> bytes:
    """Binary metadata with some fields of its struct set."""
    old = binary_metadata.decode(data)
    header = old.header._replace(**fields)  # type: ignore[arg-type]
    return with_struct(data, old, old._replace(header=header))


def _arguments_start(record: BinaryMetadata) -> int:
    names = [record.kernel_name, record.device]
    if record.has("vector_hint_length"):
        names.append(record.vector_hint)
    return record.header.struct_size + sum(len(text.encode(name)) + 1 for name in names)
