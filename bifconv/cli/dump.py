"""``bifconv dump``."""

import os

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import UsageError


@click.command(
    "dump",
    epilog=options.example(
        "bifconv dump kernel.bin", "bifconv dump big.bin -o big.yaml --payload-files"
    ),
)
@click.argument("file", type=options.PATH)
@options.output("SPEC.yaml", "The description. [default: standard output]", default="-")
@click.option(
    "--payload-files", is_flag=True, help="Put large payloads in a folder beside SPEC.yaml."
)
@options.overwrite
def command(file: str, output: str, payload_files: bool, overwrite: bool) -> None:
    """Describe a BIF or CAL image in YAML that builds back to the same bytes."""
    from bifconv.descriptions.dump import dump, dump_with_files
    from bifconv.files.guard import Guard
    from bifconv.files.output import mode_of_copy, save_tree

    if payload_files and output == "-":
        raise UsageError("--payload-files needs -o to name a file")
    binary = batches.load_named(file)
    if payload_files:
        folder, name = os.path.split(output)
        text, files = dump_with_files(binary, os.path.splitext(name)[0] + ".payloads")
        guard = Guard([file], overwrite=False)
        for path in (name, *files):
            guard.check(os.path.join(folder, path))
        save_tree(folder, files.items(), overwrite=overwrite, mode=mode_of_copy(file))
    else:
        text = dump(binary)
    terminal.write_result(output, text.encode(), [file], overwrite=overwrite)
