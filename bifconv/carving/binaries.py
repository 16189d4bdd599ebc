"""What starts at the magic number of an ELF file, a bundle or a BRIG module."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from bifconv import limits
from bifconv.carving import hosts
from bifconv.carving.budget import Budget, Patience
from bifconv.carving.magics import Scanner
from bifconv.carving.results import Found, Obstacle, failure
from bifconv.elf.tables import read_header, read_tables
from bifconv.errors import BifError, LimitError, TruncatedError, WrongFormatError
from bifconv.formats import detection
from bifconv.formats.bif.lookalikes import OPENCL_MARK, STAMP_MARK
from bifconv.formats.bif.machines import EM_X86, FAMILIES
from bifconv.formats.bundles import ccob, plain
from bifconv.payloads import cal_image
from bifconv.structs import bundles, cal, elf, hsa

MAGICS = (elf.MAGIC, bundles.BUNDLE_MAGIC, bundles.CCOB_MAGIC, detection.BRIG_MAGIC)
NOUNS = {"bif": "BIF", "cal": "CAL image", "code-object": "code object", "bundle": "bundle"}

_X86 = frozenset(EM_X86.values())
_MACHINES = frozenset((*FAMILIES, cal.EM_CAL, hsa.EM_AMDGPU, detection.EM_NONE))
_ELF_MACHINE = struct.Struct("<18xH")
_LONGEST_ELF_HEADER = 64
_BRIG_HEADER = struct.Struct("<8xI4xQ80x")
"""The major version, and the size of the module."""
_MARK_HORIZON = 8 * limits.MIB


class Binaries:
    """Takes the binaries out of one buffer."""

    def __init__(
        self,
        view: memoryview,
        path: str | None,
        within: tuple[str, ...],
        budget: Budget,
        patience: Patience,
    ) -> None:
        self._view = view
        self._path = path
        self._within = within
        self._budget = budget
        self._patience = patience
        self._damaged_until = 0
        self._next_marks = dict.fromkeys((OPENCL_MARK, STAMP_MARK), -1)
        self.end = 0
        """Where the last binary ended."""

    def at(self, start: int, magic: bytes) -> Iterator[Found | Obstacle]:
        """The binary that starts at `start`, or why it cannot be taken, or nothing."""
        if magic == elf.MAGIC and not self._is_candidate(start):
            return
        try:
            item = self._take(start)
        except BifError as error:
            item = self._obstacle(start, magic, error)
        if item:
            yield item

    def _take(self, start: int) -> Found | Obstacle | None:
        view = self._view[start:]
        kind = detection.identify(view)
        # What is inside a damaged file is not a finding, any more than in a sound one.
        if start < self._damaged_until and kind is not detection.BIF:
            return None
        if kind in detection.FOREIGN:
            return self._foreign(start, kind)
        if kind.format is None or kind is detection.HOST:
            self._patience.spend(_table_size(view))
            return None
        size = _size(view, kind, self._budget)
        section = self._section_at(start)
        found = Found(kind.format, self._path, self._within, start, section, view[:size])
        # A bundle's table has been checked, and loading it would inflate it a second time.
        if kind is not detection.BUNDLE:
            _ = found.binary
        self.end = start + size
        return found

    def _foreign(self, start: int, kind: detection.Kind) -> Obstacle | None:
        view = self._view[start:]
        if view[: len(elf.MAGIC)] == elf.MAGIC:
            self._patience.spend(_table_size(view))
            self.end = start + read_tables(view).extent
        elif start and not _has_brig_header(view):
            return None
        if kind is detection.MESA and detection.mesa_code_offset(self._view) == start:
            start = 0
        error = WrongFormatError(f"it is {kind.noun}, which bifconv does not load")
        _article, what = kind.noun.split(" ", 1)
        return Obstacle(self._within, start, error, "foreign", what)

    def _obstacle(self, start: int, magic: bytes, error: BifError) -> Obstacle | None:
        view = self._view[start:]
        self._patience.spend(Patience.FALSE_START + _table_size(view))
        what = "ELF file" if magic == elf.MAGIC else "bundle"
        obstacle = failure(self._within, start, error, what)
        if start == 0:
            self._damaged_until = _damaged_extent(view, error)
        if start == 0 or self._budget.is_spent:
            return obstacle
        # Programs that read bundles have the magic numbers as constants.
        is_too_large = magic == bundles.CCOB_MAGIC and isinstance(error, LimitError)
        if (magic == elf.MAGIC or is_too_large) and start >= self._damaged_until:
            return obstacle._replace(kind="fragment")
        return None

    def _section_at(self, start: int) -> str | None:
        if start == 0:
            return None
        for section in self._sections:
            if section.start <= start < section.end:
                return section.name
        return None

    @cached_property
    def _sections(self) -> list[hosts.Section]:
        return hosts.sections_of(self._view)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self._view)

    def _is_candidate(self, start: int) -> bool:
        """Most ELF files on a disk are x86 programs, which must cost next to nothing."""
        head = self._view[start : start + _LONGEST_ELF_HEADER]
        if len(head) < _LONGEST_ELF_HEADER:
            return start == 0
        (machine,) = _ELF_MACHINE.unpack_from(head)
        if machine not in _MACHINES:
            return False
        if start == 0:
            return True
        try:
            header = read_header(head)
        except BifError:
            return False
        if machine not in _X86:
            return True
        # Some producers put a few sections after the section table.
        likely_end = start + header.e_shoff + (header.e_shnum + 64) * header.e_shentsize
        return any(self._next_mark(mark, start) < likely_end for mark in self._next_marks)

    def _next_mark(self, mark: bytes, start: int) -> int:
        """A place at or before the next name that every CPU BIF has. No byte is searched twice."""
        if self._next_marks[mark] < start:
            horizon = min(len(self._view), start + _MARK_HORIZON)
            self._next_marks[mark] = self._scanner.find(mark, start, horizon) or horizon
        return self._next_marks[mark]


def _size(view: memoryview, kind: detection.Kind, budget: Budget) -> int:
    if kind is detection.CAL:
        tables, _encodings = cal_image.directory(view)
        return tables.extent
    if kind is not detection.BUNDLE:
        return read_tables(view).extent
    if view[: len(bundles.CCOB_MAGIC)] == bundles.CCOB_MAGIC:
        _compression, size = ccob.inflate(view, budget.spend)
    else:
        _entries, size = plain.read_table(view)
    return size


def _has_brig_header(view: memoryview) -> bool:
    if len(view) < _BRIG_HEADER.size:
        return False
    major_version, size = _BRIG_HEADER.unpack_from(view)
    return bool(major_version == 1 and _BRIG_HEADER.size <= size <= len(view))


def _damaged_extent(view: memoryview, error: BifError) -> int:
    """How far a file that does not load reaches. A driver puts the section table last."""
    if isinstance(error, TruncatedError):
        return len(view)
    with suppress(BifError):
        return read_header(view).e_shoff
    return 0


def _table_size(view: memoryview) -> int:
    """The size of the section table that was read to judge `view`, if there was one."""
    with suppress(BifError):
        header = read_header(view)
        size = header.e_shnum * header.e_shentsize
        if header.e_shoff + size <= len(view):
            return size
    return 0
