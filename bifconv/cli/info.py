"""``bifconv info``."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from bifconv.cli import batches, options, terminal
from bifconv.cli.terminal import Ink
from bifconv.text import counted

if TYPE_CHECKING:
    from bifconv.analysis.info import Info, KernelInfo, OccupancyInfo
    from bifconv.model import Binary, Kernel

_WIDTH = 100
_LONGEST_OPTIONS = _WIDTH - 12
_FORMATS = {
    "bif": "BIF",
    "cal": "CAL image",
    "code-object": "HSA code object",
    "bundle": "Offload bundle",
    "host": "Host program",
}
_KINDS = {"ir": "IR", "il": "IL"}
_LIMITS = {"vgprs": "VGPRs", "sgprs": "SGPRs", "lds": "LDS", "group_size": "the group size"}
_KIND_ORDER = ("source", "ir", "il", "code", "constants", "debug", "other")


@click.command(
    "info",
    epilog=options.example(
        "bifconv info kernel.bin", "bifconv info archive/ --json > archive.jsonl"
    ),
)
@options.paths
@options.as_json
@click.option("-v", "--verbose", is_flag=True, help="Add every decoded field.")
@options.jobs
def command(paths: tuple[str, ...], as_json: bool, verbose: bool, jobs: int | None) -> None:
    """Say what binaries are, and what their kernels take and use."""
    from bifconv.batch.reading import map_files

    ink = Ink(terminal.has_colour(sys.stdout))
    render = partial(_json, verbose) if as_json else partial(_page, ink, verbose)
    tally = batches.Tally()
    results = map_files(render, paths, jobs=jobs)
    for result in tally.watch(results, list(paths), bar=batches.prints_elsewhere()):
        if result.value is None:
            continue
        if tally["done"] > 1 and not as_json:
            terminal.show("")
        terminal.show(result.value)
    if tally.total() != 1 or tally["skipped"]:
        terminal.tell(tally.summary(done="read"))
    tally.exit()


def _json(verbose: bool, binary: "Binary") -> str:
    from bifconv.analysis.info import info

    return json.dumps(info(binary, verbose=verbose), check_circular=False)


def _page(ink: Ink, verbose: bool, binary: "Binary") -> str:
    from bifconv.analysis.info import info

    facts = info(binary, verbose=verbose)
    lines = [ink(facts["path"], bold=True)]
    for label, value in _summary(facts):
        if not value:
            continue
        text = ink(value)
        if label == "Options" and len(text) > _LONGEST_OPTIONS and not verbose:
            text = text[: _LONGEST_OPTIONS - 3] + "..."
        lines.append(f"  {label:<9} {text}")
    lines += [f"  {ink('Problem', fg='red')}   {ink(problem)}" for problem in facts["problems"]]
    for kernel, kernel_facts in zip(binary.kernels, facts["kernels"], strict=True):
        lines += ["", *_kernel_lines(ink, kernel, kernel_facts)]
        if verbose:
            lines += _tree(ink, kernel_facts["details"], "      ")
    if verbose:
        lines += ["", *_tree(ink, facts["details"], "  ")]
    return "\n".join(lines)


def _size(size: int) -> str:
    return f"{size:,} B"


def _summary(facts: "Info") -> Iterator[tuple[str, str | None]]:
    """The label and the text of each line about the whole file."""
    yield "Format", _format(facts)
    yield "Device", _device(facts)
    yield "Producer", facts["stamp"]
    yield "Options", (facts["compile_options"] or "").strip()
    yield "Linked", facts["link_options"]
    holds = facts["holds"]
    kinds = [kind for kind in _KIND_ORDER if kind in holds]
    yield "Holds", ", ".join(f"{_KINDS.get(kind, kind)} {_size(holds[kind])}" for kind in kinds)
    for member in facts["members"]:
        name = _FORMATS[member["format"]]
        if member["version"]:
            name += f" {member['version']}"
        yield "Member", f"{member['label']}: {name}, {_size(member['size'])}"
    yield "Kernels", f"{len(facts['kernels']):,}"


def _format(facts: "Info") -> str:
    name = _FORMATS[facts["format"]]
    if facts["valid_as"]:
        name += " " + " or ".join(facts["valid_as"])
    words = [name]
    if facts["format"] == "bif":
        words.append(facts["family"].upper())
    if facts["bits"]:
        words.append(f"{facts['bits']}-bit")
    return ", ".join([*words, _size(facts["size"])])


def _device(facts: "Info") -> str | None:
    chip, target, number = facts["chip"], facts["target"], facts["chip_id"]
    if chip and target and not target.startswith(chip):
        return f"{chip} ({target})"
    is_cpu = (target or "").startswith("x86")
    if chip or number is None or is_cpu:
        return target
    return f"{target or 'unknown'}; its id, {number}, names no one chip"


def _kernel_lines(ink: Ink, kernel: "Kernel", facts: "KernelInfo") -> list[str]:
    notes = [ink(", ".join(_resources(kernel, facts)))]
    if facts["occupancy"]:
        notes.append(_occupancy(facts["occupancy"], bool(kernel.required_group_size)))
    notes += [f"{ink('problem:', fg='red')} {ink(problem)}" for problem in kernel.problems]
    return _signature(ink, kernel) + [f"      {note}" for note in notes]


def _signature(ink: Ink, kernel: "Kernel") -> list[str]:
    head = f"  kernel void {ink(kernel.name, bold=True, fg='cyan')}("
    if kernel.args is None:
        return [f"{head}?)"]
    arguments = [ink(argument) for argument in kernel.args]
    if len(kernel.signature) <= _WIDTH - 2 or not arguments:
        return [f"{head}{', '.join(arguments)})"]
    indent = " " * 9
    lines = [head]
    line = indent
    for argument in arguments:
        if line != indent and len(line) + len(argument) > _WIDTH - 2:
            lines.append(line)
            line = indent
        line += f" {argument},"
    return [*lines, line.removesuffix(",") + ")"]


def _resources(kernel: "Kernel", facts: "KernelInfo") -> Iterator[str]:
    if facts["target"]:
        yield facts["target"]
    if kernel.vgprs is not None:
        is_terascale = (kernel.target or "").startswith("TeraScale")
        yield counted(kernel.vgprs, "GPR" if is_terascale else "VGPR")
    if kernel.sgprs is not None:
        yield counted(kernel.sgprs, "SGPR")
    for name, size in (("LDS", kernel.lds), ("scratch", kernel.scratch)):
        if size is not None:
            yield f"{name} {_size(size)}"
    if kernel.required_group_size:
        yield "group " + "x".join(map(str, kernel.required_group_size))
    yield "no code" if kernel.code is None else f"code {_size(len(kernel.code))}"
    if il := kernel.stored_il or kernel.binary_il:
        yield f"IL {_size(len(il))}"
    if kernel.hidden_args:
        yield counted(len(kernel.hidden_args), "hidden argument")


def _occupancy(facts: "OccupancyInfo", is_group_size_required: bool) -> str:
    text = f"occupancy {counted(facts['waves'], 'wave')} per SIMD"
    if facts["limited_by"]:
        text += ", limited by " + " and ".join(_LIMITS[name] for name in facts["limited_by"])
    if "lds" in facts["limited_by"] and not is_group_size_required:
        text += f" in groups of {facts['group_size']}"
    return text


def _tree(ink: Ink, fields: dict[str, Any], indent: str) -> list[str]:
    """Decoded fields as YAML."""
    if not fields:
        return []
    import yaml

    from bifconv.yaml_reader import SafeDumper

    def safe(value: Any) -> Any:
        if isinstance(value, dict):
            return {ink(key): safe(item) for key, item in value.items()}
        if isinstance(value, list):
            return [safe(item) for item in value]
        return ink(value) if isinstance(value, str) else value

    text = yaml.dump(
        safe(fields),
        Dumper=SafeDumper,
        sort_keys=False,
        default_flow_style=None,
        width=_WIDTH - 10,
    )
    return [indent + line for line in text.splitlines()]
