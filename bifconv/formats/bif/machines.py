"""e_machine and e_flags: the family, the generation and the device."""

from bifconv.errors import RefusedError
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.structs.elf import EM_386, EM_X86_64, ElfHeader

CAL_TARGETS = range(1001, 1101)
CPU_MASKS = range(2001, 2017)
EM_AMDIL, EM_AMDIL_64 = 0x4154, 0x4155
EM_HSAIL = {32: 0xAF5A, 64: 0xAF5B}
EM_X86 = {32: EM_386, 64: EM_X86_64}

FAMILIES = {
    **dict.fromkeys(CAL_TARGETS, ("amdil", 2)),
    **dict.fromkeys(CPU_MASKS, ("cpu", 2)),
    **dict.fromkeys((EM_AMDIL, EM_AMDIL_64), ("amdil", 3)),
    **dict.fromkeys(EM_X86.values(), ("cpu", 3)),
    **dict.fromkeys(EM_HSAIL.values(), ("hsail", 3)),
}
"""The family and major version of each e_machine that a BIF can have."""

_BY_FLAGS = {
    EM_AMDIL: chips.BY_ID,
    EM_AMDIL_64: chips.BY_ID_64,
    **dict.fromkeys(EM_HSAIL.values(), chips.BY_HSAIL_ID),
}


def stated_chip(header: ElfHeader) -> Chip | None:
    """The GPU that the header names."""
    if header.e_machine in CAL_TARGETS:
        return chips.BY_TARGET.get(header.e_machine - CAL_TARGETS.start)
    return _BY_FLAGS.get(header.e_machine, {}).get(header.e_flags)


def has_unstable_id(header: ElfHeader) -> bool:
    """Whether e_flags has meant different chips in different drivers."""
    if header.e_machine == EM_AMDIL_64:
        return header.e_flags not in chips.BY_ID_64
    return header.e_machine == EM_AMDIL and header.e_flags >= chips.FIRST_UNSTABLE_ID


def cpu_mask(header: ElfHeader) -> int | None:
    """The x86 features that the header of a CPU file names."""
    if header.e_machine in CPU_MASKS:
        return header.e_machine - CPU_MASKS.start
    masks = chips.CPU_IDS[header.bits].items()
    return next((mask for mask, ids in masks if header.e_flags in ids), None)


def unknown_device(header: ElfHeader) -> str:
    """What to say of a header that names no chip or processor in the tables."""
    return f"e_machine {header.e_machine:#x} with e_flags {header.e_flags} is no known device"


def for_gpu(chip: Chip, version: str, family: str, bits: int) -> tuple[int, int]:
    """e_machine and e_flags for a GPU."""
    if not is_3x(version):
        return CAL_TARGETS[chip.target], 0
    ids = chip.hsail_ids if family == "hsail" else chip.ids
    if not ids and (family, version) == ("hsail", "3.1") and chip.isa:
        # The runtime tells the chip from the code object's ISA note, and never reads e_flags.
        return EM_HSAIL[bits], 0
    if not ids:
        raise RefusedError(f"{chip.name} has no id in {family.upper()} files of version {version}")
    # AMD's converter writes 0x4154 whatever the bitness, and its runtime takes nothing else.
    machine = EM_HSAIL[bits] if family == "hsail" else EM_AMDIL
    return machine, ids[0]


def for_cpu(mask: int, version: str, bits: int) -> tuple[int, int]:
    """e_machine and e_flags for a processor with these features."""
    if not is_3x(version):
        return CPU_MASKS[mask], 0
    cpu_id, _ = chips.cpu_id(mask, bits)
    return EM_X86[bits], cpu_id
