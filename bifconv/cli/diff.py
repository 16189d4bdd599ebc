"""``bifconv diff``."""

import json
import sys
from itertools import groupby

import click

from bifconv.cli import batches, options, terminal
from bifconv.cli.terminal import Ink
from bifconv.errors import BifError, UsageError


@click.command("diff", epilog=options.example("bifconv diff fast.bin slow.bin"))
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH)
@options.as_json
def command(a: str, b: str, as_json: bool) -> None:
    """Compare two binaries kernel by kernel, whatever their versions.

    Exits as diff does: 0 if they are the same, 1 if they differ, 2 for trouble.
    """
    from bifconv.analysis.diff import DIFF_VERSION, diff

    try:
        differences = diff(batches.load_named(a), batches.load_named(b))
    except BifError as error:
        raise UsageError(error.reason, error.file) from None
    if as_json:
        found = [difference._asdict() for difference in differences]
        terminal.show(
            json.dumps({"diff_version": DIFF_VERSION, "a": a, "b": b, "differences": found})
        )
    else:
        ink = Ink(terminal.has_colour(sys.stdout))
        for kernel, group in groupby(differences, lambda difference: difference.kernel):
            if kernel is not None:
                terminal.show(f"kernel {ink(kernel, bold=True)}")
            for _, field, *sides in group:
                old, new = ("(none)" if side is None else side for side in sides)
                indent = "" if kernel is None else "  "
                terminal.show(
                    f"{indent}{ink(field)}: {ink(old, fg='red')} -> {ink(new, fg='green')}"
                )
    terminal.flush()
    click.get_current_context().exit(1 if differences else 0)
