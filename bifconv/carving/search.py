"""The search itself: each magic number in turn, and a step over whatever it proves to start."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from stringzilla import Str

from bifconv import limits
from bifconv.carving import archives, c_arrays, hosts
from bifconv.carving.archives import ZIP_MAGIC, Archive, Budget, Member
from bifconv.carving.buffers import release_pages
from bifconv.carving.results import Found, Obstacle
from bifconv.elf.tables import read_header, read_tables
from bifconv.errors import BifError, LimitError, TruncatedError
from bifconv.formats import detection
from bifconv.formats.bif.lookalikes import OPENCL_MARK, STAMP_MARK
from bifconv.formats.bif.machines import EM_X86, FAMILIES
from bifconv.formats.bundles import ccob, plain
from bifconv.payloads import cal_image
from bifconv.structs import bundles, cal, elf, hsa

Item = Found | Obstacle

_SHORTEST_ARRAY = 64
_LEAST_COST = 4096
"""What a false start counts for, in bytes, against a search's patience."""
_WINDOW = 8 * limits.MIB
_X86 = frozenset(EM_X86.values())
_MACHINES = frozenset((*FAMILIES, cal.EM_CAL, hsa.EM_AMDGPU))
_MAGICS = (
    elf.MAGIC,
    bundles.BUNDLE_MAGIC,
    bundles.CCOB_MAGIC,
    archives.GZIP_MAGIC,
    archives.TAR_MAGIC,
)


class Search:
    """One input file, with all that is nested in it."""

    def __init__(self, path: str | None, most_inflated: int) -> None:
        self.path = path
        self.budget = Budget(most_inflated)

    def run(self, view: memoryview, within: tuple[str, ...] = ()) -> Iterator[Item]:
        if len(within) > limits.ARCHIVE_DEPTH:
            yield _failure(
                within, 0, LimitError(f"it is nested more than {limits.ARCHIVE_DEPTH} deep")
            )
        elif view:
            yield from _Pass(self, view, within).items()


