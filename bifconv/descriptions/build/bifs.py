"""A BIF from its description."""

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import code_objects, cpu_defaults, layout
from bifconv.descriptions.build.kernels import (
    FIRST_FUNCTION_ID,
    KernelBuilder,
    Program,
    function_metadata,
)
from bifconv.descriptions.build.layout import Draft
from bifconv.descriptions.schema.mistakes import MistakeError, at
from bifconv.elf.assembly import Entry
from bifconv.elf.notes import Note
from bifconv.elf.writer import write
from bifconv.formats.bif import aliases, machines
from bifconv.formats.bif.layouts import LAYOUTS, is_3x, symbol_type
from bifconv.formats.hsa import notes, packing
from bifconv.model import chips
from bifconv.structs import elf
from bifconv.text import nearest

PROGRAM_KEYS = ("stamp", "compile_options", "link_options", "source", "llvmir", "brig", "debug_il")
"""The parts that have a key of their own. The rest go under `parts`."""
_USUAL_CHIPS = {"amdil": "tahiti", "cpu": "tahiti", "hsail": "bonaire"}
_FIRST = ("source", "llvmir", "spir", "spirv", "compile_options", "link_options", "cpu_image")
_KERNEL_ORDER = ("il", "entry", "metadata", "image", "header")
_USUAL_CPU_MASK = 1
_LATE_ISA = (8, 0, 3)


def build(spec: schema.Bif) -> bytes:
    return write(layout.finish(draft(spec), spec), limits.BUILT_BYTES)


def program_of(spec: schema.Bif) -> Program:
    """The version, family, bitness and chip, with their defaults."""
    family = spec.family
    if family == "hsail" and not is_3x(spec.version):
        raise MistakeError("the HSAIL family exists only in 3.0 and 3.1", "family")
    wrong = "chip" if family == "cpu" else "features"
    if getattr(spec, wrong) is not None:
        raise MistakeError(f"it has no effect in the {family} family", wrong)
    if spec.chip_id is not None and not is_3x(spec.version):
        raise MistakeError("only 3.x has chip ids", "chip_id")
    if family == "hsail" and spec.chip and not spec.chip.is_gcn:
        raise MistakeError(f"{spec.chip.name} does not run HSAIL", "chip")
    bits = spec.bits or (64 if family == "hsail" else 32)
    return Program(spec.version, family, bits, spec.chip or chips.BY_NAME[_USUAL_CHIPS[family]])


def draft(spec: schema.Bif) -> Draft:
    """Every part in the order in which a driver would add it."""
    program = program_of(spec)
    version, family = program.version, program.family
    rows = LAYOUTS[version, family]
    builders = [
        KernelBuilder(kernel, number, program) for number, kernel in enumerate(spec.kernels)
    ]
    kernels = _kernel_parts(builders)
    own = _program_parts(spec, program, builders, kernels)

    found = [(part, "", own.pop(part)) for part in _FIRST if part in own]
    found += [("constants", str(number), data) for number, data in spec.constants.items()]
    stamp = own.pop("stamp", None)
    if family == "hsail":
        found += [
            ("metadata", name, parts.pop("metadata"))
            for name, parts in kernels.items()
            if "metadata" in parts
        ]
        found += [("brig", "", own.pop("brig"))] if "brig" in own else []
    for name, parts in kernels.items():
        found += [
            (part, name, parts[part])
            for part in dict.fromkeys((*_KERNEL_ORDER, *parts))
            if part in parts
        ]
    if spec.functions and family != "amdil":
        raise MistakeError("only the AMDIL family has function metadata", "functions")
    for number, function in enumerate(spec.functions, FIRST_FUNCTION_ID + len(kernels)):
        data = function_metadata(function.name, function.metadata, [f"uniqueid:{number}"])
        found.append(("function_metadata", function.name, data))
    found += [(part, "", data) for part, data in own.items()]

    entries = []
    for part, owner, data in found:
        row = rows[part]
        symbol = row.symbol(owner, family) if row.prefix else None
        entries.append(Entry(symbol, row.section, data, symbol_type(row.section), role=part))
    entries += layout.extra_entries(spec)
    if stamp is not None:
        symbol = rows["stamp"].symbol("", family) if "stamp" in rows else None
        entries.append(Entry(symbol, ".comment", stamp, elf.STT_OBJECT, role="stamp"))
    if is_3x(version) and family == "amdil" and spec.runtime_aliases:
        for (part, owner, _), entry in zip(found, entries, strict=False):
            if alias := aliases.alias_name(part, owner):
                entries.append(
                    Entry(alias, entry.section, info=entry.info, alias_of=entry.name, role="alias")
                )
    has_code = any(entry.section == ".text" and entry.data for entry in entries)
    return Draft(_header(spec, program, has_code), entries, {})


