"""A model of AMD's published OpenCL and HIP runtimes. No driver has confirmed it."""

from bifconv.errors import BifError, RefusedError, UsageError
from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import LAYOUTS, is_3x
from bifconv.formats.bundles.bundle import Bundle
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.formats.hsa.target import parse_device
from bifconv.model import Binary, chips
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name, source_name
from bifconv.payloads import text_metadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.rules.consumers.verdict import (
    LOAD,
    RECOMPILE_IL,
    RECOMPILE_IR,
    REJECT,
    SKIP,
    UNKNOWN,
    Verdict,
    for_all,
)
from bifconv.structs import kernel_header
from bifconv.text import fold

_ROWS = LAYOUTS["2.1", "amdil"]


def verdicts(binary: Binary, device: str | None, debug_il: bool, bits: int | None) -> list[Verdict]:
    """Without `device` and `bits`, the runtime is the one that the file was made for."""
    if not isinstance(binary, Bif):
        return _hsa(binary, device)
    if bits not in (None, binary.bits):
        return for_all(binary, REJECT, f"its code and IR are {binary.bits}-bit")
    chip = chips.BY_NAME.get(fold(device)) if device else binary.gpu
    if binary.family == "cpu":
        return _cpu(binary, device)
    if device and chip is None:
        return for_all(binary, REJECT, f"{device} is not a GPU that this runtime drives")
    if binary.family == "hsail":
        other = (
            f"; its code is for {binary.chip}, not {chip.name}"
            if chip and binary.gpu not in (None, chip)
            else ""
        )
        return for_all(binary, UNKNOWN, f"the model does not cover HSAIL files{other}")
    if chip is None:
        return for_all(binary, UNKNOWN, "the file names no known chip; name a device")
    if wrong := _wrong_target(binary, chip):
        return _from_ir(binary, wrong)
    return _from_debug_il(binary) if debug_il else _from_symbols(binary)


def _wrong_target(bif: Bif, chip: Chip) -> str | None:
    header = bif.elf.header
    if header.e_machine == machines.EM_AMDIL_64:
        return "the runtime does not take e_machine 0x4155"
    if bif.gpu is chip or (header.e_machine == machines.EM_AMDIL and header.e_flags in chip.ids):
        return None
    return f"it is for {bif.chip or 'an unknown chip'}, not {chip.name}"


def _from_ir(bif: Bif, why: str) -> list[Verdict]:
    for part in ("llvmir", "spir"):
        if bif.part(part):
            return for_all(bif, RECOMPILE_IR, f"{why}; it has {_ROWS[part].section}")
    return for_all(bif, REJECT, f"{why}, and it has no .llvmir or .spir")


def _from_symbols(bif: Bif) -> list[Verdict]:
    """The runtime knows the 2.x names alone, whatever the file's version."""
    seen: dict[str, dict[str, bytes]] = {}
    for symbol, meaning in zip(bif.elf.symbols, bif.demangled, strict=True):
        row = _ROWS.get(meaning.part) if meaning and meaning.scope == "kernel" else None
        if meaning and row and symbol.name == row.symbol(meaning.owner, "amdil"):
            parts = seen.setdefault(meaning.owner, {})
            if meaning.part in parts:
                return for_all(bif, REJECT, f"there are two symbols called {symbol.name}")
            parts[meaning.part] = bif.elf.payload(symbol) or b""
    found = []
    for kernel in bif.kernels:
        name, parts = kernel.name, seen.get(kernel.name, {})
        if parts.get("image") and parts.get("header"):
            version = kernel_header.decode(parts["header"]).version
            if version > kernel_header.NEWEST_VERSION:
                return for_all(bif, REJECT, f"the header of {name} has version {version}")
            found.append(Verdict(name, LOAD, "it has an image and a header"))
        elif parts.get("il"):
            lacking = "header" if parts.get("image") else "image"
            found.append(_recompile(name, parts["il"], f"it has no {lacking}, but has IL"))
        else:
            hidden = is_3x(bif.version) and any(
                map(kernel.parts.get, {"image", "il"} - parts.keys())
            )
            why = (
                "its parts have no 2.x names (runtime aliases)"
                if hidden
                else "it has neither an image with a header nor IL"
            )
            found.append(Verdict(name, SKIP, why))
    if all(verdict.action == SKIP for verdict in found):
        return _from_ir(
            bif, f"no kernel is usable ({found[0].reason})" if found else "it has no kernel"
        )
    return found


