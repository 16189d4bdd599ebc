"""``bifconv strip``."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from bifconv.cli import batches, options

if TYPE_CHECKING:
    from bifconv.batch.results import FileResult


@click.command(
    "strip",
    epilog=options.example(
        "bifconv strip kernel.bin -o shipped.bin",
        "bifconv strip archive/ -o stripped/ --remove source,comment",
    ),
)
@options.paths
@options.output("OUT", "A file for one input file, otherwise a folder; - is standard output.")
@click.option(
    "--remove",
    multiple=True,
    metavar="WHAT",
    help="Any of source, ir, il, comment, debug and code, with commas. [default: source,ir,il]",
)
@options.jobs
@options.report
@options.dry_run
@options.overwrite
@options.allow_loss
def command(
    paths: tuple[str, ...],
    output: str,
    remove: tuple[str, ...],
    jobs: int | None,
    report: str | None,
    dry_run: bool,
    overwrite: bool,
    allow_loss: bool,
) -> None:
    """Remove source, IR and IL from BIF files, bytes and all.

    It refuses to leave a kernel with nothing to load. Files and folders work as in convert.
    """
    from bifconv.batch.converting import strip_files
    from bifconv.editing.stripping import NOT_RECOMPILABLE

    remarks: Counter[str] = Counter()

    def note(result: "FileResult") -> None:
        remarks.update(
            c for c in result.changes if c.startswith("remains") or c == NOT_RECOMPILABLE
        )

    results = strip_files(
        paths,
        output,
        remove or None,
        allow_loss=allow_loss,
        overwrite=overwrite,
        dry_run=dry_run,
        checksums=report is not None,
        jobs=jobs,
    )
    tally = batches.rewrite(
        results,
        list(paths),
        output,
        report=report,
        overwrite=overwrite,
        dry_run=dry_run,
        allow_loss=allow_loss,
        verb="stripped",
        each=note,
    )
    batches.list_remarks(remarks, tally)
    tally.exit()
