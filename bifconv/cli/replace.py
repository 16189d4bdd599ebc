"""``bifconv replace``."""

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import BifError, Context, UsageError


@click.command(
    "replace",
    epilog=options.example(
        "bifconv replace miner.bin -o patched.bin --kernel search --code search.code.bin"
    ),
)
@click.argument("file", type=options.PATH)
@options.output("OUT", "The new file; - is standard output.")
@click.option("--kernel", required=True, metavar="NAME", help="The kernel to change.")
@click.option("--code", type=options.PATH, metavar="FILE", help="Bare machine code.")
@click.option("--il", type=options.PATH, metavar="FILE", help="AMDIL or HSAIL text.")
@click.option("--metadata", type=options.PATH, metavar="FILE", help="Text or binary metadata.")
@click.option(
    "--hidden-args", type=click.IntRange(min=0), metavar="N", help="The count of hidden arguments."
)
@options.overwrite
@options.allow_loss
def command(
    file: str,
    output: str,
    kernel: str,
    code: str | None,
    il: str | None,
    metadata: str | None,
    hidden_args: int | None,
    overwrite: bool,
    allow_loss: bool,
) -> None:
    """Give a kernel new code, IL or metadata of any length."""
    from bifconv.editing.kernels import replace_kernel

    if (code, il, metadata, hidden_args) == (None, None, None, None):
        raise UsageError("nothing to replace: give --code, --il, --metadata or --hidden-args")
    inputs = [path for path in (file, code, il, metadata) if path is not None]
    if inputs.count("-") > 1:
        raise UsageError("standard input can be read only once")
    terminal.require_pipe_for_binary(output)
    binary = batches.load_named(file, only_bif=True)
    try:
        result = replace_kernel(
            binary,
            kernel,
            code=_read(code),
            il=_read(il),
            metadata=_read(metadata),
            hidden_args=hidden_args,
            allow_loss=allow_loss,
        )
    except UsageError as error:
        # The command line was well formed; it is this file that does not fit it.
        raise BifError(error.reason, error.file) from None
    terminal.write_result(output, result.to_bytes(), inputs, overwrite=overwrite)


def _read(path: str | None) -> bytes | None:
    from bifconv.files.inputs import named

    if path is None:
        return None
    with Context(path):
        return named(path).read()
