"""HSAIL 3.0 and 3.1: an image for each kernel, against one code object for them all.

What the other version has no field for goes into bifconv's own note, which the way back uses.
No driver reads that note, so whatever a kernel may need in order to run is a loss all the same.
"""

from collections.abc import Iterator

from bifconv.conversion import hsail_metadata
from bifconv.elf.body import Body
from bifconv.elf.notes import Note
from bifconv.elf.spans import uncovered
from bifconv.errors import Context, DamagedError, RefusedError
from bifconv.formats.bif import carried, machines
from bifconv.formats.bif.carried_facts import (
    CodeObjectFacts,
    Facts,
    KernelFacts,
    MetadataFacts,
    NoteFacts,
    identity,
)
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.hsa import notes, packing, target
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model.chips import Chip
from bifconv.model.names import source_name
from bifconv.payloads import binary_metadata, compiler_record, kernel_code
from bifconv.payloads.compiler_record import CompilerRecord
from bifconv.rules.consumers.drivers import Driver
from bifconv.structs import elf, hsa
from bifconv.text import counted, listed

_FINALIZER_NOTES = ("version", "hsail", "isa", "producer", "options")
_USUAL_FORMS = {"3.0": "3.0", "3.1": "late"}
"""The form of metadata that each version gets, unless a driver or the note names another."""


class _Crossing:
    """The facts that a file brought from the other version, and those that it takes there."""

    def __init__(self, editor: BifEditor, version: str, form: str | None = None) -> None:
        self._editor, self._version, self._form = editor, version, form
        self._has_note = carried.has_note(editor.source)
        self.brought = carried.read(editor.source) or Facts()
        self._brought = {(facts.name, facts.code_sha256): facts for facts in self.brought.kernels}
        self._taken: list[KernelFacts] = []

    def brought_for(self, name: str, headed: bytes) -> KernelFacts:
        plain = identity(name, headed)
        return self._brought.get((plain.name, plain.code_sha256), plain)

    def cross(self, name: str, headed: bytes, **facts: object) -> None:
        """Reform a kernel's metadata, and take what that drops along with the other `facts`."""
        plain = identity(name, headed)
        if data := self._editor.part("metadata", name):
            with Context(place=f"metadata of {name}"):
                facts["metadata"] = self._reform(name, data, self.brought_for(name, headed))
        taken = plain.model_copy(update=facts)
        if taken != plain:
            self._taken.append(taken)

    def _reform(self, name: str, data: bytes, brought: KernelFacts) -> MetadataFacts | None:
        record = binary_metadata.decode(data)
        old = MetadataFacts.of(record)
        new = brought.metadata or hsail_metadata.usual_facts(record, _USUAL_FORMS[self._version])
        if self._form:
            wanted = hsail_metadata.in_form(record, new, self._form)
            self._editor.losses += hsail_metadata.lost_hints(new, wanted, name)
            new = wanted
        named = hsail_metadata.usual_facts(record, "3.1").hidden_count
        if self._version == "3.0" and record.has("hidden_count") and old.hidden_count != named:
            self._editor.losses.append(
                f"the count of {old.hidden_count} hidden arguments of {name}"
            )
        self._editor.set_part("metadata", name, new.put_into(data))
        # A form that bifconv itself chose on the way here is no fact of the file's.
        usual_form = _USUAL_FORMS[self._editor.source.version]
        forms = binary_metadata.FORMS if self._has_note else [usual_form]
        is_usual = any(old == hsail_metadata.usual_facts(record, form) for form in forms)
        return None if is_usual else old

    def finish(self, code_object: CodeObjectFacts) -> None:
        editor = self._editor
        facts = Facts(kernels=self._taken, code_object=code_object)
        editor.changes.append(f"rewrote each metadata record in the form of {self._version}")
        if self._has_note:
            editor.changes.append("used and removed bifconv's note of facts")
        # An empty note tells the way back that an unusual form was chosen here.
        is_unusual = self._form not in (None, _USUAL_FORMS[self._version]) and not self._has_note
        if facts.is_empty and not is_unusual:
            carried.write(editor, None)
        else:
            carried.write(editor, facts)
            editor.changes.append(f"put what {self._version} has no field for into a note in .note")


