"""Faults in a binary's structure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bifconv.elf.model import Elf
from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.kernels import OUTSIDE
from bifconv.formats.bundles.bundle import Bundle
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.model import Binary, Kernel, chips
from bifconv.model.names import linkage_name
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.structs import kernel_header
from bifconv.structs.elf import SHN_LORESERVE
from bifconv.structs.kernel_header import KernelHeader

SEVERITIES = {
    "unreadable": "error",
    "section-overlap": "error",
    "symbol-bounds": "error",
    "symbol-overlap": "error",
    "duplicate-part": "error",
    "missing-part": "error",
    "damaged-payload": "error",
    "header-version": "error",
    "header-mismatch": "error",
    "chip-mismatch": "error",
    "symbol-section": "warning",
    "unknown-device": "warning",
    "metadata-name": "warning",
    "hidden-count": "warning",
}
"""Everything that `check` detects. docs/commands.md says what each means."""
_LONGEST_LABELS = 300


class Finding(NamedTuple):
    """One fault."""

    code: str
    message: str
    kernel: str | None = None

    @property
    def severity(self) -> str:
        """error or warning."""
        return SEVERITIES[self.code]

    def __str__(self) -> str:
        return f"kernel {self.kernel}: {self.message}" if self.kernel else self.message


def findings(binary: Binary) -> list[Finding]:
    """Every fault, those of the file first and then each kernel's."""
    found = [Finding("damaged-payload", problem) for problem in binary.problems]
    if isinstance(binary, Bif):
        found += _overlapping_sections(binary.elf)
        found += _symbols(binary)
        found += _device(binary)
    found += _hsa(binary)
    # A kernel repeats the problems of what it shares with others, and of symbols out of bounds.
    reported = {line[at:] for line in binary.problems for at in _clause_starts(line)}
    for kernel in binary.kernels:
        for problem in kernel.problems:
            if problem not in reported and not (isinstance(binary, Bif) and OUTSIDE in problem):
                found.append(Finding("damaged-payload", problem, kernel.name))
        if isinstance(binary, Bif):
            found += _missing_parts(binary, kernel)
            found += _contradictions(binary, kernel)
    return found


def _clause_starts(line: str) -> list[int]:
    """A member's problem is the container's too, with labels put before it."""
    return [0, *(match.end() for match in re.finditer(": ", line[:_LONGEST_LABELS]))]


def _overlapping_sections(elf: Elf) -> Iterator[Finding]:
    for index, section in enumerate(elf.sections):
        if section.place.pinned is not None and section.data:
            where = f"section {index} ({section.name}) at byte {section.place.pinned:,}"
            yield Finding("section-overlap", f"{where} lies inside another section or table")
    if elf.section_table.pinned is not None or elf.segment_table.pinned is not None:
        yield Finding("section-overlap", "a header table lies inside a section")


def _symbols(bif: Bif) -> Iterator[Finding]:  # noqa: C901
    sections = bif.elf.sections
    spans = []
    for symbol, meaning in zip(bif.elf.symbols, bif.demangled, strict=True):
        name, value, size, _, _, index = symbol
        kernel = meaning.owner if meaning and meaning.scope == "kernel" else None
        if index >= len(sections):
            if index < SHN_LORESERVE or (meaning and size):
                code = "symbol-bounds" if kernel and size else "symbol-section"
                yield Finding(
                    code, f"symbol {name} is in section {index} of {len(sections)}", kernel
                )
        elif size and value + size > (
            room := len(sections[index].data) or sections[index].unstored_size
        ):
            where = f"byte {value + size:,} of {sections[index].name or index}, which has {room:,}"
            yield Finding("symbol-bounds", f"symbol {name} ends at {where}", kernel)
        elif size and meaning:
            spans.append((index, value, value + size, meaning, name))
    spans.sort()
    furthest = None
    for span in spans:
        if furthest and furthest[0] == span[0] and span[1] < furthest[2]:
            # An alias, or one part that two kernels share, covers the very same bytes.
            if span[:3] != furthest[:3] or span[3].part != furthest[3].part:
                yield Finding("symbol-overlap", f"symbols {furthest[4]} and {span[4]} overlap")
            if span[2] <= furthest[2]:
                continue
        furthest = span
    for (part, owner), numbers in bif.part_symbols.items():
        if len(numbers) > 1:
            symbols = [bif.elf.symbols[number] for number in numbers]
            is_renamed = len({symbol.name for symbol in symbols}) == len(symbols)
            if not is_renamed or len(set(map(bif.elf.payload, symbols))) > 1:
                kernel = owner if (m := bif.demangled[numbers[0]]) and m.scope == "kernel" else None
                message = f"{len(symbols)} symbols hold the {part}{f' of {owner}' if owner else ''}"
                yield Finding("duplicate-part", message, kernel)


