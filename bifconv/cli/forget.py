"""``bifconv forget``."""

import click

from bifconv.cli import options, terminal
from bifconv.text import counted


@click.command("forget", epilog=options.example("bifconv forget archive.sqlite /media/old-disk"))
@click.argument("catalogue", metavar="CATALOG.sqlite", type=options.PATH)
@options.paths
def command(catalogue: str, paths: tuple[str, ...]) -> None:
    """Remove the entries of a disk, folder or file from a catalogue.

    The files themselves are not touched, and need not exist.
    """
    from bifconv.catalogue.roots import forget

    terminal.tell(f"{counted(forget(catalogue, paths), 'file')} forgotten")
