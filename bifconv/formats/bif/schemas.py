"""The four BIF versions as construct schemas.

They use the same records and layout tables as `load`, which is much faster and is tested
against them. Fields whose names start with `_` are steps on the way; construct does not print them.
"""

import io
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

import construct as cs
from construct import this

from bifconv import limits, text
from bifconv.elf.tables import stored_size
from bifconv.errors import BifError
from bifconv.formats import detection
from bifconv.formats.bif import machines
from bifconv.formats.bif.layouts import LAYOUTS
from bifconv.formats.bif.symbols import demangle
from bifconv.structs import elf
from bifconv.structs.record import Record

Fields = Any
"""A construct Container: the fields that have been parsed so far."""


class _Require(cs.Check):
    """A Check whose error says what is wrong."""

    def __init__(self, condition: Callable[[Fields], Any], otherwise: str) -> None:
        super().__init__(condition)
        self.condition = condition
        self.otherwise = otherwise

    def _parse(self, stream: Any, context: Fields, path: str) -> None:
        if not self.condition(context):
            raise cs.CheckError(self.otherwise, path=path)

    def _build(self, obj: Any, stream: Any, context: Fields, path: str) -> Any:
        self._parse(stream, context, path)


# The ELF file.


def _table(offset: Any, count: Any, records: dict[int, Record[Any]], *more: Any) -> Any:
    """`count` records of the file's width, each with `more` fields after its own."""
    by_width: Any = {
        bits: cs.Struct(*record.schema.subcons, *more) for bits, record in records.items()
    }
    return cs.Pointer(this._start + offset, cs.Array(count, cs.Switch(this.bits, by_width)))


def _name(strings: Any, offset: Any) -> Any:
    """The name at `offset` in the bytes of a string table."""
    terminated = cs.NullTerminated(cs.GreedyBytes)
    as_text: Any = cs.ExprAdapter(
        terminated, lambda name, _: text.decode(name), lambda name, _: text.encode(name)
    )
    return cs.RestreamData(strings, cs.Pointer(offset, as_text))


def _stored_bytes(start: Any, section: Any) -> Any:
    """The body of a section."""
    body = cs.Pointer(start + section.sh_offset, cs.Bytes(section.sh_size))
    return cs.IfThenElse(lambda fields: stored_size(section(fields)), body, cs.Computed(b""))


def _all_end_in_file(file: Fields, extents: Iterable[tuple[int, int]]) -> bool:
    return all(file._start + offset + size <= file._end for offset, size in extents if size)


def _add_up_to_little(file: Fields, sizes: Iterable[int]) -> bool:
    """Entries can point at the same bytes any number of times, and each makes a copy."""
    most = limits.shared_bytes(file._end - file._start)
    return all(total <= most for total in accumulate(sizes))


def _name_lengths(strings: bytes, offsets: Iterable[int]) -> Iterable[int]:
    return (len(text.c_string(strings, offset)) for offset in offsets)


def _is_string_table(file: Fields, index: int) -> bool:
    headers = file._section_headers
    return 0 < index < len(headers) and headers[index].sh_type == elf.SHT_STRTAB


def _symbol_table(file: Fields) -> Fields:
    """The section of the symbols; an empty one if there is none."""
    none = cs.Container(sh_offset=0, sh_size=0, sh_link=file.header.e_shstrndx)
    return next((section for section in file.sections if section.sh_type == elf.SHT_SYMTAB), none)


