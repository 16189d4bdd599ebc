"""The keys of a description. docs/descriptions.md explains them.

`schemas/description.schema.json` is made from these classes by `python -m tests.regenerate`.
"""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, PlainValidator

from bifconv import text
from bifconv.descriptions.schema.values import (
    BLOB_KEYS,
    DISTINCT_KEYS,
    U8,
    U16,
    U32,
    U64,
    Alignment,
    Hex,
    KernelName,
    Name,
    Node,
    Number,
    Registers,
    Text,
    integer,
    keyed_by,
    named_number,
    number_among,
    one_of,
    parse_named,
    parsed_by,
)
from bifconv.formats.bif.layouts import FAMILIES, PARTS, parse_version
from bifconv.formats.hsa.target import Target, parse_device
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.model.interface import ACCESSES, MEMORY_SPACES
from bifconv.payloads.text_metadata import POINTER_FORMS
from bifconv.rules import SEVERITIES
from bifconv.structs import acl, cal, elf, hsa, kernel_header
from bifconv.structs.bundles import METHODS

DESCRIPTION_VERSION = 2
"""What `dump` writes. Each version has its own defaults, and those never change."""
SYNTHETIC_STAMP = b"@(#) Synthetic file built by bifconv; no driver made it."
AUTO = b"auto"
"""In place of IL: ask for a stand-in."""

SECTION_TYPES = {
    "null": 0,
    "progbits": 1,
    "symtab": 2,
    "strtab": 3,
    "rela": 4,
    "note": 7,
    "nobits": 8,
    "rel": 9,
}
SYMBOL_TYPES = {
    "notype": 0,
    "object": 1,
    "func": 2,
    "section": 3,
    "file": 4,
    "kernel": hsa.STT_KERNEL,
}
BINDINGS = {"local": 0, "global": 1, "weak": 2}
ROLES = {
    "alias",
    "extra",
    "kernel",
    "section",
    "variable",
    *(p for ps in PARTS.values() for p in ps),
}
"""What `layout.order` can mention."""
UNION_FIELDS = tuple(dict.fromkeys(name for names in acl.UNIONS.values() for name in names))
USER_DATA_CLASSES = {
    "resource": 0,
    "sampler": 1,
    "constant_buffer": 2,
    "uav": 4,
    "resource_table": 17,
    "sampler_table": 19,
    "constant_buffer_table": 20,
    "uav_table": 23,
    "internal_table": 24,
}
"""What a driver can put in scalar registers before a GCN kernel starts."""
USER_DATA_ELEMENTS = 16


class UserData(NamedTuple):
    """What one run of scalar registers holds, such as constant buffer 1."""

    kind: int
    slot: int = 0


def _user_data(value: Any) -> UserData:
    words = str(value).split()
    if not 1 <= len(words) <= 2:
        raise ValueError("expected a class and perhaps a slot, such as constant_buffer 1")
    kind = parse_named(words[0], USER_DATA_CLASSES)
    slot = integer(words[1]) if len(words) == 2 else 0
    if not 0 <= slot < 1 << 32:
        raise ValueError(f"{slot} is not a slot")
    return UserData(kind, slot)


def _version_of_format(value: Any) -> int:
    if not 1 <= (number := integer(value)) <= DESCRIPTION_VERSION:
        raise ValueError(
            f"this bifconv reads descriptions of versions 1 to {DESCRIPTION_VERSION}, not {number}"
        )
    return number


def _finding(word: str) -> str:
    """Not a fixed list in the JSON Schema, since each release may add rules."""
    for code in SEVERITIES:
        if text.fold(code) == text.fold(word):
            return code
    raise ValueError(f"unknown finding {word!r}; the nearest is {text.nearest(word, SEVERITIES)}")


def _reference(value: Any) -> str | int:
    if not isinstance(value, str | int):
        raise ValueError("expected a section's name or index")
    if isinstance(value, str) and not value[:1].isdigit():
        if not value.isprintable():
            raise ValueError("a section with such a name is referred to by an id")
        return value
    if not 0 <= (index := integer(value)) < 1 << 32:
        raise ValueError(f"{index} is not a section's index")
    return index


