"""The one image that all the kernels of a CPU or HSAIL 3.1 file share."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from bifconv.elf.editor import ElfEditor
from bifconv.elf.reader import read
from bifconv.elf.writer import write
from bifconv.errors import Context
from bifconv.model import Details
from bifconv.structs.elf import MAGIC
from bifconv.text import counted

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor

T = TypeVar("T")

# A finalizer's debug sections embed the source and the BRIG.
_DEBUG_SECTIONS = {".debug": {"debug"}, ".hsahldebug": {"debug", "source", "il"}}


class SharedImage(Generic[T]):
    """An image that is decoded on first use. If that fails, `problems` says why."""

    def __init__(self, label: str, decode: Callable[[bytes], T], data: bytes | None) -> None:
        self._label, self._decode, self._data = label, decode, data

    @cached_property
    def _details(self) -> Details:
        details = Details()
        details.decode(self._label, self._decode, self._data)
        return details

    @property
    def decoded(self) -> T | None:
        return self._details.records.get(self._label)

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(self._details.problems)


def is_debug_section(name: str, groups: set[str]) -> bool:
    """Whether a section is debug information that holds something of `groups`."""
    name = name.removeprefix(".rela").removeprefix(".rel")
    return any(name.startswith(start) and groups & held for start, held in _DEBUG_SECTIONS.items())


def strip_debug_sections(editor: "BifEditor", part: str, groups: set[str]) -> None:
    """Empty the debug sections of an ELF image. They stay, so that no index in it changes."""
    data = editor.part(part)
    if not data or not data.startswith(MAGIC):
        return
    with Context(place=part):
        image = read(data)
        doomed = [
            index
            for index, section in enumerate(image.sections)
            if section.size and is_debug_section(section.name, groups)
        ]
        if not doomed:
            return
        inner = ElfEditor(image)
        for index in doomed:
            inner.set_section(index, b"")
        stripped = write(inner.finish())
    editor.set_part(part, "", stripped)
    size = counted(len(data) - len(stripped), "byte")
    editor.changes.append(f"removed debug sections inside the code ({size})")
