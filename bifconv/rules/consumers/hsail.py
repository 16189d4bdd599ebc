"""The loader of HSAIL files in AMD's OpenCL runtime for GPUs.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614, in rocclr: runtime/device/gpu/
gpuprogram.cpp and gpukernel.cpp, and compiler/lib/backends/common/v0_8/if_acl.cpp.
"""

from bifconv.formats.bif.file import Bif
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.model.names import source_name
from bifconv.payloads import binary_metadata
from bifconv.rules.consumers import opencl
from bifconv.rules.consumers.drivers import Driver
from bifconv.rules.consumers.verdict import (
    LOAD,
    RECOMPILE_IL,
    RECOMPILE_IR,
    REJECT,
    SKIP,
    Setting,
    Verdict,
    whole_file,
)
from bifconv.structs import acl

MOST_HIDDEN_ARGUMENTS = 6
SURVIVED_ERRORS = ("chip-mismatch",)
"""The loader never reads the chip id in e_flags."""


def verdicts(bif: Bif, setting: Setting) -> list[Verdict]:
    """What the loader does with each kernel, or with the whole file."""
    chip = setting.chip(own_chip(bif))
    if setting.device and chip and not chip.isa:
        return opencl.from_ir(bif, f"{chip.name} has no HSAIL loader, which needs gfx7 or later")
    has_code = bif.elf.size_of(".text") > 0
    found = _from_code(bif, chip, setting) if has_code else _from_program(bif)
    options = bif.part("compile_options") or b""
    if setting.driver.defaults_to_hsail or opencl.asks_for_hsail(options):
        return found
    condition = f"the caller must give {opencl.HSAIL_OPTION}, which its own options lack"
    return [verdict if verdict.is_refusal else verdict.adding(condition) for verdict in found]


def own_chip(bif: Bif) -> Chip | None:
    """A chip that the file is made for. Where id and ISA note disagree, the note is right."""
    note = bif.code_object.isa if bif.code_object else None
    if note is None or (bif.gpu and note in chips.notes_taken(bif.gpu)):
        return bif.gpu
    takers = [chip for chip in chips.CHIPS if note in chips.notes_taken(chip)]
    return min(takers, key=lambda chip: chip.isa != note, default=None)


def _from_program(bif: Bif) -> list[Verdict]:
    """Without code, the build starts from the latest stage of compilation that the file has."""
    contents = bif.elf.contents
    if contents(".brig"):
        return whole_file(RECOMPILE_IL, "it has no code, but has BRIG")
    if bif.part("hsail_text", "main"):
        return whole_file(RECOMPILE_IL, "it has no code, but has HSAIL text")
    if bif.part("loader_map"):
        return whole_file(REJECT, "__Loader_Map starts the build from BRIG, and it has none")
    if contents(".llvmir") and contents(".comment"):
        return whole_file(RECOMPILE_IR, "it has no code, but has .llvmir")
    for section in (".spir", ".spirv"):
        if contents(section):
            return whole_file(RECOMPILE_IR, f"it has no code, but has {section}")
    if contents(".llvmir"):
        return whole_file(REJECT, "it has no code, and its .llvmir counts only beside .comment")
    return whole_file(REJECT, "it has no code, and no .brig, HSAIL text or IR to build it from")


def _from_code(bif: Bif, chip: Chip | None, setting: Setting) -> list[Verdict]:
    """Once there is code, any failure rejects the file, whatever else it has."""
    if why := _wrong_code(bif, chip, setting.driver):
        return whole_file(REJECT, why)
    metadata, with_code = _metadata(bif), _kernels_with_code(bif)
    if not metadata:
        return whole_file(REJECT, "it has no kernel's metadata in .rodata")
    bits = setting.bits or _word_bits(next(iter(metadata.values())))
    struct_size = binary_metadata.struct_size(bits, setting.driver.metadata_form)
    for name, record in metadata.items():
        if name not in with_code:
            return whole_file(REJECT, f"kernel {name} has no code, which fails the whole program")
        if why := _wrong_metadata(record, bits, struct_size):
            return whole_file(REJECT, f"the metadata of {name} {why}")
    found = [Verdict(name, LOAD, "it has code and metadata") for name in metadata]
    unlisted = [name for name in with_code if name not in metadata]
    return found + [Verdict(name, SKIP, "it has no metadata in .rodata") for name in unlisted]


