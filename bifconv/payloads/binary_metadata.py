"""Binary metadata: AMD's aclMetadata struct and the strings and records that follow it."""

import struct
from typing import Any, NamedTuple

from bifconv import text
from bifconv.errors import DamagedError, RefusedError
from bifconv.model.interface import (
    ACCESSES,
    IMAGES,
    KIND_SPACES,
    MEMORY_SPACES,
    Argument,
    Interface,
    Printf,
    group_size,
    leading_hidden,
)
from bifconv.structs import acl
from bifconv.structs.acl import AclArgument, AclHeader, AclPrintf
from bifconv.structs.record import Record, truncated

KERNEL_NAME = "__OpenCL_dummy_kernel"
FORMS = {"2012": "enqueues", "3.0": "hidden_count", "3.1": "waves_hint", "late": None}
"""The forms of the struct, each with the first field that it lacks."""

_KIND_NUMBERS = {name: number for number, name in acl.KINDS.items()}
_SHAPES = {
    "1D": acl.IS_1D,
    "1DA": acl.IS_1D | acl.IS_ARRAY,
    "1DB": acl.IS_1D | acl.IS_BUFFER,
    "2D": acl.IS_2D,
    "2DA": acl.IS_2D | acl.IS_ARRAY,
    "3D": 0,
}
_SHAPE_OF_FLAGS = {flags: shape for shape, flags in _SHAPES.items()}
_SHAPE_OF_TYPE = {c_type: shape for shape, c_type in IMAGES.items()}
_DATA_TYPES = dict(enumerate(acl.DATA_TYPES))
_MEMORIES = dict(enumerate(acl.MEMORIES))
_ACCESSES = {number: ACCESSES.get(short or "") for number, short in enumerate(acl.ACCESSES)}


class StoredArgument(NamedTuple):
    name: str
    type: str
    record: AclArgument

    @property
    def kind(self) -> str:
        return acl.KINDS.get(self.record.kind, "unknown")

    def union(self) -> dict[str, int]:
        """The words of the record's union that its kind gives a meaning."""
        return dict(zip(acl.UNIONS.get(self.kind, ()), self.record.union, strict=False))


class BinaryMetadata(NamedTuple):
    """`encode` works out every size, length and count in `header` but `struct_size`."""

    bits: int
    """Of the host that compiled the kernel, whatever the file's."""
    header: AclHeader
    kernel_name: str = KERNEL_NAME
    device: str = ""
    vector_hint: str = ""
    arguments: tuple[StoredArgument, ...] = ()
    printf: tuple[Printf, ...] = ()

    def has(self, field: str) -> bool:
        """Whether this form of the struct reaches as far as `field`."""
        size = self.header.struct_size
        return _header_record(self.bits, size).offsets[field] < size

    def interface(self) -> Interface:
        """The arguments and attributes in common terms."""
        values = {stored.name for stored in self.arguments if stored.kind == "value"}
        samplers = {s.name: s.union()["id"] for s in self.arguments if s.kind == "sampler"}
        arguments = []
        for stored in self.arguments:
            # As in text metadata, a literal sampler is no argument, and one with a value is one.
            if stored.kind == "sampler" and (stored.union()["is_literal"] or stored.name in values):
                continue
            argument = _argument(stored)
            if stored.name in samplers:
                argument = argument._replace(kind="sampler", resource_id=samplers[stored.name])
            arguments.append(argument)
        header, hidden = self.header, leading_hidden(arguments)
        return Interface(
            tuple(arguments[hidden:]),
            tuple(arguments[:hidden]),
            header.hwlocal + header.local,
            group_size(header.group_x, header.group_y, header.group_z),
            self.printf,
        )


