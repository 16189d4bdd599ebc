"""Timing commands and functions, and printing tables."""

import gc
import os
import shutil
import statistics
import subprocess
import time
import timeit
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident size of the largest process."""


def shell(line, fresh: Path | None = None, repeat=3, cold: Path | None = None):
    """The median of some runs of a shell line.

    Before each, the folder `fresh` is emptied, and the files under `cold` leave the page cache.
    """
    runs = []
    for _ in range(repeat):
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
            fresh.mkdir()
            os.sync()
        for path in cold.rglob("*.bin") if cold else ():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        start = time.perf_counter()
        # A child's peak starts from its parent's size, so a small parent reports it.
        timed = ["/usr/bin/time", "-f", "%M", "sh", "-c", line]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if done.returncode and " diff " not in line:
            raise SystemExit(f"{line}\n{done.stderr}")
        runs.append(Run(seconds, int(done.stderr.split()[-1]) / 1024))
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def in_turns(lines, fresh: Path | None = None, repeat=5, cold: Path | None = None):
    """The median seconds of each line. They take turns, because a shared machine's speed drifts."""
    rounds = [[shell(line, fresh, 1, cold).seconds for line in lines] for _ in range(repeat)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def call(function):
    """Seconds for one call: the best of three timings of at least 0.2 s."""
    timer = timeit.Timer(function, setup="gc.enable()", globals={"gc": gc})
    number, first = timer.autorange()
    return min(first, *timer.repeat(2, number)) / number


def duration(seconds):
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def table(title, headings, rows):
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'-|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
