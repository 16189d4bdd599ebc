"""The loader of AMDIL files in AMD's OpenCL runtime for GPUs.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614, in rocclr/runtime/device:
gpu/gpubinary.cpp (loadKernels), gpu/gpuprogram.cpp (linkImpl) and device.cpp (isRecompilable).
"""

from collections import defaultdict

from bifconv.elf.body import Chunk
from bifconv.elf.model import Symbol
from bifconv.errors import BifError, Context, DamagedError
from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import LAYOUTS
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name
from bifconv.payloads import cal_image, text_metadata
from bifconv.rules.consumers import il_functions, opencl
from bifconv.rules.consumers.il_functions import Functions
from bifconv.rules.consumers.verdict import (
    LOAD,
    RECOMPILE_IL,
    REJECT,
    SKIP,
    UNKNOWN,
    Setting,
    Verdict,
    whole_file,
)
from bifconv.structs import kernel_header

_ROWS = LAYOUTS["2.1", "amdil"]
"""The runtime knows the 2.x names alone, whatever the file's version."""
DEBUG_SECTION = _ROWS["debug_il"].section
SURVIVED_ERRORS = ("missing-part", "header-version")
"""The model itself judges these: a header can be derived, or replaced by a later symbol."""

_VERSION_AT = 4 * kernel_header.WORDS.index("version")


class _LoadError(Exception):
    """The loader gives up on every kernel of the file."""


class _Symbols:
    """The symbols as the runtime groups them. Of two with one name, the last wins."""

    def __init__(self, bif: Bif) -> None:
        self.elf = bif.elf
        self.kernels: dict[str, dict[str, Symbol]] = defaultdict(dict)
        self.unseen: set[str] = set()
        """Kernels whose image or IL is there under a 3.x name."""
        self.options = b""
        self.lacks_constants = False
        metadata = {}
        for symbol, meaning in zip(self.elf.symbols, bif.demangled, strict=True):
            row = _ROWS.get(meaning.part) if meaning else None
            if meaning is None or row is None or row.prefix is None:
                continue
            if not symbol.name.startswith(row.prefix):
                if meaning.part in ("image", "il"):
                    self.kernels.setdefault(meaning.owner, {})
                    self.unseen.add(meaning.owner)
            elif meaning.scope == "kernel":
                self.kernels[meaning.owner][meaning.part] = symbol
                if meaning.part == "metadata":
                    metadata[linkage_name(meaning.owner)] = symbol
            elif meaning.scope == "function":
                metadata[meaning.owner] = symbol
            elif meaning.part == "constants":
                self.lacks_constants |= self.elf.view(symbol) is None
            elif meaning.part == "compile_options":
                self.options = self.elf.payload(symbol) or b""
        self.functions = Functions(self.elf, metadata)


def verdicts(bif: Bif, setting: Setting) -> list[Verdict]:
    """What the loader does with each kernel, or with the whole file."""
    chip = setting.chip(bif.gpu)
    symbols = _Symbols(bif)
    if chip and chip.isa and opencl.asks_for_hsail(symbols.options):
        why = f"{opencl.HSAIL_OPTION} in its options sends it to the HSAIL loader"
        return whole_file(REJECT, why)
    uses_debug_il = setting.debug_il or b"-use-debugil" in symbols.options
    try:
        doubt = _compare_target(bif, chip, setting)
        _read_every_symbol(bif)
        found = _from_debug_il(bif, symbols) if uses_debug_il else _from_symbols(symbols, setting)
    except _LoadError as failure:
        if uses_debug_il:
            return whole_file(REJECT, f"{failure}, and -use-debugil has no fallback")
        return opencl.from_ir(bif, str(failure))
    if symbols.lacks_constants:
        return whole_file(REJECT, "its constant data reaches outside its section")
    if doubt:
        return [v if v.is_refusal else Verdict(v.kernel, UNKNOWN, doubt) for v in found]
    return found


def depends_on_driver(bif: Bif) -> bool:
    """Whether one driver may treat the file otherwise than another."""
    return machines.has_unstable_id(bif.elf.header)


def _compare_target(bif: Bif, chip: Chip | None, setting: Setting) -> str | None:
    """Fail on a file for another target. Where that cannot be told, return the reason."""
    header = bif.elf.header
    if header.e_machine == machines.EM_AMDIL_64:
        raise _LoadError("the runtime does not take e_machine 0x4155")
    if chip is None:
        return "the file names no known chip; name a device"
    if header.e_machine in machines.CAL_TARGETS:
        is_for_chip = machines.stated_chip(header) is chip
    else:
        is_for_chip = bif.gpu is chip or header.e_flags in chip.ids[:1]
    if not is_for_chip:
        raise _LoadError(f"it is for {bif.chip or 'an unknown chip'}, not {chip.name}")
    if header.e_machine in machines.CAL_TARGETS:
        return None
    return _compare_id(header.e_flags, chip, setting)


