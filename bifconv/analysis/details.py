"""Every decoded field of a binary or a kernel, as plain data for `info --verbose`."""

from collections.abc import Callable, Mapping
from typing import Any

from bifconv.elf.model import Elf, Section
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
        found = _bif(binary)
    elif isinstance(binary, CodeObject):
        found = _code_object(binary)
    elif isinstance(binary, Bundle):
        found = _bundle(binary)
    if binary.members:
        found["members"] = {label: of_binary(member) for label, member in binary.members}
    return found


def _bif(bif: Bif) -> dict[str, Any]:
    found = _elf(bif.elf)
    found["functions"] = {
        name: _decoded(text_metadata.decode, data) for name, data in bif.functions.items()
    }
    found["constants"] = {str(number): len(data) for number, data in bif.constants.items()}
    if bif.code_object:
        found["code_object"] = _code_object(bif.code_object)
    if bif.cpu_image:
        found["cpu_image"] = {"kind": bif.cpu_image.kind, "bits": bif.cpu_image.bits}
    return found


def _code_object(code_object: CodeObject) -> dict[str, Any]:
    return _elf(code_object.elf) | {
        "notes": [_hsa_note(note) for note in code_object.notes],
        "definitions": _plain(code_object.definitions),
        "relocations": _plain(code_object.relocations),
        "initialisers": _plain(code_object.initialisers),
    }


def _bundle(bundle: Bundle) -> dict[str, Any]:
    return {
        "compression": _plain(bundle.compression),
        "entries": [{"id": entry.id, "size": len(entry.data)} for entry in bundle.entries],
    }


def _elf(elf: Elf) -> dict[str, Any]:
    return {
        "header": _plain(elf.header),
        "sections": [_section(section) for section in elf.sections],
        "symbols": _plain(elf.symbols),
    }


def _section(section: Section) -> dict[str, Any]:
    size = len(section.data) or section.unstored_size
    return {"name": section.name, "type": section.type, "flags": section.flags, "size": size}


def _decoded(decoder: Callable[[Any], object], payload: object) -> Any:
    """What `decoder` makes of a payload, or the problem that it finds."""
    try:
        return _plain(decoder(payload))
    except BifError as error:
        return {"problem": error.reason}


def _hsa_note(note: Note) -> dict[str, Any]:
    return {
        "owner": notes.owner_of(note),
        "type": note.type,
        "kind": notes.kind_of(note),
        "value": _decoded(notes.decode_note, note),
    }


def _plain(value: Any) -> Any:
    """A record as dictionaries, lists, numbers and text."""
    if reshape := _RESHAPERS.get(type(value)):
        return reshape(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(name): _field(name, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    if value is None or isinstance(value, int | str):
        return value
    return str(value)


def _field(name: Any, value: Any) -> Any:
    """A field's value. COMPUTE_PGM_RSRC1 and 2 are split into their bit fields."""
    if name not in hsa.REGISTER_FIELDS or not isinstance(value, int):
        return _plain(value)
    fields = {"value": value}
    rest = value
    for field, width in hsa.REGISTER_FIELDS[name].items():
        rest, fields[field] = divmod(rest, 1 << width)
    return fields


def _text_metadata(record: TextMetadata) -> dict[str, Any]:
    lines = [{key: _plain(fields)} for key, fields in record.entries()]
    return {"name": record.name, "lines": lines}


def _binary_metadata(record: BinaryMetadata) -> Any:
    header = {name: value for name, value in record.header._asdict().items() if record.has(name)}
    arguments = []
    for argument in record.arguments:
        fields = {"name": argument.name, "type": argument.type, "kind": argument.kind}
        arguments.append({**fields, "is_const": argument.record.is_const, **argument.union()})
    return _plain({**record._asdict(), "header": header, "arguments": arguments})


def _compiler_record(record: CompilerRecord) -> dict[str, int]:
    return {hex(offset): word for offset, word in record.words.items()}


def _kernel_code(record: HeadedKernel) -> Any:
    return _plain(record.header)


def _image(image: CalImage) -> dict[str, Any]:
    encodings = [_decoded(_encoding, encoding) for encoding in image.encodings]
    return {"flags": image.flags, "encodings": encodings}


def _encoding(encoding: Encoding) -> dict[str, Any]:
    chip = chips.BY_INNER.get(encoding.machine)
    found = []
    for note in encoding.notes():
        name = cal.NOTE_NAMES.get(note.type, str(note.type))
        found.append({name: _cal_note(encoding, name, note.data)})
    return {
        "machine": encoding.machine,
        "chip": chip.name if chip else None,
        "is_il": encoding.is_il,
        "code_size": len(encoding.code),
        "data_size": len(encoding.data),
        "notes": found,
    }


def _cal_note(encoding: Encoding, name: str, data: bytes) -> Any:
    """A note's words, as a table where its columns are known."""
    if name == "program_info":
        return encoding.named_program_info()
    words = cal_image.words(data)
    columns = cal.NOTE_COLUMNS.get(name)
    if not columns:
        return words
    rows = [words[start : start + len(columns)] for start in range(0, len(words), len(columns))]
    return [dict(zip(columns, row, strict=False)) for row in rows]


_RESHAPERS: dict[type, Callable[[Any], Any]] = {
    TextMetadata: _text_metadata,
    BinaryMetadata: _binary_metadata,
    CompilerRecord: _compiler_record,
    HeadedKernel: _kernel_code,
    CalImage: _image,
}
"""The records that are not shown field for field."""
