"""The `code_object` key of an HSAIL 3.1 file."""

from bifconv.descriptions import schema
from bifconv.descriptions.build import code_objects
from bifconv.descriptions.dump.keys import Flow, Hex, Keys, present
from bifconv.descriptions.dump.layout import LayoutDump
from bifconv.descriptions.dump.slots import Slots
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources
from bifconv.elf.model import Elf
from bifconv.elf.notes import Note
from bifconv.formats.hsa import notes, packing
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model.names import hsail_name, source_name
from bifconv.structs import elf, hsa


class CodeObjectDump:
    """One with relocations is not `is_plain`, and stays raw: an edit would leave them behind."""

    def __init__(self, code_object: CodeObject) -> None:
        image = code_object.elf
        self._notes = list(code_object.notes)
        self._slots = Slots(image, _usual_symbols(image), {})
        regular = [image.symbols[number] for number in self._slots.regular]
        self.images = {source_name(s.name): image.payload(s) or b"" for s in regular if s.size}
        """Each kernel's amd_kernel_code_t and code."""
        has_relocations = any(s.type in (elf.SHT_REL, elf.SHT_RELA) for s in image.sections)
        has_section_symbol = len(regular) == len(self.images) + 1
        self.is_plain = has_section_symbol and not has_relocations

    def describe(self, kernels: list[str], usual: list[Note]) -> Keys:
        """`kernels` are the names in the description's order, and `usual` the default notes."""
        elf_dump = LayoutDump(self._slots)
        keys: Keys = {}
        if self._notes != usual:
            keys["notes"] = [_note(note, usual) for note in self._notes]
        keys |= present(symbols=elf_dump.symbols())
        images = [(name, self.images[name]) for name in kernels if name in self.images]
        spec = validate(schema.CodeObjectContents, keys, Sources(None))
        return keys | elf_dump.sections_and_layout(code_objects.draft(spec, images, usual))


def _usual_symbols(image: Elf) -> dict[int, int]:
    """The symbols that `build` would make, each with its alignment."""
    text = image.find(packing.TEXT.name)
    of_section = packing.section_entry(packing.TEXT.name)
    found, names = {}, set()
    for number, symbol in enumerate(image.symbols):
        if symbol.section != text or symbol.other or symbol.name in names:
            continue
        names.add(symbol.name)
        is_kernel = symbol.info == packing.KERNEL_INFO and symbol.size
        if is_kernel and hsail_name(source_name(symbol.name)) == symbol.name:
            found[number] = hsa.KERNEL_ALIGNMENT
        elif (symbol.name, symbol.info, symbol.size) == (of_section.name, of_section.info, 0):
            found[number] = 1
    return found


def _note(note: Note, usual: list[Note]) -> Flow:
    kind = notes.kind_of(note)
    entry = Flow(type=kind or note.type)
    if notes.owner_of(note) != "AMD":
        entry["owner"] = notes.owner_of(note)
    size = len(note.data)
    # Left without its data, an ISA note follows the chip.
    if kind == "isa" and note.data == code_objects.resized(usual, note.type, size):
        entry["size"] = size
    else:
        entry["data"] = Hex(note.data)
    return entry
