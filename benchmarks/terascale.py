"""How fast TeraScale code and binary IL are listed: `python -m benchmarks.terascale`.

It needs the real files in BIFCONV_CORPUS, and llvm-mc and llvm-objdump for the yardstick.
"""

import argparse
import os
import random
import struct
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import bifconv
from benchmarks import timing
from bifconv.isa import amdil, terascale

LLVM = 22
MEGABYTE = 1_000_000
END = struct.pack("<II", 0, 0x80200000)
LONGEST_CLAUSE = 128


def real_kernels(*folders):
    corpus = Path(os.environ["BIFCONV_CORPUS"])
    for folder in folders:
        for path in sorted((corpus / folder).iterdir()):
            if path.suffix != ".txt" and "x86" not in path.name:
                binary = bifconv.load(path)
                yield from ((binary.chip, kernel) for kernel in binary.kernels if kernel.code)


def evergreen(code):
    return terascale.disassemble(code, "evergreen")


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def objdump_seconds():
    """What llvm-objdump takes for each instruction of real gfx8 code."""
    code = b"".join(kernel.code for _, kernel in real_kernels("decompiler"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "code").write_bytes(code * (2 * MEGABYTE // len(code)))
        assemble = [f"llvm-mc-{LLVM}", "-triple=amdgcn", "-mcpu=fiji", "-filetype=obj", "-o=code.o"]
        subprocess.run(assemble, input=b'.incbin "code"', cwd=folder, check=True)
        line = f"llvm-objdump-{LLVM} -d --mcpu=fiji {folder}/code.o"
        instructions = subprocess.check_output(line, shell=True).count(b"\n")
        return timing.shell(line).seconds / instructions


def real_rows():
    kernels = list(real_kernels("m2s-kit", "m2s-rcsl", "m2s-bench"))
    cypress = [kernel.code for chip, kernel in kernels if chip == "Cypress"]
    streams = [kernel.records["image"].encodings[0].code for _, kernel in kernels]
    yield real_row("Evergreen", evergreen, cypress)
    yield real_row("IL", amdil.disassemble, streams)


def real_row(name, disassemble, codes):
    def text():
        return [str(disassemble(code)) for code in codes]

    first = cpu_seconds(text)
    count = sum(disassemble(code).summary().instructions for code in codes)
    again = timing.call(text) / count
    flow = timing.call(lambda: [disassemble(code).flow() for code in codes]) / count
    times = [f"{seconds * 1e6:.1f} µs" for seconds in (first / count, again, flow)]
    return name, f"{count:,}", *times, f"{again / objdump_seconds():.2f}"


def alu_control(address):
    return struct.pack("<II", address, 0xA0000000 | (LONGEST_CLAUSE - 1) << 18)


def one_clause(size):
    count = size // 8
    return alu_control(count + 1) * count + END + random.Random(0).randbytes(8 * LONGEST_CLAUSE)


def random_clauses(size):
    count = size // (8 * LONGEST_CLAUSE)
    control = b"".join(alu_control(count + 1 + n * LONGEST_CLAUSE) for n in range(count))
    return control + END + random.Random(0).randbytes(8 * LONGEST_CLAUSE * count)


def nested_loops(size):
    count = size // 8
    return b"".join(struct.pack("<II", count - n, 0x81800000) for n in range(count)) + END


def distinct_moves(size):
    registers = random.Random(0).choices(range(0x40000, 0x50000), k=size // 12 + 1)
    return b"".join(struct.pack("<III", 71, *pair) for pair in pairwise(registers))


HOSTILE = {
    "CF words that all name one clause": (evergreen, one_clause),
    "Clauses of random words": (evergreen, random_clauses),
    "Loops that never close": (evergreen, nested_loops),
    "IL with 65,536 registers": (amdil.disassemble, distinct_moves),
}


def hostile_row(name, sizes):
    disassemble, make = HOSTILE[name]

    def seconds_for_each_megabyte(size):
        code = make(size * MEGABYTE)
        return cpu_seconds(lambda: str(disassemble(code))) / size

    return name, *(timing.duration(seconds_for_each_megabyte(size)) for size in sizes)


def main(largest=30):
    headings = "Code", "Instructions", "First listing", "Later listings", "flow()", "÷ llvm-objdump"
    timing.table("TeraScale and IL: time for each instruction", headings, real_rows())
    sizes = 1, largest
    rows = (hostile_row(name, sizes) for name in HOSTILE)
    headings = "Input", *(f"of {size} MB" for size in sizes)
    timing.table("TeraScale and IL: time for each MB of hostile input", headings, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=30, metavar="MB")
    main(parser.parse_args().largest)
