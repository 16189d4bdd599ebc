"""Changing the kernels of a version 1 code object, with its symbols and relocations kept right."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Symbol
from bifconv.elf.notes import read_notes, write_notes
from bifconv.elf.relocations import Relocation, read_relocations, write_relocations
from bifconv.elf.writer import write
from bifconv.errors import DamagedError, RefusedError
from bifconv.formats.hsa import notes, packing
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.isa import decoding
from bifconv.model.names import hsail_name, source_name
from bifconv.payloads import kernel_code
from bifconv.structs import elf, hsa
from bifconv.structs.record import padding
from bifconv.text import counted


class _Slot(NamedTuple):
    """Where a kernel lies in the old text."""

    start: int
    end: int
    symbol: int


class _Move(NamedTuple):
    """From `start` in the old text up to the next move, offsets grow by `growth`."""

    start: int
    growth: int


class CodeObjectEditor:
    """Collects changes to kernels, then `finish` applies them in one pass over the text."""

    def __init__(self, code_object: CodeObject) -> None:
        self._source = code_object
        self._image = code_object.elf
        self._elf = ElfEditor(code_object.elf)
        self._slots = _slots(code_object)
        self._text = _text_section(code_object, self._slots)
        self._kernels: dict[str, bytes | None] = {}
        self._copied_relocations: dict[str, list[Relocation]] = {}
        self._donors: dict[int, _Donor] = {}
        self.losses: list[str] = []

    def _slot(self, name: str) -> _Slot:
        if name not in self._slots:
            raise DamagedError(f"the code object has no code for {name}")
        return self._slots[name]

    def _old_kernel(self, name: str) -> bytes:
        slot = self._slot(name)
        return bytes(self._image.sections[self._text].view(slot.start, slot.end))

    def kernel(self, name: str) -> bytes:
        """A kernel's amd_kernel_code_t and code, with the changes so far."""
        return self._kernels.get(name) or self._old_kernel(name)

    def set_kernel(self, name: str, kernel: bytes) -> None:
        self._slot(name)
        self._kernels[name] = kernel

    def remove_kernel(self, name: str) -> None:
        self._elf.remove_symbol(self._slot(name).symbol, keep_bytes=True)
        self._kernels[name] = None

    def rename_kernel(self, name: str, new_name: str) -> None:
        index = self._slot(name).symbol
        self._elf.symbols[index] = self._elf.symbols[index].renamed(hsail_name(new_name))

    def copy_kernel(self, donor: CodeObject, name: str) -> None:
        """Add a kernel of another code object, in place of any kernel of its name."""
        if id(donor) not in self._donors:
            self._donors[id(donor)] = _Donor(donor, self._source)
        self._kernels[name], self._copied_relocations[name] = self._donors[id(donor)].take(name)

    def set_isa(self, isa: tuple[int, ...]) -> bool:
        """Change the numbers in the ISA note. Returns whether they were different."""
        if self._source.isa is None:
            raise RefusedError("its code object has no ISA note")
        for index, section in enumerate(self._image.sections):
            if section.type == elf.SHT_NOTE:
                found = read_notes(section.data, notes.ALIGNMENT)
                changed = [notes.with_isa(note, isa) for note in found]
                if changed != found:
                    self._elf.set_section(index, write_notes(changed, notes.ALIGNMENT))
        return self._source.isa != isa

    def finish(self) -> bytes:
        """The new code object."""
        moves, starts = self._lay_out_text()
        self._move_symbols(moves, starts)
        self._move_relocations(moves, starts)
        return write(self._elf.finish())

    def _lay_out_text(self) -> tuple[list[_Move], dict[str, int]]:
        """Returns how the old bytes move, and where each changed kernel now starts."""
        old = self._image.sections[self._text].data
        chunks: list[bytes] = []
        moves, starts = [_Move(0, 0)], {}
        cursor = growth = 0
        for name, slot in self._slots.items():
            if name not in self._kernels:
                continue
            resume = self._end_of_padding(name, old)
            new = self._kernels[name] or b""
            if resume < len(old):
                # What follows moves by whole multiples of its alignment.
                new += padding(len(new) - (resume - slot.start), hsa.KERNEL_ALIGNMENT)
            chunks += old[cursor : slot.start], new
            starts[name] = slot.start + growth
            growth += len(new) - (resume - slot.start)
            cursor = resume
            moves.append(_Move(resume, growth))
        chunks.append(old[cursor:])
        length = len(old) + growth
        for name, kernel in self._kernels.items():
            if kernel and name not in self._slots:
                gap = padding(length, hsa.KERNEL_ALIGNMENT)
                chunks += gap, kernel
                starts[name] = length + len(gap)
                length = starts[name] + len(kernel)
        self._elf.set_section(self._text, b"".join(chunks))
        return moves, starts

    @cached_property
    def _occupied(self) -> list[tuple[int, int]]:
        """The spans of all the symbols in the text, in order."""
        symbols = (self._source.sized(symbol) for symbol in self._image.symbols)
        inside = [symbol for symbol in symbols if symbol.section == self._text and symbol.size]
        return sorted((symbol.value, symbol.value + symbol.size) for symbol in inside)

    def _end_of_padding(self, name: str, text: bytes) -> int:
        """Where the next thing after a kernel starts."""
        slot, spans = self._slots[name], self._occupied
        position = bisect_right(spans, (slot.start, slot.end))
        _, end_of_previous = spans[position - 2] if position > 1 else (0, 0)
        following, _ = spans[position] if position < len(spans) else (len(text), 0)
        if end_of_previous > slot.start or following < slot.end:
            raise RefusedError(f"the code of {name} is shared with another symbol")
        return slot.end if text[slot.end : following].strip(b"\0") else following

    def _move_symbols(self, moves: list[_Move], starts: dict[str, int]) -> None:
        symbols = self._elf.symbols
        for index, symbol in symbols.items():
            if symbol.section == self._text and symbol.type != elf.STT_SECTION:
                symbols[index] = symbol._replace(value=_moved(symbol.value, moves))
        for name, kernel in self._kernels.items():
            if kernel is None:
                continue
            if name in self._slots:
                index = self._slots[name].symbol
                symbols[index] = symbols[index]._replace(value=starts[name], size=len(kernel))
            else:
                symbol = Symbol(hsail_name(name), starts[name], len(kernel), packing.KERNEL_INFO)
                self._elf.add_symbol(symbol._replace(section=self._text), None)

    def _move_relocations(self, moves: list[_Move], starts: dict[str, int]) -> None:
        copied = [
            entry._replace(section=self._text, offset=starts[name] + entry.offset)
            for name, entries in self._copied_relocations.items()
            for entry in entries
        ]
        new_index = {old: new for new, old in enumerate(self._elf.survivors())}
        for index, section in enumerate(self._image.sections):
            if section.type not in (elf.SHT_REL, elf.SHT_RELA):
                continue
            entries = read_relocations(self._image._replace(sections=(section,)))
            if section.info == self._text:
                entries = self._still_valid(entries)
                entries = [entry._replace(offset=_moved(entry.offset, moves)) for entry in entries]
            entries = [self._with_moved_addend(entry, moves) for entry in entries]
            if section.info == self._text:
                entries, copied = entries + copied, []
            entries = [self._renumbered(entry, new_index) for entry in entries]
            self._elf.set_section(index, write_relocations(entries, 64))
        if copied:
            raise RefusedError("its code object has no table for the new kernel's relocations")

    def _still_valid(self, entries: list[Relocation]) -> list[Relocation]:
        """The relocations of the text, but for those under an instruction that has changed."""
        changed = [(slot, name) for name, slot in self._slots.items() if name in self._kernels]
        slot_starts = [slot.start for slot, _ in changed]
        unchanged: dict[str, set[int]] = {}
        dropped: Counter[str] = Counter()
        kept = []
        for entry in entries:
            position = bisect_right(slot_starts, entry.offset) - 1
            slot, name = changed[position] if position >= 0 else (None, "")
            if slot is None or entry.offset >= slot.end:
                kept.append(entry)
                continue
            new = self._kernels[name]
            if new is None or name in self._copied_relocations:
                continue
            if name not in unchanged:
                unchanged[name] = _unchanged_words(self._old_kernel(name), new, self._source.target)
            if entry.offset - slot.start in unchanged[name]:
                kept.append(entry)
            else:
                dropped[name] += 1
        for name, count in dropped.items():
            self.losses.append(
                f"{counted(count, 'relocation')} under instructions of {name} that changed or moved"
            )
        return kept

    def _with_moved_addend(self, entry: Relocation, moves: list[_Move]) -> Relocation:
        symbols = self._image.symbols
        if entry.addend is None or entry.addend < 0 or entry.symbol >= len(symbols):
            return entry
        base = symbols[entry.symbol]
        if base.type == elf.STT_SECTION and base.section == self._text:
            return entry._replace(addend=_moved(entry.addend, moves))
        return entry

    def _renumbered(self, entry: Relocation, new_index: dict[int, int]) -> Relocation:
        if entry.symbol >= len(self._image.symbols):
            raise DamagedError(f"a relocation names symbol {entry.symbol}, which does not exist")
        if entry.symbol not in new_index:
            name = source_name(self._image.symbols[entry.symbol].name)
            raise RefusedError(f"a relocation needs the address of {name}")
        return entry._replace(symbol=new_index[entry.symbol])


