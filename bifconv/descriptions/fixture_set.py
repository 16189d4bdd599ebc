"""The ready fixture set. What a reader must find is taken from each description, not read back."""

import pkgutil
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import product
from typing import Any, NamedTuple

import yaml

from bifconv import yaml_reader
from bifconv.descriptions import schema
from bifconv.descriptions.build import build, forms
from bifconv.descriptions.build.forms import code_object
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.schema.validation import validated
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import UsageError
from bifconv.formats.bif.layouts import FAMILIES, VERSIONS, is_3x, parse_version
from bifconv.model import Code
from bifconv.model import chips as chip_table
from bifconv.model.chips import Chip
from bifconv.text import fold, split_commas

_EXTENSIONS = {"bif": ".bin", "code-object": ".hsaco", "bundle": ".bundle"}


class Fixture(NamedTuple):
    """One file of the set."""

    name: str
    """A relative path, such as `matrix/amdil-2.1-32-tahiti.bin`."""
    description: str
    data: bytes
    expected: dict[str, Any]
    """What a correct reader finds. For a broken file, the `check` codes that it must raise."""

    def __repr__(self) -> str:
        return f"<Fixture {self.name!r}>"


class _Case(NamedTuple):
    name: str
    purpose: str
    keys: dict[str, Any]


class _Wanted(NamedTuple):
    """An empty list takes everything."""

    versions: list[str]
    families: list[str]
    chips: list[Chip]

    def takes(self, spec: schema.AnyFile) -> bool:
        version, family, chip = None, "hsa", None
        if isinstance(spec, schema.Bif):
            version, family, chip = spec.version, spec.family, spec.chip
        if self.versions and version not in self.versions:
            return False
        if self.families and family not in self.families:
            return False
        return not self.chips or chip in self.chips


def fixtures(
    *, versions: Iterable[str] = (), families: Iterable[str] = (), chips: Iterable[str] = ()
) -> list[Fixture]:
    """Every version, family and bitness; each chip generation; oddities; and broken files.

    Each argument narrows the set. With `chips`, the matrix is made for those chips.
    """
    wanted = _Wanted(
        [parse_version(word) for word in split_commas(versions)],
        [fold(word) for word in split_commas(families)],
        list(dict.fromkeys(chip_table.find_chip(word) for word in split_commas(chips))),
    )
    for family in set(wanted.families) - {*FAMILIES, "hsa"}:
        raise UsageError(f"unknown family {family!r}; choose from {', '.join(FAMILIES)} and hsa")
    text = pkgutil.get_data(__package__, "fixture_set.yaml") or b""
    table = yaml.load(text, yaml_reader.SafeLoader)
    chosen = []
    for case in (*_matrix(table, wanted.chips), *_listed(table)):
        spec = validated(case.keys, Sources(None))
        if wanted.takes(spec):
            chosen.append(_fixture(case, spec))
    if not chosen:
        raise UsageError("no fixture has that combination of version, family and chip")
    return chosen


def _matrix(table: dict[str, Any], chosen: list[Chip]) -> Iterator[_Case]:
    def case(group: str, version: str, family: str, bits: int, chip: Chip | None) -> _Case:
        name, purpose = f"{group}/{family}-{version}-{bits}", "a plain file"
        keys = {"version": version, "family": family, "bits": bits}
        if chip:
            name += f"-{chip.name.lower()}"
            purpose += f" for {chip.architecture}"
            keys["chip"] = chip.name
        return _Case(name, purpose, keys | {"kernels": table["kernels"]})

    by_name = chip_table.BY_NAME
    devices: list[tuple[str, Chip | None]] = list(product(("amdil", "hsail"), chosen))
    if not chosen:
        devices = [("amdil", by_name["tahiti"]), ("cpu", None), ("hsail", by_name["bonaire"])]
    for (family, chip), version, bits in product(devices, VERSIONS, (32, 64)):
        if _exists(family, version, chip):
            yield case("matrix", version, family, bits, chip)
    if not chosen:
        for name in table["generations"]:
            yield case("chips", "2.1", "amdil", 32, chip_table.find_chip(name))


