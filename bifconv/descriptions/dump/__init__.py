"""`dump`: a description that builds back to the same bytes, decoded as far as that allows."""

from contextlib import suppress
from typing import Any

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import bifs, build_with_sources, cpu_defaults, validate
from bifconv.descriptions.build.kernels import KernelBuilder, function_metadata
from bifconv.descriptions.dump.code_objects import CodeObjectDump
from bifconv.descriptions.dump.kernels import KernelDump, Keys, interface_keys, text_forms
from bifconv.descriptions.dump.layout import Survey
from bifconv.descriptions.dump.yaml_writer import Hex, Writer
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import BifError, Context, LimitError, RefusedError
from bifconv.formats.bif import aliases
from bifconv.formats.bif.file import Bif
from bifconv.formats.bif.layouts import is_3x, kernel_parts, symbol_type
from bifconv.formats.loading import load_bif
from bifconv.model import Binary, chips
from bifconv.structs import elf

_HEX_KEYS = ("llvmir", "brig")
_KEY_ORDER = (
    *(
        "description_version",
        "version",
        "family",
        "bits",
        "chip",
        "chip_id",
        "features",
        "file_type",
    ),
    *(
        "stamp",
        "compile_options",
        "link_options",
        "runtime_aliases",
        "kernels",
        "functions",
        "constants",
    ),
    *(
        "code_object",
        "source",
        "llvmir",
        "brig",
        "debug_il",
        "parts",
        "symbols",
        "sections",
        "layout",
    ),
)


def dump(binary: Binary) -> str:
    """A YAML description of a BIF. `build` gives the very same bytes from it."""
    return _dump(load_bif(binary), None)[0]


def dump_with_files(binary: Binary, folder: str) -> tuple[str, dict[str, bytes]]:
    """`dump`, with payloads over 1 KiB apart, each by its path from the description's folder."""
    return _dump(load_bif(binary), folder)


def _dump(bif: Bif, folder: str | None) -> tuple[str, dict[str, bytes]]:
    with Context(bif.path):
        if len(bif.to_bytes()) > limits.BUILT_BYTES:
            raise LimitError(
                f"it is past the limit of {limits.BUILT_BYTES:,} bytes on a description"
            )
        # Should the parts ever fail to add up, the file can still be given section by section.
        for decode in (True, False):
            with suppress(BifError):
                writer = Writer(folder)
                text = writer.write(_Dump(bif, decode).describe())
                if build_with_sources(text, None, writer.files)[0] == bif.to_bytes():
                    return text, writer.files
        raise RefusedError("no description builds back to the same bytes")