def _wrong_code(bif: Bif, chip: Chip | None, driver: Driver) -> str | None:
    if bif.version != driver.hsail_version:
        return (
            f"its code has the form of {bif.version}, and this driver reads {driver.hsail_version}"
        )
    if driver.needs_llvmir and not bif.elf.contents(".llvmir"):
        return "a driver of 2014 needs .llvmir beside the code"
    if bif.version == "3.1":
        return _wrong_isa_note(bif, chip)
    if chip and bif.gpu and chip.architecture != bif.gpu.architecture:
        return (
            f"the runtime does not compare the chip and would take it, but code for {bif.chip} "
            f"({bif.gpu.architecture}) cannot run on {chip.name} ({chip.architecture})"
        )
    return None


def _wrong_isa_note(bif: Bif, chip: Chip | None) -> str | None:
    if bif.code_object is None:
        return "its code object is damaged"
    note = bif.code_object.isa
    if note is None:
        return "its code object has no readable ISA note"
    stated = f"its code is for {bif.code_object.chip} (ISA note {_dotted(note)})"
    if chip is None:
        return f"{stated}, which no chip of this runtime takes"
    taken = chips.notes_taken(chip)
    if note in taken:
        return None
    why = f"{stated}, and {chip.name} takes {', '.join(map(_dotted, taken))}"
    *generation, stepping = note
    *own_generation, own_stepping = chip.isa
    if generation == own_generation and stepping <= own_stepping:
        why += " (AMD's later PAL runtime also takes a lower stepping)"
    return why


def _dotted(note: tuple[int, ...]) -> str:
    return ".".join(map(str, note))


def _metadata(bif: Bif) -> dict[str, bytes]:
    """The program's kernels are its metadata symbols in `.rodata`."""
    elf, rodata = bif.elf, bif.elf.find(".rodata")
    return {
        meaning.owner: elf.payload(symbol) or b""
        for symbol, meaning in zip(elf.symbols, bif.demangled, strict=True)
        if meaning and meaning.part == "metadata" and symbol.section == rodata
    }


def _kernels_with_code(bif: Bif) -> dict[str, None]:
    if bif.code_object:
        return dict.fromkeys(source_name(symbol.name) for symbol in bif.code_object.kernel_symbols)
    parts = bif.form.parts
    return dict.fromkeys(name for name in opencl.kernel_names(bif) if parts.has("image", name))


def _wrong_metadata(record: bytes, bits: int, wanted: int) -> str | None:
    """The runtime casts the record to its own struct, so no other size can work."""
    if not record:
        return "is empty, which fails the whole program"
    size = _u32(record, 0)
    if _word_bits(record) != bits:
        return f"is for a {_word_bits(record)}-bit process"
    if size != wanted:
        return f"has a struct of {size:,} bytes, and this driver reads {wanted}"
    if len(record) < size:
        return "is cut short"
    # The oldest form stops before this field.
    hidden = _u32(record[:size], acl.ACL_HEADER[bits].offsets["hidden_count"])
    if hidden > MOST_HIDDEN_ARGUMENTS:
        return f"counts {hidden:,} hidden arguments, and more than six fail the whole program"
    return None


def _word_bits(record: bytes) -> int:
    """A record starts with its size, so with 8-byte words the second u32 is zero."""
    return 32 if _u32(record, 4) else 64


def _u32(record: bytes, offset: int) -> int:
    return int.from_bytes(record[offset : offset + 4], "little")
