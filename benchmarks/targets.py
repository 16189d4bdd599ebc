"""convert's other targets and merge, beside a change of version, at several numbers of kernels.

    python -m benchmarks.targets [COUNT...]

Times are CPU times through the library, from bytes to bytes, for each kernel. An operation is
linear if its row is level. With BIFCONV_CORPUS set, a second table has the real files.
"""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import bifconv
from benchmarks.timing import duration, table

COUNTS = (100, 1_000, 5_000)
MOVE, END = "8002007e", "000081bf"
ARGUMENTS = ["global const float* in", "global float* out", "uint n"]


def cpu_seconds(function, repeat=2):
    """The best of some runs."""
    times = []
    for _ in range(repeat):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def names(count, prefix="k"):
    return [f"{prefix}{number}" for number in range(count)]


def program(kernel_names, kernel_keys=None, **keys):
    kernel = {"args": ARGUMENTS, "code": MOVE * 50 + END, "sgprs": 24, **(kernel_keys or {})}
    kernels = [{"name": name, **kernel} for name in kernel_names]
    return bifconv.build({"version": "2.1", "kernels": kernels, **keys}).to_bytes()


def converting(data, **target):
    return partial(bifconv.convert, data, **target)


def merges(label, count, whole, make):
    half = count // 2
    files = [make(names(half, "a")), make(names(half, "b"))]
    return {
        f"{label}: split in half": partial(bifconv.merge, whole, names(half)),
        f"{label}: merge two files": partial(bifconv.merge, files),
    }


def amdil_operations(count):
    keys = {"il": "auto", "metadata": {"extra_lines": ["cbid:10"]}}
    make = partial(program, kernel_keys=keys, debug_il="; debug IL\n" * count)
    tahiti, fiji = make(names(count)), make(names(count), chip="Fiji")
    newer = bifconv.convert(tahiti, "3.1").binary.to_bytes()
    singles = [program(some) for some in (names(10, f"f{n}_") for n in range(count // 10))]
    return {
        "AMDIL: --to 3.1": converting(tahiti, to="3.1"),
        "AMDIL: --chip Oland": converting(tahiti, chip="Oland"),
        "AMDIL: --chip Tonga": converting(fiji, chip="Tonga"),
        "AMDIL: --for multi2sim": converting(tahiti, consumer="multi2sim"),
        "AMDIL: --for amd-runtime": converting(newer, consumer="amd-runtime"),
        **merges("AMDIL", count, tahiti, make),
        "AMDIL: merge files of 10": partial(bifconv.merge, singles),
    }


def hsail_operations(count, version, other):
    make = partial(program, family="hsail", version=version)
    whole, label = make(names(count)), f"HSAIL {version}"
    return {
        f"{label}: --to {other}": converting(whole, to=other),
        f"{label}: --chip Hawaii": converting(whole, chip="Hawaii"),
        f"{label}: --driver 1912.5": converting(whole, driver="1912.5"),
        **merges(label, count, whole, make),
    }


def times_for_each_kernel(count):
    operations = amdil_operations(count)
    operations |= hsail_operations(count, "3.0", "3.1") | hsail_operations(count, "3.1", "3.0")
    repeat = 1 if count > 1_000 else 2
    return {label: cpu_seconds(run, repeat) / count for label, run in operations.items()}


def real_operations(binary):
    """The change of version that is the yardstick, and the others."""
    data, first = binary.to_bytes(), binary.kernels[0].name
    sibling = {"gfx6": "Oland", "gfx7": "Hawaii", "gfx8": "Tonga"}.get(binary.target[:4], "Oland")
    others = {
        "--chip": converting(data, chip=sibling),
        "--for multi2sim": converting(data, consumer="multi2sim"),
        "--for amd-runtime": converting(data, consumer="amd-runtime"),
    }
    if len(binary.kernels) > 1:
        others["split off one kernel"] = partial(bifconv.merge, data, first)
    return converting(data, to="3.0" if binary.version == "3.1" else "3.1"), others


def real_rows(corpus):
    """Each operation on the files that both it and a change of version accept."""
    pairs = {}
    for path in sorted(Path(corpus).rglob("*")):
        with suppress(bifconv.BifError):
            binary = bifconv.load(path)
            if binary.format != "bif" or not binary.kernels:
                continue
            yardstick, others = real_operations(binary)
            plain = cpu_seconds(yardstick)
            for label, run in others.items():
                with suppress(bifconv.BifError):
                    seconds = cpu_seconds(run)
                    pairs.setdefault(label, []).append((seconds, plain))
    for label, times in pairs.items():
        own, plain = map(sum, zip(*times, strict=True))
        yield label, str(len(times)), duration(own / len(times)), f"{own / plain:.1f}"


def main():
    counts = [int(word) for word in sys.argv[1:]] or COUNTS
    columns = [times_for_each_kernel(count) for count in counts]
    rows = [(label, *(duration(column[label]) for column in columns)) for label in columns[0]]
    table("Time for each kernel", ["Operation", *(f"{n:,} kernels" for n in counts)], rows)
    if corpus := os.environ.get("BIFCONV_CORPUS"):
        table("Real files", ["Operation", "Files", "Each", "Times --to"], real_rows(corpus))


if __name__ == "__main__":
    main()
