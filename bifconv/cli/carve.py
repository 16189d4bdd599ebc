"""``bifconv carve``."""

import click

from bifconv.cli import batches, options, terminal
from bifconv.text import counted


@click.command(
    "carve", epilog=options.example("bifconv carve disk.img miner.exe sdk.zip -o found/")
)
@options.paths
@options.output("DIR", "Each binary goes here once, named by its SHA-256, with manifest.json.")
@options.jobs
@options.overwrite
def command(paths: tuple[str, ...], output: str, jobs: int | None, overwrite: bool) -> None:
    """Find binaries inside other files, and write each out.

    It searches caches, programs, raw disk images, source code, archives and packages. What it
    recognises and cannot open, such as an installer, is named, and the exit code is then 1.
    """
    from bifconv.batch.carving import carve_files

    tally, places = batches.Tally(), 0
    names: set[str] = set()
    for result in tally.watch(
        carve_files(paths, output, overwrite=overwrite, jobs=jobs), list(paths), output
    ):
        places += len(result.value or ())
        names.update(entry["name"] for entry in result.value or ())
        for note in result.changes:
            terminal.tell(f"{result.input}: {note}")
    found = f"{counted(len(names), 'binary')} in {counted(places, 'place')}"
    terminal.tell(f"{tally.summary(done='searched')}; {found}")
    tally.exit()
