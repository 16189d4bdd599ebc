"""A module for each form of code, and the table that chooses one for a BIF."""

from bifconv.descriptions.dump.bifs import BifDump
from bifconv.descriptions.dump.forms import amdil, cpu, hsail30, hsail31
from bifconv.formats.bif.layouts import VERSIONS

DUMPS: dict[tuple[str, str], type[BifDump]] = {
    **{("amdil", version): amdil.AmdilBifDump for version in VERSIONS},
    **{("cpu", version): cpu.CpuBifDump for version in VERSIONS},
    ("hsail", "3.0"): hsail30.Hsail30BifDump,
    ("hsail", "3.1"): hsail31.Hsail31BifDump,
}
