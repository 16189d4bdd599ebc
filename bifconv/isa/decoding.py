"""Choosing the decoder for a piece of machine code."""

from bifconv.errors import RefusedError
from bifconv.isa.listing import Listing
from bifconv.model import chips
from bifconv.model.architectures import architecture_of
from bifconv.text import fold

_BEFORE_R700 = ("R600", "RV610", "RV630", "RV670")
"""These share an architecture's name with R700, but not its instruction words."""


def decoder_name(target: str | None, chip: str | None = None) -> str | None:
    """The GCN processor or the TeraScale generation of a kernel's code, if we can decode it."""
    architecture = architecture_of(target)
    if target is None or architecture is None:
        return None
    known = chips.BY_NAME.get(fold(chip or ""))
    if not architecture.is_gcn:
        return None if known and known.name in _BEFORE_R700 else architecture.decoder
    from bifconv.isa import gcn

    if known and known.processor:
        return known.processor
    if target == architecture.name:
        return architecture.decoder
    processor = target.partition(":")[0]
    return processor if processor in gcn.PROCESSORS else None


def decode(
    code: bytes, target: str | None, chip: str | None = None, *, label_prefix: str = ".L"
) -> Listing:
    """The instructions in `code`, for a `Kernel.target` and, if it is known, a `Kernel.chip`."""
    name = decoder_name(target, chip)
    if name is None:
        raise RefusedError(_why_not(target, chip))
    # Imported here, because each decoder loads its tables.
    if name.startswith("gfx"):
        from bifconv.isa import gcn

        return gcn.disassemble(code, name, label_prefix=label_prefix)
    from bifconv.isa import terascale

    return terascale.disassemble(code, name)


def _why_not(target: str | None, chip: str | None) -> str:
    if target is None:
        return "its file names no known chip; give one with --chip"
    if chip in _BEFORE_R700:
        return f"the code is for {chip}, which is older than any decoder that bifconv has"
    if target.startswith("gfx"):
        return f"the code is for {target}, which is later than gfx900; llvm-objdump -d lists it"
    return "the code is for an x86 CPU; llvm-objdump -d lists what `extract --part cpu-image` gives"
