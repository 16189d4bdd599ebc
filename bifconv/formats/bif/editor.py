"""The named operations by which conversions and edits change a BIF."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from bifconv.elf.body import Body, chunks_of
from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Elf, Section, Symbol
from bifconv.elf.spans import Span
from bifconv.errors import Context, DamagedError, RefusedError
from bifconv.formats.bif import aliases
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import LAYOUTS, PARTS, is_3x, new_section, new_symbol, symbol_type
from bifconv.formats.bif.symbols import Key
from bifconv.structs.elf import FILE_TYPES, SHT_NOBITS

if TYPE_CHECKING:
    from bifconv.formats.hsa.editor import CodeObjectEditor

_TYPE_NAMES = {number: f"ET_{name.upper()}" for name, number in FILE_TYPES.items()}
_OWNED_BY_KERNELS = ("kernel", "unit")


class BifEditor:
    """Collects changes to `source`. Symbols and sections keep their numbers until `finish`.

    Whoever makes a change also says so, in `changes` or in `losses`.
    """

    def __init__(self, source: Bif) -> None:
        _require_whole_parts(source)
        self.source = source
        self.changes: list[str] = []
        self.losses: list[str] = []
        self.new_parts: dict[Key, bytes | Body | None] = {}
        """The parts that change on purpose, and what each must read back as."""
        self.new_names: dict[str, str | None] = {}
        """The kernels that are renamed on purpose. None stands for one that is removed."""
        self.new_code: set[str] = set()
        """The kernels whose instructions the rules must look at again."""
        self._elf = ElfEditor(source.elf)
        self._added: dict[Key, int] = {}
        self._sections: dict[str, int] = {}
        self._code_object: CodeObjectEditor | None = None

    # The header

    def set_file_type(self, file_type: int) -> None:
        old = self._elf.header
        if file_type != old.e_type:
            self.changes.append(f"e_type {type_name(old.e_type)} -> {type_name(file_type)}")
            self._elf.header = old._replace(e_type=file_type)

    def set_machine(self, machine: int, flags: int) -> None:
        old = self._elf.header
        if machine != old.e_machine:
            self.changes.append(f"e_machine {old.e_machine:#x} -> {machine:#x}")
        if flags != old.e_flags:
            self.changes.append(f"e_flags {old.e_flags} -> {flags}")
            if old.e_flags and not is_3x(self.source.version):
                self.losses.append(f"e_flags {old.e_flags:#x}, which has no known meaning in 2.x")
        self._elf.header = old._replace(e_machine=machine, e_flags=flags)

    # Parts

    def part(self, part: str, owner: str = "") -> bytes | None:
        """A part's bytes, with the changes so far."""
        if (part, owner) not in self.new_parts:
            return self.source.form.parts.get(part, owner)
        payload = self.new_parts[part, owner]
        return payload.joined if isinstance(payload, Body) else payload

    def set_part(
        self, part: str, owner: str, payload: bytes | Body, *, before: int | None = None
    ) -> None:
        """Replace or add a part. Its runtime alias follows. A new symbol goes last by default."""
        source = self.source
        row = source.layout.get(part) or PARTS[source.family][part]
        self.new_parts[part, owner] = payload
        if row.prefix is None:
            self.set_section(row.section, payload)
            return
        for index in self._symbols_of(part, owner):
            symbol = self._elf.symbols[index]
            if not symbol.section or symbol.section not in self._elf.sections:
                symbol = symbol._replace(section=self._section(row.section))
            self._elf.set_symbol(index, symbol, payload)
        if not self._symbols_of(part, owner):
            index = self.add_symbol(row.symbol(owner, source.family), row.section, payload, before)
            self._added[part, owner] = index
            alias = aliases.runtime_name(part, owner)
            if alias and self._has_aliases:
                self.add_alias(alias, index)
        if section := aliases.second_section(source, part):
            self.set_section(section, payload)

    def edit_part(self, part: str, owner: str, edit: Callable[[bytes], bytes]) -> None:
        """Replace a part by what `edit` makes of it, if it is there and that differs."""
        old = self.part(part, owner)
        if old and (new := edit(old)) != old:
            self.set_part(part, owner, new)

    @cached_property
    def _has_aliases(self) -> bool:
        return aliases.has_aliases(self.source)

    def remove_part(self, part: str, owner: str = "") -> None:
        """Remove a part under all its names, and its bytes."""
        self.new_parts[part, owner] = None
        for index in self._symbols_of(part, owner):
            self.remove_symbol(index)
        row = self.source.layout.get(part)
        if section := aliases.second_section(self.source, part):
            self.remove_sections(section)
        elif row and row.prefix is None and self._has_other_parts(row.section, part):
            self.set_section(row.section, b"")
        elif row and row.prefix is None:
            self.remove_sections(row.section)

    def _symbols_of(self, part: str, owner: str) -> list[int]:
        indexes = list(self.source.part_symbols.get((part, owner), ()))
        if (part, owner) in self._added:
            indexes.append(self._added[part, owner])
        return [index for index in indexes if self.has_symbol(index)]

    def _has_other_parts(self, section: str, part: str) -> bool:
        """The empty symbols of CPU kernels lie in the section of the assembly listing."""
        index = self.find_section(section)
        if index is None or part == "cpu_image":
            return False
        return any(self.source.demangled[symbol] for symbol in self._elf.symbols_in(index))

    def _owned_parts(self, owner: str) -> list[str]:
        rows = PARTS[self.source.family].values()
        parts = [row.part for row in rows if row.scope in _OWNED_BY_KERNELS]
        return [part for part in parts if self._symbols_of(part, owner)]

    def remove_owner(self, kernel: str) -> None:
        """Remove every part that a kernel owns."""
        for part in self._owned_parts(kernel):
            self.remove_part(part, kernel)
        self.new_names[kernel] = None

    def rename_owner(self, kernel: str, name: str) -> None:
        """Rename every symbol that a kernel owns, each in its own version's way."""
        family = self.source.family
        for part in self._owned_parts(kernel):
            rows = [LAYOUTS[version, family].get(part) for version in ("2.1", "3.1")]
            for index in self._symbols_of(part, kernel):
                old = self._elf.symbols[index].name
                row = next(row for row in rows if row and row.names(old))
                self.rename_symbol(index, row.symbol(name, family))
            self.new_parts[part, name] = self.part(part, kernel)
            self.new_parts[part, kernel] = None
        self.new_names[kernel] = name

    @property
    def code_object(self) -> "CodeObjectEditor":
        """Collects the changes to the code object of a 3.1 file."""
        from bifconv.formats.hsa.editor import CodeObjectEditor

        if self._code_object is None:
            if self.source.code_object is None:
                raise DamagedError(self.source.problems[0])
            self._code_object = CodeObjectEditor(self.source.code_object)
        return self._code_object

    # Symbols

    def has_symbol(self, index: int) -> bool:
        return index in self._elf.symbols

    def symbol_names(self) -> set[str]:
        return {symbol.name for symbol in self._elf.symbols.values()}

    def symbols_in(self, section: int) -> list[Symbol]:
        return [self._elf.symbols[index] for index in self._elf.symbols_in(section)]

    def add_symbol(
        self, name: str, section: str, payload: bytes | Body, before: int | None = None
    ) -> int:
        """Add a symbol with bytes of its own."""
        if self.source.elf.symbol_table() is None:
            raise RefusedError("it has no symbol table to add to")
        symbol = new_symbol(name, section, self._section(section))
        return self._elf.add_symbol(symbol, payload, before)

    def add_symbol_over(self, name: str, section: str, span: Span) -> None:
        """Add a last symbol over bytes that are there already."""
        start, end = span
        symbol = new_symbol(name, section, self._section(section), start, end - start)
        self._elf.add_symbol(symbol, None)

    def add_alias(self, name: str, index: int) -> None:
        """Add a last symbol that is another one under a second name."""
        self._elf.add_alias(name, index)

    def rename_symbol(self, index: int, name: str) -> None:
        self._elf.symbols[index] = self._elf.symbols[index].renamed(name)

    def move_symbol(self, index: int, section: str) -> None:
        """Move a symbol and its bytes to another section, with the type that is usual there."""
        symbol = self._elf.symbols[index]
        info = symbol.info
        if symbol.type == symbol_type(self._elf.sections[symbol.section].name):
            info += symbol_type(section) - symbol.type
        moved = symbol._replace(info=info, section=self._section(section))
        if symbol.size:
            self._elf.set_symbol(index, moved, self.source.elf.view(symbol) or b"")
        else:
            self._elf.symbols[index] = moved

    def remove_symbol(self, index: int, *, keep_bytes: bool = False) -> None:
        """Remove a symbol and, unless `keep_bytes`, those of its bytes that no other covers."""
        self._elf.remove_symbol(index, keep_bytes=keep_bytes)

    def next_section_after(self, index: int) -> int | None:
        """The section of the next symbol in the source, unless that is the stamp."""
        if index + 1 in self.source.part_symbols.get(("stamp", ""), ()):
            return None
        following = self._elf.symbols.get(index + 1)
        if following and following.section and following.section in self._elf.sections:
            return following.section
        return None

    def first_symbol_after(self, section: int) -> int | None:
        """The first symbol of the next of the source's sections that has any."""
        later = [
            (symbol.section, index)
            for index, symbol in self._elf.symbols.items()
            if section < symbol.section < len(self.source.sections)
        ]
        if not later:
            return None
        _, index = min(later)
        return index

    # Sections

    def has_section(self, index: int) -> bool:
        return index in self._elf.sections

    def find_section(self, name: str) -> int | None:
        return self._elf.find(name)

    def _section(self, name: str) -> int:
        """The section called `name`, which is added last if there is none."""
        index = self._sections.get(name)
        if index is None or index not in self._elf.sections:
            index = self._elf.find(name)
            if index is None:
                index = self._elf.add_section(new_section(name))
            elif self._elf.sections[index].type == SHT_NOBITS:
                raise DamagedError(f"section {name} is of a type that cannot hold bytes")
            self._sections[name] = index
        return index

    def add_section(self, section: Section, before: int | None = None) -> None:
        self._elf.add_section(section, before)

    def set_section(self, name: str, data: bytes | Body) -> None:
        """Replace all the bytes of a section, or add it."""
        self._elf.set_section(self._section(name), *chunks_of(data))

    def rename_section(self, index: int, name: str) -> None:
        self._sections.clear()
        self._elf.sections[index] = self._elf.sections[index]._replace(name=name)

    def is_vacant(self, section: int) -> bool:
        """Whether a section will end up with no symbol and no byte."""
        return self._elf.is_vacant(section)

    def discard(self, section: int, spans: list[Span]) -> None:
        """Remove bytes from a section, as far as no symbol covers them."""
        self._elf.discard(section, spans)

    def remove_section(self, index: int, successor: int | None = None) -> None:
        """Remove a section and the parts in it. `successor` takes its place in the file."""
        demangled = self.source.demangled
        for symbol in self._elf.symbols_in(index):
            if symbol < len(demangled) and (name := demangled[symbol]):
                self.new_parts[name.part, name.owner] = None
        if successor is None:
            self._elf.remove_section(index)
        else:
            self._elf.take_place(successor, index)

    def remove_emptied_sections(self) -> None:
        """Remove the sections that had symbols, and will have neither a symbol nor a byte."""
        with_symbols = {symbol.section for symbol in self.source.symbols if symbol.size}
        for index in with_symbols - self.source.elf.tables():
            if self.has_section(index) and self.is_vacant(index):
                self.remove_section(index)

    def remove_sections(self, name: str) -> None:
        """Remove every section called `name`."""
        while (index := self.find_section(name)) is not None:
            self.remove_section(index)

    # The result

    @property
    def is_changed(self) -> bool:
        return bool(self.changes or self.losses or self.new_parts or self._code_object)

    def finish(self) -> Elf:
        """The new sections and symbols. This may add to `losses`."""
        if self._code_object:
            with Context(place="code object"):
                self.set_part("code_object", "", self._code_object.finish())
            self.losses += self._code_object.losses
        elf = self._elf.finish()
        self.losses += self._elf.broken_references()
        return elf

    def kept_symbols(self) -> list[int]:
        """After `finish`: the old number of each symbol in the new table, up to the aliases."""
        return self._elf.survivors()


def type_name(file_type: int) -> str:
    return _TYPE_NAMES.get(file_type, hex(file_type))


def _require_whole_parts(source: Bif) -> None:
    sections = source.sections
    sizes = [section.size for section in sections]
    for symbol, name in zip(source.symbols, source.demangled, strict=True):
        if name and symbol.size and symbol.section < len(sizes):
            end = symbol.value + symbol.size
            if end > sizes[symbol.section]:
                section = sections[symbol.section]
                raise DamagedError(
                    f"symbol {symbol.name} ends at byte {end:,} of section {section.name!r}, "
                    f"which has {section.size:,}"
                )
