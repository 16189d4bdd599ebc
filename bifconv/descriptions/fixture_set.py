"""The ready fixture set. What a reader must find is taken from each description, not read back."""

import pkgutil
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

import yaml

from bifconv.descriptions import schema
from bifconv.descriptions.build import bifs, build_with_sources, code_objects, validated
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import UsageError
from bifconv.formats.bif.layouts import FAMILIES, VERSIONS, is_3x, parse_version
from bifconv.model import chips as chip_table
from bifconv.model.chips import Chip
from bifconv.text import fold, split_commas
from bifconv.yaml_reader import SafeDumper, SafeLoader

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
    spec: dict[str, Any]
    findings: list[str] | None = None


def fixtures(
    *, versions: Iterable[str] = (), families: Iterable[str] = (), chips: Iterable[str] = ()
) -> list[Fixture]:
    """Every version, family and bitness; each chip generation; oddities; and broken files.

    Each argument narrows the set. With `chips`, the matrix is made for those chips.
    """
    wanted_versions = [parse_version(word) for word in split_commas(versions)]
    wanted_chips = list(dict.fromkeys(chip_table.find_chip(word) for word in split_commas(chips)))
    wanted_families = [fold(word) for word in split_commas(families)]
    for family in set(wanted_families) - {*FAMILIES, "hsa"}:
        raise UsageError(f"unknown family {family!r}; choose from {', '.join(FAMILIES)} and hsa")
    table = yaml.load(pkgutil.get_data(__package__, "fixture_set.yaml") or b"", SafeLoader)
    chosen = []
    for case in (*_matrix(table, wanted_chips), *_listed(table)):
        spec = validated(case.spec, Sources(None))
        program = bifs.program_of(spec) if isinstance(spec, schema.Bif) else None
        if wanted_versions and not (program and program.version in wanted_versions):
            continue
        if wanted_families and (program.family if program else "hsa") not in wanted_families:
            continue
        if not wanted_chips or (isinstance(spec, schema.Bif) and spec.chip in wanted_chips):
            chosen.append(_fixture(case, spec))
    if not chosen:
        raise UsageError("no fixture has that combination of version, family and chip")
    return chosen


def _matrix(table: dict[str, Any], chosen: list[Chip]) -> Iterator[_Case]:
    def case(group: str, version: str, family: str, bits: int, chip: Chip | None) -> _Case:
        name = "-".join((family, version, str(bits), *([chip.name.lower()] if chip else [])))
        spec = {"version": version, "family": family, "bits": bits}
        spec |= {"chip": chip.name} if chip else {}
        purpose = "a plain file" + (f" for {chip.architecture}" if chip else "")
        return _Case(f"{group}/{name}", purpose, {**spec, "kernels": table["kernels"]})

    usual: dict[str, list[Any]] = {"amdil": [chip_table.BY_NAME["tahiti"]], "cpu": [None]}
    usual["hsail"] = [chip_table.BY_NAME["bonaire"]]
    for family in FAMILIES:
        for chip in chosen * (family != "cpu") if chosen else usual[family]:
            for version in VERSIONS:
                has_id = not chip or (chip.hsail_ids if family == "hsail" else chip.ids)
                if has_id if is_3x(version) else family != "hsail":
                    yield from (case("matrix", version, family, bits, chip) for bits in (32, 64))
    for name in () if chosen else table["generations"]:
        yield case("chips", "2.1", "amdil", 32, chip_table.find_chip(name))


def _listed(table: dict[str, Any]) -> Iterator[_Case]:
    for group in ("oddities", "successors", "broken"):
        for name, entry in table[group].items():
            spec = {
                key: value for key, value in entry.items() if key not in ("purpose", "findings")
            }
            if "format" not in spec:
                spec = {
                    "version": "2.1",
                    **({"chip": "Tahiti"} if "family" not in spec else {}),
                    **spec,
                }
                spec.setdefault("kernels", table["kernels"])
            findings = entry.get("findings", [name]) if group == "broken" else None
            yield _Case(f"{group}/{name}", entry["purpose"], spec, findings)


def _fixture(case: _Case, spec: schema.Bif | schema.CodeObject | schema.Bundle) -> Fixture:
    keys = {"description_version": schema.DESCRIPTION_VERSION, **case.spec}
    description = f"# {case.purpose}\n" + yaml.dump(keys, Dumper=SafeDumper, sort_keys=False)
    data, _ = build_with_sources(description, None)
    expected = {
        "purpose": case.purpose,
        "sha256": sha256(data).hexdigest(),
        "findings": case.findings or [],
    }
    if case.findings is None:
        expected |= _contents(spec)
    return Fixture(case.name + _EXTENSIONS[spec.format], description, data, expected)


def _contents(spec: schema.Bif | schema.CodeObject | schema.Bundle) -> dict[str, Any]:
    """In the terms of `bifconv info --json`."""
    if isinstance(spec, schema.Bundle):
        members = [_contents(entry.code_object) for entry in spec.entries if entry.code_object]
        version = f"ccob{spec.compression.version}" if spec.compression else None
        kernels = [kernel for member in members for kernel in member["kernels"]]
        return {"format": "bundle", "version": version, "family": "hsa", "kernels": kernels}
    if isinstance(spec, schema.CodeObject):
        program = code_objects.PROGRAM
        facts: dict[str, Any] = {"version": str(spec.version), "chip": spec.target.processor}
    else:
        program = bifs.program_of(spec)
        is_either = is_3x(spec.version) and not (spec.family == "hsail" and spec.kernels)
        valid_as = ["3.0", "3.1"] if is_either else [spec.version]
        facts = {"version": valid_as[0], "valid_as": valid_as, "chip": spec.chip and spec.chip.name}
    kernels = [
        _kernel(KernelBuilder(kernel, n, program), has_metadata=spec.version != 1)
        for n, kernel in enumerate(spec.kernels)
    ]
    return {
        "format": spec.format,
        **facts,
        "family": program.family,
        "bits": program.bits,
        "kernels": kernels,
    }


def _kernel(builder: KernelBuilder, has_metadata: bool) -> dict[str, Any]:
    has_code = builder.spec.parts.get("image", b"") is not None
    code, vgprs, sgprs, _, _ = builder.code if has_code else (None,) * 5
    return {
        "name": builder.spec.name,
        "args": [argument.name for argument in builder.interface.args] if has_metadata else None,
        "vgprs": vgprs,
        "sgprs": sgprs,
        "code_sha256": code and sha256(code).hexdigest(),
    }