def _shorthand(key: str, *kinds: type, shape: Any) -> Any:
    """Metadata for a mapping that may be given as just the value of `key`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, kinds) else value,
        json_schema_input_type=shape,
    )


Bits = Annotated[int, number_among(32, 64)]
Reference = Annotated[str | int, PlainValidator(_reference, json_schema_input_type=str | int)]
"""A section's id, or an index to store as it is."""
ElfHeaderFields = Annotated[dict[str, Number], keyed_by(elf.ElfHeader._fields)]


class Place(Node):
    rank: Number = 0
    gap: Hex = b""
    aligned: bool = True
    pinned: U64 | None = None


class Section(Node):
    name: Name
    id: Name | None = None
    data: Hex | None = None
    type: Annotated[int, named_number(SECTION_TYPES)] | None = None
    flags: U64 | None = None
    address: U64 | None = None
    link: Reference | None = None
    info: U32 | None = None
    align: U64 | None = None
    entry_size: U64 | None = None
    unstored_size: U64 | None = None
    place: Place | None = None
    name_offsets: list[U32] | None = None


class Symbol(Node):
    nullable = ("name",)

    name: Name | None
    section: Reference = 0
    data: Hex | None = None
    value: U64 = 0
    size: U64 = 0
    alias_of: Name | None = None
    type: Annotated[int, named_number(SYMBOL_TYPES, 15)] | None = None
    binding: Annotated[int, named_number(BINDINGS, 15)] = 0
    other: U8 = 0


class Segment(Node):
    fields: Annotated[dict[str, Number], keyed_by(elf.ProgramHeader._fields)] = {}
    first: Name | None = None
    last: Name | None = None


class Tables(Node):
    names: Name = ".shstrtab"
    strings: Name | None = ".strtab"
    symbols: Name | None = ".symtab"


class Layout(Node):
    header: ElfHeaderFields = {}
    sections: list[Name] = []
    order: list[str] = []
    symbol_order: list[str] | None = None
    tables: Tables = Tables.model_construct()
    null_symbol: bool = True
    segments: list[Segment] | None = None
    segment_table: Place = Place.model_construct()
    section_table: Place = Place.model_construct()
    tail: Hex = b""


class Overrides(Node):
    header: ElfHeaderFields = {}
    sections: dict[str, Annotated[dict[str, Number], keyed_by(elf.SectionHeader._fields)]] = {}
    symbols: dict[str, Annotated[dict[str, Number], keyed_by(elf.SymbolEntry._fields)]] = {}
    missing: list[Name] = []
    doubled: list[Name] = []
    patch: Annotated[dict[U64, Hex], DISTINCT_KEYS] = {}
    cut: Number | None = None


class Argument(Node):
    declare: str
    size: U32 | None = None
    offset: U32 | None = None
    id: U32 | None = None
    alignment: U32 | None = None
    access: Annotated[str, one_of(*ACCESSES.values())] | None = None
    memory: Annotated[str, one_of(*MEMORY_SPACES)] | None = None


class Printf(Node):
    format: Name
    sizes: list[U32] = []
    id: U32 | None = None


class StoredArgument(Node):
    name: Name
    type: Name = ""
    kind: Annotated[int, named_number({name: number for number, name in acl.KINDS.items()})]
    fields: Annotated[dict[str, U32], keyed_by((*UNION_FIELDS, *acl.AclArgument._fields[3:]))] = {}


class Record(Node):
    bits: Bits | None = None
    size: U16 | None = None
    fields: Annotated[dict[str, U64], keyed_by(acl.AclHeader._fields[2:])] = {}
    kernel_name: Name | None = None
    device: Name | None = None
    vector_hint: Name = ""
    copies: list[Annotated[str, one_of("lds", "scratch")]] = []
    arguments: list[StoredArgument] | None = None


class Metadata(Node):
    text: Text | None = None
    lines: list[Name] | None = None
    extra_lines: list[Name] = []
    pointer_form: Annotated[int, number_among(*POINTER_FORMS)] = POINTER_FORMS[-1]
    record: Record | None = None


