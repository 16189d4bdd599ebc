"""A model of the Southern Islands loader in Multi2Sim 5, from its source."""

from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import Binary, Kernel
from bifconv.payloads.text_metadata import GRAMMAR, POINTER_FORMS, TextMetadata
from bifconv.rules.consumers.verdict import LOAD, REJECT, Verdict, for_all

_MACHINES = range(25, 29)
_KEYS = {
    *("value", "pointer", "image", "sampler", "memory", "function", "reflection", "privateid"),
    *("constarg", "device", "uniqueid", "uavid"),
}
_MEMORY = ("hwlocal", "uavprivate", "datareqd")
_MEMORY_IF_ZERO = ("hwprivate", "hwregion")


def verdicts(binary: Binary) -> list[Verdict]:
    """Multi2Sim recompiles nothing: a kernel loads or stops the simulation."""
    if not isinstance(binary, Bif) or binary.family != "amdil":
        return for_all(binary, REJECT, "it takes only AMDIL BIFs")
    if is_3x(binary.version):
        return for_all(binary, REJECT, "it takes only BIF 2.x; convert to 2.1")
    found = []
    for kernel in binary.kernels:
        why = _objection(kernel)
        found.append(Verdict(kernel.name, REJECT if why else LOAD, why or "it accepts every line"))
    return found or for_all(binary, REJECT, "it has no kernel")


def _objection(kernel: Kernel) -> str | None:
    records = kernel.records
    image, metadata = records.get("image"), records.get("metadata")
    if image is None:
        return "it has no readable image"
    machines = [encoding.machine for encoding in image.encodings]
    if not any(machine in _MACHINES for machine in machines):
        return f"its image is for machine {machines[-1]}, and Southern Islands is 25 to 28"
    if not isinstance(metadata, TextMetadata) or not kernel.parts.get("metadata"):
        return "it has no readable text metadata"
    for number, line in enumerate(metadata.lines or [""], 2):
        if why := _line_objection(number, *line.split(":")):
            return f"it stops at metadata line {number}, ';{line}': {why}"
    return None


def _line_objection(number: int, key: str, *values: str) -> str | None:
    if number == 2:
        return None if key == "version" and values[:1] == ("3",) else "line 2 must be version 3"
    if key and key not in _KEYS:
        return f'it does not know {key} ("Unknown metadata entry")'
    fields = dict(zip(GRAMMAR.get(key, ()), values, strict=False))
    if key == "pointer" and len(values) != POINTER_FORMS[-1]:
        return f"a pointer must have {POINTER_FORMS[-1]} fields"
    if key == "pointer" and (fields["volatile"], fields["restrict"]) != ("0", "0"):
        return "a pointer must be neither volatile nor restrict"
    if fields.get("constant_buffer", "1") != "1":
        return "arguments must be in constant buffer 1"
    if key == "memory" and fields.get("kind") not in _MEMORY:
        if fields.get("kind") not in _MEMORY_IF_ZERO:
            return f"it does not know memory of kind {fields.get('kind')}"
        if fields.get("bytes") != "0":
            return f"{fields['kind']} must be 0"
    if key == "function" and (len(values) != 2 or values[0] != "1"):
        return "there must be exactly one function id"
    return None
