"""The command. Each module here turns arguments into a library call, and its result into text.

The library is imported inside each command, so that `--help` stays quick.
"""

import io
import sys
from typing import Any

import click

from bifconv.batch import interrupts
from bifconv.cli import (
    build,
    carve,
    check,
    convert,
    diff,
    disasm,
    dump,
    extract,
    fixtures,
    forget,
    info,
    merge,
    relocate,
    replace,
    report,
    scan,
    strip,
    terminal,
)
from bifconv.errors import BifError, Context, UsageError

_INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            with Context(), interrupts.after_imports():
                return super().invoke(ctx)
        except BifError as error:
            if isinstance(error.__cause__, BrokenPipeError):
                # click leaves quietly when the reader has gone.
                raise error.__cause__ from None
            terminal.complain(str(error))
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            terminal.complain("interrupted; run it again to finish")
            ctx.exit(_INTERRUPTED)


@click.group(
    "bifconv",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  bifconv info kernel.bin
  bifconv convert old/ --to 3.1 -o new/

\b
Shell completion (also zsh_source and fish_source):
  eval "$(_BIFCONV_COMPLETE=bash_source bifconv)"
""",
)
@click.version_option(package_name="bifconv", message="%(prog)s %(version)s")
def main() -> None:
    """Convert, inspect, build and catalogue AMD's legacy OpenCL binaries.

    Exits with 0 if all went well, 1 if a file was refused or failed, and 2 for wrong usage.
    """


for _module in (
    *(convert, info, disasm, extract, check, diff, build, dump, fixtures, strip, replace, merge),
    *(carve, scan, forget, relocate, report),
):
    main.add_command(_module.command)