def _symbol_count(file: Fields) -> int:
    return int(file._symbol_table.sh_size // elf.SYMBOL_ENTRY[file.bits].size)


_IDENTITY = cs.Struct(
    "magic" / cs.Const(elf.MAGIC),
    "ei_class" / cs.OneOf(cs.Int8ul, (1, 2)),
    "ei_data" / cs.Const(1, cs.Int8ul),
)

_HEADER: list[Any] = [
    _Require(this._parsing, "this schema only parses; bifconv.build makes files"),
    "_start" / cs.Tell,
    "_end" / cs.Seek(0, io.SEEK_END),
    cs.Seek(this._start),
    "_identity" / cs.Pointer(this._start, _IDENTITY),
    "bits" / cs.Computed(32 * this._identity.ei_class),
    "header" / cs.Switch(this.bits, {n: record.schema for n, record in elf.ELF_HEADER.items()}),
    _Require(lambda file: file.header.e_machine in machines.FAMILIES, "no BIF has this e_machine"),
]

_SEGMENTS: list[Any] = [
    _Require(this.header.e_phnum <= limits.SEGMENTS, "too many segments"),
    "segments"
    / cs.IfThenElse(
        this.header.e_phnum,
        _table(this.header.e_phoff, this.header.e_phnum, elf.PROGRAM_HEADER),
        cs.Array(0, cs.Pass),
    ),
    _Require(
        lambda file: _all_end_in_file(file, ((s.p_offset, s.p_filesz) for s in file.segments)),
        "truncated: a segment ends after the file",
    ),
]

_SECTIONS: list[Any] = [
    _Require(this.header.e_shnum <= limits.SECTIONS, "too many sections"),
    _Require(
        lambda file: file.header.e_shentsize == elf.SECTION_HEADER[file.bits].size,
        "e_shentsize is not the size of a section header",
    ),
    "_section_headers" / _table(this.header.e_shoff, this.header.e_shnum, elf.SECTION_HEADER),
    _Require(
        lambda file: _all_end_in_file(
            file, ((header.sh_offset, stored_size(header)) for header in file._section_headers)
        ),
        "truncated: a section ends after the file",
    ),
    _Require(
        lambda file: _add_up_to_little(file, map(stored_size, file._section_headers)),
        "the sections cover the same bytes many times",
    ),
    _Require(
        lambda file: _is_string_table(file, file.header.e_shstrndx),
        "e_shstrndx is not a string table",
    ),
    "_names_header" / cs.Computed(lambda file: file._section_headers[file.header.e_shstrndx]),
    "_section_names" / _stored_bytes(this._start, this._names_header),
    _Require(
        lambda file: _add_up_to_little(
            file, _name_lengths(file._section_names, (s.sh_name for s in file._section_headers))
        ),
        "the sections' names share the same bytes many times",
    ),
    "sections"
    / _table(
        this.header.e_shoff,
        this.header.e_shnum,
        elf.SECTION_HEADER,
        "name" / _name(this._._section_names, this.sh_name),
        "data" / _stored_bytes(this._._start, this),
    ),
]

_SYMBOLS: list[Any] = [
    "_symbol_table" / cs.Computed(_symbol_table),
    "_symbol_count" / cs.Computed(_symbol_count),
    _Require(this._symbol_count <= limits.SYMBOLS, "too many symbols"),
    _Require(
        lambda file: file._symbol_table.sh_size % elf.SYMBOL_ENTRY[file.bits].size == 0,
        "the symbol table is not whole symbols",
    ),
    _Require(
        lambda file: _is_string_table(file, file._symbol_table.sh_link),
        "the symbols' names are not in a string table",
    ),
    "_symbol_names" / cs.Computed(lambda file: file.sections[file._symbol_table.sh_link].data),
    "_entries" / _table(this._symbol_table.sh_offset, this._symbol_count, elf.SYMBOL_ENTRY),
    _Require(
        lambda file: _add_up_to_little(
            file, _name_lengths(file._symbol_names, (entry.st_name for entry in file._entries))
        ),
        "the symbols' names share the same bytes many times",
    ),
    _Require(
        lambda file: _add_up_to_little(
            file, (len(_payload(file, entry) or b"") for entry in file._entries)
        ),
        "the symbols cover the same bytes many times",
    ),
    "symbols"
    / _table(
        this._symbol_table.sh_offset,
        this._symbol_count,
        elf.SYMBOL_ENTRY,
        "name" / _name(this._._symbol_names, this.st_name),
        "data" / cs.Computed(lambda symbol: _payload(symbol._, symbol)),
    ),
]


def _payload(file: Fields, symbol: Fields) -> bytes | None:
    """The bytes that a symbol covers; None if they are not all in its section."""
    body = b""
    if symbol.st_shndx < len(file.sections):
        body = file.sections[symbol.st_shndx].data
    end = symbol.st_value + symbol.st_size
    if symbol.st_size and end > len(body):
        return None
    return body[symbol.st_value : end]


# What makes it a BIF of one version.


def _is_bif(whole: Fields) -> bool:
    """Plain x86 files and HSAIL debug files have a BIF's e_machine too."""
    try:
        return detection.identify(whole.data) == detection.BIF
    except BifError:
        return False


def _family(file: Fields) -> str:
    family, _major = machines.FAMILIES[file.header.e_machine]
    return family


def _versions(file: Fields) -> tuple[str, ...]:
    """The versions that the file is valid as. Only HSAIL code tells 3.0 from 3.1."""
    family, major = machines.FAMILIES[file.header.e_machine]
    if major == 2:
        return ("2.0",) if file.header.e_type == elf.ET_NONE else ("2.1",)
    if family == "hsail":
        meanings = [demangle(symbol.name, family) for symbol in file.symbols]
        if any(meaning and meaning.part == "image" for meaning in meanings):
            return ("3.0",)
        if _section_data(file, ".text"):
            return ("3.1",)
    return "3.0", "3.1"


def _section_data(file: Fields, name: str) -> bytes | None:
    return next((section.data for section in file.sections if section.name == name), None)


def _parts(file: Fields, version: str) -> Any:
    """Each part once. Of two symbols for one part, that with the version's own name counts."""
    layout = LAYOUTS[version, file.family]
    found: dict[tuple[str, str], bytes | None] = {}
    under_own_name = set()
    for symbol in file.symbols:
        meaning = demangle(symbol.name, file.family)
        if meaning is None:
            continue
        key, row = (meaning.part, meaning.owner), layout.get(meaning.part)
        found.setdefault(key, symbol.data)
        if key in under_own_name or row is None or row.prefix is None:
            continue
        if symbol.name.startswith(row.prefix) and symbol.name.endswith(row.suffix):
            found[key] = symbol.data
            under_own_name.add(key)
    for row in layout.values():
        if row.prefix is None:
            found.setdefault((row.part, ""), _section_data(file, row.section))
    return cs.ListContainer(
        cs.Container(part=part, owner=owner, data=data)
        for (part, owner), data in found.items()
        if data is not None
    )


def _bif(version: str) -> cs.Struct:
    return cs.Struct(
        *_HEADER,
        *_SEGMENTS,
        *_SECTIONS,
        *_SYMBOLS,
        cs.Pointer(
            this._start, cs.Struct("data" / cs.GreedyBytes, _Require(_is_bif, "it is not a BIF"))
        ),
        "family" / cs.Computed(_family),
        "versions" / cs.Computed(_versions),
        _Require(lambda file: version in file.versions, f"it is a BIF, but not version {version}"),
        "parts" / cs.Computed(lambda file: _parts(file, version)),
        cs.Seek(this._end),
    )


Bif20 = _bif("2.0")
Bif21 = _bif("2.1")
Bif30 = _bif("3.0")
Bif31 = _bif("3.1")
