"""A kernel's metadata from its description: as text, or as a binary record."""

from functools import lru_cache

from bifconv.descriptions import schema
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import MistakeError, at, reject, with_fields
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import Interface
from bifconv.model.interface import HIDDEN_PREFIX
from bifconv.model.names import linkage_name
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata, StoredArgument
from bifconv.structs import acl

ARCHITECTURE = "{architecture}"
"""As a record's device, it stands for a name such as GFX8."""


def is_written_out(given: schema.Metadata) -> bool:
    return given.text is not None or given.lines is not None


def as_text(name: str, given: schema.Metadata, usual_lines: list[str]) -> bytes:
    """Text metadata as given whole, as given line by line, or else from `usual_lines`."""
    if given.text is not None:
        return given.text
    lines = usual_lines if given.lines is None else given.lines
    return text_metadata.encode(
        name, [line.removeprefix(";") for line in (*lines, *given.extra_lines)]
    )


def written_out(spec: schema.Kernel, program: Program) -> bytes:
    """The metadata of a kernel whose description has the text or its lines."""
    reject(spec, "args", "uav_ids", "printf", because="where the metadata is written out")
    return program.filled(as_text(linkage_name(spec.name), spec.metadata, []), spec.name)


def usual_size(bits: int, program: Program) -> int:
    """Version 1 of descriptions has the 224-byte form, which only the first 3.1 drivers read."""
    if program.version == "3.1" and (bits == 32 or program.description_version >= 2):
        return binary_metadata.struct_size(bits, "late")
    return binary_metadata.struct_size(bits, program.version)


def usual_header(program: Program, interface: Interface, hidden_count: int) -> acl.AclHeader:
    """The record's fields that follow from the kernel in every family."""
    capabilities = 0
    if program.bits == 64:
        capabilities |= acl.ADDRESSES_64
    if interface.printf:
        capabilities |= acl.PRINTF
    if interface.required_group_size:
        capabilities |= acl.REQUIRED_GROUP_SIZE
    x, y, z = interface.required_group_size or (0, 0, 0)
    return acl.AclHeader(
        capabilities=capabilities,
        group_x=x,
        group_y=y,
        group_z=z,
        hidden_count=hidden_count,
        waves_hint=acl.NO_WAVES_HINT,
    )


def as_record(
    spec: schema.Kernel, program: Program, interface: Interface, device: str, sizes: dict[str, int]
) -> BinaryMetadata:
    """A binary record. `device` and the memory `sizes` are the family's defaults."""
    if not is_3x(program.version):
        raise MistakeError("only BIF 3.x has binary metadata", "metadata", "record")
    given = spec.metadata.record or schema.Record.model_construct()
    bits = given.bits or program.bits
    fields = {"struct_size": _size(given, bits, program), **sizes}
    if "lds" in given.copies:
        fields["local"] = spec.lds
    if "scratch" in given.copies:
        fields["private"] = spec.scratch
    stored = _arguments(spec, given, interface)
    hidden_count = sum(argument.name.startswith(HIDDEN_PREFIX) for argument in stored)
    with at("metadata", "record", "fields"):
        header = with_fields(usual_header(program, interface, hidden_count), fields | given.fields)
    if given.device == ARCHITECTURE and program.copies_follow:
        device = program.chip.architecture.upper()
    elif given.device is not None:
        device = given.device
    name = binary_metadata.KERNEL_NAME if given.kernel_name is None else given.kernel_name
    printf = interface.printf or ()
    return BinaryMetadata(bits, header, name, device, given.vector_hint, stored, printf)


def encoded(record: BinaryMetadata) -> bytes:
    with at("metadata", "record"):
        return binary_metadata.encode(record)


def _size(given: schema.Record, bits: int, program: Program) -> int:
    sizes = [binary_metadata.struct_size(bits, form) for form in binary_metadata.FORMS]
    size = given.size or usual_size(bits, program)
    if size not in sizes:
        reason = f"with {bits}-bit words the sizes are {sizes}"
        raise MistakeError(reason, "metadata", "record", "size")
    return size


def _arguments(
    spec: schema.Kernel, given: schema.Record, interface: Interface
) -> tuple[StoredArgument, ...]:
    if given.arguments is None:
        return tuple(map(binary_metadata.store, (*interface.hidden_args, *interface.args)))
    reject(spec, "args", because="where the record's arguments are written out")
    stored = []
    for position, argument in enumerate(given.arguments):
        with at("metadata", "record", "arguments", position, "fields"):
            record = _argument_record(argument.kind, tuple(argument.fields.items()))
        stored.append(StoredArgument(argument.name, argument.type, record))
    return tuple(stored)


@lru_cache(maxsize=1024)
def _argument_record(kind: int, items: tuple[tuple[str, int], ...]) -> acl.AclArgument:
    """Kept, since the kernels of a program have mostly the same arguments."""
    fields = dict(items)
    names = acl.UNIONS.get(acl.KINDS.get(kind, ""), ())
    words = [fields.pop(name, 0) for name in names]
    for name in fields:
        if name not in acl.AclArgument._fields:
            raise MistakeError(f"an argument of this kind has: {', '.join(names)}", name)
    return with_fields(binary_metadata.with_union(acl.AclArgument(kind=kind), words), fields)
