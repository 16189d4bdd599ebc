"""construct schemas of every binary record. They give layout; meaning is added above."""

from bifconv.structs.kernel_header import KernelHeader, KernelHeaderSymbol

__all__ = ["KernelHeader", "KernelHeaderSymbol"]
