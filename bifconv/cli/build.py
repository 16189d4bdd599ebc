"""``bifconv build``."""

import os

import click

from bifconv.cli import options, terminal
from bifconv.errors import Context
from bifconv.text import summarise


@click.command("build", epilog=options.example("bifconv build fixtures/add.yaml -o add.bin"))
@click.argument("description", metavar="SPEC.yaml", type=options.PATH)
@options.output("FILE", "The binary; - is standard output.")
@options.overwrite
def command(description: str, output: str, overwrite: bool) -> None:
    """Make a BIF, CAL image, code object or bundle from YAML."""
    from bifconv.descriptions.build import build_in
    from bifconv.files.inputs import named

    terminal.require_pipe_for_binary(output)
    folder = None if description == "-" else os.path.dirname(description) or os.curdir
    with Context(description):
        built = build_in(named(description).read(), folder)
        errors = built.unasked_errors()
    inputs = [description, *built.paths]
    terminal.write_result(output, built.binary.to_bytes(), inputs, overwrite=overwrite)
    if errors:
        problems = summarise([f"{error.code}: {error}" for error in errors])
        terminal.tell(f"bifconv: {description}: warning: {problems}", fg="yellow")
