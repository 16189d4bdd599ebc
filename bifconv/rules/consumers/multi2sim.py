"""Multi2Sim 5.0 and its Southern Islands runtime: what it takes, and what stops it.

The rules were found by running versions 4.2 and 5.0. The counts of fields and the lists of types
are from Multi2Sim/multi2sim at 4ff28aeeb59ae2311c0dce2285c4f89bf461ebde,
src/arch/southern-islands/driver/Kernel.cc.

The instructions in `schemas/multi2sim.yaml` are those that disassembler/Instruction.def defines
(at 0872be21de73d39278905bb0d3a7a729a35ecdec), less those that emulator/WorkItemIsa.cc leaves
unimplemented (at 31c417add5fe248609ef4707e8690e615f52a0c8).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from bifconv.errors import BifError, UsageError
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x
from bifconv.model import Binary, Kernel
from bifconv.payloads.cal_image import CalImage
from bifconv.payloads.text_metadata import GRAMMAR, TextMetadata
from bifconv.rules import Finding
from bifconv.rules.consumers import faults
from bifconv.rules.consumers.drivers import LAST
from bifconv.rules.consumers.verdict import (
    LOAD,
    REJECT,
    UNKNOWN,
    Setting,
    Verdict,
    for_each_kernel,
    whole_file,
)
from bifconv.structs.cal import DATA_SIZE, NOTE_TYPES
from bifconv.text import listed
from bifconv.yaml_reader import read_schema

CHIPS = ("Tahiti", "Pitcairn", "Capeverde")
RELABELLED = {"Oland": "Capeverde", "Hainan": "Capeverde"}
"""Chips whose files load under another chip's name."""
EVERGREEN_CHIP = "Cypress"
"""Only version 4.2 simulates it."""
INNER_MACHINES = (26, 27, 28, 9)
PARTS = ("metadata", "image", "header")
METADATA_VERSION = "3"

KEYS = {
    "value": 5,
    "pointer": 11,
    "function": 2,
    "reflection": 2,
    "constarg": 2,
    **dict.fromkeys(("device", "uniqueid", "uavid", "privateid"), 1),
}
"""The keys that it takes after `version`, other than `memory`, each with its count of fields."""
MEMORY_KINDS = {"hwlocal": 2, "uavprivate": 2, "datareqd": 1, "hwprivate": 2, "hwregion": 2}
"""The kinds of `memory` line that it takes, each with its count of fields."""
ZERO_MEMORY_KINDS = ("hwprivate", "hwregion")
UNSUPPORTED_ARGUMENTS = ("image", "sampler", "counter", "sema")
"""Keys that it does not take, and that a kernel cannot do without."""

BUFFER_TYPES = ("i8", "u8", "i16", "u16", "i32", "u32", "float", "double", "struct")
"""The types that a pointer to a buffer can have at launch."""
TYPES = (*BUFFER_TYPES, "i1", "u1", "i64", "u64", "union", "event", "opaque")
"""The types that it can parse."""
BUFFER_MEMORIES = ("uav", "hc")
LAUNCH_MEMORIES = (*BUFFER_MEMORIES, "hl")
"""The memories that a pointer can have at launch."""
MEMORIES = (*LAUNCH_MEMORIES, "g", "p", "l", "c", "r", "hp", "hr")
"""The memories that it can parse."""
ACCESSES = ("RO", "WO", "RW")
FATAL_USER_DATA_CLASSES = (17, 24)

_SURVIVED_ERRORS = ("header-version", "header-mismatch")
"""It needs a kernel's header to exist, and never reads it."""

Stage = Literal["load", "launch", "result"]


class Obstacle(NamedTuple):
    """One thing that keeps a kernel from giving right answers."""

    stage: Stage
    """Whether the simulator dies on loading, dies at launch, or gives a wrong result."""
    why: str
    line_number: int | None = None
    """In the kernel's metadata, where `;ARGSTART` is line 1."""
    line: str = ""

    def __str__(self) -> str:
        if self.line_number is None:
            return self.why
        return f"line {self.line_number}, ';{self.line}' ({self.why})"


def require_setting(setting: Setting) -> None:
    """Refuse the options that mean nothing to the simulator."""
    device = setting.device
    if device and not any(chip.name in CHIPS for chip in device.chips):
        raise UsageError(f"Multi2Sim 5.0 simulates {', '.join(CHIPS)}, and not {device.name}")
    if setting.bits == 64:
        raise UsageError("Multi2Sim runs only 32-bit programs; leave out --bits 64")
    if setting.driver != LAST or setting.debug_il:
        raise UsageError("--driver and --debug-il are for AMD's runtime, and not for Multi2Sim")


