"""Fitting a newer driver's metadata to Multi2Sim. The code does not change.

A rewrite is a loss where the runtime would act on what it removes. The others touch only what the
compiler has used already: qualifiers, element types, hints, and ids that the code has built in.
"""

from collections import Counter

from bifconv.formats.bif.editor import BifEditor
from bifconv.model import Kernel
from bifconv.payloads import text_metadata
from bifconv.payloads.text_metadata import GRAMMAR, TextMetadata
from bifconv.rules.consumers import multi2sim
from bifconv.structs import kernel_header
from bifconv.text import counted

_HARMLESS_KEYS = {"cbid", "wsh", "vth", "WavesPerSimdHint", "limitwave", "intrinsic"}
_PRINTF = "the printf output"
_MEANINGS = {
    "cws": "the required group size",
    "crs": "the required region size",
    "lws": "the limit on the group size",
    "limitgroupsize": "the limit on the group size",
    "printf_fmt": _PRINTF,
}
_KEPT_KEYS = {"version", "memory", *multi2sim.KEYS, *multi2sim.UNSUPPORTED_ARGUMENTS}
_WIDE_TYPES = ("i64", "u64", "opaque", "union")
_DATA_REQUIRED = "memory:datareqd"


def fit_metadata(editor: BifEditor) -> None:
    source = editor.source
    has_only_data_0 = list(source.constants) == [0]
    rewrites: Counter[str] = Counter()
    for kernel in source.kernels:
        metadata = kernel.records.get("metadata")
        if not isinstance(metadata, TextMetadata) or not kernel.parts.get("metadata"):
            continue
        if not any(multi2sim.metadata_obstacles(metadata.lines)):
            continue
        fitter = _Fitter(kernel, has_only_data_0)
        lines = [fitted for line in metadata.lines if (fitted := fitter.fit(line))]
        if lines != list(metadata.lines):
            editor.set_part("metadata", kernel.name, text_metadata.encode(metadata.name, lines))
        rewrites.update(fitter.rewrites.keys())
        editor.losses += [f"{meaning} of {kernel.name}" for meaning in fitter.lost]
    for rewrite, count in rewrites.items():
        editor.changes.append(f"{rewrite} in the metadata of {counted(count, 'kernel')}")
    if rewrites and not has_only_data_0:
        _remove_unread_data_0(editor)


def _remove_unread_data_0(editor: BifEditor) -> None:
    """`;memory:datareqd` must stay for the other data, and would now seem to mean this too."""
    source = editor.source
    if 0 in source.constants and not any(map(multi2sim.reads_data_0, source.kernels)):
        editor.remove_part("constants", "0")
        editor.changes.append("left out constant data 0, which no kernel reads")


class _Fitter:
    """Rewrites the lines of one kernel, and remembers what it did."""

    def __init__(self, kernel: Kernel, has_only_data_0: bool) -> None:
        self._kernel, self._has_only_data_0 = kernel, has_only_data_0
        self.rewrites: dict[str, None] = {}
        self.lost: dict[str, None] = {}

    def fit(self, line: str) -> str | None:
        """The line as the simulator takes it, or None if it must go."""
        key, *values = line.split(":")
        if key == "pointer":
            return self._pointer(line, values)
        if line == _DATA_REQUIRED and self._has_only_data_0:
            # Drivers mark every kernel of a program that has constant data. Without `;cbid`, the
            # mark would say that this one reads it.
            if multi2sim.reads_data_0(self._kernel):
                return line
            key = _DATA_REQUIRED
        elif key in ("function", "reflection"):
            if len(values) == multi2sim.KEYS[key]:
                return line
        elif key in _KEPT_KEYS:
            return line
        elif key == "printfid":
            # Drivers write this line for every kernel. The header tells which ones print.
            header = self._kernel.records.get("header")
            if header and header.flags & kernel_header.PRINTF:
                self.lost[_PRINTF] = None
        elif key and key not in _HARMLESS_KEYS:
            self.lost[_MEANINGS.get(key, f"the line ;{key}, of unknown meaning,")] = None
        self.rewrites[f"removed ;{key}" if key else "removed empty lines"] = None
        return None

    def _pointer(self, line: str, values: list[str]) -> str:
        if len(values) != multi2sim.KEYS["pointer"]:
            return line
        fields = dict(zip(GRAMMAR["pointer"], values, strict=True))
        if (fields["volatile"], fields["restrict"]) != ("0", "0"):
            fields |= {"volatile": "0", "restrict": "0"}
            self.rewrites["cleared volatile and restrict"] = None
        if fields["memory"] == "c":
            fields["memory"] = "uav"
            self.rewrites["changed memory c to uav"] = None
        if fields["type"] in _WIDE_TYPES and fields["memory"] != "hl":
            fields["type"] = "u32"
            self.rewrites["changed 64-bit, opaque and union pointer types to u32"] = None
        return ":".join(("pointer", *fields.values()))
