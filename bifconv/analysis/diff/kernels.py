"""The fields of a kernel and of the payloads that hold its code."""

from hashlib import sha256

from bifconv.analysis.diff.fields import Fields, IfBoth, Names, Payload, prefixed
from bifconv.errors import BifError
from bifconv.model import Argument, Kernel
from bifconv.payloads import cal_image, compiler_record, kernel_code
from bifconv.structs import cal, hsa, kernel_header

_ARGUMENT_DETAILS = (
    *("kind", "access", "address_space", "offset", "element", "length"),
    *("constant_buffer", "memory", "resource_id", "alignment"),
)


def summary(kernel: Kernel) -> Fields:
    """What any format says of a kernel, in common terms."""
    return {
        **arguments("argument", kernel.args or ()),
        **arguments("hidden argument", kernel.hidden_args or ()),
        "vgprs": kernel.vgprs,
        "sgprs": kernel.sgprs,
        "lds": kernel.lds,
        "scratch": kernel.scratch,
        "required_group_size": kernel.required_group_size,
        "printf": [call.format for call in kernel.printf or ()],
        **code(kernel.code),
        "problems": list(kernel.problems),
    }


def arguments(label: str, declared: tuple[Argument, ...]) -> Fields:
    fields: Fields = {}
    for position, argument in enumerate(declared):
        fields[f"{label} {position}"] = str(argument)
        for detail in _ARGUMENT_DETAILS:
            value = getattr(argument, detail)
            # Text metadata gives every pointer a length of 1.
            if value is not None and (argument.kind, detail) != ("pointer", "length"):
                fields[f"{label} {position} {detail}"] = IfBoth(value)
    return fields


def code(data: bytes | None) -> Fields:
    if data is None:
        return {}
    return {"code_size": len(data), "code_sha256": sha256(data).hexdigest()}


def header(data: bytes) -> Fields:
    return prefixed("header.", kernel_header.decode(data)._asdict())


def descriptor(data: bytes) -> Fields:
    return prefixed("descriptor.", hsa.KERNEL_DESCRIPTOR.parse(data)._asdict())


def headed_code(data: bytes) -> Fields:
    """amd_kernel_code_t and the code after it."""
    kernel = kernel_code.decode(data)
    return prefixed("kernel_code.", kernel.header._asdict()) | code(kernel.code)


def hsail_image(data: bytes) -> Fields:
    """An image of HSAIL 3.0. Its `image` field is what a code object holds for the same kernel."""
    try:
        record = compiler_record.decode(data)
    except BifError:
        return {"image": data}
    if record.kernel is None:
        return {"image": Payload(data, _record_of_2012)}
    statistics = record.departures()
    unexplained = {offset: statistics.pop(offset) for offset in record.unexplained()}
    return {
        "image": Payload(record.kernel, headed_code),
        "statistics of the compiler record": IfBoth(_words(statistics)),
        **_words(unexplained),
    }


def _record_of_2012(data: bytes) -> Fields:
    record = compiler_record.decode(data)
    return _words(dict(record.words)) | code(record.code_2012)


def _words(words: dict[int, int]) -> Fields:
    return {f"compiler_record.{offset:#x}": word for offset, word in words.items()}


def image(data: bytes) -> Fields:
    """A CAL image. The fields of its machine code have plain names; others name their encoding."""
    decoded = cal_image.decode(data)
    own = decoded.own(None)
    fields: Fields = {"image.flags": decoded.flags}
    names = Names()
    for encoding in decoded.encodings:
        if encoding is own:
            fields["machine code"] = _encoding(encoding)
            own = None
        else:
            name = names.unique("IL encoding" if encoding.is_il else "other encoding")
            fields[name] = prefixed(f"{name} ", _encoding(encoding))
    return fields


def _encoding(encoding: cal_image.Encoding) -> Fields:
    fields: Fields = {
        "encoding.machine": encoding.machine,
        "encoding.type": encoding.type,
        "encoding.flags": encoding.flags,
        "encoding.data": encoding.data,
        "encoding.symbols": encoding.symbols,
        "encoding.strings": encoding.strings,
        **code(encoding.code),
        **prefixed("program_info.", encoding.named_program_info()),
    }
    names = Names()
    for note in encoding.notes():
        if note.type != cal.NOTE_TYPES["program_info"]:
            fields[names.unique(f"note {cal.NOTE_NAMES.get(note.type, note.type)}")] = note.data
    return fields