class _Donor:
    """A code object from which kernels are copied into `receiver`."""

    def __init__(self, donor: CodeObject, receiver: CodeObject) -> None:
        self._donor = donor
        self._slots = _slots(donor)
        self._text = _text_section(donor, self._slots)
        in_text = [entry for entry in read_relocations(donor.elf) if entry.section == self._text]
        self._relocations = sorted(in_text, key=lambda entry: entry.offset)
        self._offsets = [entry.offset for entry in self._relocations]
        self._has_same_data = donor.data_sections == receiver.data_sections
        self._receivers_symbols = {
            _identity(receiver, symbol): index for index, symbol in enumerate(receiver.elf.symbols)
        }

    def take(self, name: str) -> tuple[bytes, list[Relocation]]:
        """A kernel, and its relocations from its own start and with the receiver's symbols."""
        if name not in self._slots:
            raise DamagedError(f"the code object has no code for {name}", self._donor.path)
        slot = self._slots[name]
        first, last = (bisect_right(self._offsets, end - 1) for end in (slot.start, slot.end))
        entries = [
            entry._replace(offset=entry.offset - slot.start, symbol=self._symbol(entry, name))
            for entry in self._relocations[first:last]
        ]
        return bytes(self._donor.sections[self._text].view(slot.start, slot.end)), entries

    def _symbol(self, entry: Relocation, kernel: str) -> int:
        symbols = self._donor.elf.symbols
        if self._has_same_data and entry.symbol < len(symbols):
            symbol = symbols[entry.symbol]
            index = self._receivers_symbols.get(_identity(self._donor, symbol))
            if index is not None and symbol.section != self._text:
                return index
        raise RefusedError(
            f"the relocations of {kernel} point at constant data that differs from this file's"
        )


