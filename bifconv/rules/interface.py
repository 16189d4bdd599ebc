"""Rules on what a kernel's metadata says.

The limit on hidden arguments is from ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614,
rocclr/runtime/device/gpu/gpukernel.cpp.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from bifconv.formats.bif.file import Bif
from bifconv.model import Binary, Kernel
from bifconv.model.names import linkage_name
from bifconv.payloads import metadata_edits
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.text_metadata import GRAMMAR, TextMetadata
from bifconv.rules.finding import Finding
from bifconv.text import near_miss

MOST_HIDDEN_ARGUMENTS = 6
KNOWN_KEYS = frozenset((*GRAMMAR, "function", "intrinsic", "printf_fmt"))

_ARGUMENT_KEYS = ("value", "pointer", "image", "counter", "sampler")
_ARGUMENT_FIELDS = re.compile(r"\w:[A-Za-z]\w*(:\d+){3}(:|$)")
"""A name, a type and three numbers, as after `;value` and `;pointer`."""


def findings(binary: Binary, kernel: Kernel) -> Iterator[Finding]:
    metadata = kernel.records.get("metadata")
    if isinstance(metadata, TextMetadata):
        yield from _text(binary, kernel, metadata)
    elif isinstance(metadata, BinaryMetadata) and metadata.has("hidden_count"):
        yield from _hidden_count(kernel, metadata.header.hidden_count)
    yield from _overlapping_arguments(kernel)


def _text(binary: Binary, kernel: Kernel, metadata: TextMetadata) -> Iterator[Finding]:
    name = kernel.name
    if metadata.name != linkage_name(name):
        yield Finding("metadata-name", f"its metadata is that of {metadata.name}", name)
    for number, line in enumerate(metadata.lines, 2):
        key, _, _ = line.partition(":")
        if key in KNOWN_KEYS:
            continue
        place = f"line {number} of its metadata"
        if meant := _misspelt_argument(key):
            message = f"{place} has ;{key} for ;{meant}, so an argument is lost"
            yield Finding("metadata-line", message, name)
        elif _ARGUMENT_FIELDS.search(line):
            message = f"{place} has an argument under the unknown key ;{key[:80]}, so it is lost"
            yield Finding("metadata-line", message, name)
    needs_constants = "datareqd" in metadata.memory and kernel.code is not None
    if needs_constants and isinstance(binary, Bif) and not binary.form.has_constants:
        message = "its metadata asks for constant data (datareqd), and the file has none"
        yield Finding("missing-constants", message, name)


@lru_cache(maxsize=256)
def _misspelt_argument(key: str) -> str | None:
    """Unknown keys occur in real files, but none of them is nearly an argument's."""
    return near_miss(key, _ARGUMENT_KEYS)


def _hidden_count(kernel: Kernel, stated: int) -> Iterator[Finding]:
    named = len(kernel.hidden_args or ())
    if stated > MOST_HIDDEN_ARGUMENTS:
        message = f"it counts {stated} hidden arguments; the runtime takes {MOST_HIDDEN_ARGUMENTS}"
        yield Finding("hidden-limit", message, kernel.name)
    elif stated != named:
        message = f"it counts {stated} hidden arguments and names {named}"
        yield Finding("hidden-count", message, kernel.name)


def _overlapping_arguments(kernel: Kernel) -> Iterator[Finding]:
    """Only equal offsets count: real drivers give a `long3` just 16 bytes."""
    taken: dict[tuple[int | None, int], str | None] = {}
    for argument in (*(kernel.hidden_args or ()), *(kernel.args or ())):
        # Binary metadata has no field for a sampler's offset, and an empty struct takes no room.
        has_room = argument.length != 0 and (argument.kind != "sampler" or argument.element)
        if argument.offset is None or argument.constant_buffer is None or not has_room:
            continue
        place = argument.constant_buffer, argument.offset
        if place in taken:
            both = f"arguments {taken[place]} and {argument.name}"
            yield Finding(
                "argument-overlap", f"{both} are at offset {argument.offset}", kernel.name
            )
        taken[place] = argument.name


def duplicate_ids(bif: Bif) -> Iterator[Finding]:
    """Code that is compiled already runs with any id. IL finds its functions by them."""
    owners: dict[int, str] = {}
    for name, metadata in bif.form.parts.by_owner("metadata").items():
        number = metadata_edits.unique_id(metadata)
        if number is not None and owners.setdefault(number, name) != name:
            yield Finding("duplicate-id", f"its uniqueid {number} is also {owners[number]}'s", name)
