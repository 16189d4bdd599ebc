"""Results to standard output and messages to standard error, with binaries' text kept inert."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

from bifconv.errors import Context, UsageError
from bifconv.text import printable


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


class Ink:
    """Makes text safe for a terminal and, if `colour`, styles it. It can be sent to a worker."""

    def __init__(self, colour: bool) -> None:
        self.colour = colour

    def __call__(self, text: object, **style: Any) -> str:
        safe = printable(str(text))
        return click.style(safe, **style) if self.colour and style else safe


def show(text: str) -> None:
    """Print a result that is already safe."""
    with Context("standard output"):
        sys.stdout.write(text + "\n")


def flush() -> None:
    with Context("standard output"):
        sys.stdout.flush()


def tell(message: str, **style: Any) -> None:
    """Print a message."""
    line = Ink(has_colour(sys.stderr))(message, **style)
    if "tqdm" in sys.modules and sys.stderr.isatty():
        sys.modules["tqdm"].tqdm.write(line, sys.stderr)
    else:
        click.echo(line, err=True)


def complain(message: str) -> None:
    tell(f"bifconv: {message}", fg="red")


def require_pipe_for_binary(destination: str) -> None:
    if destination == "-" and sys.stdout.isatty():
        raise UsageError("standard output is a terminal; give -o a file, or redirect it")


def write_result(destination: str, data: bytes, inputs: list[str], *, overwrite: bool) -> None:
    """A command's single output, to a file or to standard output."""
    from bifconv.files import output

    if destination == "-":
        output.to_standard_output(data)
    else:
        output.save_one(destination, data, inputs, overwrite=overwrite)


@contextmanager
def progress(total: Callable[[], int], *, wanted: bool = True) -> Iterator[Callable[[], object]]:
    """A function to call for each file, which moves a bar if standard error is a terminal."""
    if not (wanted and sys.stderr.isatty()) or (count := total()) == 1:
        yield lambda: None
        return
    from tqdm import tqdm

    # Its monitor thread would be alive when the pool forks.
    tqdm.monitor_interval = 0
    with tqdm(total=count, unit=" files", leave=False, dynamic_ncols=True) as bar:
        yield bar.update
