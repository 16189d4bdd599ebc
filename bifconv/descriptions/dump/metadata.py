"""The `metadata` key: text line by line or whole, and a binary record field by field."""

from functools import cached_property, lru_cache

from bifconv.descriptions import schema
from bifconv.descriptions.build import metadata
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.dump.kernels import attribute_keys, with_placeholders
from bifconv.descriptions.dump.keys import Flow, FlowList, Keys, present
from bifconv.descriptions.schema.mistakes import at, departures
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources
from bifconv.model import Interface
from bifconv.model.interface import HIDDEN_PREFIX, group_size
from bifconv.payloads import binary_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata, StoredArgument
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import acl

_DERIVED_FIELDS = (
    *("struct_size", "total_size", "kernel_name_length", "device_name_length"),
    *("vector_hint_length", "argument_count", "printf_count"),
)


def lines(decoded: TextMetadata, program: Program) -> list[str]:
    placeholders = {phrase: key for key, phrase in program.placeholders().items()}
    return [placeholders.get(line, line) for line in decoded.lines]


def whole_text(payload: bytes, program: Program, kernel: str | None = None) -> Keys:
    return {"text": with_placeholders(payload, program, kernel)}


def record_keys(
    record: BinaryMetadata, program: Program, device: str, sizes: dict[str, int]
) -> Keys:
    """A kernel's attributes, and where its record differs from the usual one.

    `device` and the memory `sizes` are what `build` will put in without being told.
    """
    header = record.header
    given: Keys = {}
    if record.bits != program.bits:
        given["bits"] = record.bits
    if header.struct_size != metadata.usual_size(record.bits, program):
        given["size"] = header.struct_size
    if record.device == program.chip.architecture.upper():
        given["device"] = metadata.ARCHITECTURE
    elif record.device != device:
        given["device"] = record.device
    if record.kernel_name != binary_metadata.KERNEL_NAME:
        given["kernel_name"] = record.kernel_name
    copies = [key for field, key in (("local", "lds"), ("private", "scratch")) if field in sizes]
    group = group_size(header.group_x, header.group_y, header.group_z)
    hidden_count = sum(argument.name.startswith(HIDDEN_PREFIX) for argument in record.arguments)
    interface = Interface((), required_group_size=group, printf=record.printf)
    usual = metadata.usual_header(program, interface, hidden_count)._replace(**sizes)  # type: ignore[arg-type]
    fields = Flow()
    for name, value in departures(header, usual).items():
        if name not in _DERIVED_FIELDS and _is_stored(record, name):
            fields[name] = value
    given |= present(vector_hint=record.vector_hint, copies=FlowList(copies), fields=fields)
    return attribute_keys(group, record.printf) | {"metadata": {"record": given}}


def with_arguments(keys: Keys, record: BinaryMetadata) -> Keys:
    """The result of `record_keys`, with every argument written out."""
    keys["metadata"]["record"]["arguments"] = [_argument(stored) for stored in record.arguments]
    return keys


def _is_stored(record: BinaryMetadata, field: str) -> bool:
    if field == "padding" and record.bits == 32:
        return False
    return record.has(field)


class ArgumentKeys(Flow):
    """The keys of one argument of a record."""

    @cached_property
    def node(self) -> schema.StoredArgument:
        with at("metadata"):
            return validate(schema.StoredArgument, self, Sources(None))


@lru_cache(maxsize=1024)
def _argument(stored: StoredArgument) -> ArgumentKeys:
    """Kept, since the kernels of a program have mostly the same arguments."""
    record, union = stored.record, stored.union()
    derived = acl.AclArgument(
        record.struct_size, record.name_length, record.type_length, kind=record.kind
    )
    explained = binary_metadata.with_union(derived, list(union.values()))
    fields = Flow(present(**union) | departures(record, explained))
    kind = acl.KINDS.get(record.kind, record.kind)
    return ArgumentKeys(name=stored.name, type=stored.type, kind=kind, **present(fields=fields))
