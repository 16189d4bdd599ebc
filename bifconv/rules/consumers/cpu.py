"""The loader of CPU files in AMD's OpenCL runtime.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614, in rocclr/runtime/device:
device.cpp and the loader in cpu/.
"""

from bifconv.formats.bif.file import Bif
from bifconv.model import chips
from bifconv.rules.consumers import opencl
from bifconv.rules.consumers.verdict import LOAD, REJECT, UNKNOWN, Setting, Verdict, whole_file


def verdicts(bif: Bif, setting: Setting) -> list[Verdict]:
    """What the loader does with each kernel, or with the whole file."""
    needed, device = bif.cpu_mask, setting.device
    if device:
        if device.cpu_mask is None:
            return whole_file(REJECT, f"its code and IR are for a CPU, not for {device.name}")
        if missing := chips.feature_names((needed or 0) & ~device.cpu_mask):
            return whole_file(REJECT, f"the processor lacks {', '.join(missing)}")
    if not bif.form.parts.has("cpu_image"):
        return opencl.from_ir(bif, "it has no x86 image")
    if needed is None:
        found = Verdict(None, UNKNOWN, "the file names no known processor")
    else:
        found = Verdict(None, LOAD, f"a {bif.bits}-bit process on {bif.target} has what it needs")
    return [found._replace(kernel=name) for name in opencl.kernel_names(bif)] or [found]
