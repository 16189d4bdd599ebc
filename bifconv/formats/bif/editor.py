"""A change to a BIF in the making: what conversion and editing share."""

from typing import NamedTuple

from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Elf, Symbol
from bifconv.elf.reader import first_mismatch, is_within_limits
from bifconv.elf.writer import write
from bifconv.errors import BifError, DamagedError, LimitError, RefusedError, refuse_losses
from bifconv.formats.bif.file import Bif, Key
from bifconv.formats.bif.layouts import LAYOUTS, new_section, new_symbol
from bifconv.formats.bif.lookalikes import is_cpu_bif
from bifconv.structs.elf import SHT_NOBITS


class Result(NamedTuple):
    """A new file, and a line for each way in which it differs from the old one."""

    binary: Bif
    changes: list[str]


class BifEditor:
    """Steps add changes and losses; `finish` writes the file and reads it back."""

    def __init__(self, source: Bif) -> None:
        sections = source.elf.sections
        for symbol, meaning in zip(source.elf.symbols, source.demangled, strict=True):
            _, value, size, _, _, index = symbol
            if (
                meaning
                and size
                and index < len(sections)
                and value + size > len(sections[index].data)
            ):
                raise DamagedError(
                    f"symbol {symbol.name} ends at byte {value + size:,} of section "
                    f"{sections[index].name!r}, which has {len(sections[index].data):,}"
                )
        self.source = source
        self.rewrite = ElfEditor(source.elf)
        self.changes: list[str] = []
        self.losses: list[str] = []
        self.expected: dict[Key, bytes | None] = {}
        """The parts that change on purpose, and what each must read back as."""

    def section(self, name: str) -> int:
        """The section called `name`, which is added last if there is none."""
        found = self.rewrite.find(name)
        if found is None:
            return self.rewrite.add_section(new_section(name))
        if self.rewrite.sections[found].type == SHT_NOBITS:
            raise DamagedError(f"section {name} is of a type that cannot hold bytes")
        return found

    def set_part(self, part: str, owner: str, payload: bytes, version: str | None = None) -> None:
        """Replace or add a part, under the name that `version` has for it. Aliases follow."""
        source, rewrite = self.source, self.rewrite
        row = LAYOUTS[version or source.version, source.family][part]
        self.expected[part, owner] = payload
        if row.prefix is None:
            rewrite.set_section(self.section(row.section), payload)
            return
        if source.elf.symbol_table() is None:
            raise RefusedError("it has no symbol table to add to")
        numbers = source.part_symbols.get((part, owner), [])
        if not numbers:
            name = row.symbol(owner, source.family)
            rewrite.add_symbol(new_symbol(name, row.section, self.section(row.section)), payload)
        for number in numbers:
            symbol = rewrite.symbols[number]
            if not 0 < symbol.section < len(source.elf.sections):
                symbol = symbol._replace(section=self.section(row.section))
            rewrite.set_symbol(number, symbol, payload)

    def remove_part(self, part: str, owner: str = "") -> None:
        """Remove a part under all its names, and its bytes."""
        self.expected[part, owner] = None
        for number in self.source.part_symbols.get((part, owner), ()):
            if number in self.rewrite.symbols:
                self.rewrite.remove_symbol(number)
        row = self.source.layout.get(part)
        if row and row.prefix is None:
            self.remove_section(row.section)

    def remove_section(self, name: str) -> None:
        """Remove every section called `name`, and whatever parts are in it."""
        rewrite, meanings = self.rewrite, self.source.demangled
        while (section := rewrite.find(name)) is not None:
            for number in rewrite.symbols_in(section):
                if number < len(meanings) and (meaning := meanings[number]):
                    self.expected[meaning[:2]] = None
            rewrite.remove_section(section)

    def finish(self, allow_loss: bool) -> Result:
        """The new file, unless it would lose something or does not read back as it should."""
        if not (self.changes or self.losses):
            return Result(self.source, [])
        planned = self.rewrite.finish()
        lost = refuse_losses(self.losses + self.rewrite.broken_references(), allow_loss)
        data = write(planned)
        try:
            result = Bif.of(data, None, planned, is_exact=False)
            wrong = first_mismatch(data, planned) or self._first_difference(planned, result)
        except BifError as error:
            raise RefusedError(f"the result would not read back: {error.reason}") from None
        if wrong:
            raise RefusedError(f"{wrong} would not read back as it should")
        if result.family == "cpu" and result.version == "3.0" and not is_cpu_bif(data):
            raise RefusedError("with no kernel, options or stamp it would be a plain x86 file")
        return Result(result, self.changes + lost)

    def _first_difference(self, planned: Elf, result: Bif) -> str | None:
        """Compare the payloads with the source's. lief has confirmed that they are as planned."""
        source, rewrite, expected = self.source, self.rewrite, self.expected
        old, survivors = source.elf, rewrite.survivors()
        for number, symbol in zip(survivors, planned.symbols, strict=False):
            if number >= len(old.symbols):
                continue
            was = old.symbols[number]
            if was[1:3] == symbol[1:3] and _home(old, was) is _home(planned, symbol):
                continue
            meaning = source.demangled[number]
            is_meant = meaning and meaning[:2] in expected
            if not is_meant and planned.payload(symbol) != old.payload(was):
                return f"symbol {symbol.name}"
        if len(rewrite.symbols) < len(rewrite.symbol_order):
            held = {m[:2] for n, m in enumerate(source.demangled) if m and n in rewrite.symbols}
            for key in source.part_symbols.keys() - held - expected.keys():
                return " of ".join(filter(None, key))
        for key, payload in expected.items():
            if payload and result.part(*key) != payload:
                return " of ".join(filter(None, key))
        if not is_within_limits(planned, len(result.to_bytes())):
            raise LimitError("it would have more sections or symbols than bifconv reads")
        return None


def _home(elf: Elf, symbol: Symbol) -> bytes | None:
    index = symbol[5]
    return elf.sections[index][1] if index < len(elf.sections) else None