def _recompile(name: str, il: bytes, why: str) -> Verdict:
    try:
        blocks = [text_metadata.decode(block) for block in text_metadata.blocks_in(il)]
    except BifError as error:
        return Verdict(name, REJECT, f"{why}, in which metadata is damaged: {error.reason}")
    return Verdict(name, RECOMPILE_IL, why, text_metadata.derive_header(blocks))


def _from_debug_il(bif: Bif) -> list[Verdict]:
    section = _ROWS["debug_il"].section
    try:
        blocks = list(
            map(text_metadata.decode, text_metadata.blocks_in(bif.elf.contents(section) or b""))
        )
    except BifError as error:
        return for_all(bif, REJECT, f"metadata in {section} is damaged: {error.reason}")
    by_id = {number: block for block in blocks for number in _ids(block, "uniqueid")}
    found = []
    for block in blocks:
        name = source_name("&" + block.name)
        if linkage_name(name) == block.name:
            callees = [
                by_id[number]
                for number in dict.fromkeys(_ids(block, "function"))
                if number in by_id
            ]
            header = text_metadata.derive_header([block, *(c for c in callees if c is not block)])
            found.append(
                Verdict(name, RECOMPILE_IL, f"-use-debugil takes IL from {section}", header)
            )
    if not found:
        return _from_ir(bif, f"-use-debugil ignores images and IL, and no kernel is in {section}")
    present = {verdict.kernel for verdict in found}
    return found + [
        Verdict(k.name, SKIP, f"it is not in {section}")
        for k in bif.kernels
        if k.name not in present
    ]


def _ids(block: TextMetadata, key: str) -> list[str]:
    """A `function` line has a count before its ids."""
    lines = [line.split(":") for line in block.lines if line.startswith(key + ":")]
    return [number for fields in lines for number in fields[2 if key == "function" else 1 :]]


def _cpu(bif: Bif, device: str | None) -> list[Verdict]:
    needed = bif.cpu_mask
    if needed is None:
        return for_all(bif, UNKNOWN, "the file names no known processor")
    try:
        present = chips.feature_mask(device) if device else needed
    except UsageError:
        return for_all(bif, REJECT, f"its code and IR are for a CPU, not for {device}")
    if missing := chips.feature_names(needed & ~present):
        return for_all(bif, REJECT, f"the processor lacks {', '.join(missing)}")
    if not bif.part("cpu_image"):
        return _from_ir(bif, "it has no x86 image")
    return for_all(bif, LOAD, f"a {bif.bits}-bit process on {bif.target} has what it needs")


def _hsa(binary: Binary, device: str | None) -> list[Verdict]:
    if binary.family != "hsa":
        return for_all(binary, UNKNOWN, "the model covers a CAL image only inside a BIF")
    if device is None:
        return [Verdict(k.name, LOAD, f"on {k.target or binary.target}") for k in binary.kernels]
    try:
        wanted = parse_device(device)
    except UsageError:
        return for_all(
            binary, UNKNOWN, f"name the device by its processor, such as gfx803, not as {device}"
        )
    if isinstance(binary, CodeObject):
        fits = binary.target_id is not None and binary.target_id.runs_on(wanted)
        return for_all(binary, LOAD if fits else REJECT, f"its code is for {binary.target}")
    if not isinstance(binary, Bundle):
        return [verdict for _, member in binary.members for verdict in _hsa(member, device)]
    try:
        entry = binary.select(device)
    except RefusedError as error:
        return for_all(binary, REJECT, error.reason)
    if member := dict(binary.members).get(entry.id):
        return for_all(member, LOAD, f"from entry {entry.id}")
    return for_all(binary, UNKNOWN, f"entry {entry.id} is not a readable code object")
