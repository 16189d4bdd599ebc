"""``bifconv relocate``."""

import click

from bifconv.cli import options, terminal
from bifconv.text import counted


@click.command(
    "relocate", epilog=options.example("bifconv relocate archive.sqlite /media/usb /media/sdk-disk")
)
@click.argument("catalogue", metavar="CATALOG.sqlite", type=options.PATH)
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
def command(catalogue: str, old: str, new: str) -> None:
    """Tell a catalogue that a disk, folder or file has moved from OLD to NEW.

    Only the catalogue changes. NEW must have at least one of the recorded files.
    """
    from bifconv.catalogue.roots import relocate

    terminal.tell(f"{counted(relocate(catalogue, old, new), 'file')} relocated")
