"""Rules on facts that a file records more than once.

Where the hardware or the runtime acts on the wrong copy, that is an error. Where nothing reads it,
it is a `stale-copy`: assemblers leave those, and their files run.
"""

from collections.abc import Iterator
from contextlib import suppress

from bifconv.errors import BifError
from bifconv.formats.bif import machines
from bifconv.formats.bif.file import Bif
from bifconv.model import Argument, Binary, Kernel, chips
from bifconv.model.architectures import architecture_of
from bifconv.model.interface import SCALARS, group_size
from bifconv.payloads import kernel_code_edits
from bifconv.payloads.cal_edits import GPRS_MASK
from bifconv.payloads.cal_image import CalImage
from bifconv.payloads.compiler_record import CompilerRecord
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.rules.finding import Finding
from bifconv.structs import kernel_header
from bifconv.structs.cal import PROGRAM_INFO_KEYS
from bifconv.structs.hsa import KernelCode
from bifconv.structs.kernel_header import KernelHeader

Faults = Iterator[tuple[str, str]]
"""Each is the code of a finding, and its message."""

_RECORD_COPIES = {0x9D8: "VGPRs", 0x9DC: "SGPRs", 0xA08: "words of scratch", 0xA0C: "bytes of LDS"}
"""The words of a compiler record from which the runtime sets a kernel up."""
_FLOAT_BYTES = {"half": 2, "float": 4, "double": 8}


def of_program(bif: Bif) -> Iterator[Finding]:
    """The device, as the header and the code name it."""
    if bif.form.is_device_unknown:
        yield Finding("unknown-device", machines.unknown_device(bif.elf.header))
    for message in bif.form.device_mismatches():
        yield Finding("chip-mismatch", message)


def of_kernel(binary: Binary, kernel: Kernel) -> Iterator[Finding]:
    for code, message in _faults(binary, kernel):
        yield Finding(code, message, kernel.name)


def _faults(binary: Binary, kernel: Kernel) -> Faults:
    records = kernel.records
    metadata = records.get("metadata")
    text = metadata if isinstance(metadata, TextMetadata) else None
    chip = binary.gpu if isinstance(binary, Bif) else None
    if header := records.get("header"):
        yield from _header(header, text)
    if text and chip and chip.is_gcn:
        yield from _device_line(text, chip)
    if image := records.get("image"):
        yield from _image(image, kernel, chip)
    if record := records.get("compiler_record"):
        yield from _compiler_record(record)
    if (headed := records.get("kernel_code")) and architecture_of(kernel.target):
        # Assemblers leave the counts of a code object as comments. In a BIF the runtime reads them.
        code = "copies-disagree" if isinstance(binary, Bif) else "stale-copy"
        for message in _kernel_code(headed.header, kernel, binary.bits or 64):
            yield code, message


def _header(header: KernelHeader, metadata: TextMetadata | None) -> Faults:
    """Private sizes are left alone: real drivers disagree on what they should be."""
    if header.version > kernel_header.NEWEST_VERSION:
        yield "header-version", f"its header has version {header.version}; only 0 and 1 exist"
    if header.version == 0 and (header.region_size or header.hw_region_size):
        yield "header-mismatch", "its header has region sizes, which version 0 does not"
    if metadata is None:
        return
    header_bits = 64 if header.flags & kernel_header.ADDRESSES_64 else 32
    metadata_bits = 64 if "64bitABI" in metadata.memory else 32
    if header.length >= kernel_header.SIZE and header_bits != metadata_bits:
        message = f"its header has {header_bits}-bit addresses, its metadata {metadata_bits}-bit"
        yield "header-mismatch", message
    needed = metadata.memory.get("hwlocal") or 0
    if header.hw_local_size < needed:
        message = f"its header has {header.hw_local_size} bytes of LDS, its metadata {needed}"
        yield "header-mismatch", message


def _device_line(metadata: TextMetadata, chip: chips.Chip) -> Faults:
    """Only GCN drivers name the chip here. TeraScale drivers name a code generator."""
    for line in metadata.lines:
        if line.startswith("device:"):
            if line != f"device:{chip.device}":
                yield "stale-copy", f"the file is for {chip.name}, its metadata says ;{line}"
            return


def _image(image: CalImage, kernel: Kernel, chip: chips.Chip | None) -> Faults:
    own = image.own(chip)
    if own is None:
        return
    if chip and chip.inner not in (None, own.machine):
        inner = chips.BY_INNER.get(own.machine)
        other = inner.name if inner else f"machine {own.machine}"
        yield "chip-mismatch", f"the file is for {chip.name}, its image for {other}"
    with suppress(BifError):  # Damaged notes are a finding of their own.
        yield from _program_info(own.program_info(), kernel)


def _program_info(info: dict[int, int], kernel: Kernel) -> Faults:
    keys = PROGRAM_INFO_KEYS
    register, gprs = info.get(keys["sq_pgm_resources_ls"]), info.get(keys["gprs"], 0)
    if register is not None and register & GPRS_MASK < gprs <= GPRS_MASK:
        message = f"it declares {gprs} GPRs, and SQ_PGM_RESOURCES_LS gives {register & GPRS_MASK}"
        yield "copies-disagree", message
    lds = info.get(keys["lds"])
    if keys["vgprs"] in info and lds is not None and lds < (kernel.lds or 0):
        yield "stale-copy", f"its metadata has {kernel.lds:,} bytes of LDS, its image {lds:,}"
    if required := kernel.required_group_size:
        stated = tuple(info.get(keys[f"group_size_{axis}"], 0) for axis in "xyz")
        if all(stated) and stated != required:
            yield "stale-copy", f"its metadata requires groups of {required}, its image {stated}"


def _compiler_record(record: CompilerRecord) -> Faults:
    if record.kernel is None:
        return
    for offset, word in record.departures().items():
        if offset in _RECORD_COPIES:
            what = f"{word:,} {_RECORD_COPIES[offset]}"
            yield "copies-disagree", f"its compiler record has {what}, unlike amd_kernel_code_t"


def _kernel_code(header: KernelCode, kernel: Kernel, bits: int) -> Iterator[str]:
    for kind, declared, allocated in (
        ("VGPRs", header.vgprs, kernel_code_edits.allocated_vgprs(header.rsrc1)),
        ("SGPRs", header.sgprs, kernel_code_edits.allocated_sgprs(header.rsrc1)),
    ):
        if allocated < declared:
            yield f"it declares {declared:,} {kind}, and COMPUTE_PGM_RSRC1 gives {allocated}"
    compiled_for = group_size(header.group_x, header.group_y, header.group_z)
    required = kernel.required_group_size
    if compiled_for and required and compiled_for != required:
        yield f"its metadata requires groups of {required}, its code {compiled_for}"
    arguments = (*(kernel.hidden_args or ()), *(kernel.args or ()))
    needed = sum(_least_bytes(argument, bits) for argument in arguments)
    if 0 < header.kernarg_bytes < needed:
        yield f"its arguments take {needed} bytes or more, and its code has {header.kernarg_bytes}"


def _least_bytes(argument: Argument, bits: int) -> int:
    """Vectors and structs are left out: real files count them in ways that we cannot tell."""
    if argument.kind == "pointer":
        return 4 if argument.address_space == "local" else bits // 8
    if argument.kind != "value" or argument.element not in SCALARS or argument.element is None:
        return 0
    return _FLOAT_BYTES.get(argument.element) or int(argument.element[1:]) // 8
