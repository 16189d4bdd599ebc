"""HSAIL 3.0 and 3.1: an image for each kernel, against one code object for them all."""

from bifconv.elf.spans import subtract, uncovered
from bifconv.errors import Context, DamagedError, RefusedError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.hsa import notes, packing, target
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model.chips import Chip
from bifconv.model.interface import HIDDEN_PREFIX
from bifconv.model.names import source_name
from bifconv.payloads import binary_metadata, compiler_record, kernel_code
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.structs import acl, elf, hsa
from bifconv.text import counted, listed

_FINALIZER_NOTES = ("version", "hsail", "isa", "producer", "options")


def repack(revision: BifEditor, version: str) -> None:
    """Move the code and the metadata into `version`'s form."""
    source = revision.source
    if source.gpu is None:
        raise _no_form(
            version, f"chip id {source.chip_id} means different chips in different drivers"
        )
    (_pack if version == "3.1" else _unpack)(revision, source.gpu)
    for part, kernel in source.part_symbols:
        if part == "metadata" and (payload := source.part(part, kernel)):
            with Context(place=f"metadata of {kernel}"):
                record = _reformed(
                    binary_metadata.decode(payload), version, kernel, revision.losses
                )
                revision.set_part(part, kernel, binary_metadata.encode(record))
    revision.changes.append(f"rewrote each metadata record in the form of {version}")


def _no_form(version: str, reason: str) -> RefusedError:
    return RefusedError(f"it has no faithful form in {version}: {reason}")


def _pack(revision: BifEditor, chip: Chip) -> None:
    source = revision.source
    if ("loader_map", "") in source.part_symbols:
        raise _no_form("3.1", "its __Loader_Map places data that a code object would have to hold")
    text = source.elf.find(".text")
    kernels, counts_dropped = [], 0
    for (part, name), numbers in source.part_symbols.items():
        if part == "image":
            if len(numbers) > 1 or source.elf.symbols[numbers[0]].section != text:
                raise DamagedError(f"the image of {name} is doubled, or outside .text")
            with Context(place=f"image of {name}"):
                record = compiler_record.decode(source.part(part, name) or b"")
                if record.kernel is None:
                    raise _no_form("3.1", "this compiler record of 2012 has no amd_kernel_code_t")
                kernel_code.decode(record.kernel)
            if offsets := record.unexplained():
                words = listed(map(hex, offsets))
                revision.losses.append(
                    f"words of unknown meaning at {words} of the compiler record of {name}"
                )
            counts_dropped += any(offset in record.words for offset in compiler_record.STATISTICS)
            kernels.append((name, record.kernel))
            revision.remove_part(part, name)
        elif part == "isa_metadata" and ("image", name) in source.part_symbols:
            if source.part(part, name) != compiler_record.ISA_METADATA:
                revision.losses.append(f"the ISA metadata of {name}, which is not the usual one")
            revision.remove_part(part, name)
    if text is not None and (spans := uncovered(source.elf, text)):
        size = sum(end - start for start, end in spans)
        revision.losses.append(f"{counted(size, 'byte')} of .text outside every kernel")
    described = notes.finalizer_notes(
        chip.isa, source.bits, packing.PRODUCER, packing.CALL_CONVENTION
    )
    revision.set_part("code_object", "", packing.pack(kernels, described), "3.1")
    revision.changes.append(f"packed {counted(len(kernels), 'kernel')} into one code object")
    revision.changes.append(
        "removed the compiler records and ISA metadata, which follow from the code"
    )
    if counts_dropped:
        revision.changes.append(
            f"dropped the instruction statistics of {counted(counts_dropped, 'kernel')}"
        )


def _unpack(revision: BifEditor, chip: Chip) -> None:
    source = revision.source
    code_object = source.code_object
    if code_object is None or source.problems:
        raise DamagedError(source.problems[0])
    _require_kernels_alone(code_object)
    if code_object.isa and target.from_isa(code_object.isa) != target.from_isa(chip.isa):
        revision.losses.append(f"the ISA note, whose {code_object.chip} is not {chip.name}")
    if code_object.elf.header.e_flags:
        revision.losses.append(f"the code object's e_flags {code_object.elf.header.e_flags:#x}")
    for note in code_object.notes:
        if notes.kind_of(note) not in _FINALIZER_NOTES:
            revision.losses.append(f"the code object's note of type {note.type}")
    revision.rewrite.set_section(revision.section(".text"), b"")
    for kernel in code_object.kernels:
        if kernel.problems or ("image", kernel.name) in revision.expected:
            raise DamagedError(f"kernel {kernel.name}: {[*kernel.problems, 'it is doubled'][0]}")
        image = compiler_record.encode(kernel.parts["image"], {})
        revision.set_part("image", kernel.name, image, "3.0")
        revision.set_part("isa_metadata", kernel.name, compiler_record.ISA_METADATA, "3.0")
    revision.changes += [
        f"unpacked {counted(len(code_object.kernels), 'kernel')} from the code object",
        "added compiler records, with zeros for the instruction statistics, and ISA metadata",
        f"dropped the finalizer's notes, with its options {code_object.compile_options!r}",
    ]


def _require_kernels_alone(code_object: CodeObject) -> None:
    image = code_object.elf
    if code_object.version != "1" or not code_object.kernels:
        raise _no_form("3.0", "its code object is not one of version 1 with kernels")
    text = image.find(packing.TEXT.name)
    others = [
        section.name
        for index, section in enumerate(image.sections)
        if index != text and index not in image.tables() and section.type != elf.SHT_NOTE
    ]
    if others or text is None:
        raise _no_form(
            "3.0", f"its code object has data, samplers or relocations ({listed(others)})"
        )
    for symbol in image.symbols:
        is_kernel = symbol.type == hsa.STT_KERNEL and symbol.name.startswith("&")
        if symbol.name and not is_kernel and symbol.type != elf.STT_SECTION:
            raise _no_form(
                "3.0", f"its code object's symbol {source_name(symbol.name)} is no kernel"
            )
    data = image.sections[text].data
    covered = [(s.value, s.value + s.size) for s in code_object.kernel_symbols]
    if any(data[start:end].strip(b"\0") for start, end in subtract([(0, len(data))], covered)):
        raise _no_form("3.0", "its code object has code outside every kernel")


def _reformed(
    record: BinaryMetadata, version: str, kernel: str, losses: list[str]
) -> BinaryMetadata:
    """The record keeps its host's word size, because the runtime reads it as a C struct."""
    header, size = record.header, binary_metadata.usual_size(record.bits, version)
    hidden = sum(stored.name.startswith(HIDDEN_PREFIX) for stored in record.arguments)
    if version == "3.1":
        if record.has("hidden_count"):
            return record
        header = header._replace(
            struct_size=size, hidden_count=hidden, waves_hint=acl.NO_WAVES_HINT
        )
        return record._replace(header=header)
    if record.has("hidden_count") and header.hidden_count != hidden:
        losses.append(f"the count of {header.hidden_count} hidden arguments of {kernel}")
    if header.waves_hint not in (0, acl.NO_WAVES_HINT):
        losses.append(f"the waves hint of {kernel}")
    if header.hint_x or header.hint_y or header.hint_z:
        losses.append(f"the work_group_size_hint of {kernel}")
    if record.vector_hint:
        losses.append(f"the vec_type_hint of {kernel}")
    return record._replace(header=header._replace(struct_size=size))
