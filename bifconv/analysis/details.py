"""Every decoded field of a binary or a kernel, as plain data for `info --verbose`."""

from collections.abc import Mapping
from typing import Any

from bifconv.elf.model import Elf
from bifconv.elf.notes import Note
from bifconv.errors import BifError
from bifconv.formats.bif.file import Bif
from bifconv.formats.bundles.bundle import Bundle
from bifconv.formats.hsa import notes
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model import Binary, Kernel, chips
from bifconv.payloads import cal_image, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.cal_image import CalImage, Encoding
from bifconv.payloads.compiler_record import CompilerRecord
from bifconv.payloads.kernel_code import HeadedKernel
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import cal, hsa


def of_kernel(kernel: Kernel) -> dict[str, Any]:
    """A kernel's decoded payloads."""
    return {name: _plain(record) for name, record in kernel.records.items()}


def of_binary(binary: Binary) -> dict[str, Any]:
    """Everything about a binary that is not a kernel's."""
    found: dict[str, Any] = {}
    if isinstance(binary, Bif):
        found = _elf(binary.elf)
        found["functions"] = {
            name: _decoded(text_metadata.decode, data) for name, data in binary.functions.items()
        }
        found["constants"] = {str(number): len(data) for number, data in binary.constants.items()}
        if binary.code_object:
            found["code_object"] = of_binary(binary.code_object)
        if binary.cpu_image:
            found["cpu_image"] = {"kind": binary.cpu_image.kind, "bits": binary.cpu_image.bits}
    elif isinstance(binary, CodeObject):
        found = _elf(binary.elf)
        found["notes"] = [_hsa_note(note) for note in binary.notes]
        found["definitions"] = _plain(binary.definitions)
        found["relocations"] = _plain(binary.relocations)
        found["initialisers"] = _plain(binary.initialisers)
    elif isinstance(binary, Bundle):
        found["compression"] = _plain(binary.compression)
        found["entries"] = [{"id": entry.id, "size": len(entry.data)} for entry in binary.entries]
    if binary.members:
        found["members"] = {label: of_binary(member) for label, member in binary.members}
    return found


def _elf(elf: Elf) -> dict[str, Any]:
    return {
        "header": _plain(elf.header),
        "sections": [
            {
                "name": s.name,
                "type": s.type,
                "flags": s.flags,
                "size": len(s.data) or s.unstored_size,
            }
            for s in elf.sections
        ],
        "symbols": _plain(elf.symbols),
    }


def _decoded(decoder: Any, payload: Any) -> Any:
    try:
        return _plain(decoder(payload))
    except BifError as error:
        return {"problem": error.reason}


def _hsa_note(note: Note) -> dict[str, Any]:
    head = {"owner": notes.owner_of(note), "type": note.type, "kind": notes.kind_of(note)}
    return head | {"value": _decoded(notes.decode_note, note)}


def _plain(value: Any) -> Any:
    """A record as dictionaries, lists, numbers and text."""
    if isinstance(value, TextMetadata):
        return {"name": value.name, "lines": [{key: _plain(f)} for key, f in value.entries()]}
    if isinstance(value, BinaryMetadata):
        return _binary_metadata(value)
    if isinstance(value, CalImage):
        return {
            "flags": value.flags,
            "encodings": [_decoded(_encoding, e) for e in value.encodings],
        }
    if isinstance(value, CompilerRecord):
        return {hex(offset): word for offset, word in value.words.items()}
    if isinstance(value, HeadedKernel):
        return _plain(value.header)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _register(key, item) or _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, int | str) else str(value)


def _register(name: Any, value: Any) -> dict[str, int] | None:
    """The bit fields of COMPUTE_PGM_RSRC1 or 2."""
    if name not in hsa.REGISTER_FIELDS or not isinstance(value, int):
        return None
    fields, rest = {"value": value}, value
    for field, width in hsa.REGISTER_FIELDS[name].items():
        rest, fields[field] = divmod(rest, 1 << width)
    return fields


def _binary_metadata(record: BinaryMetadata) -> dict[str, Any]:
    header = {name: value for name, value in record.header._asdict().items() if record.has(name)}
    arguments = [
        {"name": a.name, "type": a.type, "kind": a.kind, "is_const": a.record.is_const, **a.union()}
        for a in record.arguments
    ]
    fields: dict[str, Any] = _plain({**record._asdict(), "header": header, "arguments": arguments})
    return fields


def _encoding(encoding: Encoding) -> dict[str, Any]:
    chip = chips.BY_INNER.get(encoding.machine)
    found = []
    for note in encoding.notes():
        name, words = cal.NOTE_NAMES.get(note.type, str(note.type)), cal_image.words(note.data)
        value: Any = words
        if name == "program_info":
            value = encoding.named_program_info()
        elif columns := cal.NOTE_COLUMNS.get(name):
            starts = range(0, len(words), len(columns))
            value = [
                dict(zip(columns, words[at : at + len(columns)], strict=False)) for at in starts
            ]
        found.append({name: value})
    return {
        "machine": encoding.machine,
        "chip": chip.name if chip else None,
        "is_il": encoding.is_il,
        "code_size": len(encoding.code),
        "data_size": len(encoding.data),
        "notes": found,
    }
