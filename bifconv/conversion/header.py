"""The ELF header's share of a conversion: e_type, e_machine and e_flags."""

from bifconv.errors import RefusedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import chips
from bifconv.structs.elf import ET_EXEC, ET_NONE, ET_REL, FILE_TYPES

_TYPE_NAMES = {number: f"ET_{name.upper()}" for name, number in FILE_TYPES.items()}


def retarget(revision: BifEditor, version: str) -> None:
    """Give the header the values that `version` has for the same file type and device."""
    source = revision.source
    old = source.elf.header
    if version == source.version and old.e_machine != machines.EM_AMDIL_64:
        return
    file_type, machine, flags = _file_type(revision, version), old.e_machine, old.e_flags
    if is_3x(version) != is_3x(source.version) or (machine == machines.EM_AMDIL_64 and source.gpu):
        machine, flags = _device(revision, version)
    elif version == "2.0":
        flags = 0
    if old.e_flags and flags != old.e_flags and not is_3x(source.version):
        revision.losses.append(f"e_flags {old.e_flags:#x}, which has no known meaning in 2.x")

    if file_type != old.e_type:
        revision.changes.append(f"e_type {_type_name(old.e_type)} -> {_type_name(file_type)}")
    if machine != old.e_machine:
        revision.changes.append(f"e_machine {old.e_machine:#x} -> {machine:#x}")
    if flags != old.e_flags:
        revision.changes.append(f"e_flags {old.e_flags} -> {flags}")
    revision.rewrite.header = old._replace(e_type=file_type, e_machine=machine, e_flags=flags)


def _type_name(file_type: int) -> str:
    return _TYPE_NAMES.get(file_type, hex(file_type))


def _file_type(revision: BifEditor, version: str) -> int:
    source = revision.source
    old = source.elf.header.e_type
    if version != "2.0" and (old != ET_NONE or (is_3x(version) and is_3x(source.version))):
        return old
    implied = ET_EXEC if source.elf.contents(".text") else ET_REL
    if version != "2.0":
        return implied
    if old not in (ET_NONE, implied):
        revision.losses.append(
            f"the file type {_type_name(old)}: 2.0 has none, "
            f"and the way back gives {_type_name(implied)}"
        )
    return ET_NONE


def _device(revision: BifEditor, version: str) -> tuple[int, int]:
    source = revision.source
    if source.family == "cpu":
        mask = source.cpu_mask
        if mask is None:
            raise RefusedError(machines.unknown_device(source.elf.header))
        if is_3x(version) and (least := chips.cpu_id(mask, source.bits)[1]) != mask:
            needs = "+".join(chips.feature_names(least))
            revision.losses.append(
                f"the feature set {source.target}: the nearest id in 3.x needs {needs}"
            )
        return machines.for_cpu(mask, version, source.bits)
    chip = source.gpu
    if chip is None:
        raise RefusedError(machines.unknown_device(source.elf.header))
    machine, flags = machines.for_gpu(chip, version, source.family, source.bits)
    if flags >= chips.FIRST_UNSTABLE_ID:
        _require_same_chip(source)
    if is_3x(version) and chips.BY_ID[flags] is not chip:
        revision.losses.append(
            f"the chip {chip.name}: 3.x has it only as {chips.BY_ID[flags].name}"
        )
    return machine, flags


def _require_same_chip(source: Bif) -> None:
    """Under an id that moved between drivers, a reader believes the images."""
    inner = source.inner_chip()
    if inner and inner is not source.gpu:
        raise RefusedError(
            f"its header says {source.chip} but its images say {inner.name}, "
            "and in 3.x the images would decide"
        )
