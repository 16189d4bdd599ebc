"""What `load` returns, whatever the format."""

import re
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from bifconv.elf.model import Section, Symbol
from bifconv.errors import Context, UsageError, WrongFormatError
from bifconv.model.kernel import Kernel
from bifconv.structs.elf import MAGIC
from bifconv.text import counted, listed

if TYPE_CHECKING:
    import lief

_DRIVER = re.compile(r"AMD-APP \(([^)]*)\)|(AMD-COMP-LIB.*)")
_LATEST_FROM_LIEF: deque[object] = deque(maxlen=4)
"""Keeps `load(path).to_lief()` alive, although nothing holds its `Binary`."""


@dataclass(frozen=True, repr=False)
class Binary:
    """A loaded file. Two are equal if their bytes are. What a format lacks is None or empty."""

    format: ClassVar[str]
    """bif, cal, code-object, bundle or host."""

    _data: bytes
    path: str | None = field(compare=False)
    """Where it was loaded from."""
    version: str | None
    family: str
    """amdil, cpu or hsail for a BIF; amdil for a CAL image; hsa for their successors."""
    bits: int | None

    def __repr__(self) -> str:
        bits = f"{self.bits}-bit" if self.bits else None
        words = (self.format, self.version, self.family, bits, self.chip or self.target)
        return f"<Binary {' '.join(filter(None, words))}, {counted(len(self.kernels), 'kernel')}>"

    def to_bytes(self) -> bytes:
        """The file: for one that was loaded, exactly the bytes that were read."""
        return self._data

    def to_lief(self) -> "lief.ELF.Binary":
        """The file as lief reads it, for looking at. Each call gives a new object.

        Do not write it with lief. Its builder aborts the process on BIF 2.0, cannot keep AMD's
        e_machine, and lets sections overlap when one of them grows.
        """
        from bifconv.elf.second_opinion import to_lief

        with Context(self.path):
            data = self.to_bytes()
            if not data.startswith(MAGIC):
                raise WrongFormatError("it is not an ELF file; call to_lief on its members")
            parsed = to_lief(data)
        # lief frees its sections with their binary, even while a loop is going through them.
        weakref.finalize(self, id, parsed).atexit = False
        _LATEST_FROM_LIEF.append(parsed)
        return parsed

    def part(self, part: str, owner: str | int = "") -> bytes | None:
        """The bytes of a BIF's part, such as `source` or a kernel's `image`, if it has that."""
        return None

    def parts(self) -> Iterator[tuple[str, str, bytes]]:
        """Every part that a BIF has, with its owner and its bytes."""
        return iter(())

    def kernel(self, name: str) -> Kernel:
        """The first kernel called `name`."""
        for kernel in self.kernels:
            if kernel.name == name:
                return kernel
        names = listed(dict.fromkeys(kernel.name for kernel in self.kernels)) or "none"
        raise UsageError(f"no kernel is called {name!r}; its kernels are: {names}", self.path)

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """The kernels, in the file's order."""
        return ()

    @property
    def versions(self) -> tuple[str, ...]:
        """Every version that the file is valid as. Only HSAIL code tells BIF 3.0 from 3.1."""
        return (self.version,) if self.version else ()

    @property
    def chip(self) -> str | None:
        """The GPU's name, where the file determines it."""
        return None

    @property
    def chip_id(self) -> int | None:
        """e_flags of a BIF 3.x. HSAIL ids above 9 mean different chips in different drivers."""
        return None

    @property
    def target(self) -> str | None:
        """What the code needs: an architecture, an HSA target ID, or x86 features."""
        return None

    @property
    def stamp(self) -> str | None:
        """What the producer says of itself."""
        return None

    @property
    def driver(self) -> str | None:
        """The driver's version, such as `1702.3`. A 3.x stamp has only the compiler library's."""
        found = _DRIVER.search(self.stamp or "")
        if found is None:
            return None
        return found[1] or found[2]

    @property
    def source(self) -> str | None:
        """The program's OpenCL C."""
        return None

    @property
    def compile_options(self) -> str | None:
        """The options that the program was compiled with."""
        return None

    @property
    def link_options(self) -> str | None:
        """The options that the program was linked with."""
        return None

    @property
    def functions(self) -> Mapping[str, bytes]:
        """The metadata of each function that is not a kernel, by linkage name."""
        return {}

    @property
    def constants(self) -> Mapping[int, bytes]:
        """Constant data: 0 is the global data store, any other number that constant buffer."""
        return {}

    @property
    def sections(self) -> tuple[Section, ...]:
        """Every ELF section, in the table's order."""
        return ()

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """Every ELF symbol, in the table's order."""
        return ()

    @property
    def members(self) -> tuple[tuple[str, "Binary"], ...]:
        """The binaries in a bundle or a host program, each with its label."""
        return ()

    @property
    def problems(self) -> tuple[str, ...]:
        """A line for each part of the file, other than a kernel's, that could not be decoded."""
        return ()