def _exists(family: str, version: str, chip: Chip | None) -> bool:
    """Whether a file of this family and version has a way to name the chip."""
    if chip is None:
        return True
    if family == "amdil":
        return bool(chip.ids) or not is_3x(version)
    if version == "3.1":
        return bool(chip.isa)
    return version == "3.0" and bool(chip.hsail_ids)


def _listed(table: dict[str, Any]) -> Iterator[_Case]:
    for group in ("oddities", "successors", "broken"):
        for name, entry in table[group].items():
            keys: dict[str, Any] = {}
            if group == "broken":
                keys["findings"] = [name]
            if "format" not in entry:
                keys["version"] = "2.1"
                if "family" not in entry:
                    keys["chip"] = "Tahiti"
            keys |= entry
            if "format" not in entry:
                keys.setdefault("kernels", table["kernels"])
            purpose = keys.pop("purpose")
            yield _Case(f"{group}/{name}", purpose, keys)


def _fixture(case: _Case, spec: schema.AnyFile) -> Fixture:
    keys = {"description_version": schema.DESCRIPTION_VERSION, **case.keys}
    text = yaml.dump(keys, Dumper=yaml_reader.SafeDumper, sort_keys=False)
    description = f"# {case.purpose}\n{text}"
    data = build(description).to_bytes()
    expected: dict[str, Any] = {
        "purpose": case.purpose,
        "sha256": sha256(data).hexdigest(),
        "findings": list(spec.findings),
    }
    if not spec.findings:
        expected |= {"format": spec.format, **_contents(spec)}
    return Fixture(case.name + _EXTENSIONS[spec.format], description, data, expected)


def _contents(spec: schema.AnyFile) -> dict[str, Any]:
    """In the terms of `bifconv info --json`."""
    if isinstance(spec, schema.Bundle):
        return _bundle_contents(spec)
    if isinstance(spec, schema.CodeObject):
        return _code_object_contents(spec)
    if isinstance(spec, schema.Bif):
        return _bif_contents(spec)
    raise UsageError(f"the fixture set has no files of format {spec.format}")


def _bundle_contents(spec: schema.Bundle) -> dict[str, Any]:
    kernels = []
    for entry in spec.entries:
        if entry.code_object:
            kernels += _code_object_contents(entry.code_object)["kernels"]
    version = f"ccob{spec.compression.version}" if spec.compression else None
    return {"version": version, "family": "hsa", "kernels": kernels}


def _code_object_contents(spec: schema.CodeObject) -> dict[str, Any]:
    kernels = []
    for position, kernel in enumerate(spec.kernels):
        builder = code_object.HsaKernel(kernel, position, code_object.PROGRAM)
        kernels.append(_kernel(builder, has_metadata=spec.version != 1))
    chip = spec.target.processor
    return {
        "version": str(spec.version),
        "chip": chip,
        "family": "hsa",
        "bits": 64,
        "kernels": kernels,
    }


def _bif_contents(spec: schema.Bif) -> dict[str, Any]:
    builder = forms.builder_for(spec)
    valid_as = [spec.version]
    # Only HSAIL code tells 3.0 from 3.1.
    if is_3x(spec.version) and not (spec.family == "hsail" and spec.kernels):
        valid_as = ["3.0", "3.1"]
    return {
        "version": valid_as[0],
        "valid_as": valid_as,
        "chip": spec.chip and spec.chip.name,
        "family": spec.family,
        "bits": builder.program.bits,
        "kernels": [_kernel(kernel, has_metadata=True) for kernel in builder.kernels],
    }


def _kernel(builder: KernelBuilder, has_metadata: bool) -> dict[str, Any]:
    has_code = builder.raw_parts.get("image", b"") is not None
    code = builder.code if has_code else Code()
    return {
        "name": builder.spec.name,
        "args": [argument.name for argument in builder.interface.args] if has_metadata else None,
        "vgprs": code.vgprs,
        "sgprs": code.sgprs,
        "code_sha256": code.code and sha256(code.code).hexdigest(),
    }
