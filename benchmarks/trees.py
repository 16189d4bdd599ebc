"""Inputs for the benchmarks, made by bifconv's own builder from a seed."""

import random
import shutil
from functools import cache
from pathlib import Path

import bifconv

CHIPS = ["Cypress", "Barts", "Cayman", "Tahiti", "Pitcairn", "Bonaire", "Hawaii", "Tonga", "Fiji"]
DECLARATIONS = [
    *("global const float* {}", "global float4* {}", "global uint* {}", "local int* {}"),
    *("uint {}", "int {}", "float {}", "read_only image2d_t {}"),
]
FILES_IN_A_FOLDER = 100
TEMPLATES = 500
VGPRS = 32
S_ENDPGM = bytes.fromhex("000081bf")
BIF = {"version": "2.1"}
_MARK = b"00000000"


def gcn_code(rng, size):
    """Vector arithmetic that is the same on every generation. A third of it is distinct."""

    def instruction():
        opcode, (target, first, second) = rng.randint(3, 5), rng.choices(range(VGPRS), k=3)
        return (opcode << 25 | target << 17 | second << 9 | 256 + first).to_bytes(4, "little")

    count = size // 4
    distinct = [instruction() for _ in range(min(count // 3 + 1, 100_000))]
    return b"".join(rng.choices(distinct, k=count - 1)) + S_ENDPGM


@cache
def _end(chip):
    return bifconv.build({"version": "2.1", "chip": chip, "kernels": ["k"]}).kernels[0].code


def code(rng, chip, size):
    """TeraScale code only ends, and has data after that."""
    end = _end(chip)
    return gcn_code(rng, size) if end == S_ENDPGM else end + rng.randbytes(size // 8 * 8)


def kernel(rng, name, code_size, chip="Tahiti"):
    return {
        "name": name,
        "args": [rng.choice(DECLARATIONS).format(f"a{n}") for n in range(rng.randint(2, 8))],
        "vgprs": rng.randint(VGPRS, 120),
        "code": code(rng, chip, code_size),
    }


def typical(rng):
    """About 60 kB with two or three kernels, like the files that drivers made."""
    count = rng.choice([1, 1, 1, 2, 2, 3, 4, 6])
    sizes = [min(400_000, int(rng.lognormvariate(8.7, 1.1))) + 4 for _ in range(count)]
    chip = rng.choice(CHIPS)
    kernels = [kernel(rng, f"k{n}_{_MARK.decode()}", size, chip) for n, size in enumerate(sizes)]
    return {
        **BIF,
        "chip": chip,
        "bits": rng.choice([32, 32, 64]),
        "compile_options": "-O2 -DN=64",
        "llvmir": rng.randbytes(int(rng.lognormvariate(9.4, 0.8))),
        "kernels": kernels,
    }


def small(rng):
    """About 6 kB with one kernel."""
    chip = rng.choice(CHIPS)
    return {**BIF, "chip": chip, "kernels": [kernel(rng, f"k_{_MARK.decode()}", 64, chip)]}


def tree(folder: Path, count, describe, seed):
    """`count` distinct files. Each has kernel names of its own, so that no cache can help."""
    if (folder.parent / f"{folder.name}.done").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    rng = random.Random(seed)
    templates = [bifconv.build(describe(rng)).to_bytes() for _ in range(TEMPLATES)]
    for number in range(count):
        path = folder / f"{number // FILES_IN_A_FOLDER:04}" / f"{number:06}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(templates[number % TEMPLATES].replace(_MARK, b"%08d" % number))
    (folder.parent / f"{folder.name}.done").touch()
    return folder


def with_kernels(count, seed):
    rng = random.Random(seed)
    kernels = [kernel(rng, f"k{n}", 256) for n in range(count)]
    return bifconv.build({**BIF, "kernels": kernels}).to_bytes()


def of_size(size, seed):
    """Half code in eight kernels, a quarter source, a quarter IR."""
    rng = random.Random(seed)
    line = "out[get_global_id(0)] += in[%d];\n"
    spec = {
        **BIF,
        "source": "".join(line % n for n in range(size // 4 // 37)),
        "llvmir": rng.randbytes(size // 4),
        "kernels": [kernel(rng, f"k{n}", size // 16) for n in range(8)],
    }
    return bifconv.build(spec).to_bytes()


def disk_image(path: Path, filler, planted, size=1 << 30):
    """`filler` pieces up to `size` bytes, with one of `planted` after each 16 MB."""
    if path.exists():
        return path
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        due = 0
        while file.tell() < size:
            if file.tell() >= due:
                file.write(b"\xaa" + planted[due // (16 << 20) % len(planted)])
                due += 16 << 20
            file.write(filler())
    return partial.rename(path)