def _metadata_shorthand(value: Any) -> Any:
    if isinstance(value, list):
        return {"lines": value}
    is_blob = isinstance(value, Mapping) and len(value) == 1 and next(iter(value)) in BLOB_KEYS[1:]
    return {"text": value} if is_blob or isinstance(value, str | bytes) else value


AnyMetadata = Annotated[
    Metadata,
    BeforeValidator(_metadata_shorthand, json_schema_input_type=Metadata | list[Name] | Text),
]
ProgramInfoKey = Annotated[int, named_number(cal.PROGRAM_INFO_KEYS)]
ProgramInfo = Annotated[dict[ProgramInfoKey, U32], DISTINCT_KEYS]
NoteType = Annotated[int, named_number(cal.NOTE_TYPES)]


class Note(Node):
    type: NoteType
    words: list[U32] = []
    pairs: ProgramInfo = {}


class EncodingSections(Node):
    data: Hex | None = None
    symbols: Hex | None = None
    strings: Hex | None = None


class Encoding(EncodingSections):
    """An encoding with every note written out."""

    machine: U32 | None = None
    type: U32 = 4
    flags: U32 = 0
    notes: list[Note] = []
    code: Hex = b""


class EncodingChanges(EncodingSections):
    """Where an encoding differs from the one that `build` would make."""

    notes: Annotated[dict[NoteType, list[U32]], DISTINCT_KEYS] = {}


class Image(EncodingChanges):
    nullable = ("il_encoding",)

    flags: U32 = 1
    style: Annotated[str, one_of("short", "driver", "padded")] = "short"
    uav_mask: Number | None = None
    program_info: ProgramInfo = {}
    program_info_keys: list[ProgramInfoKey] | None = None
    il_encoding: Text | None = None
    il_changes: EncodingChanges = EncodingChanges.model_construct()
    encodings: list[Encoding] | None = None


class Kernel(Node):
    nullable = ("il",)

    name: KernelName
    args: list[Annotated[Argument, _shorthand("declare", str, shape=Argument | str)]] = []
    uav_ids: dict[str, U32] = {}
    required_group_size: tuple[U32, U32, U32] | None = None
    dimensions: Annotated[int, number_among(1, 2, 3)] = 1
    user_data: (
        dict[
            Registers,
            Annotated[UserData, PlainValidator(_user_data, json_schema_input_type=str | int)],
        ]
        | None
    ) = None
    printf: list[Annotated[Printf, _shorthand("format", str, shape=Printf | str)]] = []
    vgprs: U16 | None = None
    sgprs: U16 | None = None
    lds: U32 = 0
    scratch: U32 = 0
    code: Hex | None = None
    il: Text | None = None
    metadata: AnyMetadata = Metadata.model_construct()
    header: Annotated[dict[str, U32], keyed_by((*kernel_header.WORDS, "length"))] = {}
    image: Image = Image.model_construct()
    kernel_code: Annotated[dict[str, Number], keyed_by(hsa.KernelCode._fields)] = {}
    kernarg_rounding: Alignment | None = None
    kernarg_extra: Number = 0
    compiler_record: Annotated[dict[U16, U32], DISTINCT_KEYS] = {}
    parts: dict[str, Hex | None] = {}


class UnnamedKernel(Kernel):
    name: KernelName = "kernel"


Kernels = list[Annotated[Kernel, _shorthand("name", str, shape=Kernel | str)]]


class Function(Node):
    name: Name
    metadata: AnyMetadata = Metadata.model_construct()


class HsaNote(Node):
    type: Annotated[int, named_number(hsa.NOTE_TYPES)]
    owner: Name = "AMD"
    data: Hex = b""
    size: U16 | None = None


class Variable(Node):
    name: Name
    segment: Annotated[str, one_of(*hsa.SEGMENTS[:3])] = "global_agent"
    linkage: Annotated[str, one_of("program", "module")] = "program"
    data: Hex
    align: Alignment = 8


class Initialiser(Node):
    name: Name


class Sampler(Initialiser):
    normalised: bool = False
    filter: Annotated[str, one_of(*hsa.INITIALISER_ENUMS["filter"])] = "nearest"
    addressing: Annotated[str, one_of(*hsa.INITIALISER_ENUMS["addressing"])] = "undefined"


