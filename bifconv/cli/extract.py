"""``bifconv extract``."""

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import RefusedError
from bifconv.text import counted


@click.command(
    "extract",
    epilog=options.example(
        "bifconv extract kernel.bin -o parts/",
        "bifconv extract archive/ -o parts/ --kernel add --part code,metadata",
    ),
)
@options.paths
@options.output("DIR", "Each input gets a folder of its own name under this one.")
@click.option("--kernel", metavar="NAME", help="Only this kernel's pieces.")
@click.option(
    "--part",
    "parts",
    multiple=True,
    metavar="PART",
    help="Only these, with commas: source, ir, il, brig, metadata, header, image, encoding, code, "
    "listing, constants, cpu-image, code-object, ...",
)
@options.jobs
@options.overwrite
def command(
    paths: tuple[str, ...],
    output: str,
    kernel: str | None,
    parts: tuple[str, ...],
    jobs: int | None,
    overwrite: bool,
) -> None:
    """Write out what binaries hold, as files with a manifest."""
    from bifconv.batch.extracting import extract_files

    tally = batches.Tally()
    results = extract_files(
        paths, output, kernel=kernel, parts=parts, overwrite=overwrite, jobs=jobs
    )
    pieces = sum(result.value or 0 for result in tally.watch(results, list(paths), output))
    if tally.total() != 1 or tally["done"] or tally["skipped"]:
        terminal.tell(f"{tally.summary(done='extracted')}; {counted(pieces, 'piece')} in {output}")
    if kernel is not None and tally.total() == tally["skipped"]:
        raise RefusedError(f"no file has such pieces of a kernel called {kernel!r}")
    tally.exit()
