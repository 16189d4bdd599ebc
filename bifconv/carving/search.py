"""The search itself: each magic number in turn, and a step over whatever it proves to start."""

from collections.abc import Iterator
from functools import cache, cached_property

from bifconv import limits
from bifconv.carving import binaries
from bifconv.carving.budget import Budget, Patience
from bifconv.carving.containers import opened, unopened, zips
from bifconv.carving.containers.container import Container, Reader
from bifconv.carving.containers.signatures import Place, Signature
from bifconv.carving.literals import literals
from bifconv.carving.magics import Hit, Scanner
from bifconv.carving.results import Found, Obstacle, failure
from bifconv.errors import BifError, DamagedError, LimitError
from bifconv.structs import elf

Item = Found | Obstacle

_LONGEST_REMNANT = 64 * limits.MIB
"""A member of a zip need not state its size, and must not be followed to the end of a disk."""

_SIGNATURES = (*unopened.SIGNATURES, *opened.SIGNATURES)
_BY_MAGIC = {each.magic: each for each in _SIGNATURES if each.place is not Place.START}
_AT_SECTORS = [magic for magic, each in _BY_MAGIC.items() if each.place is Place.SECTOR]
_ANYWHERE = [*binaries.MAGICS, *(magic for magic in _BY_MAGIC if magic not in _AT_SECTORS)]


def search(
    view: memoryview, path: str | None, budget: Budget, within: tuple[str, ...] = ()
) -> Iterator[Item]:
    """The binaries and obstacles in a buffer, and in all that is nested in it."""
    if len(within) > limits.ARCHIVE_DEPTH:
        yield failure(within, 0, LimitError(f"it is nested more than {limits.ARCHIVE_DEPTH} deep"))
    elif view:
        yield from _Pass(view, path, budget, within).items()


class _Pass:
    """One buffer, from its start to its end."""

    def __init__(
        self, view: memoryview, path: str | None, budget: Budget, within: tuple[str, ...]
    ) -> None:
        self._view = view
        self._path = path
        self._budget = budget
        self._within = within
        self._patience = Patience(len(view))
        self._binaries = binaries.Binaries(view, path, within, budget, self._patience)
        self._cursor = 0
        """Everything before this has been dealt with."""
        self._stored: list[range] = []
        """So have these: the members that a container stores as they are."""
        self._named: set[str] = set()

    def items(self) -> Iterator[Item]:
        yield from self._at_start()
        for hit in self._hits():
            if self._budget.is_spent:
                return
            yield from self._at_hit(hit)
            if self._patience.is_spent:
                error = LimitError("too many false starts to search on")
                yield failure(self._within, hit.position, error)
                return

    def _at_start(self) -> Iterator[Item]:
        """What only the first bytes of a file can tell."""
        if self._view[: len(elf.MAGIC)] == elf.MAGIC:
            yield from self._binary(0, elf.MAGIC)
            if self._cursor:
                return
        for signature in _signatures_starting_with(self._view[0]):
            if signature.matches(self._view, 0):
                yield from self._container(0, signature)
                if self._cursor or self._stored:
                    return
        for literal in literals(self._view):
            yield from self._nested(literal.label, literal.content)
            if self._budget.is_spent:
                return

    def _hits(self) -> Iterator[Hit]:
        """The magic numbers in the parts of the buffer that are still to be searched."""
        size = len(self._view)
        if self._cursor >= size:
            return
        scanner = Scanner(self._view)
        for member in [*sorted(self._stored, key=lambda place: place.start), range(size, size)]:
            yield from scanner.hits(
                _ANYWHERE, _AT_SECTORS, cursor=lambda: self._cursor, end=member.start
            )
            self._cursor = max(self._cursor, member.stop)

    def _at_hit(self, hit: Hit) -> Iterator[Item]:
        if signature := _BY_MAGIC.get(hit.magic):
            start = hit.position - signature.magic_offset
            if start >= self._cursor and signature.matches(self._view, start):
                yield from self._container(start, signature)
        elif hit.position >= self._cursor and hit != Hit(0, elf.MAGIC):
            yield from self._binary(hit.position, hit.magic)

    def _binary(self, start: int, magic: bytes) -> Iterator[Item]:
        yield from self._binaries.at(start, magic)
        self._cursor = max(self._cursor, self._binaries.end)

    def _container(self, start: int, signature: Signature) -> Iterator[Item]:
        read = self._reader(start, signature)
        # In the middle of other data, a zip that has lost its end is only a fragment.
        is_remnant = start > 0 and read is opened.ZIP.read
        end = start + _LONGEST_REMNANT if is_remnant else len(self._view)
        container = Container(signature.what, self._view[start:end], self._budget)
        prefix = f"byte {start:,}: " if start else ""
        has_members = False
        try:
            for name, content in read(container):
                if isinstance(content, memoryview):
                    has_members = True
                    yield from self._nested(prefix + name, content)
                elif not is_remnant or self._budget.is_spent:
                    yield failure((*self._within, prefix + name), 0, content, signature.what)
                if self._budget.is_spent:
                    return
        except BifError as error:
            obstacle = failure(self._within, start, error, signature.what)
            if isinstance(error, DamagedError) or is_remnant:
                yield from _damage(obstacle, signature, has_members)
            elif self._is_news(obstacle):
                yield obstacle
            self._patience.spend(Patience.FALSE_START)
        self._patience.spend(max(0, container.examined - container.length))
        if container.length:
            self._cursor = start + container.length
        self._stored += container.stored

    def _reader(self, start: int, signature: Signature) -> Reader:
        if signature is opened.ZIP:
            return self._zips.reader_at(start) or signature.read
        return signature.read

    @cached_property
    def _zips(self) -> zips.Directories:
        return zips.Directories(self._view, self._patience)

    def _is_news(self, obstacle: Obstacle) -> bool:
        """An installer has its own mark in its code as well as before its data. Say it once."""
        if not unopened.is_windows_program(self._view) or not obstacle.what.endswith("installer"):
            return True
        is_new = obstacle.what not in self._named
        self._named.add(obstacle.what)
        return is_new

    def _nested(self, name: str, content: memoryview) -> Iterator[Item]:
        return search(content, self._path, self._budget, (*self._within, name))


@cache
def _signatures_starting_with(byte: int) -> list[Signature]:
    """Those for the start of a file that its first byte does not rule out."""
    at_start = [each for each in _SIGNATURES if each.place is Place.START]
    return [
        each for each in at_start if each.magic_offset or each.magic[:1] in (b"", bytes([byte]))
    ]


def _damage(obstacle: Obstacle, signature: Signature, has_members: bool) -> Iterator[Obstacle]:
    """A damaged container: a failure, a fragment, or a magic number that is there by chance."""
    if obstacle.offset == 0:
        if has_members or not signature.is_guess:
            yield obstacle
    elif has_members or signature.confirm:
        yield obstacle._replace(kind="fragment")
