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


def decode(code: bytes, target: str | None, chip: str | None = None) -> Listing:
    """The instructions in `code`, for a `Kernel.target` and, if it is known, a `Kernel.chip`."""
    name = decoder_name(target, chip)
    if name is None:
        hint = "" if chip in _BEFORE_R700 else "; llvm-objdump -d does"
        raise RefusedError(
            f"bifconv does not disassemble code for {chip or target or 'an unknown chip'}{hint}"
        )
    # Imported here, because each decoder loads its tables.
    if name.startswith("gfx"):
        from bifconv.isa import gcn

        return gcn.disassemble(code, name)
    from bifconv.isa import terascale

    return terascale.disassemble(code, name)
