"""The names that compilers give a kernel's entry point."""

_PREFIX, _SUFFIX = "__OpenCL_", "_kernel"


def linkage_name(kernel: str) -> str:
    """`add` is `__OpenCL_add_kernel` in IL, metadata and x86 code."""
    return _PREFIX + kernel + _SUFFIX


def hsail_name(kernel: str) -> str:
    """`add` is `&__OpenCL_add_kernel` in HSAIL. A name that is already HSAIL's stays."""
    return kernel if kernel.startswith("&") else "&" + linkage_name(kernel)


def source_name(symbol: str) -> str:
    """The inverse of `hsail_name`. Any other name stays."""
    prefix = "&" + _PREFIX
    if symbol.startswith(prefix) and symbol.endswith(_SUFFIX):
        name = symbol[len(prefix) : -len(_SUFFIX)]
        if name and not name.startswith("&"):
            return name
    return symbol
