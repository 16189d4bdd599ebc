"""What every format has in common: a `Binary` holds `Kernel`s, which take `Argument`s."""

from bifconv.model.binary import Binary
from bifconv.model.interface import Argument, Interface, Printf
from bifconv.model.kernel import Code, Details, Kernel

__all__ = ["Argument", "Binary", "Code", "Details", "Interface", "Kernel", "Printf"]
