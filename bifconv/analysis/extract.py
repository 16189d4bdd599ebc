"""A binary taken apart into pieces, each with a file name that is safe on any system."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bifconv.analysis.contents import loose_sections
from bifconv.errors import Context, UsageError
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS, SUFFIXES, Row
from bifconv.formats.bundles.bundle import Bundle
from bifconv.formats.hsa import notes
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.formats.loading import Source, load
from bifconv.model import Binary, Kernel
from bifconv.payloads import cal_image, text_metadata
from bifconv.payloads.cal_image import CalImage
from bifconv.text import fold, nearest, split_commas

_ROWS = {part: row for rows in reversed(PARTS.values()) for part, row in rows.items()}
_KINDS = ("ir", "il", "comment", "debug")
_SYNONYMS = {"bitcode": "ir", "cal": "image", "isa": "code", "hsaco": "code_object", **SUFFIXES}
PART_NAMES = tuple(sorted({*_ROWS, *_KINDS, "code", "encoding", "descriptor", "bundle", "section"}))

_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_.+-]|^[.-]")
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_LONGEST_STEM = 80
_CPU_EXTENSIONS = {"ELF object": ".o", "ELF library": ".so", "DLL": ".dll"}


class Piece(NamedTuple):
    """One thing out of a binary."""

    name: str
    """A relative path with `/` between its components. No two differ only in case."""
    part: str
    kernel: str | None
    data: bytes

    def __repr__(self) -> str:
        return f"<Piece {self.name!r}, {len(self.data):,} bytes>"


def parse_parts(parts: str | Iterable[str] | None) -> set[str]:
    """The parts that a person means by a list such as `source,cpu-image`."""
    known = {fold(name): name for name in PART_NAMES} | _SYNONYMS
    wanted = set()
    for word in filter(fold, split_commas(parts or ())):
        if not (part := known.get(fold(word)) or known.get(fold(word).removesuffix("s"))):
            raise UsageError(f"unknown part {word!r}; the nearest is {nearest(word, PART_NAMES)}")
        wanted.add(part)
    return wanted


def extract(
    binary: Source, *, kernel: str | None = None, parts: str | Iterable[str] | None = None
) -> list[Piece]:
    """Every piece of a binary, or only those of one `kernel`, or only some `parts`."""
    binary, wanted = load(binary), parse_parts(parts)
    if kernel is not None:
        binary.kernel(kernel)
    with Context(binary.path):
        return [
            piece
            for piece in _Extractor().pieces(binary, "")
            if piece.data and kernel in (None, piece.kernel) and _is_wanted(piece.part, wanted)
        ]


def _is_wanted(part: str, wanted: set[str]) -> bool:
    kinds = [kind for kind in _ROWS[part].holds[:1] if kind in _KINDS] if part in _ROWS else []
    family = ["brig"] if part.startswith("brig_") else []
    return not wanted or not wanted.isdisjoint([part, *kinds, *family])


def _extension(row: Row) -> str:
    return row.file or (".bin" if row.scope in ("program", "number") else f".{row.part}.bin")


class _Extractor:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def _claim(self, folder: str, name: str, extension: str = "") -> str:
        """A path for a name out of a binary, which may be anything at all."""
        plain = _NOT_PLAIN.sub("_", name[:_LONGEST_STEM]).rstrip(".")
        stem = _WINDOWS_DEVICE.sub(r"\g<0>_", plain) or "_"
        path = folder + stem
        # `~` is in no plain name, so a numbered name cannot meet another.
        uses = self._uses[path.lower() + extension] = (
            self._uses.get(path.lower() + extension, 0) + 1
        )
        return path + (f"~{uses}" if uses > 1 else "") + extension

    def pieces(self, binary: Binary, folder: str) -> Iterator[Piece]:
        if isinstance(binary, Bif):
            yield from self._program(binary, folder)
        elif isinstance(binary, CodeObject):
            yield from self._code_object(binary, folder)
        elif isinstance(binary, Bundle):
            for entry in binary.entries:
                is_code = entry.is_code_object
                name = self._claim(folder, entry.id, ".hsaco" if is_code else ".bin")
                yield Piece(name, "code_object" if is_code else "section", None, entry.data)
        for label, member in binary.members:
            if isinstance(member, Bundle):
                yield Piece(
                    self._claim(folder, label, ".bundle"), "bundle", None, member.to_bytes()
                )
            yield from self.pieces(member, self._claim(folder, label.replace(".", "_"), "/"))
        for kernel in () if binary.members else binary.kernels:
            yield from self._kernel(
                binary, kernel, self._claim(f"{folder}kernels/", kernel.name.replace(".", "_"))
            )

    def _program(self, bif: Bif, folder: str) -> Iterator[Piece]:
        rows = PARTS[bif.family]
        kernels = {kernel.name for kernel in bif.kernels}
        for part, owner, data in bif.parts():
            row = rows[part]
            extension = _extension(row)
            if part == "cpu_image" and bif.cpu_image:
                extension = _CPU_EXTENSIONS[bif.cpu_image.kind]
            if row.scope == "program":
                yield Piece(self._claim(folder, part, extension), part, None, data)
            elif row.scope != "kernel":
                name = self._claim(f"{folder}{part}/", owner, extension)
                yield Piece(
                    name, part, owner if row.scope == "unit" and owner in kernels else None, data
                )
        for section, host in loose_sections(bif):
            extension = host.file if host and host.file else ".bin"
            name = self._claim(f"{folder}sections/", section.name.lstrip("."), extension)
            yield Piece(name, host.part if host else "section", None, section.data)
        if bif.code_object:
            yield from self._code_object(bif.code_object, folder)

    def _code_object(self, code_object: CodeObject, folder: str) -> Iterator[Piece]:
        for note in code_object.notes:
            if (kind := notes.kind_of(note)) in ("yaml", "msgpack"):
                yield Piece(
                    self._claim(folder, "metadata", f".{kind}"), "metadata", None, note.data
                )
        for section in code_object.sections:
            if section.name.startswith((".hsadata", ".hsarodata", ".rodata", ".data")):
                name = self._claim(f"{folder}constants/", section.name.lstrip("."), ".bin")
                yield Piece(name, "constants", None, section.data)

    def _kernel(self, binary: Binary, kernel: Kernel, stem: str) -> Iterator[Piece]:
        for part, data in kernel.parts.items():
            if part in ("code", "hsail_text"):
                continue
            extension = _extension(_ROWS[part]) if part in _ROWS else ".kd"
            if part == "image" and binary.family != "amdil":
                extension = ".image.bin"
            elif part == "metadata":
                extension += ".txt" if text_metadata.is_text(data) else ".bin"
            yield Piece(stem + extension, part, kernel.name, data)
        image = kernel.records.get("image")
        for number, encoding in enumerate(image.encodings if image else ()):
            alone = cal_image.encode(CalImage((encoding,), image.flags if image else 1))
            name = f"{stem}.encoding-{number}-machine-{encoding.machine}"
            yield Piece(f"{name}.cal", "encoding", kernel.name, alone)
            if encoding.code is not kernel.code:
                yield Piece(
                    f"{name}.bin",
                    "binary_il" if encoding.is_il else "encoding",
                    kernel.name,
                    encoding.code,
                )
        yield Piece(f"{stem}.code.bin", "code", kernel.name, kernel.code or b"")
