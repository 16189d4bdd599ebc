"""``bifconv build``."""

import os

import click

from bifconv.cli import options, terminal
from bifconv.errors import Context


@click.command("build", epilog=options.example("bifconv build fixtures/add.yaml -o add.bin"))
@click.argument("description", metavar="SPEC.yaml", type=options.PATH)
@options.output("FILE", "The binary; - is standard output.")
@options.overwrite
def command(description: str, output: str, overwrite: bool) -> None:
    """Make a BIF, a code object or a bundle from a YAML description."""
    from bifconv.descriptions.build import build_with_sources
    from bifconv.files.inputs import named

    terminal.require_pipe_for_binary(output)
    folder = None if description == "-" else os.path.dirname(description) or os.curdir
    with Context(description):
        data, sources = build_with_sources(named(description).read(), folder)
    terminal.write_result(output, data, [description, *sources], overwrite=overwrite)