class _Pass:
    """One buffer, from its start to its end."""

    def __init__(self, search: Search, view: memoryview, within: tuple[str, ...]) -> None:
        self._search, self._view, self._within = search, view, within
        # Python's own find manages 2 GB/s for each magic; this is ten times as fast.
        self._text = Str(view)
        self._cursor = 0
        self._damaged_until = 0
        self._patience = limits.shared_bytes(len(view))
        self._next_marks = dict.fromkeys((OPENCL_MARK, STAMP_MARK), -1)

    def items(self) -> Iterator[Item]:  # noqa: C901
        view = self._view
        if view[:4] == elf.MAGIC:
            yield from self._binary(0, elf.MAGIC)
        elif (text := c_arrays.as_text(view)) is not None:
            for label, array in c_arrays.arrays(text):
                # A few values that spell a magic number are a constant, not a damaged file.
                if len(array) >= _SHORTEST_ARRAY:
                    yield from self._search.run(array, (*self._within, label))
        if self._cursor >= len(view):
            return
        zips = self._zips()
        if self._patience < 0:
            yield self._giving_up(self._cursor)
            return
        for at, magic in heapq.merge(self._magics(), ((at, ZIP_MAGIC) for at in sorted(zips))):
            if self._patience < 0:
                yield self._giving_up(at)
            if self._patience < 0 or self._search.budget.left < 0:
                return
            if at < self._cursor or (not at and magic == elf.MAGIC):
                continue
            if magic == ZIP_MAGIC:
                yield from self._archive(at, view[at : zips[at]], Archive.zip_members)
            elif magic == archives.GZIP_MAGIC:
                yield from self._archive(at, view[at:], Archive.gzip_members)
            elif magic != archives.TAR_MAGIC:
                yield from self._binary(at, magic)
            elif archives.is_tar_header(view[at : at + 512]):
                yield from self._archive(at, view[at:], Archive.tar_members)

    def _giving_up(self, at: int) -> Obstacle:
        return _failure(self._within, at, LimitError("too many false starts to search on"))

    def _windows(self) -> Iterator[int]:
        for start in range(0, len(self._view), _WINDOW):
            yield start
            if len(self._view) > _WINDOW:
                release_pages(self._view)

    def _magics(self) -> Iterator[tuple[int, bytes]]:
        """Where each thing with a magic number would start, in order."""
        for start in self._windows():
            yield from heapq.merge(*(self._starts(magic, start) for magic in _MAGICS))

    def _starts(self, magic: bytes, window: int) -> Iterator[tuple[int, bytes]]:
        shift = archives.TAR_MAGIC_OFFSET if magic == archives.TAR_MAGIC else 0
        for at in self._find_all(
            magic, max(window, self._cursor) + shift, window + _WINDOW + shift
        ):
            yield at - shift, magic

    def _find_all(self, magic: bytes, start: int, end: int) -> Iterator[int]:
        end = min(len(self._view), end + len(magic) - 1)
        while start < end and (start := self._text.find(magic, start, end)) >= 0:
            yield start
            start += 1

    def _zips(self) -> dict[int, int]:
        """The extent of each zip archive. Only its end says where it starts."""
        view, extents = self._view, {}
        for start in self._windows():
            for at in self._find_all(archives.ZIP_END_MAGIC, start, start + _WINDOW):
                if self._patience >= 0 and (extent := archives.zip_extent(view, at)):
                    reach = min(at, extent[0] + _WINDOW)
                    first = self._text.find(ZIP_MAGIC, extent[0], reach) if extent[0] < at else -1
                    self._patience -= (reach if first < 0 else first) - extent[0]
                    if first >= 0:
                        extents[first] = extent[1]
        # That arithmetic fails for zip64, and for an archive that has lost its end.
        if view[:4] == ZIP_MAGIC:
            extents.setdefault(0, len(view))
        return extents

    def _archive(
        self, at: int, view: memoryview, members: Callable[[Archive], Iterator[Member]]
    ) -> Iterator[Item]:
        archive = Archive(view, self._search.budget)
        prefix = f"byte {at:,}: " if at else ""
        try:
            for name, member in members(archive):
                within = (*self._within, prefix + name)
                if isinstance(member, BifError):
                    yield _failure(within, 0, member)
                else:
                    yield from self._search.run(member, within)
        except BifError as error:
            self._patience -= _LEAST_COST + archive.examined - archive.length
            # In the middle of other data, a magic that leads nowhere is chance.
            if not at or isinstance(error, LimitError):
                yield _failure(self._within, at, error)
            elif archive.length:
                yield Obstacle(self._within, at, error, "fragment")
        self._cursor = max(self._cursor, at + archive.length)

    def _binary(self, at: int, magic: bytes) -> Iterator[Item]:
        view = self._view[at:]
        if magic == elf.MAGIC and not self._is_candidate(at):
            return
        try:
            kind = detection.identify(view).format
            if kind in (None, "host") or (at < self._damaged_until and kind != "bif"):
                return
            length = _length(view, kind, self._search.budget)
            found = Found(
                kind or "", self._search.path, self._within, at, self._section_at(at), view[:length]
            )
            if kind != "bundle":
                _ = found.binary
        except BifError as error:
            # Obstacles may be kept by the thousand, and a traceback holds its frames' data.
            error.__traceback__ = None
            self._patience -= _cost_of_failure(view, magic)
            if not at:
                # What is inside a damaged file is not a finding, any more than in a sound one.
                self._damaged_until = _damaged_extent(view, error)
            # Programs that read bundles have the magic numbers as constants.
            is_header = magic == elf.MAGIC or (
                magic == bundles.CCOB_MAGIC and isinstance(error, LimitError)
            )
            if not at or self._search.budget.left < 0:
                yield _failure(self._within, at, error)
            elif is_header and at >= self._damaged_until:
                yield Obstacle(self._within, at, error, "fragment")
            return
        self._cursor = at + found.size
        yield found

    def _section_at(self, at: int) -> str | None:
        return (
            next((name for start, end, name in self._sections if start <= at < end), None)
            if at
            else None
        )

    @cached_property
    def _sections(self) -> list[hosts.Extent]:
        return hosts.sections_of(self._view)

    def _is_candidate(self, at: int) -> bool:
        """Most ELF files on a disk are x86 programs, which must cost next to nothing."""
        head = self._view[at : at + 64]
        if len(head) < 64:
            return not at
        machine = head[18] | head[19] << 8
        if machine not in _MACHINES or (at and (head[5] != 1 or head[4] not in (1, 2))):
            return False
        if machine not in _X86 or not at:
            return True
        header = read_header(head)
        reach = at + header.e_shoff + (header.e_shnum + 64) * header.e_shentsize
        for mark, position in self._next_marks.items():
            if position < at:
                horizon = min(len(self._view), at + _WINDOW)
                position = self._text.find(mark, at, horizon)
                self._next_marks[mark] = position = horizon if position < 0 else position
            if position < reach:
                self._patience -= header.e_shnum * 16
                return True
        return False


def _failure(within: tuple[str, ...], at: int, error: BifError) -> Obstacle:
    return Obstacle(within, at, error, "limit" if isinstance(error, LimitError) else "damaged")


def _length(view: memoryview, kind: str | None, budget: Budget) -> int:
    if kind == "cal":
        return cal_image.directory(view)[0].extent
    if kind != "bundle":
        return read_tables(view).extent
    if view[:4] == bundles.CCOB_MAGIC:
        return ccob.inflate(view, budget.spend)[1]
    return plain.read_table(view)[1]


def _damaged_extent(view: memoryview, error: BifError) -> int:
    """How far a file that does not load reaches. A driver puts the section table last."""
    if isinstance(error, TruncatedError):
        return len(view)
    with suppress(BifError):
        return read_header(view).e_shoff
    return 0


def _cost_of_failure(view: memoryview, magic: bytes) -> int:
    """Roughly the bytes looked at, so that headers which share one long table cannot stall us."""
    if magic != elf.MAGIC or len(view) < 64 or view[4] not in (1, 2) or view[5] != 1:
        return _LEAST_COST
    header = read_header(view)
    size = header.e_shnum * header.e_shentsize
    return _LEAST_COST + (size if header.e_shoff + size <= len(view) else 0)