def struct_size(bits: int, form: str) -> int:
    """The size of one of `FORMS`."""
    record = acl.ACL_HEADER_2012 if (bits, form) == (64, "2012") else acl.ACL_HEADER[bits]
    lacking = FORMS[form]
    if lacking is None:
        return record.size
    return record.offsets[lacking] + -record.offsets[lacking] % (bits // 8)


def usual_size(bits: int, version: str) -> int:
    """The size in BIF 3.0 or 3.1. With 4-byte words, real 3.1 files have only the longest form."""
    return struct_size(bits, "late" if (bits, version) == (32, "3.1") else version)


def _header_record(bits: int, size: int) -> Record[AclHeader]:
    return acl.ACL_HEADER_2012 if (bits, size) == (64, acl.SIZE_2012) else acl.ACL_HEADER[bits]


class _Reader:
    def __init__(self, data: bytes, cursor: int) -> None:
        self.data = data
        self.cursor = cursor

    def take(self, size: int, what: str) -> bytes:
        start, self.cursor = self.cursor, self.cursor + size
        if self.cursor > len(self.data):
            raise truncated(what, self.cursor, len(self.data))
        return self.data[start : self.cursor]

    def string(self, length: int) -> str:
        data = self.take(length + 1, "a name")
        if data[-1]:
            raise DamagedError(f"byte {self.cursor - 1}: a name does not end where its length says")
        return text.decode(data[:-1])

    def table(self, record: Record[Any], count: int) -> list[Any]:
        """`count` records, and the empty one that closes them."""
        data = self.take((count + 1) * record.size, f"the {record.kind.__name__} table")
        return record.parse_table(data, 0, count)


def decode(data: bytes) -> BinaryMetadata:
    """A record of any size, from a 32-bit or a 64-bit host."""
    size, second_word = struct.unpack("<II", _Reader(data, 0).take(8, "the struct"))
    bits = 32 if second_word else 64
    record = _header_record(bits, size)
    if not struct_size(bits, "2012") <= size <= record.size:
        raise DamagedError(f"byte 0: no known form of the struct has {size} bytes")
    reader = _Reader(data, 0)
    header = record.parse(reader.take(size, "the struct").ljust(record.size, b"\0"))
    kernel_name = reader.string(header.kernel_name_length)
    device = reader.string(header.device_name_length)
    has_hint = record.offsets["vector_hint_length"] < size
    vector_hint = reader.string(header.vector_hint_length) if has_hint else ""
    arguments = [
        StoredArgument(reader.string(stored.name_length), reader.string(stored.type_length), stored)
        for stored in reader.table(acl.ACL_ARGUMENT[bits], header.argument_count)
    ]
    printf = []
    if header.printf_count:
        for call in reader.table(acl.ACL_PRINTF[bits], header.printf_count):
            sizes = reader.take(4 * call.argument_count, "printf's sizes")
            numbers = struct.unpack(f"<{call.argument_count}I", sizes)
            printf.append(Printf(call.id, numbers, reader.string(call.text_length)))
    return BinaryMetadata(
        bits=bits,
        header=header,
        kernel_name=kernel_name,
        device=device,
        vector_hint=vector_hint,
        arguments=tuple(arguments),
        printf=tuple(printf),
    )


def encode(metadata: BinaryMetadata) -> bytes:
    """The inverse of `decode`."""
    bits, header = metadata.bits, metadata.header
    arguments, printf = metadata.arguments, metadata.printf
    argument_record, printf_record = acl.ACL_ARGUMENT[bits], acl.ACL_PRINTF[bits]
    chunks = [_c_string(metadata.kernel_name), _c_string(metadata.device)]
    if metadata.has("vector_hint_length"):
        chunks.append(_c_string(metadata.vector_hint))
    for stored in arguments:
        record = stored.record._replace(
            struct_size=argument_record.size,
            name_length=_length(stored.name),
            type_length=_length(stored.type),
        )
        chunks.append(argument_record.build(record))
    chunks.append(bytes(argument_record.size))
    chunks += [_c_string(stored.name) + _c_string(stored.type) for stored in arguments]
    for number, sizes, form in printf:
        call = AclPrintf(printf_record.size, number, len(sizes), _length(form))
        chunks.append(printf_record.build(call))
    chunks.append(bytes(printf_record.size))
    for _number, sizes, form in printf:
        chunks.append(struct.pack(f"<{len(sizes)}I", *sizes) + _c_string(form))
    body = b"".join(chunks)
    header = header._replace(
        total_size=header.struct_size + len(body),
        kernel_name_length=_length(metadata.kernel_name),
        device_name_length=_length(metadata.device),
        vector_hint_length=_length(metadata.vector_hint),
        argument_count=len(arguments),
        printf_count=len(printf),
    )
    return _header_record(bits, header.struct_size).build(header)[: header.struct_size] + body


def _c_string(string: str) -> bytes:
    return text.encode(string) + b"\0"


def _length(string: str) -> int:
    return len(text.encode(string))


def _argument(stored: StoredArgument) -> Argument:
    kind, union = stored.kind, stored.union()
    qualifiers: tuple[str, ...] = ("const",) if stored.record.is_const else ()
    if kind == "pointer":
        return _pointer(stored, union, qualifiers)
    element = None
    if kind == "value":
        element = _DATA_TYPES.get(union["data_type"])
    elif kind == "image":
        # Catalyst never clears the flags between one image and the next; the C type is right.
        element = _SHAPE_OF_TYPE.get(stored.type) or _SHAPE_OF_FLAGS.get(union["shape"])
    elif kind == "counter":
        element = "32" if union["is_32_bit"] else "64"
    elif kind == "sampler":
        # Drivers keep a sampler argument's offset where a literal has its value.
        union |= {"constant_buffer": 1, "offset": union["value"]}
    return Argument(
        name=stored.name,
        type=stored.type or None,
        kind=kind,
        address_space=KIND_SPACES.get(kind),
        access=_ACCESSES.get(union.get("access", 0)),
        qualifiers=qualifiers,
        offset=union.get("offset"),
        element=element,
        length=union["elements"] if kind == "value" else None,
        constant_buffer=union.get("constant_buffer"),
        resource_id=union.get("id"),
    )


def _pointer(stored: StoredArgument, union: dict[str, int], const: tuple[str, ...]) -> Argument:
    flags = union["qualifiers"]
    others = [word for word in ("restrict", "volatile") if flags & acl.QUALIFIERS[word]]
    memory = _MEMORIES.get(union["memory"])
    return Argument(
        name=stored.name,
        type=stored.type or None,
        kind="pipe" if flags & acl.QUALIFIERS["pipe"] else "pointer",
        address_space=MEMORY_SPACES.get(memory or ""),
        access=_ACCESSES.get(union["access"]),
        qualifiers=(*const, *others),
        offset=union["offset"],
        element=_DATA_TYPES.get(union["data_type"]),
        length=union["elements"],
        constant_buffer=union["constant_buffer"],
        memory=memory,
        resource_id=union["id"],
        alignment=union["alignment"],
    )


def store(argument: Argument) -> StoredArgument:
    """The record for an argument that has been given its place."""
    kind = "pointer" if argument.kind == "pipe" else argument.kind
    if kind not in _KIND_NUMBERS:
        raise RefusedError(f"argument {argument.name} is a {kind}, which has no record")
    element = "opaque" if argument.kind in ("pipe", "queue") else argument.element
    flags = (*argument.qualifiers, argument.kind)
    fields = {
        "elements": argument.length or 1,
        "constant_buffer": argument.constant_buffer,
        "offset": argument.offset,
        "value": argument.offset,
        "id": argument.resource_id,
        "alignment": argument.alignment,
        "data_type": _number_of(element, _DATA_TYPES),
        "memory": _number_of(argument.memory, _MEMORIES),
        "access": _number_of(argument.access, _ACCESSES),
        "shape": _SHAPES.get(element or ""),
        "is_32_bit": element == "32",
        "qualifiers": sum(bit for name, bit in acl.QUALIFIERS.items() if name in flags),
    }
    union = [fields.get(name) or 0 for name in acl.UNIONS[kind]]
    record = with_union(AclArgument(kind=_KIND_NUMBERS[kind], is_const="const" in flags), union)
    return StoredArgument(argument.name or "", argument.type or "", record)


def with_union(record: AclArgument, words: list[int]) -> AclArgument:
    """`record` with the first words of its union set."""
    fields: dict[str, Any] = dict(zip(acl.UNION_FIELDS, words, strict=False))
    return record._replace(**fields)


def _number_of(name: str | None, names: dict[int, str | None]) -> int:
    return next((number for number, known in names.items() if known == name), 0)


def patch(data: bytes, metadata: BinaryMetadata, *, hidden_count: int) -> bytes:
    """`data`, from which `metadata` was decoded, with a new count and every other byte kept."""
    at = _header_record(metadata.bits, metadata.header.struct_size).offsets["hidden_count"]
    return data[:at] + hidden_count.to_bytes(4, "little") + data[at + 4 :]
