"""``bifconv convert``."""

import click

from bifconv.cli import batches, options


@click.command(
    "convert",
    epilog=options.example(
        "bifconv convert kernel.bin --to 3.1 -o kernel-3.1.bin",
        "bifconv convert archive/ --to 2.1 -o converted/ --report report.jsonl",
    ),
)
@options.paths
@click.option("--to", required=True, metavar="VERSION", help="2.0, 2.1, 3.0 or 3.1.")
@options.output("OUT", "A file for one input file, otherwise a folder; - is standard output.")
@options.jobs
@options.report
@options.dry_run
@options.overwrite
@options.allow_loss
@click.option(
    "--no-runtime-aliases", is_flag=True, help="Leave the 2.x names out of AMDIL output in 3.x."
)
def command(
    paths: tuple[str, ...],
    to: str,
    output: str,
    jobs: int | None,
    report: str | None,
    dry_run: bool,
    overwrite: bool,
    allow_loss: bool,
    no_runtime_aliases: bool,
) -> None:
    """Convert BIF files to another version.

    A folder's contents are mirrored under OUT, and what is not a BIF is skipped. - is standard
    input. An interrupted batch resumes when it is run again.
    """
    from bifconv.batch.converting import convert_files

    results = convert_files(
        paths,
        output,
        to,
        allow_loss=allow_loss,
        runtime_aliases=not no_runtime_aliases,
        overwrite=overwrite,
        dry_run=dry_run,
        checksums=report is not None,
        jobs=jobs,
    )
    batches.rewrite(
        results,
        list(paths),
        output,
        report=report,
        overwrite=overwrite,
        dry_run=dry_run,
        allow_loss=allow_loss,
        verb="converted",
    ).exit()
