"""For `dump`: the `code_object` key of an HSAIL 3.1 file."""

from typing import Any

from bifconv.descriptions import schema
from bifconv.descriptions.build import bifs, code_objects, validate
from bifconv.descriptions.build.kernels import Program
from bifconv.descriptions.dump.kernels import Keys
from bifconv.descriptions.dump.layout import Survey
from bifconv.descriptions.dump.yaml_writer import Flow, Hex
from bifconv.descriptions.schema.values import Sources
from bifconv.elf.writer import write
from bifconv.errors import RefusedError
from bifconv.formats.hsa import notes, packing
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model.names import hsail_name, source_name
from bifconv.structs import elf, hsa


class CodeObjectDump:
    """One with relocations is not `is_plain`, and stays raw: an edit would leave them behind."""

    def __init__(self, code_object: CodeObject) -> None:
        self._code_object = code_object
        image = code_object.elf
        text = image.find(packing.TEXT.name)
        section_symbol = packing.section_entry(packing.TEXT.name)
        candidates, names = {}, set()
        for number, (name, _, size, info, other, section) in enumerate(image.symbols):
            if section == text and not other and name not in names:
                if info == packing.KERNEL_INFO and size and hsail_name(source_name(name)) == name:
                    candidates[number] = hsa.KERNEL_ALIGNMENT
                elif (name, info, size) == (section_symbol.name, section_symbol.info, 0):
                    candidates[number] = 1
                names.add(name)
        self._survey = Survey(image, candidates, {})
        regular = [image.symbols[number] for number in self._survey.regular]
        self.images = {source_name(s.name): image.payload(s) or b"" for s in regular if s.size}
        has_relocations = any(
            section.type in (elf.SHT_REL, elf.SHT_RELA) for section in image.sections
        )
        self.is_plain = not has_relocations and len(regular) == len(self.images) + 1

    def describe(self, kernels: list[Keys], program: Program, chip_id: int | None) -> Keys:
        usual = bifs.usual_notes(program, chip_id)
        spec: Keys = {}
        if list(self._code_object.notes) != usual:
            spec["notes"] = [
                Flow(
                    type=notes.kind_of(note) or note.type,
                    owner=notes.owner_of(note),
                    data=Hex(note.data),
                )
                for note in self._code_object.notes
            ]
        spec |= {"symbols": symbols} if (symbols := self._survey.symbols()) else {}
        images = [
            (keys["name"], self.images[keys["name"]])
            for keys in kernels
            if keys["name"] in self.images
        ]

        def drafted() -> tuple[Any, schema.CodeObjectContents]:
            contents = validate(schema.CodeObjectContents, spec, Sources(None))
            return code_objects.draft(contents, images, usual), contents

        self._survey.complete(spec, drafted()[0])
        if write(code_objects.finish(*drafted())) != self._code_object.to_bytes():
            raise RefusedError("the code object has no exact description")
        return spec