def _kernel_parts(builders: list[KernelBuilder]) -> dict[str, dict[str, bytes]]:
    kernels: dict[str, dict[str, bytes]] = {}
    size = 0
    for builder in builders:
        with at("kernels", builder.position):
            if builder.spec.name in kernels:
                raise MistakeError(
                    "a second kernel of this name; overrides.doubled does that on purpose", "name"
                )
            kernels[builder.spec.name] = parts = builder.parts()
            size += sum(map(len, parts.values()))
            if size > limits.BUILT_BYTES:
                raise MistakeError(
                    f"the output would pass the limit of {limits.BUILT_BYTES:,} bytes"
                )
    return kernels


def _program_parts(
    spec: schema.Bif,
    program: Program,
    builders: list[KernelBuilder],
    kernels: dict[str, dict[str, bytes]],
) -> dict[str, bytes]:
    version, family, bits, _ = program
    known = [
        "stamp",
        *(row.part for row in LAYOUTS[version, family].values() if row.scope == "program"),
    ]
    parts: dict[str, bytes | None] = {key: getattr(spec, key) for key in PROGRAM_KEYS} | spec.parts
    for part, data in parts.items():
        if part not in known and (data is not None or part in spec.parts):
            path = ("parts", part) if part in spec.parts else (part,)
            raise MistakeError(
                f"no such part in {family} {version}; the nearest is {nearest(part, known)}",
                *path,
            )
    shared = "cpu_image" if family == "cpu" else "code_object" if "code_object" in known else None
    if "code_object" in spec.model_fields_set and (shared != "code_object" or shared in parts):
        raise MistakeError(
            "it describes the code of HSAIL 3.1, where parts.code_object is not given",
            "code_object",
        )
    images = [
        (name, own.pop("image")) for name, own in kernels.items() if shared and "image" in own
    ]
    if shared in parts:
        unused = (
            ["args", "lds", "required_group_size"]
            if family == "cpu"
            else ["vgprs", "sgprs", "kernel_code"]
        )
        for builder in builders:
            with at("kernels", builder.position):
                builder.reject("code", *unused, because=f"beside parts.{shared}")
    elif shared == "cpu_image":
        for builder in builders:
            with at("kernels", builder.position):
                _ = builder.interface
        parts[shared] = cpu_defaults.image(builders, bits) if builders else None
    elif shared and (images or "code_object" in spec.model_fields_set):
        with at("code_object"):
            drafted = code_objects.draft(
                spec.code_object, images, usual_notes(program, spec.chip_id)
            )
            parts[shared] = write(
                code_objects.finish(drafted, spec.code_object), limits.BUILT_BYTES
            )
    return {part: data for part, data in parts.items() if data is not None}


def usual_notes(program: Program, chip_id: int | None) -> list[Note]:
    """The notes of the code object in a 3.1 file."""
    chip = program.chip if chip_id is None else chips.BY_HSAIL_ID.get(chip_id)
    isa = chip.isa if chip and chip.isa else _LATE_ISA
    return notes.finalizer_notes(isa, program.bits, packing.PRODUCER, packing.CALL_CONVENTION)


def _header(spec: schema.Bif, program: Program, has_code: bool) -> elf.ElfHeader:
    version, family, bits, chip = program
    if family == "cpu":
        machine, flags = machines.for_cpu(
            _USUAL_CPU_MASK if spec.features is None else spec.features, version, bits
        )
    elif spec.chip_id is not None:
        machine, flags = machines.EM_HSAIL[bits] if family == "hsail" else machines.EM_AMDIL, 0
    else:
        with at("chip"):
            machine, flags = machines.for_gpu(chip, version, family, bits)
    file_type = elf.ET_NONE if version == "2.0" else elf.ET_EXEC if has_code else elf.ET_REL
    if spec.file_type is not None:
        if not is_3x(version) and (spec.file_type == elf.ET_NONE) != (version == "2.0"):
            raise MistakeError("the file type is what tells 2.0 (none) from 2.1", "file_type")
        file_type = spec.file_type
    return elf.new_header(bits, file_type, machine, flags if spec.chip_id is None else spec.chip_id)
