"""The fields of kernel metadata, under the same names for text and for a binary record.

This does not use the converter's rendering of a record as text, and so it checks that rendering.
"""

from functools import partial
from typing import TYPE_CHECKING

from bifconv.analysis.diff import kernels
from bifconv.analysis.diff.fields import Fields, IfBoth, Names, Payload, prefixed
from bifconv.model import Interface
from bifconv.model.interface import HIDDEN_PREFIX
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import acl
from bifconv.text import decode

if TYPE_CHECKING:
    from bifconv.formats.bif.carried_facts import MetadataFacts

_IN_THE_INTERFACE = {
    *("value", "pointer", "image", "counter", "sema"),
    *("constarg", "reflection", "printf_fmt", "cws"),
}
_MEMORY_KINDS = ("private", "local", "region", "hwprivate", "hwregion", "hwlocal")
_FLAG_LINES = {
    acl.COMPILER_WRITE: "memory.compilerwrite",
    acl.DATA_SECTION: "memory.datareqd",
    acl.ADDRESSES_64: "memory.64bitABI",
    acl.LIMIT_GROUP_SIZE: "limitgroupsize",
}
_WITHOUT_A_LINE = (
    *("major", "minor", "revision", "capabilities", "lds_id", "gds_id", "constant_id"),
    *("kernel_index", "pointer_0", "pointer_1", "pointer_2", "pointer_3"),
)
_PRESENT = "present"


def payload(data: bytes, carried: "MetadataFacts | None" = None) -> Payload:
    """`carried` is what bifconv's note keeps of the struct that the record had before."""
    return Payload(data, partial(_fields, carried), _form, supplement=carried)


def _form(data: bytes) -> object:
    if text_metadata.is_text(data):
        return "text"
    header = binary_metadata.decode(data).header
    # Drivers differ in how they fill the padding, and in how they say that there is no hint.
    return header.struct_size, header.padding, header.waves_hint == acl.NO_WAVES_HINT


def _fields(carried: "MetadataFacts | None", data: bytes) -> Fields:
    if text_metadata.is_text(data):
        text = text_metadata.decode(data)
        return _interface(text.interface) | prefixed("metadata.", _lines(text))
    record = binary_metadata.decode(data)
    if carried and carried.struct_size > record.header.struct_size:
        record = _completed(record, carried)
    fields = _lines_of_record(record) | _rest_of_record(record)
    return _interface(record.interface()) | prefixed("metadata.", fields)


def _completed(record: BinaryMetadata, carried: "MetadataFacts") -> BinaryMetadata:
    x, y, z = carried.group_size_hint
    header = record.header._replace(
        struct_size=carried.struct_size,
        hidden_count=carried.hidden_count,
        waves_hint=carried.waves_hint,
        hint_x=x,
        hint_y=y,
        hint_z=z,
    )
    return record._replace(header=header, vector_hint=decode(carried.vector_hint))


def _interface(interface: Interface) -> Fields:
    calls = interface.printf or ()
    fields = {
        **kernels.arguments("argument", interface.args),
        **kernels.arguments("hidden argument", interface.hidden_args),
        "required_group_size": interface.required_group_size,
        "printf": [call.format for call in calls],
    }
    for position, call in enumerate(calls):
        fields[f"printf {position} id"] = IfBoth(call.id)
        fields[f"printf {position} sizes"] = IfBoth(call.argument_sizes)
    return fields


def _lines(metadata: TextMetadata) -> Fields:
    fields: Fields = {"name": IfBoth(metadata.name)}
    names = Names()
    for line in metadata.lines:
        key, _, value = line.partition(":")
        if key == "memory":
            kind, _, value = value.partition(":")
            key = f"memory.{kind}"
            if value == "0":
                continue
        elif key == "sampler":
            name, _, value = value.partition(":")
            key = f"sampler.{name}"
            _id, is_literal, *_ = value.split(":")
            if is_literal == "0":
                continue  # It is among the arguments.
        if key and key not in _IN_THE_INTERFACE:
            fields[names.unique(key)] = value or _PRESENT
    # The version of text is that of its grammar, which a rendering may have to raise.
    if "version" in fields:
        fields["version"] = IfBoth(fields["version"])
    return fields


def _lines_of_record(record: BinaryMetadata) -> Fields:
    """What `_lines` would give for the same kernel."""
    header = record.header
    fields: Fields = {
        "device": record.device or _PRESENT,
        "uniqueid": str(header.function_id),
        "uavid": str(header.uav_id),
        "privateid": str(header.private_id),
        "crs": _triple(header.region_x, header.region_y, header.region_z),
        "wsh": _triple(header.hint_x, header.hint_y, header.hint_z),
        "vth": record.vector_hint or None,
    }
    if header.waves_hint not in (0, acl.NO_WAVES_HINT):
        fields["WavesPerSimdHint"] = str(header.waves_hint)
    for kind in _MEMORY_KINDS:
        if size := getattr(header, kind):
            fields[f"memory.{kind}"] = str(size)
    for bit, key in _FLAG_LINES.items():
        if header.capabilities & bit:
            fields[key] = _PRESENT
    for stored in record.arguments:
        union = stored.union()
        if stored.kind == "sampler" and union["is_literal"]:
            fields[f"sampler.{stored.name}"] = f"{union['id']}:1:{union['value']}"
    return fields


def _triple(x: int, y: int, z: int) -> str | None:
    return f"{x}:{y}:{z}" if x or y or z else None


def _rest_of_record(record: BinaryMetadata) -> Fields:
    """What text has no line for."""
    header = record.header
    fields: Fields = {name: IfBoth(getattr(header, name)) for name in _WITHOUT_A_LINE}
    fields["enqueues"] = header.enqueues or None
    fields["kernel_name"] = IfBoth(record.kernel_name)
    fields["host_bits"] = IfBoth(record.bits)
    hidden = sum(stored.name.startswith(HIDDEN_PREFIX) for stored in record.arguments)
    if record.has("hidden_count") and header.hidden_count != hidden:
        fields["hidden_count"] = header.hidden_count
    else:
        fields["hidden_count"] = IfBoth(hidden)
    for position, stored in enumerate(record.arguments):
        words = (*stored.record.union, stored.record.kind, stored.record.is_const)
        fields[f"record {position}"] = IfBoth(words)
    return fields
