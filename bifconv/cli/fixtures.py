"""``bifconv fixtures``."""

import click

from bifconv.cli import options, terminal
from bifconv.text import counted


@click.command(
    "fixtures",
    epilog=options.example(
        "bifconv fixtures -o tests/data/", "bifconv fixtures -o data/ --version 2.1 --chip Tahiti"
    ),
)
@options.output("DIR", "Where the files, their descriptions and manifest.json go.")
@click.option(
    "--version", "versions", multiple=True, metavar="VERSION", help="Only these BIF versions."
)
@click.option(
    "--family", "families", multiple=True, metavar="FAMILY", help="Only amdil, cpu, hsail or hsa."
)
@click.option("--chip", "chips", multiple=True, metavar="CHIP", help="For these chips instead.")
@options.overwrite
def command(
    output: str,
    versions: tuple[str, ...],
    families: tuple[str, ...],
    chips: tuple[str, ...],
    overwrite: bool,
) -> None:
    """Write a ready set of test files, with a manifest."""
    from bifconv.batch.fixture_files import write_fixtures

    written = write_fixtures(
        output, versions=versions, families=families, chips=chips, overwrite=overwrite
    )
    terminal.tell(f"{counted(len(written), 'fixture')} in {output}")
