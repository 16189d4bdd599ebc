"""What passes between a scan and its workers. A row's fields are named as its table's columns."""

from typing import NamedTuple

READER = "0.2"
"""Change it in a release that finds or records more. Each file is then read again."""


class FileRow(NamedTuple):
    """What the file system said of a file before it was read."""

    size: int | None = None
    modified_ns: int | None = None
    changed_ns: int | None = None
    inode: str | None = None
    link_target: str | None = None


class Job(NamedTuple):
    path: str
    row: FileRow = FileRow()
    problem: str | None = None
    """Why it cannot be read at all."""

    @property
    def file(self) -> str | None:
        return None if self.problem else self.path


class BinaryRow(NamedTuple):
    sha256: str
    size: int
    format: str
    version: str | None
    family: str
    bits: int | None
    chip: str | None
    target: str | None
    driver: str | None
    stamp: str | None
    compile_options: str | None
    link_options: str | None
    source_bytes: int = 0
    ir_bytes: int = 0
    il_bytes: int = 0
    code_bytes: int = 0
    metadata_bytes: int = 0
    constants_bytes: int = 0
    comment_bytes: int = 0
    debug_bytes: int = 0
    other_bytes: int = 0


class KernelRow(NamedTuple):
    name: str | None
    target: str | None
    vgprs: int | None
    sgprs: int | None
    lds: int | None
    scratch: int | None
    required_group_size: str | None
    argument_count: int | None
    code_size: int | None
    code_sha256: str | None
    signature: str | None


class ArgumentRow(NamedTuple):
    name: str | None
    type: str | None
    kind: str | None
    address_space: str | None
    access: str | None
    qualifiers: str


class LocationRow(NamedTuple):
    within: str | None
    offset: int
    section: str | None


class ObstacleRow(NamedTuple):
    within: str | None
    offset: int
    kind: str
    what: str | None
    reason: str | None


class DecodedBinary(NamedTuple):
    """A binary, and the places where one file has it."""

    row: BinaryRow
    kernels: list[tuple[KernelRow, list[ArgumentRow]]]
    locations: list[LocationRow]


class Reading(NamedTuple):
    """All that was found in one file."""

    job: Job
    binaries: list[DecodedBinary]
    obstacles: list[ObstacleRow]
    problem: str | None
    is_complete: bool
    """False if the system did not let the file be read to its end."""
