"""A code object of version 1 or 2 from its description."""

from collections.abc import Sequence
from typing import Any

import yaml

from bifconv import limits, text
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, layout
from bifconv.descriptions.build.kernels import KernelBuilder, Program
from bifconv.descriptions.build.layout import Draft
from bifconv.descriptions.build.linking import link, linked_sections
from bifconv.descriptions.schema.mistakes import at
from bifconv.elf.assembly import Entry
from bifconv.elf.model import Elf, Section
from bifconv.elf.notes import Note
from bifconv.elf.relocations import Relocation, write_relocations
from bifconv.elf.writer import write
from bifconv.formats.hsa import notes, packing, target
from bifconv.model import Argument, chips
from bifconv.model.names import hsail_name
from bifconv.structs import elf, hsa

PROGRAM = Program("", "hsa", 64, chips.BY_NAME["fiji"])
"""Kernels here depend on their chip only for its being GCN."""

_LOADED = elf.SHF_ALLOC | elf.SHF_WRITE
_DATA_1 = {
    "global_program": hsa.SHF_GLOBAL,
    "global_agent": hsa.SHF_GLOBAL | hsa.SHF_AGENT,
    "readonly_agent": hsa.SHF_READONLY | hsa.SHF_AGENT,
}
_TEXT_2 = Section(".text", flags=elf.SHF_ALLOC | elf.SHF_EXECINSTR, align=hsa.KERNEL_ALIGNMENT)
_HANDLE = bytes(8)
_SHF_MERGE = 0x10
_VALUE_KINDS = {"value": "ByValue", "pointer": "GlobalBuffer"}


def build(spec: schema.CodeObject) -> bytes:
    """A code object that stands alone. Version 2 is linked, as a runtime would load it."""
    with at("target"):
        isa = target.to_isa(spec.target)
    builders = [
        KernelBuilder(kernel, number, PROGRAM) for number, kernel in enumerate(spec.kernels)
    ]
    kernels = []
    for builder in builders:
        with at("kernels", builder.position):
            builder.reject_foreign_keys()
            kernels.append((builder.spec.name, builder.headed()))
    if spec.version == 1:
        described = notes.finalizer_notes(isa, 64, spec.stamp, packing.CALL_CONVENTION)
        flags = int(bool(spec.target.xnack))
    else:
        name = f"amdgcn-amd-amdhsa--gfx{isa[0]}{isa[1]}{isa[2]:x}"
        described = [
            notes.version_note(2, 1),
            notes.isa_note(isa),
            notes.text_note("isa_name", name),
        ]
        described.append(notes.text_note("yaml", _metadata(builders)))
        flags = chips.PROCESSORS[spec.target.processor]
        flags |= 0x100 * bool(spec.target.xnack) | 0x200 * bool(spec.target.sramecc)
    image = finish(draft(spec, kernels, described, spec.version, flags, spec.stamp), spec)
    return write(link(image) if spec.version == 2 else image, limits.BUILT_BYTES)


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

    described = described if spec.notes is None else list(map(_note, spec.notes))
    sections = packing.with_tables(sections, [*described, *map(_note, spec.extra_notes)])
    if version == 1:
        return Draft(packing.new_header(flags=flags), entries, sections, packing.segments)
    sections[".comment"] = Section(".comment", text.encode(comment) + b"\0")
    # ELF wants local symbols first, which the finalizer of version 1 did not bother with.
    entries.sort(key=lambda entry: entry.info >> 4 != elf.STB_LOCAL)
    return Draft(packing.new_header(elf.ET_DYN, flags), entries, linked_sections(sections))


def _note(given: schema.HsaNote) -> Note:
    return Note(text.encode(given.owner) + b"\0", given.type, given.data)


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
        fields = {
            name: hsa.INITIALISER_ENUMS[name].index(value)
            if name in hsa.INITIALISER_ENUMS
            else value
            for name, value in given
            if name not in ("name", "access")
        }
        if not isinstance(given, schema.ImageInitialiser):
            name, data = (
                ".hsaimage_samplerinit",
                hsa.SAMPLER_DESCRIPTOR.build(hsa.SamplerDescriptor(**fields)),
            )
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
    """The picture, with a relocation that ties each initialiser to its handle."""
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
    sections = [
        section._replace(data=data, link=table, info=home)
        if section.name == f".rela{image.sections[home].name}"
        else section
        for section in image.sections
    ]
    return image._replace(sections=tuple(sections))


def _metadata(builders: list[KernelBuilder]) -> str:
    kernels = []
    for builder in builders:
        interface, code, header = builder.interface, builder.code, builder.usual_kernel_code()
        kernel: dict[str, Any] = {
            "Name": builder.spec.name,
            "SymbolName": f"{builder.spec.name}@kd",
        }
        kernel |= {"Language": "OpenCL C", "LanguageVersion": [1, 2]}
        if interface.required_group_size:
            kernel["Attrs"] = {"ReqdWorkGroupSize": list(interface.required_group_size)}
        places = arguments.kernarg_layout(interface.args, 64)
        kernel["Args"] = [
            _argument(a, *place) for a, place in zip(interface.args, places, strict=True)
        ]
        kernel["CodeProps"] = {
            "KernargSegmentSize": header.kernarg_bytes,
            "GroupSegmentFixedSize": code.lds,
            "PrivateSegmentFixedSize": code.scratch,
            "KernargSegmentAlign": 8,
            "WavefrontSize": 64,
            "NumSGPRs": code.sgprs,
            "NumVGPRs": code.vgprs,
            "MaxFlatWorkGroupSize": 256,
        }
        kernels.append(kernel)
    document: dict[str, Any] = {"Version": [1, 0]}
    printf = [
        ":".join(
            map(str, (number, len(sizes), *sizes, form.replace(":", "\\72").replace("\n", "\\n")))
        )
        for builder in builders
        for number, sizes, form in builder.interface.printf or ()
    ]
    document |= {"Printf": printf} if printf else {}
    return yaml.safe_dump(
        {**document, "Kernels": kernels}, sort_keys=False, explicit_start=True, explicit_end=True
    )


def _argument(argument: Argument, size: int, alignment: int) -> dict[str, Any]:
    kind = _VALUE_KINDS.get(argument.kind, argument.kind.title())
    fields = {
        "Name": argument.name,
        "TypeName": argument.type,
        "Size": size,
        "Align": alignment,
        "ValueKind": "DynamicSharedPointer" if argument.address_space == "local" else kind,
    }
    if argument.kind == "pointer":
        fields["AddrSpaceQual"] = str(argument.address_space).title()
    elif argument.access:
        fields["AccQual"] = argument.access.title().replace("_", "")
    return fields | {f"Is{qualifier.title()}": True for qualifier in argument.qualifiers}
