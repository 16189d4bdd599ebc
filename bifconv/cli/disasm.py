"""``bifconv disasm``."""

import json
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import click

from bifconv.cli import batches, options, terminal
from bifconv.errors import RefusedError
from bifconv.text import counted, printable

if TYPE_CHECKING:
    from bifconv.analysis.listings import Entry, Request
    from bifconv.isa.listing import Summary

_LABEL = "\0"
"""Stands for the start of a label until the kernel has its number. No printable text has it."""
_LLVM_NAMES = {"gfx804": "gfx803"}
_TOKENS = r"""(?mx)
    (?P<comment>;.*)
    | (?P<label>\.L\w+)
    | (?P<data>\.(?:long|byte|zero|literal)\b)
    | (?P<mnemonic>
        (?<=^\t)(?:src2_zero\ )?\w+  # GCN
        | ^[a-z]\w*  # IL
        | (?:(?<=\d\ )|(?<=\d\ \ )|(?<=\b[xyzwt]:\ ))[A-Z]\w+  # TeraScale
    )
"""
_COLOURS = {"comment": "green", "label": "yellow", "data": "red", "mnemonic": "cyan"}


class _Page(NamedTuple):
    """What is printed for one file."""

    blocks: list[str]
    """The text of each kernel, or one line of JSON."""
    unlisted: int


@click.command(
    "disasm",
    epilog=options.example(
        "bifconv disasm kernel.bin --kernel add > add.s",
        "bifconv disasm archive/ --summary",
        "bifconv disasm add.code.bin --chip Tahiti",
    ),
)
@options.paths
@click.option("--kernel", metavar="NAME", help="Only this kernel.")
@click.option(
    "--chip",
    metavar="NAME",
    help="What a file of bare code is for. Of a bundle, only the code for this chip.",
)
@click.option("--il", is_flag=True, help="The IL, in place of the machine code.")
@click.option("--summary", is_flag=True, help="Only the instruction mix and the registers in use.")
@options.as_json
@options.jobs
def command(
    paths: tuple[str, ...],
    kernel: str | None,
    chip: str | None,
    il: bool,
    summary: bool,
    as_json: bool,
    jobs: int | None,
) -> None:
    """List the instructions of GCN and TeraScale kernels, or their IL.

    llvm-mc assembles a GCN listing back to the same bytes.
    """
    from bifconv.analysis.disassembly import find_device
    from bifconv.analysis.listings import Request
    from bifconv.batch.disassembling import disassemble_files

    device = None if chip is None else find_device(chip)
    if as_json:
        results = disassemble_files(_json, paths, Request(kernel, device, il, summary), jobs=jobs)
        show = terminal.show
    else:
        request = Request(kernel, device, il, summary, _LABEL)
        results = disassemble_files(_text, paths, request, jobs=jobs)
        show = partial(_show_block, count(1), terminal.has_colour(sys.stdout))
    tally = batches.Tally()
    unlisted = 0
    for result in tally.watch(results, list(paths), bar=batches.prints_elsewhere()):
        if page := result.value:
            unlisted += page.unlisted
            for block in page.blocks:
                show(block)
    terminal.flush()
    if unlisted:
        terminal.tell(f"{counted(unlisted, 'kernel')} not listed; the output says why", fg="yellow")
    if tally.total() != 1 or tally["skipped"]:
        terminal.tell(tally.summary(done="listed"))
    if kernel is not None and tally.total() == tally["skipped"]:
        raise RefusedError(f"no file has a kernel called {kernel!r} that can be listed")
    tally.exit()


def _show_block(numbers: Iterator[int], has_colour: bool, block: str) -> None:
    """Each kernel gets labels of its own, so that the whole output assembles as one file."""
    number = next(numbers)
    if number == 1:
        text = block.replace(_LABEL, ".L")
    else:
        text = "\n" + block.replace(_LABEL, f".L{number}_")
    if has_colour:
        text = re.sub(_TOKENS, _coloured, text)
    terminal.show(text)


def _coloured(token: re.Match[str]) -> str:
    return click.style(token[0], fg=_COLOURS[str(token.lastgroup)])


def _json(path: str, entries: Iterator["Entry"], request: "Request") -> _Page:
    from bifconv.analysis.listings import to_dict

    fields = to_dict(path, entries, request)
    unlisted = sum("problem" in kernel for kernel in fields["kernels"])
    return _Page([json.dumps(fields, check_circular=False)], unlisted)


def _text(path: str, entries: Iterator["Entry"], request: "Request") -> _Page:
    blocks = []
    unlisted = 0
    for entry in entries:
        heading = printable(f"; {path}: {_title(entry, request)}")
        blocks.append(f"{heading}\n{_body(entry, request)}".removesuffix("\n"))
        unlisted += entry.error is not None
    return _Page(blocks, unlisted)


def _title(entry: "Entry", request: "Request") -> str:
    device, decoder = entry.device, entry.device.decoder
    title = f"kernel {entry.kernel.name}" if entry.kernel else "code"
    if name := device.chip or device.target:
        title += f" for {name}"
    if request.il:
        return f"IL of {title}"
    if decoder and decoder.startswith("gfx"):
        return f"{title} (-mcpu={_LLVM_NAMES.get(decoder, decoder)})"
    return title


def _body(entry: "Entry", request: "Request") -> str:
    if entry.error:
        return printable(f"; not listed: {entry.error.reason}")
    if entry.listing is None:
        return _inert(entry.il_text or "")
    if request.summary:
        return "\n".join(_summary_lines(entry, entry.listing.summary()))
    return str(entry.listing)


def _inert(text: str) -> str:
    """Stored text with its lines and tabs, but with nothing else that a terminal would act on."""
    lines = []
    for line in text.rstrip("\0").replace("\r\n", "\n").split("\n"):
        lines.append("\t".join(map(printable, line.split("\t"))))
    return "\n".join(lines)


def _summary_lines(entry: "Entry", summary: "Summary") -> Iterator[str]:
    total = counted(summary.instructions, "instruction")
    if summary.data_bytes:
        total += f", and {counted(summary.data_bytes, 'byte')} of data"
    yield f"  {total}"
    for unit, number in sorted(summary.units.items(), key=lambda item: -item[1]):
        yield f"    {unit:<14}{number:>8,}{number / summary.instructions:>6.0%}"
    kernel = entry.kernel
    if summary.vgprs is not None:
        name = "GPR" if summary.sgprs is None else "VGPR"
        yield _registers_line(name, summary.vgprs, kernel.vgprs if kernel else None)
    if summary.sgprs is not None:
        yield _registers_line("SGPR", summary.sgprs, kernel.sgprs if kernel else None)
    if summary.groups and summary.slots and summary.filled_slots:
        mean = summary.filled_slots / summary.groups
        yield (
            f"  {counted(summary.groups, 'VLIW group')}, {mean / summary.slots:.0%} full: "
            f"{mean:.1f} of {summary.slots} slots"
        )


def _registers_line(name: str, used: int, declared: int | None) -> str:
    line = f"  {counted(used, name)} used"
    if declared is not None:
        line += f", {declared:,} declared"
    return line
