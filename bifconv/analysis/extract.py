"""A binary taken apart into pieces, each with a file name that is safe on any system."""

import re
from collections import Counter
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
from bifconv.isa import decoding
from bifconv.model import Binary, Kernel
from bifconv.payloads import cal_image, text_metadata
from bifconv.payloads.cal_image import CalImage
from bifconv.structs import elf
from bifconv.text import encode, fold, nearest, split_commas

_ROWS = {part: row for rows in reversed(PARTS.values()) for part, row in rows.items()}
_KINDS = ("ir", "il", "comment", "debug")
"""Each of these stands for all the parts of its kind."""
_PARTS_WITHOUT_ROW = ("code", "listing", "encoding", "descriptor", "bundle", "section")
_SYNONYMS = {"bitcode": "ir", "cal": "image", "isa": "code", "hsaco": "code_object", **SUFFIXES}
PART_NAMES = tuple(sorted({*_ROWS, *_KINDS, *_PARTS_WITHOUT_ROW}))

_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_.+-]|^[.-]")
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_LONGEST_STEM = 80
_CPU_EXTENSIONS = {"ELF object": ".o", "ELF library": ".so", "DLL": ".dll"}
_DATA_SECTIONS = (".hsadata", ".hsarodata", ".rodata", ".data")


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
        part = known.get(fold(word)) or known.get(fold(word).removesuffix("s"))
        if part is None:
            raise UsageError(f"unknown part {word!r}; the nearest is {nearest(word, PART_NAMES)}")
        wanted.add(part)
    return wanted


def extract(
    binary: Source, *, kernel: str | None = None, parts: str | Iterable[str] | None = None
) -> list[Piece]:
    """Every piece of a binary, or only those of one `kernel`, or only some `parts`.

    The part `listing` is made only if `parts` names it.
    """
    binary = load(binary)
    extractor = _Extractor(kernel, parse_parts(parts))
    if kernel is not None:
        binary.kernel(kernel)
    with Context(binary.path):
        pieces = extractor.pieces(binary, "")
        return [p for p in pieces if p.data and extractor.wants(p.part, p.kernel)]


