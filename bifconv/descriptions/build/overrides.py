"""Breaking a finished file on purpose, without moving anything else in it."""

from typing import Any

from bifconv.descriptions import schema
from bifconv.descriptions.schema.mistakes import MistakeError, at, with_fields
from bifconv.elf.reader import read
from bifconv.elf.tables import read_tables
from bifconv.formats.bif.layouts import part_name
from bifconv.formats.bif.machines import FAMILIES
from bifconv.formats.bif.symbols import CLASSIFIERS
from bifconv.structs.elf import ELF_HEADER, SECTION_HEADER, SYMBOL_ENTRY
from bifconv.structs.record import Record, padding
from bifconv.text import nearest


def apply(data: bytes, overrides: schema.Overrides) -> bytes:
    """`data` with each override made."""
    if not overrides.model_fields_set:
        return data
    result = bytearray(data)
    with at("overrides"):
        if overrides.model_fields_set - {"patch", "cut"}:
            _ElfPatcher(data, result).apply(overrides)
        for offset, patch in overrides.patch.items():
            if offset + len(patch) > len(result):
                raise MistakeError(
                    f"byte {offset + len(patch):,} is past the end, {len(result):,}", "patch"
                )
            result[offset : offset + len(patch)] = patch
        if overrides.cut is not None and abs(overrides.cut) > len(result):
            raise MistakeError(f"the file has only {len(result):,} bytes", "cut")
    return bytes(result[: overrides.cut])


class _ElfPatcher:
    def __init__(self, data: bytes, result: bytearray) -> None:
        self._result, self._elf, self._tables = result, read(data), read_tables(data)
        self._bits = self._elf.header.bits
        self._family, _ = FAMILIES.get(self._elf.header.e_machine, ("hsail", 3))
        self._symbols: dict[str, list[int]] = {}
        for number, symbol in enumerate(self._elf.symbols):
            names = [symbol.name]
            if meaning := CLASSIFIERS[self._family](symbol.name):
                names.append(f"{meaning.owner}.{meaning.part}".removeprefix("."))
            for name in names:
                self._symbols.setdefault(name, []).append(number)

    def apply(self, overrides: schema.Overrides) -> None:
        record = SYMBOL_ENTRY[self._bits]
        table = self._elf.symbol_table() or 0
        start, size = self._tables.sections[table].sh_offset, self._tables.sections[table].sh_size
        for name, fields in overrides.symbols.items():
            for number in self._find(name, "symbols", name):
                self._set(record, start + number * record.size, fields, "symbols", name)
        doubles = b""
        for position, name in enumerate(overrides.doubled):
            offset = start + self._find(name, "doubled", position)[0] * record.size
            doubles += self._result[offset : offset + record.size]
        for position, name in enumerate(overrides.missing):
            for number in self._find(name, "missing", position):
                offset = start + number * record.size
                self._result[offset : offset + record.size] = bytes(record.size)
        if doubles:
            # A longer table would move what follows it, so it goes to the end of the file.
            self._result += padding(len(self._result), 8)
            moved = {"sh_offset": len(self._result), "sh_size": size + len(doubles)}
            self._result += self._result[start : start + size] + doubles
            self._set_section(table, moved, "doubled")
        for name, fields in overrides.sections.items():
            if (index := self._elf.find(name)) is None:
                guess = nearest(name, [section.name for section in self._elf.sections])
                raise MistakeError(f"no such section; the nearest is {guess}", "sections", name)
            self._set_section(index, fields, "sections", name)
        self._set(ELF_HEADER[self._bits], 0, overrides.header, "header")

    def _find(self, name: str, *path: str | int) -> list[int]:
        owner, dot, word = name.rpartition(".")
        for spelling in (name, owner + dot + part_name(word, self._family)):
            if spelling in self._symbols:
                return self._symbols[spelling]
        guess = nearest(name, [*self._symbols, ""])
        raise MistakeError(f"no such symbol or part; the nearest is {guess}", *path)

    def _set_section(self, index: int, fields: dict[str, int], *path: str) -> None:
        record = SECTION_HEADER[self._bits]
        self._set(record, self._elf.header.e_shoff + index * record.size, fields, *path)

    def _set(self, record: Record[Any], offset: int, fields: dict[str, int], *path: str) -> None:
        with at(*path):
            old = record.parse(bytes(self._result[offset : offset + record.size]))
            self._result[offset : offset + record.size] = record.build(with_fields(old, fields))
