"""Fixed-size records, each defined once: a named tuple whose fields carry construct types."""

import mmap
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import starmap
from operator import itemgetter
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import construct as cs

from bifconv.errors import RefusedError, TruncatedError

Buffer = bytes | memoryview | mmap.mmap

_WORD = object()

U8 = Annotated[int, cs.Int8ul]
U16 = Annotated[int, cs.Int16ul]
U32 = Annotated[int, cs.Int32ul]
U64 = Annotated[int, cs.Int64ul]
I32 = Annotated[int, cs.Int32sl]
I64 = Annotated[int, cs.Int64sl]
Word = Annotated[int, _WORD]
"""An unsigned integer as wide as the record's `bits`."""

T = TypeVar("T", bound=NamedTuple)


class Record(Generic[T]):
    """Reads and writes `kind` as its construct `schema` lays it out.

    Records are read by the million, so the schema is compiled to a `struct` format, which is
    ten times as fast as construct's own compiler and, unlike that, never returns a short field.
    """

    def __init__(
        self,
        kind: type[T],
        *,
        bits: int = 32,
        order: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        natural_alignment: bool = False,
    ) -> None:
        self.kind = kind
        self.offsets: dict[str, int] = {}
        word = cs.Int64ul if bits == 64 else cs.Int32ul
        fields: list[Any] = []
        codes = "<"
        for name in order or kind._fields:
            field = (types or {}).get(name, kind.__annotations__[name].__metadata__[0])
            field = word if field is _WORD else field
            is_number = isinstance(field, cs.FormatField)
            if natural_alignment and is_number and (pad := -struct.calcsize(codes) % field.length):
                fields.append(cs.Padding(pad))
                codes += f"{pad}x"
            self.offsets[name] = struct.calcsize(codes)
            fields.append(name / field)
            codes += field.fmtstr[1:] if is_number else f"{field.length}s"
        if natural_alignment and (pad := -struct.calcsize(codes) % word.length):
            fields.append(cs.Padding(pad))
            codes += f"{pad}x"
        self.schema = cs.Struct(*fields)
        self._format = struct.Struct(codes)
        self.size = self._format.size
        self._make: Callable[..., T] = kind
        # These reorder the fields, where the file has them in another order than `kind`.
        self._from_file = self._to_file = None
        if order:
            self._from_file = itemgetter(*map(order.index, kind._fields))
            self._to_file = itemgetter(*map(kind._fields.index, order))

    def parse(self, data: Buffer, offset: int = 0) -> T:
        """The record at `offset`."""
        return self._make(*self.unpack(data, offset))

    def parse_table(self, data: Buffer, offset: int = 0, count: int | None = None) -> list[T]:
        """`count` records from `offset`; by default, all the rest of `data`."""
        return list(starmap(self._make, self.unpack_table(data, offset, count)))

    def unpack(self, data: Buffer, offset: int = 0) -> tuple[Any, ...]:
        """`parse` as a plain tuple, for a caller that gives every field a name at once."""
        if not 0 <= offset <= len(data) - self.size:
            raise truncated(f"the {self.kind.__name__} record", offset + self.size, len(data))
        values = self._format.unpack_from(data, offset)
        return self._from_file(values) if self._from_file else values

    def unpack_table(
        self, data: Buffer, offset: int = 0, count: int | None = None
    ) -> Iterable[tuple[Any, ...]]:
        """`parse_table` as plain tuples."""
        if count is None:
            count = -((offset - len(data)) // self.size)
        end = offset + count * self.size
        if end > len(data):
            raise truncated(f"the {self.kind.__name__} table", end, len(data))
        rows = self._format.iter_unpack(data[offset:end])
        return map(self._from_file, rows) if self._from_file else rows

    def build(self, values: Sequence[Any]) -> bytes:
        """The bytes of one record, given as a `kind` or as a plain tuple in the same order."""
        try:
            return self._format.pack(*(self._to_file(values) if self._to_file else values))
        except struct.error:
            return self._build_or_name_the_field(values)

    def build_table(self, rows: Sequence[Sequence[Any]]) -> bytes:
        """The bytes of several records."""
        in_order = map(self._to_file, rows) if self._to_file else rows
        try:
            return b"".join(starmap(self._format.pack, in_order))
        except struct.error:
            return b"".join(map(self._build_or_name_the_field, rows))

    def _build_or_name_the_field(self, values: Sequence[Any]) -> bytes:
        fields = dict(zip(self.kind._fields, values, strict=True))
        try:
            return self.schema.build(fields)
        except cs.ConstructError as error:
            name = str(error.path).rpartition(" ")[2]
            raise RefusedError(
                f"{fields[name]!r} does not fit in {name} of the {self.kind.__name__} record"
            ) from None


def by_bits(kind: type[T], **options: Any) -> dict[int, Record[T]]:
    """The 32-bit and 64-bit forms of a record."""
    return {bits: Record(kind, bits=bits, **options) for bits in (32, 64)}


def truncated(what: str, end: int, size: int) -> TruncatedError:
    """The error for something that runs past the end of its data."""
    return TruncatedError(f"truncated: {what} ends at byte {end:,}, but there are only {size:,}")


def padding(size: int, alignment: int) -> bytes:
    """The zeros that bring `size` up to a multiple of `alignment`."""
    return bytes(-size % alignment)