def _compare_id(stated: int, chip: Chip, setting: Setting) -> str | None:
    if not chip.ids:
        return f"the runtime's id for {chip.name} is not known"
    own = chip.ids[0]
    if own < chips.FIRST_UNSTABLE_ID or setting.driver.knows_late_ids:
        if stated != own:
            raise _LoadError(f"its chip id is {stated}, and the runtime's for {chip.name} is {own}")
        return None
    if stated == own or stated < chips.FIRST_UNSTABLE_ID:
        raise _LoadError(f"its chip id {stated} is not this driver's id for {chip.name}")
    return f"chip id {stated} may be this driver's id for {chip.name}: that id kept moving"


def _read_every_symbol(bif: Bif) -> None:
    count = len(bif.elf.sections)
    for symbol in bif.elf.symbols:
        if symbol.section >= count:
            raise _LoadError(f"symbol {symbol.name} is in section {symbol.section} of {count}")


def _from_symbols(symbols: _Symbols, setting: Setting) -> list[Verdict]:
    found = []
    for name in symbols.kernels:
        try:
            found.append(_kernel(name, symbols, setting))
        except BifError as error:
            raise _LoadError(f"kernel {name}: {error.reason}") from None
    if not found:
        raise _LoadError("it has no kernel")
    if all(verdict.action == SKIP for verdict in found):
        raise _LoadError(f"no kernel is usable ({found[0].reason})")
    return found


def _kernel(name: str, symbols: _Symbols, setting: Setting) -> Verdict:
    present = {part: symbol for part, symbol in symbols.kernels[name].items() if symbol.size}
    if "image" in present and "header" in present:
        present.pop("il", None)
    elif "il" not in present:
        if name in symbols.unseen and "image" not in present:
            return Verdict(name, SKIP, "its parts have no 2.x names (runtime aliases)")
        return Verdict(name, SKIP, "it has neither an image with a header nor IL")
    parts = {}
    for part, symbol in present.items():
        payload = symbols.elf.view(symbol)
        if payload is None:
            return Verdict(name, REJECT, f"its {part} reaches outside its section")
        parts[part] = payload
    if setting.trusts_payloads:
        verdict = Verdict(name, LOAD, "it has the parts that it needs")
    else:
        verdict = _from_parts(name, parts, symbols.functions)
    if "metadata" not in parts:
        return Verdict(name, REJECT, "it has no metadata, from which the runtime learns to call it")
    if not text_metadata.is_text(bytes(parts["metadata"])):
        return Verdict(name, REJECT, "its metadata is a binary record, and the runtime parses text")
    return verdict


def _from_parts(name: str, parts: dict[str, Chunk], functions: Functions) -> Verdict:
    if "image" in parts:
        with Context(place="image"):
            cal_image.directory(parts["image"])
    if "il" not in parts:
        version = int.from_bytes(parts["header"][_VERSION_AT : _VERSION_AT + 4], "little")
        if version > kernel_header.NEWEST_VERSION:
            raise DamagedError(f"its header has version {version}")
        return Verdict(name, LOAD, "it has an image and a header")
    header = functions.header(il_functions.named_in(bytes(parts["il"])))
    if "image" in parts:
        return Verdict(name, LOAD, "it has an image, and IL from which to derive a header", header)
    return Verdict(name, RECOMPILE_IL, "it has no image, but has IL", header)


def _from_debug_il(bif: Bif, symbols: _Symbols) -> list[Verdict]:
    names = il_functions.kernels_in(bif.elf.contents(DEBUG_SECTION) or b"")
    if not names:
        raise _LoadError(f"no kernel is in {DEBUG_SECTION}")
    functions, why = symbols.functions, f"-use-debugil takes IL from {DEBUG_SECTION}"
    found = {}
    try:
        for name in names:
            header = functions.header(functions.reached_from(linkage_name(name)))
            found[name] = Verdict(name, RECOMPILE_IL, why, header)
    except BifError as error:
        raise _LoadError(error.reason) from None
    for name in symbols.kernels:
        found.setdefault(name, Verdict(name, SKIP, f"it is not in {DEBUG_SECTION}"))
    return list(found.values())