def _device(bif: Bif) -> Iterator[Finding]:
    header = bif.elf.header
    if bif.family != "hsail" and bif.gpu is None and bif.cpu_mask is None:
        yield Finding("unknown-device", machines.unknown_device(header))
    if bif.cpu_image and bif.cpu_image.bits != bif.bits:
        yield Finding(
            "chip-mismatch", f"the file is {bif.bits}-bit, its image {bif.cpu_image.bits}-bit"
        )
    isa = bif.code_object.isa if bif.code_object else None
    if bif.gpu and isa and isa[0] != bif.gpu.isa[0]:
        yield Finding(
            "chip-mismatch", f"the file is for {bif.chip}, its code object for {bif.target}"
        )
    if bif.family == "hsail" and machines.EM_HSAIL[bif.bits] != header.e_machine:
        yield Finding(
            "chip-mismatch", f"e_machine {header.e_machine:#x} is not that of ELF{bif.bits}"
        )


def _hsa(binary: Binary) -> Iterator[Finding]:
    if isinstance(binary, Bif) and binary.code_object:
        binary = binary.code_object
    if isinstance(binary, CodeObject):
        yield from _overlapping_sections(binary.elf)
        for name in binary.undefined_kernels:
            yield Finding(
                "missing-part", "the metadata describes it, but no symbol defines it", name
            )
        seen = set()
        for kernel in binary.kernels:
            if kernel.name in seen:
                yield Finding("duplicate-part", "two symbols define it", kernel.name)
            if "descriptor" in kernel.parts and kernel.code is None and not kernel.problems:
                yield Finding("missing-part", "it has a descriptor but no function", kernel.name)
            seen.add(kernel.name)
    if isinstance(binary, Bundle):
        members = dict(binary.members)
        for entry in binary.entries:
            member = members.get(entry.id)
            if member and member.chip and entry.target and member.chip != entry.target.processor:
                yield Finding("chip-mismatch", f"entry {entry.id} holds code for {member.chip}")
    for label, member in binary.members:
        for finding in _hsa(member):
            yield finding._replace(message=f"{label}: {finding.message}")


def _missing_parts(bif: Bif, kernel: Kernel) -> Iterator[Finding]:
    name, parts = kernel.name, kernel.parts
    if bif.family == "cpu":
        wanted = ["entry", "stub", "metadata"]
        has_code = bool(bif.part("cpu_image"))
    else:
        has_code = bool(parts.get("image") or bif.image_problems)
        has_code |= ("image", name) in bif.part_symbols and "image" not in parts
        wanted = ["metadata", *["header"] * (bif.family == "amdil")] if has_code else []
    for part in wanted:
        is_empty = bif.family != "cpu" and parts.get(part) == b""
        if is_empty or (part, name) not in bif.part_symbols:
            yield Finding("missing-part", f"it has no {part}", name)
    if has_code or parts.get("il") or parts.get("hsail_text") or kernel.problems:
        return
    others_have_code = bif.family == "hsail" and bool(bif.elf.contents(".text"))
    if others_have_code or not bif.has_portable_program:
        yield Finding(
            "missing-part", "it has no code" + ", IL or IR" * (not others_have_code), name
        )


def _contradictions(bif: Bif, kernel: Kernel) -> Iterator[Finding]:
    name, records = kernel.name, kernel.records
    metadata, header, image = records.get("metadata"), records.get("header"), records.get("image")
    if isinstance(metadata, TextMetadata) and metadata.name != linkage_name(name):
        yield Finding("metadata-name", f"its metadata is that of {metadata.name}", name)
    if isinstance(metadata, BinaryMetadata) and metadata.has("hidden_count"):
        stated, named = metadata.header.hidden_count, len(kernel.hidden_args or ())
        if stated != named:
            yield Finding(
                "hidden-count", f"it counts {stated} hidden arguments and names {named}", name
            )
    if header:
        for code, message in _header(
            header, metadata if isinstance(metadata, TextMetadata) else None
        ):
            yield Finding(code, message, name)
    own = image.own(bif.gpu) if image else None
    if own and bif.gpu and bif.gpu.inner not in (None, own.machine):
        inner = chips.BY_INNER.get(own.machine)
        other = inner.name if inner else f"machine {own.machine}"
        yield Finding("chip-mismatch", f"the file is for {bif.chip}, its image for {other}", name)


def _header(header: KernelHeader, metadata: TextMetadata | None) -> Iterator[tuple[str, str]]:
    """Private sizes are left alone: real drivers disagree on what they should be."""
    if header.version > kernel_header.NEWEST_VERSION:
        yield "header-version", f"its header has version {header.version}; only 0 and 1 exist"
    if header.version == 0 and (header.region_size or header.hw_region_size):
        yield "header-mismatch", "its header has region sizes, which version 0 does not"
    if metadata is None:
        return
    is_64 = bool(header.flags & kernel_header.ADDRESSES_64)
    if header.length >= kernel_header.SIZE and is_64 != ("64bitABI" in metadata.memory):
        bits = (64, 32) if is_64 else (32, 64)
        yield (
            "header-mismatch",
            f"its header has {bits[0]}-bit addresses, its metadata {bits[1]}-bit",
        )
    if header.hw_local_size < (needed := metadata.memory.get("hwlocal") or 0):
        yield (
            "header-mismatch",
            f"its header has {header.hw_local_size} bytes of LDS, its metadata {needed}",
        )
