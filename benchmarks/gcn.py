"""The GCN decoder beside llvm-objdump, on the gfx803 code of a ROCm library.

    python -m benchmarks.gcn [LIBRARY]

The default is BIFCONV_ROCRAND, the library of Debian's librocrand1. That of librocsparse0 has far
more code.

Times are CPU times. In the first table, each of ours is taken in a new process, so that it
includes loading the opcode table and filling every cache, but not starting Python or importing the
package.
"""

import os
import pickle
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import bifconv
from benchmarks.timing import duration, table
from bifconv.isa import gcn

PROCESSOR = "gfx803"
ROUNDS = 5
ENOUGH_BYTES = 2_000_000
TIMED_PROGRAM = f"""
import pickle, sys, time
from bifconv.isa.gcn import disassemble
codes = pickle.load(sys.stdin.buffer)
start = time.process_time()
for code in codes:
    getattr(disassemble(code, "{PROCESSOR}"), sys.argv[1])()
print(time.process_time() - start)
"""


def real_kernels(path):
    """The different kernels of a library, from its first bundles that have enough code."""
    codes = {}
    for bundle in bifconv.load(Path(path)).bundles:
        for name, member in bundle.members:
            if PROCESSOR in name:
                codes |= dict.fromkeys(bytes(kernel.code) for kernel in member.kernels)
        if sum(map(len, codes)) > ENOUGH_BYTES:
            break
    return list(codes)


def ours(codes, method="__str__"):
    line = [sys.executable, "-c", TIMED_PROGRAM, method]
    return float(subprocess.check_output(line, input=pickle.dumps(codes)))


def child_seconds(line):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(line, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def object_file(path, code):
    path.with_suffix(".code").write_bytes(code)
    source = f'.incbin "{path.with_suffix(".code")}"\n'
    line = ["llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={PROCESSOR}", "-filetype=obj"]
    subprocess.run([*line, "-o", path], input=source.encode(), check=True)
    return path


def beside_llvm(kernels, folder):
    code = b"".join(kernels)
    count = len(gcn.disassemble(code, PROCESSOR))
    objdump = ["llvm-objdump", "-d", f"--mcpu={PROCESSOR}"]
    full = object_file(folder / "full.o", code)
    empty = object_file(folder / "empty.o", code[-4:])
    jobs = {
        "llvm-objdump -d, less its start-up": lambda: (
            child_seconds([*objdump, full]) - child_seconds([*objdump, empty])
        ),
        "llvm-objdump -d": lambda: child_seconds([*objdump, full]),
        "str(), all the code at once": lambda: ours([code]),
        "str(), a kernel at a time": lambda: ours(kernels),
        "flow(), a kernel at a time": lambda: ours(kernels, "flow"),
    }
    rounds = [[job() for job in jobs.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    rows = [
        (name, f"{seconds / count * 1e6:.2f} µs", f"{medians[0] / seconds:.1f}")
        for name, seconds in zip(jobs, medians, strict=True)
    ]
    title = f"{count:,} instructions in {len(kernels)} kernels"
    table(title, ("Job", "Each instruction", "Times as fast"), rows)


def through_the_command(kernels, folder):
    code = b"".join(kernels)
    count = len(gcn.disassemble(code, PROCESSOR))
    for_llvm = object_file(folder / "full.o", code)
    ours = [sys.executable, "-m", "bifconv"]
    small = folder / "small.code"
    small.write_bytes(code[-4:])
    lines = {
        "llvm-objdump -d": ["llvm-objdump", "-d", f"--mcpu={PROCESSOR}", for_llvm],
        "bifconv disasm": [*ours, "disasm", "--chip", PROCESSOR, for_llvm.with_suffix(".code")],
        "bifconv disasm, of one instruction": [*ours, "disasm", "--chip", PROCESSOR, small],
    }
    rounds = [[child_seconds(line) for line in lines.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    rows = [
        (name, duration(seconds), f"{medians[0] / seconds:.1f}")
        for name, seconds in zip(lines, medians, strict=True)
    ]
    table(f"The commands, on {count:,} instructions", ("Command", "Time", "Times as fast"), rows)


def growth(kernels):
    code = b"".join(kernels)
    noise = random.Random(0).randbytes(3_000_000)
    inputs = {
        "real code, repeated to 3 MB": code * (3_000_000 // len(code)),
        "real code, repeated to 30 MB": code * (30_000_000 // len(code)),
        "0.3 MB of random bytes": noise[:300_000],
        "3 MB of random bytes": noise,
    }
    rows = ((name, duration(ours([data]) / len(data) * 1e6)) for name, data in inputs.items())
    table("Growth of str()", ("Input", "Each MB"), rows)


def main():
    kernels = real_kernels(sys.argv[1] if sys.argv[1:] else os.environ["BIFCONV_ROCRAND"])
    with tempfile.TemporaryDirectory() as folder:
        beside_llvm(kernels, Path(folder))
        through_the_command(kernels, Path(folder))
    growth(kernels)


if __name__ == "__main__":
    main()