def pack(editor: BifEditor, driver: Driver | None) -> None:
    """From 3.0 to 3.1."""
    source = editor.source
    names = source.form.parts.owners("image")
    if not names:
        return
    chip = _known_chip(source, "3.1")
    _require_images_alone(editor)
    crossing = _Crossing(editor, "3.1", driver.metadata_form if driver else None)
    are_in_usual_places = _symbols_are_in_usual_places(source, names)
    kernels = []
    for name in names:
        image = source.form.parts.view("image", name) or b""
        with Context(place=f"image of {name}"):
            record = compiler_record.decode(bytes(image))
            if record.kernel is None:
                raise _no_form("3.1", "this compiler record of 2012 has no amd_kernel_code_t")
            kernel_code.decode(record.kernel)
        kernels.append((name, image[compiler_record.SIZE :]))
        editor.losses += _unexplained_in_image(source, name, record)
        crossing.cross(
            name,
            record.kernel,
            compiler_record=record.departures(),
            isa_metadata=source.part("isa_metadata", name),
            symbol_indexes=[] if are_in_usual_places else _symbol_indexes(source, name),
        )
        editor.remove_part("image", name)
        editor.remove_part("isa_metadata", name)
    brought = crossing.brought.code_object
    described = _usual_notes(chip, source.bits)
    if brought.notes is not None:
        described = [Note(note.owner, note.type, note.data) for note in brought.notes]
    packed = packing.pack(kernels, described, flags=brought.flags, layout=brought.layout)
    editor.set_part("code_object", "", packed)
    editor.changes.append(f"packed {counted(len(kernels), 'kernel')} into one code object")
    editor.changes.append("removed the compiler records and the ISA metadata")
    crossing.finish(CodeObjectFacts())


def unpack(editor: BifEditor) -> None:
    """From 3.1 to 3.0."""
    source = editor.source
    code_object = source.code_object
    if code_object is None or source.problems:
        raise DamagedError(source.problems[0])
    chip = _known_chip(source, "3.0")
    _require_kernels_alone(code_object)
    editor.losses += _unexplained_in_code_object(code_object, chip)
    crossing = _Crossing(editor, "3.0")
    editor.set_section(".text", b"")
    payloads: dict[tuple[str, str], bytes | Body] = {}
    indexes: list[int] = []
    images = code_object.images()
    for name, image in images:
        with Context(place=f"kernel {name}"):
            if ("image", name) in payloads:
                raise DamagedError("it is doubled")
            if image is None:
                raise DamagedError("its symbol does not cover code of its own")
            headed = bytes(image)
            kernel_code.decode(headed)
        brought = crossing.brought_for(name, headed)
        record = compiler_record.encode_alone(headed, brought.compiler_record)
        payloads["image", name] = Body([record, image])
        if brought.isa_metadata is not None:
            payloads["isa_metadata", name] = brought.isa_metadata
        indexes += brought.symbol_indexes
        crossing.cross(name, headed)
    for (part, name), before in _places(source, list(payloads), indexes):
        editor.set_part(part, name, payloads[part, name], before=before)
    editor.changes.append(f"unpacked {counted(len(images), 'kernel')} from the code object")
    editor.changes.append("added compiler records and ISA metadata")
    crossing.finish(_facts_of_code_object(code_object, _usual_notes(chip, source.bits)))


def _unexplained_in_image(source: Bif, name: str, record: CompilerRecord) -> Iterator[str]:
    if offsets := record.unexplained():
        words = listed(map(hex, offsets))
        yield f"words of unknown meaning at {words} of the compiler record of {name}"
    if source.part("isa_metadata", name) not in (None, compiler_record.ISA_METADATA):
        yield f"the ISA metadata of {name}, which is not the usual one"


def _unexplained_in_code_object(code_object: CodeObject, chip: Chip) -> Iterator[str]:
    if code_object.isa and target.from_isa(code_object.isa) != target.from_isa(chip.isa):
        yield f"the ISA note, whose {code_object.chip} is not {chip.name}"
    if flags := code_object.elf.header.e_flags:
        yield f"the code object's e_flags {flags:#x}"
    for note in code_object.notes:
        if notes.kind_of(note) not in _FINALIZER_NOTES:
            yield f"the code object's note of type {note.type}"


