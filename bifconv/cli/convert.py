"""``bifconv convert``."""

from collections import Counter

import click

from bifconv.cli import batches, options


@click.command(
    "convert",
    epilog=options.example(
        "bifconv convert kernel.bin --to 3.1 -o kernel-3.1.bin",
        "bifconv convert archive/ --to 2.1 -o converted/ --report report.jsonl",
        "bifconv convert kernel.bin --for multi2sim -o simulated.bin",
        "bifconv convert tahiti.bin --chip Pitcairn -o pitcairn.bin",
    ),
)
@options.paths
@click.option("--to", metavar="VERSION", help="2.0, 2.1, 3.0 or 3.1.")
@click.option("--chip", metavar="NAME", help="Another chip of the same GCN generation.")
@click.option("--for", "consumer", metavar="CONSUMER", help="multi2sim or amd-runtime.")
@click.option("--driver", metavar="N", help="AMD's driver, such as 1912.5. [default: the last]")
@click.option("--kernel", "kernels", multiple=True, metavar="NAME", help="Keep only these kernels.")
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
    to: str | None,
    chip: str | None,
    consumer: str | None,
    driver: str | None,
    kernels: tuple[str, ...],
    output: str,
    jobs: int | None,
    report: str | None,
    dry_run: bool,
    overwrite: bool,
    allow_loss: bool,
    no_runtime_aliases: bool,
) -> None:
    """Convert BIF files for another version, chip or consumer.

    The targets combine. A folder's contents are mirrored under OUT, and what is not a BIF is
    skipped. - is standard input. An interrupted batch resumes when it is run again.
    """
    from bifconv.batch.converting import convert_files

    results = convert_files(
        paths,
        output,
        to,
        chip=chip,
        consumer=consumer,
        driver=driver,
        kernels=kernels,
        allow_loss=allow_loss,
        runtime_aliases=not no_runtime_aliases,
        overwrite=overwrite,
        dry_run=dry_run,
        checksums=report is not None,
        jobs=jobs,
    )
    # What a version changes is routine. What the other targets change, the user should see.
    is_for_a_purpose = bool(chip or consumer or driver or kernels)
    changes: Counter[str] = Counter()
    tally = batches.rewrite(
        results,
        list(paths),
        output,
        report=report,
        overwrite=overwrite,
        dry_run=dry_run,
        allow_loss=allow_loss,
        verb="converted",
        each=lambda result: changes.update(result.changes if is_for_a_purpose else ()),
    )
    batches.list_remarks(changes, tally)
    tally.exit()
