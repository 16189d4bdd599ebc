"""Moving code to another chip of the same GCN generation, for which drivers write the same code.

The chips of gfx6 have one instruction set, and so have those of gfx7. Only gfx8 code is decoded.
"""

import re

from bifconv.errors import Context, DamagedError, RefusedError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.families.form import Resources
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import PARTS
from bifconv.isa import decoding
from bifconv.isa.gcn.processors import Processor, find_processor
from bifconv.isa.listing import Listing
from bifconv.model import Kernel, chips
from bifconv.model.architectures import architecture_of
from bifconv.model.chips import Chip
from bifconv.payloads.kernel_code_edits import MOST_RESERVED_SGPRS
from bifconv.rules.revision import Revision
from bifconv.text import counted, listed

# A single 16-bit component lies in its register alike on every chip.
_SEVERAL_16_BIT_COMPONENTS = re.compile(r"_d16_xy|^d16$")
_INDEXES_SGPRS = "s_movrel"


def move(revision: Revision, chip: Chip) -> None:
    """Label the file and every kernel for `chip`, unless that chip cannot run the code."""
    source = revision.current
    if source.gpu is chip:
        return
    _require_sibling(source, chip)
    revision.apply(lambda editor: _relabel(editor, chip))
    if revision.current.gpu is None:
        revision.changes.append(
            f"nothing in the file tells {chip.name} from the other chips of {chip.processor}"
        )


def _require_sibling(source: Bif, chip: Chip) -> None:
    architecture = architecture_of(source.target)
    if architecture is None:
        raise RefusedError(f"its code is for {source.target or 'no known chip'}, not for a GCN GPU")
    if not architecture.is_gcn:
        raise RefusedError(
            "TeraScale code cannot move: drivers write other code for each chip of a generation"
        )
    if architecture.name != chip.architecture:
        raise RefusedError(
            f"its code is for {architecture.name}, and {chip.name} is {chip.architecture}: "
            "another generation needs other code"
        )
    if (source.family, source.version) == ("hsail", "3.0") and not chip.hsail_ids:
        raise RefusedError(f"{chip.name} has no known id in HSAIL 3.0; --to 3.1 can name any chip")


def _relabel(editor: BifEditor, chip: Chip) -> None:
    source = editor.source
    source.form.set_chip(editor, chip)
    carried.set_isa(editor, chip.isa)
    recounted = 0
    for kernel in source.kernels:
        with Context(place=f"kernel {kernel.name}"):
            if kernel.problems:
                raise DamagedError(kernel.problems[0])
            if kernel.code is None:
                continue
            move = _KernelMove(source, kernel, chip)
            move.require_same_meaning()
            sgprs = move.new_sgprs()
            if sgprs != kernel.sgprs:
                source.form.set_resources(editor, kernel, Resources(sgprs=sgprs))
                recounted += 1
    old = source.chip or source.target
    relabelled = counted(len(source.kernels), "kernel")
    editor.changes.append(f"relabelled {relabelled}: {old} -> {chip.name}")
    if recounted:
        editor.changes.append(f"changed the SGPR count of {counted(recounted, 'kernel')}")
    if stale := _il_and_ir(source):
        editor.changes.append(f"kept IL and IR that was made for {old}: {listed(stale)}")


class _KernelMove:
    """One kernel on its way to `chip`.

    What the new chip needs is demanded here and not left to the rules, because those forgive an
    error that the source has too. Code that cannot be read to its end might hide anything.
    """

    def __init__(self, source: Bif, kernel: Kernel, chip: Chip) -> None:
        self._form, self._old_chip = source.form, source.gpu
        self._kernel, self._chip = kernel, chip
        self._listing: Listing = decoding.decode(kernel.code or b"", chip.architecture, chip.name)

    def require_same_meaning(self) -> None:
        """Refuse an instruction that the new chip lacks, or that does something else there."""
        kernel = self._kernel
        old, new = _processor(kernel.target, kernel.chip), _processor_of(self._chip)
        self._require_true_label(old)
        if old == new:
            return
        self._require_decodable()
        if old.packs_d16 == new.packs_d16 or "d16" not in str(self._listing):
            return
        for item in self._listing:
            if any(map(_SEVERAL_16_BIT_COMPONENTS.search, (item.mnemonic, *item.operands))):
                raise RefusedError(
                    f"{item.mnemonic} at byte {item.offset:,} packs 16-bit data on Stoney alone"
                )

    def _require_true_label(self, labelled: Processor) -> None:
        """The image may have been made for another chip than the file's header names."""
        image = self._kernel.records.get("image")
        encoding = image.own(self._old_chip) if image else None
        inner = chips.BY_INNER.get(encoding.machine) if encoding else None
        if inner and (not inner.is_gcn or _processor_of(inner) != labelled):
            raise RefusedError(f"its image is for {inner.name}, unlike the file's header")

    def _require_decodable(self) -> int:
        """Returns how many numbered SGPRs the code names."""
        flow = self._listing.flow()
        if flow.undecoded is not None:
            raise RefusedError(
                f"byte {flow.undecoded:,} of its code is no instruction of {self._chip.name}"
            )
        return flow.sgprs or 0

    def new_sgprs(self) -> int | None:
        """Some gfx8 chips need one fixed count. The others get the count that the code needs."""
        declared, form = self._kernel.sgprs, self._form
        old_fixed = self._old_chip.fixed_sgprs if self._old_chip else None
        is_padded = old_fixed is not None and declared == form.counted_sgprs(old_fixed)
        new_fixed = self._chip.fixed_sgprs
        if new_fixed is None:
            if is_padded and declared is not None:
                return min(declared, self._needed_sgprs() or declared)
            return declared
        if not is_padded:
            self._require_room(new_fixed)
        return None if declared is None else form.counted_sgprs(new_fixed)

    def _require_room(self, numbered: int) -> None:
        name = self._chip.name
        used = self._require_decodable()
        if used > numbered:
            raise RefusedError(f"its code uses {used} SGPRs, and {name} gives a kernel {numbered}")
        declared, room = self._kernel.sgprs or 0, self._form.counted_sgprs(numbered)
        if declared > room and (self._needed_sgprs() or declared) > room:
            raise RefusedError(f"it needs {declared} SGPRs, and {name} gives a kernel {room}")

    def _needed_sgprs(self) -> int | None:
        """A count that is surely enough, or None if the code does not tell."""
        summary = self._listing.summary()
        if summary.data_bytes or _INDEXES_SGPRS in str(self._listing):
            return None
        needed = max(summary.sgprs or 0, self._form.initial_sgprs(self._kernel))
        if self._form.reserved_sgprs(self._kernel):
            # gfx8 puts FLAT_SCRATCH and XNACK_MASK above the numbered ones, beside VCC.
            needed += MOST_RESERVED_SGPRS
        return needed


def _processor(target: str | None, chip: str | None) -> Processor:
    name = decoding.decoder_name(target, chip)
    if name is None:
        raise RefusedError(f"the instructions of {target} are not known")
    return find_processor(name)


def _processor_of(chip: Chip) -> Processor:
    return _processor(chip.architecture, chip.name)


def _il_and_ir(source: Bif) -> list[str]:
    rows, parts = PARTS[source.family], source.form.parts
    found = [
        part for part, owner in parts if rows[part].kind in ("il", "ir") and parts.has(part, owner)
    ]
    if any(kernel.binary_il for kernel in source.kernels):
        found.append("binary_il")
    return list(dict.fromkeys(found))
