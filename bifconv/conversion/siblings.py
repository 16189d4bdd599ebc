"""Moving code to another chip of the same GCN generation, for which drivers write the same code."""

from bifconv.errors import Context, RefusedError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.families.form import Resources
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS
from bifconv.isa import decoding
from bifconv.model import Kernel
from bifconv.model.architectures import architecture_of
from bifconv.model.chips import Chip
from bifconv.text import counted, listed

_PACKS_16_BIT_DATA = "gfx810"
"""The one processor on which some instructions of its generation mean something else."""


def move(editor: BifEditor, chip: Chip) -> None:
    """Label the file for `chip`. The rules then decode all its code as that chip would."""
    source = editor.source
    if source.gpu is chip:
        return
    _require_sibling(source, chip)
    source.form.set_chip(editor, chip)
    with_code = [kernel for kernel in source.kernels if kernel.code is not None]
    recounted = 0
    for kernel in with_code:
        with Context(place=f"kernel {kernel.name}"):
            _require_same_meaning(kernel, chip)
            sgprs = _sgprs_on(chip, source, kernel)
            if sgprs != kernel.sgprs:
                source.form.set_resources(editor, kernel, Resources(sgprs=sgprs))
                recounted += 1
        editor.new_code.add(kernel.name)
    old = source.chip or source.target
    editor.changes.append(f"relabelled {counted(len(with_code), 'kernel')}: {old} -> {chip.name}")
    if recounted:
        editor.changes.append(f"changed the SGPR count of {counted(recounted, 'kernel')}")
    if stale := _il_and_ir(source):
        editor.changes.append(
            f"kept IL and IR that was made for {old} and names it: {listed(stale)}"
        )
    carried.drop(editor)


def _require_sibling(source: Bif, chip: Chip) -> None:
    architecture = architecture_of(source.target)
    if architecture is None:
        raise RefusedError(f"its code is for {source.target or 'no known chip'}, not for a GCN GPU")
    if not architecture.is_gcn or not chip.is_gcn:
        raise RefusedError(
            "TeraScale code cannot move: drivers write other code for each chip of a generation"
        )
    if architecture.name != chip.architecture:
        raise RefusedError(
            f"its code is for {architecture.name}, and {chip.name} is {chip.architecture}: "
            "another generation needs other code"
        )


def _require_same_meaning(kernel: Kernel, chip: Chip) -> None:
    old = decoding.decoder_name(kernel.target, kernel.chip)
    if (old == _PACKS_16_BIT_DATA) == (chip.processor == _PACKS_16_BIT_DATA):
        return
    for item in decoding.decode(kernel.code or b"", kernel.target, kernel.chip):
        if "d16" in item.mnemonic or any("d16" in operand for operand in item.operands):
            raise RefusedError(
                f"{item.mnemonic} at byte {item.offset:,} packs 16-bit data on Stoney alone"
            )


def _sgprs_on(chip: Chip, source: Bif, kernel: Kernel) -> int | None:
    """Some gfx8 chips need one fixed count. The others get the count that the code needs."""
    was_fixed = source.gpu.fixed_sgprs if source.gpu else None
    if kernel.sgprs is None or not (chip.fixed_sgprs or was_fixed):
        return kernel.sgprs
    form = source.form
    used = decoding.decode(kernel.code or b"", kernel.target, kernel.chip).flow().sgprs or 0
    needed = max(used, form.initial_sgprs(kernel)) + form.reserved_sgprs(kernel)
    if chip.fixed_sgprs is None:
        is_padded = was_fixed and kernel.sgprs == form.counted_sgprs(was_fixed)
        return min(needed, kernel.sgprs) if is_padded else kernel.sgprs
    fixed = form.counted_sgprs(chip.fixed_sgprs)
    if needed > fixed:
        raise RefusedError(f"its code needs {needed} SGPRs, and {chip.name} gives a kernel {fixed}")
    return fixed


def _il_and_ir(source: Bif) -> list[str]:
    rows, parts = PARTS[source.family], source.form.parts
    found = [
        part for part, owner in parts if rows[part].kind in ("il", "ir") and parts.has(part, owner)
    ]
    if any(kernel.binary_il for kernel in source.kernels):
        found.append("binary_il")
    return list(dict.fromkeys(found))