def verdicts(binary: Binary, setting: Setting, errors: Sequence[Finding]) -> list[Verdict]:
    """Multi2Sim recompiles nothing: a kernel runs or stops the simulation."""
    require_setting(setting)
    model = _MODELS.get((binary.format, binary.family), _other_verdicts)
    return faults.weigh(for_each_kernel(binary, model(binary)), errors, _SURVIVED_ERRORS)


def _amdil_verdicts(bif: Binary) -> list[Verdict]:
    assert isinstance(bif, Bif)
    shared = list(file_obstacles(bif))
    if bif.chip == EVERGREEN_CHIP or not bif.kernels:
        return whole_file(REJECT, "; ".join(map(str, shared)) or "it has no kernel")
    has_data_0 = bool(bif.part("constants", 0))
    return [
        _verdict(kernel, [*shared, *kernel_obstacles(kernel, has_data_0)]) for kernel in bif.kernels
    ]


def _cpu_verdicts(bif: Binary) -> list[Verdict]:
    return whole_file(UNKNOWN, "its runtime for CPU files has not been tried")


def _other_verdicts(binary: Binary) -> list[Verdict]:
    return whole_file(REJECT, "it takes GPU code only in AMDIL BIFs")


_MODELS = {("bif", "amdil"): _amdil_verdicts, ("bif", "cpu"): _cpu_verdicts}


def _verdict(kernel: Kernel, obstacles: list[Obstacle]) -> Verdict:
    if not obstacles:
        verdict = Verdict(kernel.name, LOAD, "it accepts the image and every line of the metadata")
        if lacking := lacking_instructions(kernel):
            # Whether a run reaches one of them depends on its input.
            return verdict.adding(f"warning: it lacks {listed(lacking)}, and stops if it meets one")
        return verdict
    openings = {
        "load": "it dies on loading",
        "launch": "it loads, and dies at launch",
        "result": "it runs, and is silently wrong",
    }
    sentences: list[str] = []
    for stage, opening in openings.items():
        if whys := [str(obstacle) for obstacle in obstacles if obstacle.stage == stage]:
            sentences.append(f"{'also in the way' if sentences else opening}: {'; '.join(whys)}")
    return Verdict(kernel.name, REJECT, "; ".join(sentences))


def lacking_instructions(kernel: Kernel) -> list[str]:
    """The mnemonics in a gfx6 kernel that the simulator cannot run."""
    # Imported here, because the decoder loads its table.
    from bifconv.isa import gcn

    used = {name.removesuffix("_e32") for name in gcn.mnemonics(kernel.code or b"", "gfx600")}
    return sorted(used - _implemented_instructions())


@cache
def _implemented_instructions() -> frozenset[str]:
    return frozenset(read_schema("multi2sim.yaml")["instructions"].split())


def file_obstacles(bif: Bif) -> Iterator[Obstacle]:
    """What is in the way of every kernel of an AMDIL file."""
    if bif.chip == EVERGREEN_CHIP:
        yield Obstacle("load", "a Cypress file needs Multi2Sim 4.2, the last with Evergreen")
    elif bif.chip not in CHIPS:
        chip = bif.chip or "an unknown chip"
        yield Obstacle("load", f"the file is for {chip}, not {' or '.join(CHIPS)}")
    if is_3x(bif.version):
        yield Obstacle("load", "it takes only BIF 2.x")
    if bif.bits != 32:
        yield Obstacle("load", "it takes only 32-bit files")


def kernel_obstacles(kernel: Kernel, has_data_0: bool) -> Iterator[Obstacle]:
    """What is in the way of one kernel, in a file that has constant data 0 or not."""
    parts, records = kernel.parts, kernel.records
    for part in PARTS:
        if part not in parts:
            yield Obstacle("load", f"the kernel has no {part}")
    image, metadata = records.get("image"), records.get("metadata")
    if image is not None:
        yield from _image_obstacles(image)
    elif "image" in parts:
        yield Obstacle("load", "the image is damaged")
    if isinstance(metadata, TextMetadata) and parts.get("metadata"):
        yield from metadata_obstacles(metadata.lines)
        if has_data_0 and reads_data_0(kernel):
            yield Obstacle("result", "the kernel reads constant data 0, which is never loaded")
    elif "metadata" in parts:
        yield Obstacle("load", "the metadata is not readable text")


def reads_data_0(kernel: Kernel) -> bool:
    """Whether a kernel reads its program's constant data 0, if the program has that.

    Drivers write `datareqd` for every kernel of such a program. The data is in the UAV that
    `cbid` names, and the image has a mask of the UAVs that the code really uses.
    """
    metadata, image = kernel.records.get("metadata"), kernel.records.get("image")
    if not isinstance(metadata, TextMetadata) or "datareqd" not in metadata.memory:
        return False
    uavs = [fields.get("id") for key, fields in metadata.entries() if key == "cbid"]
    encoding = image.own(None) if image else None
    if encoding is None or len(uavs) != 1 or not isinstance(uavs[0], int):
        return True
    masks = [note.data for note in encoding.notes() if note.type == NOTE_TYPES["uav_mask"]]
    return not masks or bool(int.from_bytes(masks[0], "little") >> uavs[0] & 1)


