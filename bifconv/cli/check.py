"""``bifconv check``."""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from bifconv.cli import batches, options, terminal
from bifconv.cli.terminal import Ink

if TYPE_CHECKING:
    from bifconv.analysis.check import CheckResult
    from bifconv.model import Binary

_COLOURS = {"load": "green", "reject": "red", "skip": "red", "error": "red"}


@click.command(
    "check",
    epilog=options.example(
        "bifconv check kernel.bin --device Tahiti", "bifconv check archive/ --for multi2sim --json"
    ),
)
@options.paths
@click.option(
    "--device",
    metavar="CHIP",
    help="A chip, a target ID such as gfx906:xnack-, or x86 features. [default: the file's own]",
)
@click.option(
    "--for",
    "consumer",
    default="amd-runtime",
    metavar="CONSUMER",
    help="amd-runtime (the default) or multi2sim.",
)
@click.option("--debug-il", "--use-debugil", is_flag=True, help="Model the runtime's -use-debugil.")
@click.option(
    "--bits", type=click.Choice([32, 64]), help="The process's bitness. [default: the file's own]"
)
@options.as_json
@options.jobs
def command(
    paths: tuple[str, ...],
    device: str | None,
    consumer: str,
    debug_il: bool,
    bits: int | None,
    as_json: bool,
    jobs: int | None,
) -> None:
    """Check binaries' structure, and whether kernels would load.

    The verdicts are a model of published source: no driver or simulator is run. Exits with 1 if
    there is an error, or a kernel would be skipped or rejected.
    """
    from bifconv.analysis.check import CAVEAT, CheckResult, parse_any_device, parse_consumer
    from bifconv.batch.reading import map_files
    from bifconv.rules import Finding

    consumer, device = parse_consumer(consumer), parse_any_device(device) if device else None
    settings = {"device": device, "consumer": consumer, "debug_il": debug_il, "bits": bits}
    ink = None if as_json else Ink(terminal.has_colour(sys.stdout))
    tally, unsound = batches.Tally(), 0
    results = map_files(partial(_check, settings, ink), paths, jobs=jobs)
    for result in tally.watch(results, list(paths), bar=batches.prints_elsewhere()):
        if result.value is not None:
            is_ok, text = result.value
            unsound += not is_ok
            terminal.show(text)
        elif as_json and not result.ok:
            unreadable = CheckResult(
                [Finding("unreadable", str(result.error))], consumer, device, []
            )
            terminal.show(json.dumps(unreadable.to_dict(result.input)))
    if tally["done"] and not as_json:
        terminal.show(CAVEAT)
    if tally.total() != 1 or tally["skipped"]:
        terminal.tell(f"{tally.summary(done='checked')}; {unsound:,} with errors or rejections")
    tally["failed"] += unsound
    tally.exit()


def _check(settings: dict[str, Any], ink: Ink | None, binary: "Binary") -> tuple[bool, str]:
    from bifconv.analysis.check import check

    result = check(binary, **settings)
    if ink is None:
        return result.ok, json.dumps(result.to_dict(binary.path), check_circular=False)
    return result.ok, _page(ink, binary.path, result)


def _page(ink: Ink, path: str | None, result: "CheckResult") -> str:
    state = "structure is damaged" if result.errors else "structure is sound"
    lines = [f"{ink(path, bold=True)}: {state}"]
    for finding in result.findings:
        label = ink(finding.severity, fg=_COLOURS.get(finding.severity, "yellow"))
        lines.append(f"  {label} [{finding.code}] {ink(finding)}")
    lines.append(f"  {result.consumer}" + (f" on {ink(result.device)}:" if result.device else ":"))
    for kernel, action, reason, header in result.verdicts:
        label = ink(action, fg=_COLOURS.get(action, "yellow"))
        lines.append(f"    {ink(kernel or '(the file)')}: {label}: {ink(reason)}")
        if header:
            fields = ", ".join(
                f"{name} {value}" for name, value in list(header._asdict().items())[:8]
            )
            lines.append(f"      derived header: {fields}")
    return "\n".join(lines)
