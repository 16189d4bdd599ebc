"""The sections, symbols and notes of a code object, alone or inside a BIF 3.1."""

from collections.abc import Sequence

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build import layout
from bifconv.descriptions.build.layout import Draft
from bifconv.descriptions.build.linking import linked_sections
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.elf.assembly import Entry
from bifconv.elf.model import Elf, Section
from bifconv.elf.notes import Note
from bifconv.elf.relocations import Relocation, write_relocations
from bifconv.formats.hsa import packing
from bifconv.model.names import hsail_name
from bifconv.structs import elf, hsa

_LOADED = elf.SHF_ALLOC | elf.SHF_WRITE
_DATA_1 = {
    "global_program": hsa.SHF_GLOBAL,
    "global_agent": hsa.SHF_GLOBAL | hsa.SHF_AGENT,
    "readonly_agent": hsa.SHF_READONLY | hsa.SHF_AGENT,
}
_TEXT_2 = Section(".text", flags=elf.SHF_ALLOC | elf.SHF_EXECINSTR, align=hsa.KERNEL_ALIGNMENT)
_HANDLE = bytes(8)
_SHF_MERGE = 0x10


def draft(
    spec: schema.CodeObjectContents,
    kernels: Sequence[tuple[str, bytes]],
    described: list[Note],
    version: int = 1,
    flags: int = 0,
    comment: str = "",
) -> Draft:
    """The kernels, variables and initialisers in their sections."""
    code = packing.TEXT if version == 1 else _TEXT_2
    handles = [*spec.samplers, *spec.images]
    variables = [
        *((v.name, v.segment, v.linkage, v.data, v.align) for v in spec.variables),
        *((handle.name, "readonly_agent", "module", _HANDLE, len(_HANDLE)) for handle in handles),
    ]
    sections: dict[str, Section] = {}
    entries = []
    for name, segment, linkage, data, align in variables:
        section = _data_section(segment, version)
        known = sections.get(section.name, section)
        sections[section.name] = known._replace(align=max(known.align, align))
        info = (linkage == "program") << 4 | elf.STT_OBJECT
        entries.append(Entry(name, section.name, data, info, align=align, role="variable"))
    sections[code.name] = code
    for name, kernel in kernels:
        entries.append(
            packing.kernel_entry(hsail_name(name) if version == 1 else name, kernel, code.name)
        )
    if version == 1:
        entries += map(packing.section_entry, sections)
    entries += _initialisers(spec, sections, _data_section("readonly_agent", version).name)
    entries += layout.extra_entries(spec)

    sections = packing.with_tables(sections, _notes(spec, described))
    if version == 1:
        return Draft(packing.new_header(flags=flags), entries, sections, packing.segments)
    sections[".comment"] = Section(".comment", text.encode(comment) + b"\0")
    # ELF wants local symbols first, which the finalizer of version 1 did not bother with.
    entries.sort(key=lambda entry: entry.info >> 4 != elf.STB_LOCAL)
    return Draft(packing.new_header(elf.ET_DYN, flags), entries, linked_sections(sections))


def _notes(spec: schema.CodeObjectContents, usual: list[Note]) -> list[Note]:
    found = list(usual) if spec.notes is None else []
    for key in ("notes", "extra_notes"):
        for position, given in enumerate(getattr(spec, key) or ()):
            data = given.data
            if given.size is not None:
                if data or given.type not in [note.type for note in usual]:
                    reason = "it is for one of the usual notes, in place of data"
                    raise MistakeError(reason, key, position, "size")
                data = resized(usual, given.type, given.size)
            found.append(Note(text.encode(given.owner) + b"\0", given.type, data))
    return found


def resized(usual: list[Note], kind: int, size: int) -> bytes:
    """The data of the usual note of a type, cut or padded with zeros."""
    data = next(note.data for note in usual if note.type == kind)
    return data[:size].ljust(size, b"\0")


def _data_section(segment: str, version: int) -> Section:
    if version == 2 and segment != "global_program":
        is_constant = segment == "readonly_agent"
        return Section(
            ".rodata" if is_constant else ".data", flags=elf.SHF_ALLOC if is_constant else _LOADED
        )
    return Section(f".hsadata_{segment}", flags=_LOADED | _DATA_1[segment])


def _initialisers(
    spec: schema.CodeObjectContents, sections: dict[str, Section], home: str
) -> list[Entry]:
    entries = []
    accesses = {name: number for number, name in hsa.IMAGE_ACCESSES.items()}
    for given in (*spec.samplers, *spec.images):
        fields = {name: value for name, value in given if name not in ("name", "access")}
        for name in fields.keys() & hsa.INITIALISER_ENUMS:
            fields[name] = hsa.INITIALISER_ENUMS[name].index(fields[name])
        if not isinstance(given, schema.ImageInitialiser):
            name = ".hsaimage_samplerinit"
            data = hsa.SAMPLER_DESCRIPTOR.build(hsa.SamplerDescriptor(**fields))
        else:
            descriptor = hsa.ImageDescriptor(kind=accesses[given.access], **fields)
            name, data = ".hsaimage_imageinit", hsa.IMAGE_DESCRIPTOR.build(descriptor)
        sections.setdefault(name, Section(name, flags=_SHF_MERGE, align=8, entry_size=len(data)))
        entries.append(Entry("", name, data, hsa.STT_INITIALISER))
    if entries:
        sections[f".rela{home}"] = Section(
            f".rela{home}", type=elf.SHT_RELA, align=8, entry_size=elf.RELA[64].size
        )
    return entries


def finish(drafted: Draft, spec: schema.CodeObjectContents) -> Elf:
    """The ELF file, with a relocation that ties each initialiser to its handle."""
    image = layout.finish(drafted, spec)
    handles = [(hsa.R_SAMPLER, s.name) for s in spec.samplers] + [
        (hsa.R_IMAGE, i.name) for i in spec.images
    ]
    if not handles:
        return image
    by_name = {symbol.name: symbol for symbol in image.symbols}
    numbers = [n for n, symbol in enumerate(image.symbols) if symbol.type == hsa.STT_INITIALISER]
    relocations = [
        Relocation(0, by_name[name].value, kind, number, 0)
        for (kind, name), number in zip(handles, numbers, strict=False)
        if name in by_name
    ]
    home = by_name[handles[0][1]].section if relocations else 0
    data, table = write_relocations(relocations, 64), image.symbol_table() or 0
    sections = list(image.sections)
    for index, section in enumerate(sections):
        if section.name == f".rela{image.sections[home].name}":
            sections[index] = section._replace(data=data, link=table, info=home)
    return image._replace(sections=tuple(sections))
