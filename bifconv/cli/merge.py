"""``bifconv merge``."""

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import UsageError
from bifconv.text import counted


@click.command(
    "merge",
    epilog=options.example(
        "bifconv merge blur.bin sharpen.bin -o filters.bin",
        "bifconv merge program.bin --kernel search -o search.bin",
    ),
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.output("OUT", "The new file; - is standard output.")
@click.option(
    "--kernel", "kernels", multiple=True, metavar="NAME", help="Only these. [default: all]"
)
@options.overwrite
@options.allow_loss
def command(
    files: tuple[str, ...], output: str, kernels: tuple[str, ...], overwrite: bool, allow_loss: bool
) -> None:
    """Make one BIF of kernels from several, or split one.

    The files must be for one chip, family and bitness.
    """
    from bifconv.conversion.merging import merge

    if files.count("-") > 1:
        raise UsageError("standard input can be read only once")
    terminal.require_pipe_for_binary(output)
    binaries = [batches.load_named(file, only_bif=True) for file in files]
    merged, changes = merge(binaries, kernels, allow_loss=allow_loss)
    terminal.write_result(output, merged.to_bytes(), list(files), overwrite=overwrite)
    for change in changes:
        terminal.tell(f"  {change}")
    terminal.tell(f"{counted(len(merged.form.kernel_names()), 'kernel')} in {output}")
