"""`python -m benchmarks.carving [MEGABYTES]`: carve beside sha256sum, and beside the unpackers.

Times are CPU time, user and system together. It needs GNU time, xz, 7z and Debian's libraries.
"""

import base64
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import bifconv
from benchmarks.timing import duration, table

MB = 1_000_000
BINARIES = 16
CARVE = f"{sys.executable} -m bifconv carve"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(line, work):
    """The best of three runs of a shell line, each with an empty folder `out`."""
    costs = []
    for _ in range(3):
        shutil.rmtree(work / "out", ignore_errors=True)
        (work / "out").mkdir()
        timed = ["/usr/bin/time", "-f", "%U %S %M", "sh", "-c", line]
        done = subprocess.run(timed, cwd=work, capture_output=True, text=True, check=True)
        user, system, kilobytes = map(float, done.stderr.split()[-3:])
        costs.append(Cost(user + system, kilobytes / 1024))
    return min(costs)


def binaries():
    return [
        bifconv.build({"version": "2.1", "kernels": [f"k{number}"]}).to_bytes()
        for number in range(BINARIES)
    ]


def programs(size):
    """The system's libraries, as many as make up `size`."""
    data = bytearray()
    for path in sorted(Path("/usr/lib").glob("*-linux-gnu/*.so.*")):
        if len(data) < size and not path.is_symlink():
            data += path.read_bytes()
    return data[:size]


def salted(filling):
    """`filling` in equal pieces, each with a binary before it."""
    step = len(filling) // BINARIES
    return [binary + filling[n * step : (n + 1) * step] for n, binary in enumerate(binaries())]


def row(label, name, rival, work):
    ours = cost(f"{CARVE} {name} -o out", work)
    assert len(list((work / "out").glob("*.bif"))) == BINARIES
    theirs = cost(rival, work)
    ratio = f"{ours.seconds / theirs.seconds:.2f}"
    memory = f"{ours.megabytes:.0f} MB"
    return label, duration(ours.seconds), memory, f"`{rival}`", duration(theirs.seconds), ratio


def images(size, work):
    noise = b"".join(random.Random(n).randbytes(MB) for n in range(size // MB))
    for label, filling in (("noise", noise), ("programs", programs(size))):
        (work / "image").write_bytes(b"".join(salted(filling)))
        yield row(f"{len(filling) // MB} MB of {label}", "image", "sha256sum image", work)


def archives(size, work):
    (work / "in").mkdir()
    for number, piece in enumerate(salted(programs(size))):
        (work / "in" / str(number)).write_bytes(piece)
    packing = "tar c in | xz -1 > k.tar.xz && 7z a -mx1 k.7z in"
    subprocess.run(packing, shell=True, cwd=work, check=True, capture_output=True)
    yield row(f"tar.xz of {size // MB} MB", "k.tar.xz", "tar xf k.tar.xz -C out", work)
    yield row(f"7z of {size // MB} MB", "k.7z", "7z x -oout k.7z", work)
    packing = "tar c in -C /usr include | xz -1 > s.tar.xz"
    for number, binary in enumerate(binaries()):
        (work / "in" / str(number)).write_bytes(binary)
    subprocess.run(packing, shell=True, cwd=work, check=True, capture_output=True)
    yield row("tar.xz of /usr/include", "s.tar.xz", "tar xf s.tar.xz -C out", work)


def sources(size, work):
    data = b"".join(salted(programs(size // 4)))
    forms = {"an array": str(list(data)), "a string": repr(data)}
    forms["base64"] = base64.encodebytes(data).decode()
    for label, text in forms.items():
        (work / "k.txt").write_text(text)
        yield row(f"{len(text) // MB} MB of {label}", "k.txt", "sha256sum k.txt", work)


if __name__ == "__main__":
    size = MB * int(sys.argv[1] if len(sys.argv) > 1 else 1000)
    headings = ("Input", "`carve`", "Its memory", "Beside", "Its time", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        table("Disk images", headings, images(size, Path(folder)))
        table("Archives", headings, archives(min(size, 300 * MB), Path(folder)))
        table("Source files", headings, sources(size // 20, Path(folder)))