def _identity(code_object: CodeObject, symbol: Symbol) -> tuple[str, Symbol]:
    """A symbol with its section's name in place of the index, which may differ between files."""
    sections = code_object.sections
    home = sections[symbol.section].name if symbol.section < len(sections) else ""
    return home, symbol._replace(section=0)


def _slots(code_object: CodeObject) -> dict[str, _Slot]:
    """The kernels whose code is all there, in the order of the text."""
    image = code_object.elf
    if image.header.e_type != elf.ET_REL:
        raise RefusedError("its code object is linked, so that no kernel in it can move")
    found = []
    for index, stored in enumerate(image.symbols):
        symbol = code_object.sized(stored)
        if symbol.type == hsa.STT_KERNEL and image.view(symbol):
            slot = _Slot(symbol.value, symbol.value + symbol.size, index)
            found.append((slot, source_name(symbol.name)))
    slots = {name: slot for slot, name in sorted(found)}
    if len(slots) < len(found):
        raise DamagedError("two kernels of the code object have one name")
    return slots


def _text_section(code_object: CodeObject, slots: dict[str, _Slot]) -> int:
    image = code_object.elf
    homes = {image.symbols[slot.symbol].section for slot in slots.values()}
    if len(homes) > 1:
        raise RefusedError("the kernels of its code object lie in several sections")
    index = homes.pop() if homes else image.find(packing.TEXT.name)
    if index is None:
        raise DamagedError(f"the code object has no {packing.TEXT.name}")
    return index


def _moved(offset: int, moves: list[_Move]) -> int:
    position = bisect_right(moves, offset, key=lambda move: move.start) - 1
    return offset + moves[position].growth


def _unchanged_words(old: bytes, new: bytes, target: str | None) -> set[int]:
    """The offsets in a kernel whose instruction has the same place and bytes in the new code."""
    before, after = kernel_code.decode(old), kernel_code.decode(new)
    start = before.header.code_offset
    if before.code == after.code:
        return set(range(0, len(old), 4))
    unchanged = set(range(0, start, 4))
    if decoding.decoder_name(target) is None:
        return unchanged
    new_places = {(item.offset, item.size) for item in decoding.decode(after.code, target)}
    for item in decoding.decode(before.code, target):
        span = slice(item.offset, item.offset + item.size)
        if (item.offset, item.size) in new_places and before.code[span] == after.code[span]:
            unchanged.update(range(start + span.start, start + span.stop, 4))
    return unchanged