def _no_form(version: str, reason: str) -> RefusedError:
    return RefusedError(f"it has no faithful form in {version}: {reason}")


def _known_chip(source: Bif, version: str) -> Chip:
    """3.1 names the chip in the ISA note. 3.0 has only its id."""
    chip = source.gpu
    if chip and (version == "3.1" or machines.stated_chip(source.elf.header) is chip):
        return chip
    raise _no_form(version, f"chip id {source.chip_id} means different chips in different drivers")


def _usual_notes(chip: Chip, bits: int) -> list[Note]:
    return notes.finalizer_notes(chip.isa, bits, packing.PRODUCER, packing.CALL_CONVENTION)


def _facts_of_code_object(code_object: CodeObject, usual_notes: list[Note]) -> CodeObjectFacts:
    described = None
    if list(code_object.notes) != usual_notes:
        described = [NoteFacts(**note._asdict()) for note in code_object.notes]
    image = code_object.elf
    return CodeObjectFacts(
        notes=described, flags=image.header.e_flags, layout=packing.layout_of(image)
    )


def _symbol_indexes(source: Bif, name: str) -> list[int]:
    keys = ("image", name), ("isa_metadata", name)
    return [index for key in keys for index in source.part_symbols.get(key, ())]


def _last_stamp(source: Bif) -> int | None:
    """The stamp's symbol, if it is the last, as it is in a driver's file."""
    last = len(source.symbols) - 1
    return last if source.part_symbols.get(("stamp", "")) == (last,) else None


def _symbols_are_in_usual_places(source: Bif, names: list[str]) -> bool:
    """Drivers list each image and its ISA metadata in turn, at the end but for the stamp."""
    indexes = [index for name in names for index in _symbol_indexes(source, name)]
    end = _last_stamp(source) or len(source.symbols)
    return indexes == list(range(end - len(indexes), end))


def _places(
    source: Bif, keys: list[tuple[str, str]], indexes: list[int]
) -> Iterator[tuple[tuple[str, str], int | None]]:
    """Each new symbol, in the table's order, with the present one that it goes before."""
    if len(indexes) != len(keys):
        stamp = _last_stamp(source)
        yield from ((key, stamp) for key in keys)
        return
    for inserted, (index, key) in enumerate(sorted(zip(indexes, keys, strict=True))):
        following = index - inserted
        yield key, following if 0 < following < len(source.symbols) else None


def _require_images_alone(editor: BifEditor) -> None:
    source = editor.source
    if ("loader_map", "") in source.part_symbols:
        raise _no_form("3.1", "its __Loader_Map places data that a code object would have to hold")
    text = source.elf.find(".text")
    for (part, name), indexes in source.part_symbols.items():
        if part in ("image", "isa_metadata") and len(indexes) > 1:
            raise DamagedError(f"the {part} of {name} is doubled")
        if part == "image" and source.symbols[indexes[0]].section != text:
            raise DamagedError(f"the image of {name} is outside .text")
    if text is not None and (spans := uncovered(source.elf, text)):
        size = sum(end - start for start, end in spans)
        editor.losses.append(f"{counted(size, 'byte')} of .text outside every kernel")


def _require_kernels_alone(code_object: CodeObject) -> None:
    image = code_object.elf
    if code_object.version != "1" or not code_object.kernel_symbols:
        raise _no_form("3.0", "its code object is not one of version 1 with kernels")
    text, tables = image.find(packing.TEXT.name), image.tables()
    others = [
        section.name
        for index, section in enumerate(image.sections)
        if index != text and index not in tables and section.type != elf.SHT_NOTE
    ]
    if others or text is None:
        reason = f"its code object has data, samplers or relocations ({listed(others)})"
        raise _no_form("3.0", reason)
    for symbol in image.symbols:
        is_kernel = symbol.type == hsa.STT_KERNEL and symbol.name.startswith("&")
        if symbol.name and not is_kernel and symbol.type != elf.STT_SECTION:
            reason = f"its code object's symbol {source_name(symbol.name)} is no kernel"
            raise _no_form("3.0", reason)
    if code_object.has_loose_code(text):
        raise _no_form("3.0", "its code object has code outside every kernel")
