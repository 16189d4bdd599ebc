"""Binary metadata in a 3.x AMDIL file, rendered as the text that 2.x needs."""

from bifconv.errors import Context, DamagedError, RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.model import Argument, Interface
from bifconv.model.names import linkage_name
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.structs import acl
from bifconv.text import counted

_FIRST_WITH_QUALIFIERS = (3, 1, 103)
_MEMORY_FLAGS = {
    acl.COMPILER_WRITE: "compilerwrite",
    acl.DATA_SECTION: "datareqd",
    acl.ADDRESSES_64: "64bitABI",
}


def render_as_text(editor: BifEditor) -> None:
    """Replace each binary record. Text metadata is not even decoded."""
    source = editor.source
    rendered = 0
    for part, kernel in source.part_symbols:
        payload = source.part(part, kernel) if part == "metadata" else None
        if payload and not text_metadata.is_text(payload):
            with Context(place=f"metadata of {kernel}"):
                record = binary_metadata.decode(payload)
                editor.set_part(part, kernel, _render(kernel, record, editor.losses))
            rendered += 1
    if rendered:
        editor.changes.append(
            f"rendered the binary metadata of {counted(rendered, 'kernel')} as text"
        )


def _render(kernel: str, record: BinaryMetadata, losses: list[str]) -> bytes:
    header, interface = record.header, record.interface()
    if header.enqueues:
        losses.append(f"the mark that {kernel} enqueues kernels")
    version = max((header.major, header.minor, header.revision), _FIRST_WITH_QUALIFIERS)
    preamble = {
        "version": ":".join(map(str, version)),
        "device": record.device,
        "uniqueid": header.function_id,
    }
    memory: dict[str, int | None] = {
        kind: getattr(header, kind)
        for kind in ("private", "local", "region", "hwprivate", "hwregion", "hwlocal")
        if kind.startswith("hw") or getattr(header, kind)
    }
    memory |= {flag: None for bit, flag in _MEMORY_FLAGS.items() if header.capabilities & bit}
    lines = text_metadata.compose(interface, preamble, memory, _other_lines(record))
    text = text_metadata.encode(linkage_name(kernel), lines)
    try:
        is_faithful = _essence(text_metadata.decode(text).interface) == _essence(interface)
    except DamagedError:
        is_faithful = False
    if not is_faithful:
        raise RefusedError("it has a name, type or printf format that text metadata cannot hold")
    return text


def _other_lines(record: BinaryMetadata) -> list[str]:
    header = record.header
    lines = [
        f"sampler:{stored.name}:{union['id']}:1:{union['value']}"
        for stored in record.arguments
        if stored.kind == "sampler" and (union := stored.union())["is_literal"]
    ]
    if header.region_x or header.region_y or header.region_z:
        lines.append(f"crs:{header.region_x}:{header.region_y}:{header.region_z}")
    if header.hint_x or header.hint_y or header.hint_z:
        lines.append(f"wsh:{header.hint_x}:{header.hint_y}:{header.hint_z}")
    if record.vector_hint:
        lines.append(f"vth:{record.vector_hint}")
    if header.waves_hint not in (0, acl.NO_WAVES_HINT):
        lines.append(f"WavesPerSimdHint:{header.waves_hint}")
    if header.capabilities & acl.LIMIT_GROUP_SIZE:
        lines.append("limitgroupsize")
    return [*lines, f"uavid:{header.uav_id}", f"privateid:{header.private_id}"]


def _essence(interface: Interface) -> object:
    def of(argument: Argument) -> object:
        has_element = argument.kind in ("value", "pointer", "image")
        element = argument.element if has_element else None
        declared = argument.name, argument.type, argument.address_space, argument.qualifiers
        return declared, argument.kind, argument.offset, element, argument.memory

    arguments = [of(argument) for argument in (*interface.hidden_args, *interface.args)]
    return arguments, interface.printf
