"""What `load` returns, whatever the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from bifconv.elf.model import Section
from bifconv.errors import UsageError
from bifconv.model.kernel import Kernel
from bifconv.text import counted, listed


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
    def target(self) -> str | None:
        """What the code needs: an architecture, an HSA target ID, or x86 features."""
        return None

    @property
    def stamp(self) -> str | None:
        """What the producer says of itself."""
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
    def members(self) -> tuple[tuple[str, "Binary"], ...]:
        """The binaries in a bundle or a host program, each with its label."""
        return ()

    @property
    def problems(self) -> tuple[str, ...]:
        """A line for each part of the file, other than a kernel's, that could not be decoded."""
        return ()
