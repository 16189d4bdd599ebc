"""Options that mean the same in every command that has them."""

from collections.abc import Callable
from typing import Any

import click

PATH = click.Path(allow_dash=True, readable=False)

paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes to use. [default: all cores]",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that exist and differ.")
allow_loss = click.option(
    "--allow-loss", is_flag=True, help="Go ahead where something would be lost."
)
dry_run = click.option("-n", "--dry-run", is_flag=True, help="Do everything but write the outputs.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
report = click.option(
    "--report",
    type=PATH,
    metavar="FILE",
    help="Write a line of JSON for each file; - is standard output.",
)


def output(metavar: str, meaning: str, *, default: str | None = None) -> Callable[[Any], Any]:
    """The -o option, which is required unless it has a default."""
    presence: dict[str, Any] = {"default": default} if default else {"required": True}
    return click.option("-o", "--output", type=PATH, metavar=metavar, help=meaning, **presence)


def example(*lines: str) -> str:
    """A command's epilog."""
    title = "Examples" if len(lines) > 1 else "Example"
    # click does not rewrap a paragraph that starts with \b.
    return "\n".join(["\b", f"{title}:", *(f"  {line}" for line in lines)])
