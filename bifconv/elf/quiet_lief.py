"""lief, imported on first use and kept off the terminal."""

import threading
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from bifconv.errors import DamagedError
from bifconv.text import decode

if TYPE_CHECKING:
    import lief

# lief has one log level for the process. The lock keeps threads from restoring each other's.
_LOG_LEVEL = threading.Lock()
_WANTED = {
    "ELF": {"parse_symtab_symbols"},
    "PE": {"parse_exports"},
    "MachO": set(),
}


@cache
def library() -> ModuleType:
    """The lief module. Importing it takes longer than converting a thousand files."""
    import lief

    # Or else it lists its objects at exit, if the program has not freed every module by then.
    lief.disable_leak_warning()
    return lief


@cache
def _quick_config(kind: str) -> Any:
    """Options that make lief read no more than bifconv needs."""
    config = getattr(library(), kind).ParserConfig()
    for option in dir(config):
        if option.startswith("parse_"):
            setattr(config, option, option in _WANTED[kind])
    return config


def _parse(kind: str, data: bytes, config: Any = None) -> Any:
    lief = library()
    with _LOG_LEVEL, lief.logging.level_scope(lief.logging.LEVEL.OFF):
        parsed = getattr(lief, kind).parse(data, config or _quick_config(kind))
    if parsed is None:
        raise DamagedError(f"lief cannot read it as {kind}")
    return parsed


def name_of(name: str | bytes) -> str:
    """lief hands back bytes for a name that is not UTF-8."""
    return decode(name) if isinstance(name, bytes) else name


def parse_elf(data: bytes) -> "lief.ELF.Binary":
    """Sections and symbols."""
    parsed: lief.ELF.Binary = _parse("ELF", data)
    return parsed


def parse_whole_elf(data: bytes) -> "lief.ELF.Binary":
    """Everything that lief can read."""
    parsed: lief.ELF.Binary = _parse("ELF", data, library().ELF.ParserConfig.all)
    return parsed


def parse_pe(data: bytes) -> "lief.PE.Binary":
    """Sections and exports."""
    parsed: lief.PE.Binary = _parse("PE", data)
    return parsed


def parse_mach_o(data: bytes) -> "lief.MachO.FatBinary":
    """Load commands."""
    parsed: lief.MachO.FatBinary = _parse("MachO", data)
    return parsed
