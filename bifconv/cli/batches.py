"""What the commands that take many files share: progress, complaints, a summary, an exit code."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING

import click

from bifconv.cli import terminal
from bifconv.errors import UsageError, WrongFormatError
from bifconv.text import counted

if TYPE_CHECKING:
    from bifconv.batch.results import FileResult
    from bifconv.model import Binary

_STATUSES = (
    *("done", "converted", "unchanged", "same", "different", "removed", "added"),
    *("skipped", "refused", "failed"),
)
_MOST_REMARKS = 10


class Tally(Counter[str]):
    """Counts results by status as they go by, and complains of the bad ones."""

    def watch(
        self,
        results: Iterable["FileResult"],
        paths: list[str],
        exclude: str | None = None,
        *,
        bar: bool = True,
    ) -> Iterator["FileResult"]:
        from bifconv.files.inputs import count

        _close_on_exit(results)
        with terminal.progress(lambda: count(paths, exclude), wanted=bar) as advance:
            for result in results:
                advance()
                self[result.status] += 1
                if not result.ok:
                    terminal.complain(f"{result.input}: {result.error}")
                yield result

    def summary(self, **words: str) -> str:
        """`3 files: 2 converted, 1 skipped`, with other `words` for some statuses."""
        statuses = [status for status in _STATUSES if self[status]]
        counts = [f"{self[status]:,} {words.get(status, status)}" for status in statuses]
        total = counted(self.total(), "file")
        return f"{total}: {', '.join(counts)}" if counts else total

    @property
    def has_trouble(self) -> bool:
        return bool(self["refused"] or self["failed"])

    def exit(self) -> None:
        terminal.flush()
        click.get_current_context().exit(1 if self.has_trouble else 0)


def _close_on_exit(results: Iterable["FileResult"]) -> None:
    """A batch that is cut short must stop its workers before the interpreter begins to exit."""
    if isinstance(results, Generator):
        click.get_current_context().call_on_close(results.close)


def prints_elsewhere() -> bool:
    """Whether a progress bar would stay out of the way of the results."""
    return not sys.stdout.isatty()


def rewrite(
    results: Iterable["FileResult"],
    paths: list[str],
    destination: str,
    *,
    report: str | None,
    overwrite: bool,
    dry_run: bool,
    allow_loss: bool,
    verb: str,
    each: Callable[["FileResult"], None] = lambda result: None,
) -> Tally:
    """Run convert or strip, and print the summary line."""
    from bifconv.batch.report import reported

    if not dry_run:
        terminal.require_pipe_for_binary(destination)
    if report == destination == "-":
        raise UsageError("the report and the output cannot both go to standard output")
    if report and report != "-":
        _close_on_exit(results)
        results = reported(results, report, paths, destination, overwrite=overwrite)
    tally = Tally()
    for result in tally.watch(results, paths, destination):
        each(result)
        if allow_loss:
            _tell_losses(result)
        if report == "-":
            terminal.show(result.to_json())
    # The complaint about a single file needs no summary after it.
    if tally.total() != 1 or not tally.has_trouble:
        remark = " (dry run: nothing written)" if dry_run else ""
        terminal.tell(tally.summary(converted=verb) + remark)
    return tally


def list_remarks(remarks: Counter[str], tally: Tally) -> None:
    """Print what was said of one file or, of many, what was said most often."""
    if tally.total() == 1:
        for remark in remarks:
            terminal.tell(f"  {remark}")
        return
    for remark, count in remarks.most_common(_MOST_REMARKS):
        terminal.tell(f"  {remark} ({counted(count, 'file')})")
    if len(remarks) > _MOST_REMARKS:
        terminal.tell(f"  and {len(remarks) - _MOST_REMARKS:,} more, which --report lists")


def _tell_losses(result: "FileResult") -> None:
    for change in result.changes:
        if change.startswith("lost "):
            terminal.tell(f"{result.input}: {change}", fg="yellow")


def load_named(path: str, *, only_bif: bool = False) -> "Binary":
    """Load the one file that a command is given. If it is a wrapper, say what is inside."""
    from bifconv.batch.results import with_hint
    from bifconv.files.inputs import named

    source = named(path)
    try:
        return source.load(only_bif=only_bif)
    except WrongFormatError as error:
        raise with_hint(source, error) from None
