"""``bifconv scan``."""

import click

from bifconv.cli import options, terminal
from bifconv.text import counted


@click.command("scan", epilog=options.example("bifconv scan archive/ -o archive.sqlite"))
@options.paths
@options.output("CATALOG.sqlite", "The catalogue to make or bring up to date.")
@options.jobs
def command(paths: tuple[str, ...], output: str, jobs: int | None) -> None:
    """Record binaries, kernels and problems in an SQLite catalogue.

    Running it again reads only what has changed. A damaged file is a row of the problems table,
    and does not fail the scan. A disk that is not plugged in does, and keeps its entries.
    """
    from bifconv.catalogue.scanning import scan
    from bifconv.files.inputs import count

    with terminal.progress(lambda: count(list(paths))) as advance:

        def on_file(path: str, problem: str | None) -> None:
            advance()
            if problem:
                terminal.complain(f"{path}: {problem}")

        done = scan(paths, output, jobs=jobs, on_file=on_file)
    summary = (
        f"{counted(done.read, 'file')} read, {done.unchanged:,} unchanged, {done.gone:,} gone; "
        f"the catalogue has {counted(done.binaries, 'binary')}, "
        f"{counted(done.kernels, 'kernel')} and {counted(done.problems, 'problem')}"
    )
    if done.unopened:
        summary += f"; {counted(done.unopened, 'item')} not opened"
    if done.foreign:
        summary += f"; {counted(done.foreign, 'BRIG or Mesa binary')}"
    terminal.tell(summary)
    if done.absent:
        raise click.exceptions.Exit(1)
