"""What the loaders in AMD's OpenCL runtime have in common.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614, rocclr/runtime/device/device.cpp.
"""

import re

from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.model import Binary
from bifconv.rules.consumers.verdict import RECOMPILE_IR, REJECT, Setting, Verdict, whole_file
from bifconv.structs import elf

HSAIL_OPTION = "-cl-std=CL2.0"
IR_SECTIONS = (".llvmir", ".spir", ".spirv")

_FILE_TYPES = (elf.ET_NONE, elf.ET_REL, elf.ET_EXEC, elf.ET_DYN)
OPENCL_2 = re.compile(rb"-cl-std=CL2\.\d")


def asks_for_hsail(options: bytes) -> bool:
    """Whether these compile options choose the HSAIL loader, on a chip that has one."""
    return OPENCL_2.search(options) is not None


def objection(bif: Bif, setting: Setting) -> str | None:
    """Why the runtime would reject a file before any loader sees it."""
    if (file_type := bif.elf.header.e_type) not in _FILE_TYPES:
        return f"the runtime does not take e_type {file_type}"
    if setting.bits not in (None, bif.bits):
        return f"its code and IR are {bif.bits}-bit"
    return None


def gpu_objection(bif: Bif, setting: Setting) -> str | None:
    """`objection`, for a file with GPU code."""
    device = setting.device
    if device and not device.chips:
        rocm = ", and ROCm loads no BIF" if device.target else ""
        return f"{device.name} is not a GPU that this runtime drives{rocm}"
    return objection(bif, setting)


def from_ir(bif: Bif, why: str) -> list[Verdict]:
    """The fallback of the AMDIL and CPU loaders: compile the whole program again."""
    section = next((name for name in IR_SECTIONS if bif.elf.size_of(name)), None)
    if section is None:
        return whole_file(REJECT, f"{why}, and it has no .llvmir or .spir")
    if bif.elf.header.e_machine == machines.EM_AMDIL_64:
        return whole_file(REJECT, f"{why}, not even to recompile its {section}")
    return whole_file(RECOMPILE_IR, f"{why}; it has {section}")


def cal_verdicts(image: Binary, setting: Setting) -> list[Verdict]:
    """To the runtime, a CAL image is a file for no platform."""
    return whole_file(REJECT, "the runtime takes a CAL image only inside a BIF")


def kernel_names(bif: Bif) -> list[str]:
    """The kernels that the file's symbols name. This decodes no payload."""
    owners = (meaning.owner for meaning in bif.demangled if meaning and meaning.scope == "kernel")
    return list(dict.fromkeys(owners))