def _image_obstacles(image: CalImage) -> Iterator[Obstacle]:
    taken = [encoding for encoding in image.encodings if encoding.machine in INNER_MACHINES]
    if not taken:
        machine = image.encodings[-1].machine
        yield Obstacle("load", f"the image is for machine {machine}, not 26, 27 or 28")
        return
    encoding = taken[-1]
    if len(encoding.data) != DATA_SIZE:
        why = f"the image's .data has {len(encoding.data):,} bytes, not {DATA_SIZE:,}"
        yield Obstacle("load", why)
    try:
        info = encoding.named_program_info()
    except BifError as error:
        yield Obstacle("load", f"the image's notes are damaged: {error.reason}")
        return
    if "rsrc2" not in info:
        yield Obstacle("launch", "the program info has no COMPUTE_PGM_RSRC2")
    if "user_data_count" not in info:
        yield Obstacle("launch", "the program info has no user data")
    elements = range(min(info.get("user_data_count", 0), len(info)))
    classes = {info.get(f"user_data_{element}_class") for element in elements}
    for number in FATAL_USER_DATA_CLASSES:
        if number in classes:
            yield Obstacle("launch", f"the program info has user data of class {number}")


def metadata_obstacles(lines: Sequence[str]) -> Iterator[Obstacle]:
    """What is in the way in the lines between `;ARGSTART` and `;ARGEND`."""
    first, *rest = lines or [""]
    if not first.startswith(f"version:{METADATA_VERSION}:") or len(_words(first)) != 4:
        yield Obstacle("load", f"this line must be version {METADATA_VERSION}", 2, first)
    for index, line in enumerate(rest):
        number = index + 3
        if words := _words(line):
            for stage, why in _line_obstacles(*words):
                yield Obstacle(stage, why, number, line)
            continue
        # The simulator stops reading here, so only a lost argument matters.
        if any(later.startswith(("value:", "pointer:")) for later in rest[index:]):
            yield Obstacle("launch", "an empty line hides the arguments after it", number, line)
        return


def _words(line: str) -> list[str]:
    """The simulator splits a line at colons and semicolons, and drops what is empty."""
    return [word for word in line.replace(";", ":").split(":") if word]


def _line_obstacles(key: str, *values: str) -> Iterator[tuple[Stage, str]]:
    if key == "memory":
        yield from _memory_obstacles(values)
    elif key in UNSUPPORTED_ARGUMENTS:
        yield "load", f"no {key} is supported"
    elif key not in KEYS:
        yield "load", "unknown key"
    elif key == "function":
        if len(values) != KEYS[key] or values[0] != "1":
            yield "load", "there must be exactly one function id"
    elif len(values) != KEYS[key]:
        yield "load", f"{len(values)} fields, not {KEYS[key]}"
    elif key in ("value", "pointer"):
        fields = dict(zip(GRAMMAR[key], values, strict=True))
        yield from _argument_obstacles(fields)
        if key == "pointer":
            yield from _pointer_obstacles(fields)


def _memory_obstacles(values: tuple[str, ...]) -> Iterator[tuple[Stage, str]]:
    kind, *sizes = values or [""]
    if kind not in MEMORY_KINDS:
        yield "load", "unknown kind of memory"
    elif len(values) != MEMORY_KINDS[kind]:
        yield "load", f"{len(values)} fields, not {MEMORY_KINDS[kind]}"
    elif kind in ZERO_MEMORY_KINDS and sizes != ["0"]:
        yield "load", f"{kind} must be 0"


def _argument_obstacles(fields: dict[str, str]) -> Iterator[tuple[Stage, str]]:
    if fields["type"] not in TYPES:
        yield "load", f"unknown type {fields['type']}"
    if fields["constant_buffer"] != "1":
        yield "load", "arguments must be in constant buffer 1"


def _pointer_obstacles(fields: dict[str, str]) -> Iterator[tuple[Stage, str]]:
    memory, element = fields["memory"], fields["type"]
    if (fields["volatile"], fields["restrict"]) != ("0", "0"):
        yield "load", "a pointer must be neither volatile nor restrict"
    if fields["length"] != "1":
        yield "load", "a pointer's length must be 1"
    if fields["access"] not in ACCESSES:
        yield "load", f"unknown access {fields['access']}"
    if memory not in MEMORIES:
        yield "load", f"unknown memory {memory}"
    elif memory not in LAUNCH_MEMORIES:
        yield "launch", f"memory {memory} is not {' or '.join(LAUNCH_MEMORIES)}"
    if memory != "hl" and element in TYPES and element not in BUFFER_TYPES:
        yield "launch", f"no buffer can have type {element}"
