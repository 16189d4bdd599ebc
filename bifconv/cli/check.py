"""``bifconv check``."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from bifconv.cli import batches, options, terminal
from bifconv.cli.terminal import Ink
from bifconv.text import listed

if TYPE_CHECKING:
    from bifconv.analysis.check import CheckResult, Question
    from bifconv.model import Binary

_COLOURS = {"load": "green", "reject": "red", "skip": "red", "error": "red"}
_FEW = 6
"""How many kernels a line names before it counts them."""


@click.command(
    "check",
    epilog=options.example(
        "bifconv check kernel.bin --device Tahiti",
        "bifconv check cl2.bin --device gfx803 --driver 1912.5",
        "bifconv check archive/ --for multi2sim --json",
    ),
)
@options.paths
@click.option(
    "--device",
    metavar="CHIP",
    help="A GPU (Fiji, polaris10, gfx803, gfx906:xnack-) or x86 features (sse2,avx). "
    "[default: the file's own]",
)
@click.option(
    "--driver",
    metavar="NUMBER",
    help="AMD's OpenCL driver, such as 1912.5 or 'Catalyst 15.11'. [default: the last]",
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
    driver: str | None,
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
    from bifconv.analysis.check import CAVEAT, Question
    from bifconv.batch.reading import map_files
    from bifconv.rules import Finding

    question = Question.parse(consumer, device, driver, bits, debug_il)
    ink = None if as_json else Ink(terminal.has_colour(sys.stdout))
    tally, unsound = batches.Tally(), 0
    results = map_files(partial(_check, question, ink), paths, jobs=jobs)
    for result in tally.watch(results, list(paths), bar=batches.prints_elsewhere()):
        if result.value is not None:
            is_ok, text = result.value
            unsound += not is_ok
            terminal.show(text)
        elif as_json and not result.ok:
            unreadable = question.without_verdicts([Finding("unreadable", str(result.error))])
            terminal.show(json.dumps(unreadable.to_dict(result.input)))
    if tally["done"] and not as_json:
        terminal.show(CAVEAT)
    if tally.total() != 1 or tally["skipped"]:
        terminal.tell(f"{tally.summary(done='checked')}; {unsound:,} with errors or rejections")
    tally["failed"] += unsound
    tally.exit()


def _check(question: "Question", ink: Ink | None, binary: "Binary") -> tuple[bool, str]:
    result = question.answer(binary)
    if ink is None:
        return result.ok, json.dumps(result.to_dict(binary.path), check_circular=False)
    return result.ok, _page(ink, binary.path, result)


def _page(ink: Ink, path: str | None, result: "CheckResult") -> str:
    state = "structure is damaged" if result.errors else "structure is sound"
    if result.unexamined:
        state += f"; the code of {ink(listed(result.unexamined, _FEW))} was not examined"
    heading = str(result.consumer)
    if result.device:
        heading += f" on {ink(result.device)}"
    if result.driver:
        heading += f", driver {result.driver}"
    return "\n".join(
        [
            f"{ink(path, bold=True)}: {state}",
            *_finding_lines(ink, result),
            f"  {heading}:",
            *_verdict_lines(ink, result),
        ]
    )


def _finding_lines(ink: Ink, result: "CheckResult") -> Iterator[str]:
    """Kernels with the same finding share a line."""
    groups = defaultdict(list)
    for finding in result.findings:
        groups[finding.code, finding.message, finding.kernel is None].append(finding)
    for first, *others in groups.values():
        label = ink(first.severity, fg=_COLOURS.get(first.severity, "yellow"))
        text = str(first)
        if others and first.kernel:
            names = [str(finding.kernel) for finding in (first, *others)]
            text = f"kernels {listed(names, _FEW)}: {first.message}"
        yield f"  {label} [{first.code}] {ink(text)}"


def _verdict_lines(ink: Ink, result: "CheckResult") -> Iterator[str]:
    """Kernels with the same verdict share a line. Only the largest group goes unnamed."""
    from bifconv.structs.kernel_header import WORDS

    groups = defaultdict(list)
    for verdict in result.verdicts:
        groups[verdict._replace(kernel=None)].append(verdict.kernel or "(the file)")
    subjects = {verdict: ", ".join(names) for verdict, names in groups.items()}
    largest = max(groups, key=lambda verdict: len(groups[verdict]))
    if (count := len(groups[largest])) > _FEW:
        del subjects[largest]
        subjects[largest] = f"{count:,} more kernels" if subjects else f"all {count:,} kernels"
    for verdict, subject in subjects.items():
        label = ink(verdict.action, fg=_COLOURS.get(verdict.action, "yellow"))
        yield f"    {ink(subject)}: {label}: {ink(verdict.reason)}"
        if verdict.header:
            fields = ", ".join(f"{word} {getattr(verdict.header, word)}" for word in WORDS)
            yield f"      derived header: {fields}"
