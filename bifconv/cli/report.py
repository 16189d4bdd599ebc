"""``bifconv report``."""

import click

from bifconv.cli import options


@click.command("report", epilog=options.example("bifconv report archive.sqlite -o report.html"))
@click.argument("catalogue", metavar="CATALOG.sqlite", type=options.PATH)
@options.output("FILE", "The page; - is standard output.")
@options.overwrite
def command(catalogue: str, output: str, overwrite: bool) -> None:
    """Turn a catalogue into one page of charts and tables."""
    from bifconv.catalogue.report import report, save_report
    from bifconv.files.output import to_standard_output

    if output == "-":
        to_standard_output(report(catalogue).encode())
    else:
        save_report(catalogue, output, overwrite=overwrite)
