"""``bifconv diff``."""

import json
import os
import sys
from itertools import groupby
from typing import TYPE_CHECKING

import click

from bifconv.cli import batches, options, terminal
from bifconv.cli.terminal import Ink
from bifconv.errors import BifError, UsageError

if TYPE_CHECKING:
    from bifconv.analysis.diff import Difference
    from bifconv.batch.comparing import Comparison

_SAME, _DIFFERENT, _TROUBLE = 0, 1, 2
_LINE_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


@click.command(
    "diff",
    epilog=options.example(
        "bifconv diff fast.bin slow.bin", "bifconv diff archive/ converted/ --ignore-version"
    ),
)
@click.argument("a", metavar="OLD", type=options.PATH)
@click.argument("b", metavar="NEW", type=options.PATH)
@click.option(
    "--ignore-version",
    is_flag=True,
    help="Compare the content alone, and not what a conversion changes.",
)
@click.option("--code", is_flag=True, help="Add a unified diff of each kernel's instructions.")
@options.jobs
@options.as_json
def command(
    a: str, b: str, ignore_version: bool, code: bool, jobs: int | None, as_json: bool
) -> None:
    """Compare two binaries kernel by kernel, or two folders of them.

    Exits as diff does: 0 if they are the same, 1 if they differ, 2 for trouble.
    """
    try:
        if os.path.isdir(a) or os.path.isdir(b):
            exit_code = _compare_folders(a, b, ignore_version, code, jobs, as_json)
        else:
            exit_code = _compare_files(a, b, ignore_version, code, as_json)
        terminal.flush()
    except BifError as error:
        raise UsageError(error.reason, error.file) from error.__cause__
    click.get_current_context().exit(exit_code)


def _compare_files(a: str, b: str, ignore_version: bool, code: bool, as_json: bool) -> int:
    from bifconv.analysis.diff import diff

    old, new = batches.load_named(a), batches.load_named(b)
    differences = diff(old, new, ignore_version=ignore_version, code=code)
    if as_json:
        _show_json(a, b, differences)
    else:
        _show(differences, indent="")
    return _DIFFERENT if differences else _SAME


def _compare_folders(
    a: str, b: str, ignore_version: bool, code: bool, jobs: int | None, as_json: bool
) -> int:
    from bifconv.batch.comparing import NOT_CONVERTED, diff_files

    tally = batches.Tally()
    results = diff_files(a, b, ignore_version=ignore_version, code=code, jobs=jobs)
    for result in tally.watch(results, [a], b, bar=batches.prints_elsewhere()):
        if result.error == NOT_CONVERTED:
            terminal.tell(f"{result.input}: {result.error}", fg="yellow")
        elif result.status != "skipped":
            _show_pair(result, as_json)
    terminal.flush()
    terminal.tell(tally.summary(removed=f"only in {a}", added=f"only in {b}"))
    if tally.total() == tally["skipped"]:
        raise UsageError("no binary was compared")
    if tally["failed"]:
        return _TROUBLE
    return _SAME if tally["same"] + tally["skipped"] == tally.total() else _DIFFERENT


def _show_pair(result: "Comparison", as_json: bool) -> None:
    from bifconv.analysis.diff import Difference

    ink = Ink(terminal.has_colour(sys.stdout))
    if as_json:
        # Trouble is a difference too, so that no reader takes the pair for the same.
        trouble = [Difference(None, "error", result.error, result.error)]
        _show_json(
            result.input, str(result.output), trouble if result.value is None else result.value
        )
    elif result.status == "removed":
        terminal.show(f"{ink(result.input, bold=True)}: only in the first folder")
    elif result.status == "added":
        terminal.show(f"{ink(result.output, bold=True)}: only in the second folder")
    elif result.value:
        terminal.show(ink(f"{result.input} -> {result.output}", bold=True))
        _show(result.value, indent="  ")


def _show_json(a: str, b: str, differences: list["Difference"]) -> None:
    from bifconv.analysis.diff import DIFF_VERSION

    found = [difference._asdict() for difference in differences]
    terminal.show(json.dumps({"diff_version": DIFF_VERSION, "a": a, "b": b, "differences": found}))


def _show(differences: list["Difference"], indent: str) -> None:
    from bifconv.analysis.diff import INSTRUCTIONS

    ink = Ink(terminal.has_colour(sys.stdout))
    for kernel, group in groupby(differences, lambda difference: difference.kernel):
        margin = indent
        if kernel is not None:
            terminal.show(f"{indent}kernel {ink(kernel, bold=True)}")
            margin += "  "
        for difference in group:
            if kernel is not None and difference.field == INSTRUCTIONS:
                for line in difference.b:
                    terminal.show(margin + ink(line, fg=_LINE_COLOURS.get(line[0])))
                continue
            old, new = ink(_side(difference.a), fg="red"), ink(_side(difference.b), fg="green")
            terminal.show(f"{margin}{ink(difference.field)}: {old} -> {new}")


def _side(value: object) -> object:
    return "(none)" if value is None else value