class _Dump:
    def __init__(self, bif: Bif, decode: bool) -> None:
        self._bif = bif
        self._spec = self._device()
        self._program = bifs.program_of(validate(schema.Bif, self._spec, Sources(None)))
        whole = {
            index: row.part
            for row in bif.layout.values()
            if decode and row.prefix is None and (index := bif.elf.find(row.section))
            if index not in bif.elf.tables() and bif.sections[index].data
        }
        self._survey = Survey(
            bif.elf, dict.fromkeys(self._candidates() if decode else (), 1), whole
        )
        self._parts = {(part, ""): bif.sections[index].data for index, part in whole.items()}
        for number in sorted(self._survey.regular):
            if meaning := bif.demangled[number]:
                self._parts[meaning[:2]] = bif.elf.payload(bif.symbols[number]) or b""

    def _device(self) -> Keys:
        bif = self._bif
        spec: Keys = {"description_version": schema.DESCRIPTION_VERSION, "version": bif.version}
        spec |= {"family": bif.family, "bits": bif.bits}
        usual_id = None
        if bif.gpu:
            spec["chip"] = bif.gpu.name
            usual_id = next(iter(bif.gpu.hsail_ids if bif.family == "hsail" else bif.gpu.ids), None)
        elif bif.cpu_mask is not None:
            spec["features"], usual_id = bif.target, chips.cpu_id(bif.cpu_mask, bif.bits)[0]
        return spec | ({"chip_id": bif.chip_id} if bif.chip_id not in (None, usual_id) else {})

    def _candidates(self) -> list[int]:
        """The symbols that are named, typed and placed as `build` would do it."""
        bif = self._bif
        kernels = {kernel.name for kernel in bif.kernels}
        homes = {row.section: bif.elf.find(row.section) for row in bif.layout.values()}
        found = []
        for (part, owner), (number, *_) in bif.part_symbols.items():
            row, symbol = bif.layout.get(part), bif.symbols[number]
            if not row or not row.prefix or (row.scope == "unit" and owner not in kernels):
                continue
            if row.scope == "number" and (str(int(owner)) != owner or int(owner) >> 32):
                continue
            usual = row.symbol(owner, bif.family), symbol_type(row.section), 0, homes[row.section]
            if (symbol.name, symbol.info, symbol.other, symbol.section) == usual and symbol.section:
                found.append(number)
        return found

    def describe(self) -> Keys:
        bif, spec, parts = self._bif, self._spec, self._parts
        comment = None if is_3x(bif.version) else bif.elf.find(".comment")
        if comment and (stamp := self._survey.claim_tail(comment, "stamp")):
            parts["stamp", ""] = stamp
        if is_3x(bif.version) and bif.family == "amdil" and not self._claim_aliases():
            spec["runtime_aliases"] = False
        spec["kernels"] = self._kernels()
        spec["functions"] = [
            _function(owner, data)
            for (part, owner), data in parts.items()
            if part == "function_metadata"
        ]
        spec["constants"] = {
            int(owner): Hex(data) for (part, owner), data in parts.items() if part == "constants"
        }
        spec["parts"] = spec.get("parts", {}) | {
            part: Hex(data)
            for (part, owner), data in parts.items()
            if not owner and part not in bifs.PROGRAM_KEYS
        }
        spec["symbols"] = self._survey.symbols()
        spec = {key: value for key, value in spec.items() if value not in ([], {})}
        for key in bifs.PROGRAM_KEYS:
            data = parts.get((key, ""))
            if data != schema.Bif.model_fields[key].default:
                spec[key] = Hex(data) if data is not None and key in _HEX_KEYS else data

        draft = bifs.draft(validate(schema.Bif, spec, Sources(None)))
        if (file_type := bif.elf.header.e_type) != draft.header.e_type:
            spec["file_type"] = next(
                (name for name, n in elf.FILE_TYPES.items() if n == file_type), file_type
            )
        self._survey.complete(spec, draft._replace(header=draft.header._replace(e_type=file_type)))
        return {key: spec[key] for key in _KEY_ORDER if key in spec}

    def _claim_aliases(self) -> bool:
        """If every part has its runtime alias, `build` can be left to add them."""
        bif, found = self._bif, []
        for part, owner in self._parts:
            if name := aliases.alias_name(part, owner):
                first, *others = bif.part_symbols[part, owner]
                alias = bif.symbols[first]._replace(name=name)
                found.append(next((n for n in others if bif.symbols[n] == alias), None))
        if None in found:
            return False
        self._survey.regular.update(number for number in found if number is not None)
        return True

    def _kernels(self) -> list[Keys]:
        bif = self._bif
        owned = kernel_parts(bif.version, bif.family)
        inner = (
            CodeObjectDump(bif.code_object)
            if ("code_object", "") in self._parts and bif.code_object
            else None
        )
        if inner and inner.is_plain:
            described = self._describe_kernels(owned, inner.images)
            with suppress(BifError):
                self._spec["code_object"] = inner.describe(
                    described, self._program, self._spec.get("chip_id")
                )
                del self._parts["code_object", ""]
                return described
        if bif.version == "3.1":
            owned.remove("image")
            self._spec["parts"] = {"code_object": None}
        described = self._describe_kernels(owned, {})
        return self._with_cpu_code(described) if bif.family == "cpu" else described

    def _describe_kernels(self, owned: list[str], images: dict[str, bytes]) -> list[Keys]:
        described: list[Keys] = []
        for kernel in self._bif.kernels:
            payloads = {
                part: data
                for part in owned
                if (data := self._parts.get((part, kernel.name))) is not None
            }
            payloads |= {"image": images[kernel.name]} if kernel.name in images else {}
            if payloads:
                described.append(
                    KernelDump(kernel, payloads, len(described), self._program).describe(owned)
                )
        return described

    def _with_cpu_code(self, described: list[Keys]) -> list[Keys]:
        """An image that `build` made comes back as kernels. A driver's stays as bytes."""
        kernels = {kernel.name: kernel for kernel in self._bif.kernels}
        full = [
            keys | interface_keys(k := kernels[keys["name"]]) | {"code": Hex(k.code or b"")}
            for keys in described
        ]
        with suppress(BifError):
            specs = [validate(schema.Kernel, keys, Sources(None)) for keys in full]
            builders = [
                KernelBuilder(spec, number, self._program) for number, spec in enumerate(specs)
            ]
            if builders and cpu_defaults.image(builders, self._bif.bits) == self._parts.get(
                ("cpu_image", "")
            ):
                del self._parts["cpu_image", ""]
                return full
        self._spec["parts"] = {"cpu_image": None}
        return described


def _function(name: str, data: bytes) -> Keys:
    def builds(form: Any) -> bool:
        with suppress(BifError):
            spec = validate(schema.Function, {"name": name, "metadata": form}, Sources(None))
            return function_metadata(name, spec.metadata, []) == data
        return False

    return {"name": name, "metadata": next(filter(builds, text_forms(data)), {"text": data})}