class ImageInitialiser(Initialiser):
    access: Annotated[str, one_of(*hsa.IMAGE_ACCESSES.values())] = "read_only"
    geometry: Annotated[str, one_of(*hsa.INITIALISER_ENUMS["geometry"])] = "2d"
    order: Annotated[str, one_of(*hsa.INITIALISER_ENUMS["order"])] = "rgba"
    type: Annotated[str, one_of(*hsa.INITIALISER_ENUMS["type"])] = "unorm8"
    width: U64 = 1
    height: U64 = 1
    depth: U64 = 0
    array: U64 = 0


class ElfFile(Node):
    """What any ELF file can be given beyond its own kind's keys."""

    sections: list[Section] = []
    symbols: list[Symbol] = []
    layout: Layout = Layout.model_construct()


class CodeObjectContents(ElfFile):
    """A code object but for its kernels and target, which a BIF 3.1 supplies."""

    notes: list[HsaNote] | None = None
    extra_notes: list[HsaNote] = []
    variables: list[Variable] = []
    samplers: list[Sampler] = []
    images: list[ImageInitialiser] = []


class File(Node):
    description_version: Annotated[
        int, PlainValidator(_version_of_format, json_schema_input_type=int)
    ] = 1
    findings: list[Annotated[str, parsed_by(_finding)]] = []
    unexamined_code: str | None = None
    overrides: Overrides = Overrides.model_construct()


class Bif(File, ElfFile):
    nullable = ("link_options", "source", "llvmir", "brig", "debug_il")

    format: Annotated[str, one_of("bif")] = "bif"
    version: Annotated[str, parsed_by(parse_version)]
    family: Annotated[str, one_of(*FAMILIES)] = "amdil"
    bits: Bits | None = None
    chip: Annotated[Chip, parsed_by(chips.find_chip)] | None = None
    chip_id: U32 | None = None
    features: Annotated[int, parsed_by(chips.feature_mask)] | None = None
    file_type: Annotated[int, named_number(elf.FILE_TYPES, 0xFFFF)] | None = None
    stamp: Text | None = SYNTHETIC_STAMP
    compile_options: Text | None = b""
    link_options: Text | None = None
    source: Text | None = None
    llvmir: Hex | None = None
    brig: Hex | None = None
    debug_il: Text | None = None
    parts: dict[str, Hex | None] = {}
    runtime_aliases: bool = True
    options_aliases: bool | None = None
    constants: Annotated[dict[U32, Hex], DISTINCT_KEYS] = {}
    kernels: Kernels = []
    functions: list[Annotated[Function, _shorthand("name", str, shape=Function | str)]] = []
    code_object: CodeObjectContents = CodeObjectContents.model_construct()


class CalFile(File):
    format: Annotated[str, one_of("cal")]
    chip: Annotated[Chip, parsed_by(chips.find_chip)] | None = None
    kernel: UnnamedKernel = UnnamedKernel.model_construct()


class CodeObject(File, CodeObjectContents):
    format: Annotated[str, one_of("code-object")] = "code-object"
    version: Annotated[int, number_among(1, 2)] = 2
    target: Annotated[Target, parsed_by(parse_device)]
    stamp: Name = SYNTHETIC_STAMP.decode()
    kernels: Kernels = []


class BundleEntry(Node):
    id: Name | None = None
    code_object: CodeObject | None = None
    data: Hex = b""


class Compression(Node):
    method: Annotated[str, one_of(*METHODS)]
    version: Annotated[int, number_among(1, 2, 3)] = 2


class Bundle(File):
    nullable = ("compression",)

    format: Annotated[str, one_of("bundle")]
    host: Name | None = "host-x86_64-unknown-linux-gnu-"
    entries: list[BundleEntry]
    align: Alignment = 1
    compression: (
        Annotated[Compression, _shorthand("method", str, shape=Compression | str)] | None
    ) = None


AnyFile = Bif | CalFile | CodeObject | Bundle
FORMATS: dict[str, type[AnyFile]] = {
    "bif": Bif,
    "cal": CalFile,
    "code-object": CodeObject,
    "bundle": Bundle,
}
