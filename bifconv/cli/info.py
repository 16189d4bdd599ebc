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
    from bifconv.analysis.info import Info
    from bifconv.model import Binary, Kernel

_WIDTH = 100
_FORMATS = {
    "bif": "BIF",
    "cal": "CAL image",
    "code-object": "HSA code object",
    "bundle": "Offload bundle",
    "host": "Host program",
}
_KINDS = {"ir": "IR", "il": "IL"}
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
        if result.value is not None:
            terminal.show(result.value if as_json or tally["done"] == 1 else f"\n{result.value}")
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
        if value:
            text = ink(value)
            is_cut = len(text) > _WIDTH - 12 and label == "Options" and not verbose
            lines.append(f"  {label:<9} {text[: _WIDTH - 15] + '...' if is_cut else text}")
    lines += [f"  {ink('Problem', fg='red')}   {ink(problem)}" for problem in facts["problems"]]
    for kernel, entry in zip(binary.kernels, facts["kernels"], strict=True):
        lines += [
            "",
            *_signature(ink, kernel),
            f"      {ink(', '.join(_resources(binary, kernel)))}",
        ]
        lines += [
            f"      {ink('problem:', fg='red')} {ink(problem)}" for problem in kernel.problems
        ]
        if verbose:
            lines += _tree(ink, entry["details"], "      ")
    if verbose:
        lines += ["", *_tree(ink, facts["details"], "  ")]
    return "\n".join(lines)


def _size(size: int) -> str:
    return f"{size:,} B"


def _summary(facts: "Info") -> Iterator[tuple[str, Any]]:
    name = " ".join(filter(None, (_FORMATS[facts["format"]], " or ".join(facts["valid_as"]))))
    family = facts["family"].upper() if facts["format"] == "bif" else None
    bits = f"{facts['bits']}-bit" if facts["bits"] else None
    yield "Format", ", ".join(filter(None, (name, family, bits, _size(facts["size"]))))
    chip, target, number = facts["chip"], facts["target"], facts["chip_id"]
    if chip and target and not target.startswith(chip):
        yield "Device", f"{chip} ({target})"
    elif chip or number is None or facts["family"] == "cpu":
        yield "Device", target
    else:
        yield "Device", f"{target or 'unknown'}; its id, {number}, names no one chip"
    yield "Producer", facts["stamp"]
    yield "Options", (facts["compile_options"] or "").strip()
    yield "Linked", facts["link_options"]
    holds = facts["holds"]
    yield (
        "Holds",
        ", ".join(f"{_KINDS.get(k, k)} {_size(holds[k])}" for k in _KIND_ORDER if k in holds),
    )
    for member in facts["members"]:
        version = f" {member['version']}" if member["version"] else ""
        yield (
            "Member",
            f"{member['label']}: {_FORMATS[member['format']]}{version}, {_size(member['size'])}",
        )
    yield "Kernels", f"{len(facts['kernels']):,}"


def _signature(ink: Ink, kernel: "Kernel") -> list[str]:
    head = f"  kernel void {ink(kernel.name, bold=True, fg='cyan')}("
    arguments = ["?"] if kernel.args is None else [ink(argument) for argument in kernel.args]
    if len(kernel.signature) <= _WIDTH - 2 or not arguments:
        return [f"{head}{', '.join(arguments)})"]
    lines = [head, ""]
    for argument in arguments:
        if lines[-1] and len(lines[-1]) + len(argument) > _WIDTH - 2:
            lines.append("")
        lines[-1] = f"{lines[-1] or ' ' * 9} {argument},"
    return [*lines[:-1], lines[-1][:-1] + ")"]


def _resources(binary: "Binary", kernel: "Kernel") -> Iterator[str]:
    if kernel.target and binary.members:
        yield kernel.target
    if kernel.vgprs is not None:
        yield counted(
            kernel.vgprs, "GPR" if (binary.target or "").startswith("TeraScale") else "VGPR"
        )
    if kernel.sgprs is not None:
        yield counted(kernel.sgprs, "SGPR")
    for name, size in (("LDS", kernel.lds), ("scratch", kernel.scratch)):
        if size is not None:
            yield f"{name} {_size(size)}"
    if kernel.required_group_size:
        yield "group " + "x".join(map(str, kernel.required_group_size))
    yield "no code" if kernel.code is None else f"code {_size(len(kernel.code))}"
    if il := kernel.il:
        yield f"IL {_size(len(il))}"
    if kernel.hidden_args:
        yield counted(len(kernel.hidden_args), "hidden argument")


def _tree(ink: Ink, fields: dict[str, Any], indent: str) -> list[str]:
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
    return [indent + line for line in text.splitlines()] if fields else []