class _Extractor:
    """Names every piece, wanted or not, so that a name does not depend on what is asked for."""

    def __init__(self, kernel: str | None, parts: set[str]) -> None:
        self._kernel = kernel
        self._parts = parts
        self._uses: Counter[str] = Counter()

    def wants(self, part: str, kernel: str | None) -> bool:
        if self._kernel not in (None, kernel):
            return False
        if not self._parts:
            return part != "listing"
        if part in _ROWS and _ROWS[part].kind in _KINDS and _ROWS[part].kind in self._parts:
            return True
        if part.startswith("brig_") and "brig" in self._parts:
            return True
        return part in self._parts

    def pieces(self, binary: Binary, folder: str) -> Iterator[Piece]:
        if isinstance(binary, Bif):
            yield from self._bif_pieces(binary, folder)
        elif isinstance(binary, CodeObject):
            yield from self._code_object_pieces(binary, folder)
        elif isinstance(binary, Bundle):
            yield from self._bundle_pieces(binary, folder)
        for label, member in binary.members:
            if isinstance(member, Bundle):
                name = self._claim(folder, label, ".bundle")
                yield Piece(name, "bundle", None, member.to_bytes())
            yield from self.pieces(member, self._claim(folder, label.replace(".", "_"), "/"))
        if binary.members:
            return  # Its kernels are those of its members.
        for kernel in binary.kernels:
            stem = self._claim(f"{folder}kernels/", kernel.name.replace(".", "_"))
            yield from _stored_pieces(kernel, stem)
            yield from self._decoded_pieces(kernel, stem)

    def _claim(self, folder: str, name: str, extension: str = "") -> str:
        """A path for a name out of a binary, which may be anything at all."""
        plain = _NOT_PLAIN.sub("_", name[:_LONGEST_STEM]).rstrip(".")
        path = folder + (_WINDOWS_DEVICE.sub(r"\g<0>_", plain) or "_")
        key = path.lower() + extension
        self._uses[key] += 1
        if self._uses[key] > 1:
            # `~` is in no plain name, so a numbered name cannot meet another.
            path += f"~{self._uses[key]}"
        return path + extension

    def _bif_pieces(self, bif: Bif, folder: str) -> Iterator[Piece]:
        rows = PARTS[bif.family]
        kernel_names = {kernel.name for kernel in bif.kernels}
        for part, owner, data in bif.parts():
            row = rows[part]
            extension = _extension(row)
            if part == "cpu_image" and bif.cpu_image:
                extension = _CPU_EXTENSIONS[bif.cpu_image.kind]
            if row.scope == "program":
                yield Piece(self._claim(folder, part, extension), part, None, data)
            elif row.scope != "kernel":
                is_of_kernel = row.scope == "unit" and owner in kernel_names
                name = self._claim(f"{folder}{part}/", owner, extension)
                yield Piece(name, part, owner if is_of_kernel else None, data)
        for section, usual_row in loose_sections(bif):
            part, extension = "section", ".bin"
            if usual_row:
                part, extension = usual_row.part, usual_row.file or ".bin"
            name = self._claim(f"{folder}sections/", section.name.lstrip("."), extension)
            yield Piece(name, part, None, section.data)
        if bif.code_object:
            yield from self._code_object_pieces(bif.code_object, folder)

    def _code_object_pieces(self, code_object: CodeObject, folder: str) -> Iterator[Piece]:
        for note in code_object.notes:
            kind = notes.kind_of(note)
            if kind in ("yaml", "msgpack"):
                name = self._claim(folder, "metadata", f".{kind}")
                yield Piece(name, "metadata", None, note.data)
        for section in code_object.sections:
            if section.name.startswith(_DATA_SECTIONS):
                name = self._claim(f"{folder}constants/", section.name.lstrip("."), ".bin")
                yield Piece(name, "constants", None, section.data)

    def _bundle_pieces(self, bundle: Bundle, folder: str) -> Iterator[Piece]:
        for entry in bundle.entries:
            part, extension = "section", ".bin"
            if entry.is_code_object:
                part, extension = "code_object", ".hsaco"
            yield Piece(self._claim(folder, entry.id, extension), part, None, entry.data)

    def _decoded_pieces(self, kernel: Kernel, stem: str) -> Iterator[Piece]:
        """Decoding takes time, so these are made only if they are wanted."""
        if self.wants("il", kernel.name) and not kernel.stored_il and kernel.il:
            yield Piece(f"{stem}.il", "il", kernel.name, encode(kernel.il))
        if not self.wants("listing", kernel.name):
            return
        if kernel.code and decoding.decoder_name(kernel.target, kernel.chip):
            listing = decoding.decode(kernel.code, kernel.target, kernel.chip)
            yield Piece(f"{stem}.s", "listing", kernel.name, encode(str(listing)))


def _stored_pieces(kernel: Kernel, stem: str) -> Iterator[Piece]:
    for part, data in kernel.parts.items():
        # The code comes last, and HSAIL text is written as a part of the whole program.
        if part not in ("code", "hsail_text"):
            yield Piece(stem + _kernel_extension(part, data), part, kernel.name, data)
    if image := kernel.records.get("image"):
        yield from _encoding_pieces(kernel, image, stem)
    yield Piece(f"{stem}.code.bin", "code", kernel.name, kernel.code or b"")


def _encoding_pieces(kernel: Kernel, image: CalImage, stem: str) -> Iterator[Piece]:
    for number, encoding in enumerate(image.encodings):
        name = f"{stem}.encoding-{number}-machine-{encoding.machine}"
        alone = cal_image.encode(CalImage((encoding,), image.flags))
        yield Piece(f"{name}.cal", "encoding", kernel.name, alone)
        if encoding.code is not kernel.code:
            part = "binary_il" if encoding.is_il else "encoding"
            yield Piece(f"{name}.bin", part, kernel.name, encoding.code)


def _extension(row: Row) -> str:
    if row.file:
        return row.file
    if row.scope in ("program", "number"):
        return ".bin"
    return f".{row.part}.bin"


def _kernel_extension(part: str, data: bytes) -> str:
    if part == "descriptor":
        return ".kd"
    if part == "image" and not data.startswith(elf.MAGIC):
        return ".image.bin"  # It is HSAIL code, and no CAL image.
    extension = _extension(_ROWS[part])
    if part == "metadata":
        extension += ".txt" if text_metadata.is_text(data) else ".bin"
    return extension
