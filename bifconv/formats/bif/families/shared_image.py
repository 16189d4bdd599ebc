"""The one image that all the kernels of a CPU or HSAIL 3.1 file share."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from bifconv.elf.body import Chunk
from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Section
from bifconv.elf.reader import read
from bifconv.elf.tables import body, read_tables, section_names
from bifconv.elf.writer import write
from bifconv.errors import Context
from bifconv.model import Details
from bifconv.structs.elf import MAGIC
from bifconv.text import counted

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor

T = TypeVar("T")
Data = TypeVar("Data", bound=Chunk)

# A finalizer's debug sections embed the source and the BRIG.
_DEBUG_SECTIONS = {".debug": {"debug"}, ".hsahldebug": {"debug", "source", "il"}}


class SharedImage(Generic[T]):
    """An image that is decoded on first use. If that fails, `problems` says why."""

    def __init__(self, label: str, decode: Callable[[Data], T], data: Data | None) -> None:
        self._label = label
        self._decode: Callable[..., T] = decode
        self._data: Chunk | None = data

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


def debug_sections_in(image: Chunk | None, groups: set[str]) -> list[Section]:
    """The debug sections of an ELF image that have bytes. Nothing else of it is copied."""
    if image is None or image[: len(MAGIC)] != MAGIC:
        return []
    tables = read_tables(image)
    return [
        Section(name, body(image, header))
        for name, header in zip(section_names(image, tables), tables.sections, strict=True)
        if header.sh_size and is_debug_section(name, groups)
    ]


def strip_debug_sections(editor: "BifEditor", part: str, groups: set[str]) -> None:
    """Empty the debug sections of an ELF image. They stay, so that no index in it changes."""
    view = editor.source.form.parts.view(part)
    with Context(place=part):
        if view is None or not debug_sections_in(view, groups):
            return
        image = read(view)
        inner = ElfEditor(image)
        for index, section in enumerate(image.sections):
            if section.size and is_debug_section(section.name, groups):
                inner.set_section(index, b"")
        stripped = write(inner.finish())
    editor.set_part(part, "", stripped)
    size = counted(len(view) - len(stripped), "byte")
    editor.changes.append(f"removed debug sections inside the code ({size})")
