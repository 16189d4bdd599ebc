"""The facts in bifconv's note. docs/conversion.md describes them; a change needs a new version."""

from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bifconv import text
from bifconv.errors import DamagedError
from bifconv.formats.hsa.packing import Layout
from bifconv.payloads import binary_metadata, metadata_edits
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.compiler_record import ISA_METADATA, SIZE

U32 = Annotated[int, Field(ge=0, lt=1 << 32)]
U64 = Annotated[int, Field(ge=0, lt=1 << 64)]
RecordOffset = Annotated[int, Field(gt=0, lt=SIZE, multiple_of=4)]


class _Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, ser_json_bytes="hex", val_json_bytes="hex"
    )


class MetadataFacts(_Model):
    """The size of the metadata's struct, and its fields beyond those of 3.0."""

    struct_size: U32
    hidden_count: U32 = 0
    padding: Annotated[bytes, Field(max_length=4)] = b""
    waves_hint: U64 = 0
    group_size_hint: tuple[U64, U64, U64] = (0, 0, 0)
    vector_hint: bytes = b""
    vector_hint_pointer: U64 = 0

    @classmethod
    def of(cls, record: BinaryMetadata) -> "MetadataFacts":
        header = record.header
        return cls(
            struct_size=header.struct_size,
            hidden_count=header.hidden_count,
            padding=header.padding.rstrip(b"\0"),
            waves_hint=header.waves_hint,
            group_size_hint=(header.hint_x, header.hint_y, header.hint_z),
            vector_hint=text.encode(record.vector_hint),
            vector_hint_pointer=header.pointer_4,
        )

    def put_into(self, data: bytes) -> bytes:
        """Binary metadata with this struct size and these fields. It keeps its word size."""
        record = binary_metadata.decode(data)
        sizes = [binary_metadata.struct_size(record.bits, form) for form in binary_metadata.FORMS]
        if self.struct_size not in sizes:
            raise DamagedError(f"no form of the metadata has a struct of {self.struct_size} bytes")
        x, y, z = self.group_size_hint
        room = len(record.header.padding)
        header = record.header._replace(
            struct_size=self.struct_size,
            hidden_count=self.hidden_count,
            padding=self.padding[:room].ljust(room, b"\0"),
            waves_hint=self.waves_hint,
            hint_x=x,
            hint_y=y,
            hint_z=z,
            pointer_4=self.vector_hint_pointer,
        )
        new = record._replace(header=header, vector_hint=text.decode(self.vector_hint))
        return metadata_edits.with_struct(data, record, new)


class KernelFacts(_Model):
    """What one version says of a kernel and the other cannot."""

    name: str
    """A byte that is not UTF-8 is spelt as an escape."""
    code_sha256: str
    """The start of the hash of its amd_kernel_code_t and code. Other code makes the facts stale."""
    metadata: MetadataFacts | None = None
    compiler_record: dict[RecordOffset, U32] = {}
    """The words that do not follow from the code: above all, the instruction statistics."""
    isa_metadata: bytes | None = ISA_METADATA
    symbol_indexes: list[U32] = []
    """Where its image and its ISA metadata stood in the symbol table, if that is unusual."""


class NoteFacts(_Model):
    """One note of the finalizer's."""

    owner: bytes
    type: U32
    data: bytes


class CodeObjectFacts(_Model):
    """What a code object has beside its kernels."""

    notes: list[NoteFacts] | None = None
    flags: U32 = 0
    layout: Layout = "usual"


class Facts(_Model):
    kernels: list[KernelFacts] = []
    code_object: CodeObjectFacts = CodeObjectFacts()

    @property
    def is_empty(self) -> bool:
        return self == Facts()


def identity(name: str, headed: bytes) -> KernelFacts:
    """The facts of a kernel of which there is nothing to carry."""
    return KernelFacts(name=text.storable(name) or "", code_sha256=sha256(headed).hexdigest()[:16])


def parse(data: bytes) -> Facts:
    try:
        return Facts.model_validate_json(data)
    except ValidationError as errors:
        error = errors.errors(include_url=False, include_input=False)[0]
    place = ".".join(map(str, error["loc"])) or "its data"
    raise DamagedError(f"bifconv's note in .note: {place}: {error['msg']}")
