"""``bifconv replace``."""

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import BifError, Context, UsageError

_COUNT = click.IntRange(min=0)


@click.command(
    "replace",
    epilog=options.example(
        "bifconv replace miner.bin -o patched.bin --kernel search --code search.code.bin",
        "bifconv replace miner.bin -o renamed.bin --kernel search --rename scan --vgprs 84",
    ),
)
@click.argument("file", type=options.PATH)
@options.output("OUT", "The new file; - is standard output.")
@click.option("--kernel", required=True, metavar="NAME", help="The kernel to change.")
@click.option("--code", type=options.PATH, metavar="FILE", help="Bare machine code.")
@click.option(
    "--il", type=options.PATH, metavar="FILE", help="IL text, which a driver will then compile."
)
@click.option("--metadata", type=options.PATH, metavar="FILE", help="Text or binary metadata.")
@click.option("--hidden-args", type=_COUNT, metavar="N", help="The count of hidden arguments.")
@click.option("--vgprs", type=_COUNT, metavar="N", help="Vector registers; on TeraScale, GPRs.")
@click.option("--sgprs", type=_COUNT, metavar="N", help="Scalar registers.")
@click.option("--lds", type=_COUNT, metavar="BYTES", help="Local memory for each work-group.")
@click.option("--rename", metavar="NEW", help="The kernel's new name.")
@options.overwrite
@options.allow_loss
@click.option(
    "--allow-finding",
    "allow_findings",
    multiple=True,
    metavar="CODE",
    help="Write the file even if check would find this error in it.",
)
def command(
    file: str,
    output: str,
    kernel: str,
    code: str | None,
    il: str | None,
    metadata: str | None,
    hidden_args: int | None,
    vgprs: int | None,
    sgprs: int | None,
    lds: int | None,
    rename: str | None,
    overwrite: bool,
    allow_loss: bool,
    allow_findings: tuple[str, ...],
) -> None:
    """Change a kernel's code, IL, metadata, registers or name.

    Every copy of a fact follows, and a result that would not work is refused.
    """
    from bifconv.editing.kernels import edit_kernel
    from bifconv.rules.finding import parse_codes

    if all(edit is None for edit in (code, il, metadata, hidden_args, vgprs, sgprs, lds, rename)):
        raise UsageError(
            "nothing to replace: give --code, --il, --metadata, --hidden-args, --vgprs, --sgprs, "
            "--lds or --rename"
        )
    inputs = [path for path in (file, code, il, metadata) if path is not None]
    if inputs.count("-") > 1:
        raise UsageError("standard input can be read only once")
    accepted = parse_codes(allow_findings)
    terminal.require_pipe_for_binary(output)
    binary = batches.load_named(file, only_bif=True)
    try:
        edited, changes = edit_kernel(
            binary,
            kernel,
            code=_read(code),
            il=_read(il),
            metadata=_read(metadata),
            hidden_args=hidden_args,
            vgprs=vgprs,
            sgprs=sgprs,
            lds=lds,
            rename=rename,
            allow_loss=allow_loss,
            allow_findings=accepted,
        )
    except UsageError as error:
        # The command line was well formed; it is this file that does not fit it.
        raise BifError(error.reason, error.file) from None
    terminal.write_result(output, edited.to_bytes(), inputs, overwrite=overwrite)
    for change in changes:
        terminal.tell(change)


def _read(path: str | None) -> bytes | None:
    from bifconv.files.inputs import named

    if path is None:
        return None
    with Context(path):
        return named(path).read()
