"""`python -m benchmarks WORK_FOLDER [TABLE...]` prints the tables of docs/performance.md.

It needs Linux, 8 GB in WORK_FOLDER, GNU time, LLVM 14's objcopy, obj2yaml and yaml2obj, pyelftools,
and real files in BIFCONV_CORPUS. Each ratio compares two things timed in this one run.
"""

import itertools
import os
import random
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

from elftools.elf.elffile import ELFFile

import bifconv
from benchmarks import trees
from benchmarks.timing import call, duration, in_turns, shell, table

WORK = Path(sys.argv[1]).resolve()
OUT = WORK / "out"
JOBS = len(os.sched_getaffinity(0))
BIFCONV = Path(sys.executable).with_name("bifconv")
CORPUS = Path(os.environ["BIFCONV_CORPUS"])
SEED = 2
BATCHES = {
    "convert": f"--to 3.1 -o {OUT}",
    "strip": f"-o {OUT}",
    "info": "--json",
    "check": "--json",
    "disasm": "",
    "extract": f"--part code -o {OUT}",
    "carve": f"-o {OUT}",
    "scan": f"-o {OUT}/c.sqlite",
}


def typical_tree():
    return trees.tree(WORK / "typical", 10_000, trees.typical, SEED)


@cache
def single(name):
    makers = {
        "small": lambda: trees.with_kernels(1, SEED),
        "real": (CORPUS / "rodinia" / "particleDouble_kernel.cl.bin.GPU").read_bytes,
        "3 MB": lambda: trees.of_size(3_000_000, SEED),
        "30 MB": lambda: trees.of_size(30_000_000, SEED),
    }
    make = makers.get(name) or (
        lambda: trees.with_kernels(int(name.split()[0].replace(",", "")), SEED)
    )
    path = WORK / f"{name.replace(' ', '-').replace(',', '')}.bin"
    path.write_bytes(make())
    return path


def versus(label, ours, rival, theirs):
    ratio = ours / theirs
    words = f"{ratio:.1f} times as long" if ratio >= 1 else f"{1 / ratio:.1f} times as fast"
    return label, duration(ours), rival, duration(theirs), words


def batches():
    tree = typical_tree()
    files = f"find {tree} -type f"

    def ours(name, inputs=tree):
        return f"{BIFCONV} {name} {inputs} {BATCHES[name]} -j{JOBS}"

    def copy(jobs):
        return f"ls -d {tree}/* | xargs -P{jobs} -n{100 // jobs} cp -r -t {OUT}"

    rename = "--redefine-sym __OpenCL_compile_options=__OpenCL_compiler_options"
    rewriting = f"{files} -printf '%p {OUT}/%f\\n' | xargs -P{JOBS} -n2 llvm-objcopy-14 {rename}"
    script = f"import bifconv; all(bifconv.convert_files('{tree}', '{OUT}', '3.1'))"
    lines = [ours("convert"), f'{sys.executable} -c "{script}"', copy(JOBS)]
    convert, library, copies = in_turns(lines, OUT, 3)
    objcopy = shell(rewriting, OUT, 1).seconds
    at_once = f"{JOBS} `cp -r` at once"
    yield versus("`convert`", convert, "`llvm-objcopy` on each file", objcopy)
    yield versus("`convert`", convert, at_once, copies)
    yield versus("`convert_files`", library, at_once, copies)
    lines = [ours("convert"), copy(1), copy(JOBS)]
    convert, one_copy, copies = in_turns(lines, OUT, 3, cold=tree)
    yield versus("`convert`, inputs on disk", convert, "one `cp -r`", one_copy)
    yield versus("`convert`, inputs on disk", convert, at_once, copies)

    lines = [f"{files} | xargs -P{JOBS} -n500 sha256sum", *map(ours, ("info", "scan"))]
    hashing, info, first = in_turns(lines, OUT, 1)
    yield versus("`info --json`", info, "`sha256sum`", hashing)
    yield versus("first `scan`", first, "`sha256sum`", hashing)
    yield versus("second `scan`", shell(ours("scan")).seconds, "the first", first)
    some = f"{tree}/000[0-4]"
    check, disasm = in_turns([ours("check", some), ours("disasm", some)], OUT, 1)
    yield versus("`check --json`, 500 files", check, "`disasm`", disasm)


def rivals():
    small = single("small")
    lines = [f"{sys.executable} -c 'import lief'", f"{BIFCONV} convert {small} --to 3.1 -o {OUT}/k"]
    lief, one, info = in_turns([*lines, f"{BIFCONV} info {small}"], OUT, 9)
    yield versus("`info`, one file", info, '`python -c "import lief"`', lief)
    yield versus("`convert`, one file", one, '`python -c "import lief"`', lief)

    paths = sorted(typical_tree().glob("0000/*"))

    def with_pyelftools(path):
        with path.open("rb") as file:
            return [s.name for s in ELFFile(file).get_section_by_name(".symtab").iter_symbols()]

    listing = call(lambda: [[k.name for k in bifconv.load(path).kernels] for path in paths])
    theirs = call(lambda: list(map(with_pyelftools, paths)))
    yield versus("`load` and list kernels", listing / len(paths), "pyelftools", theirs / len(paths))

    text = (Path(__file__).parent.parent / "fixtures" / "add.yaml").read_text()
    (WORK / "add.bin").write_bytes(bifconv.build(text).to_bytes())
    (WORK / "add.yaml").write_bytes(subprocess.check_output(["obj2yaml-14", WORK / "add.bin"]))
    theirs = call(
        partial(subprocess.check_call, ["yaml2obj-14", WORK / "add.yaml", "-o", WORK / "add.o"])
    )
    building = call(lambda: (WORK / "add.bin").write_bytes(bifconv.build(text).to_bytes()))
    yield versus("`build`, a small fixture", building, "`yaml2obj`", theirs)

    planted = [path.read_bytes() for path in paths]
    programs = [
        p for p in sorted(Path("/usr/bin").iterdir()) if p.is_file() and p.stat().st_size < 100_000
    ]
    elves = itertools.cycle(d for p in programs if (d := p.read_bytes()).startswith(b"\x7fELF"))
    fillers = {
        "noise": partial(random.Random(SEED).randbytes, 1 << 20),
        "x86 programs": partial(next, elves),
    }
    for name, filler in fillers.items():
        image = trees.disk_image(WORK / f"{name.replace(' ', '-')}.img", filler, planted)
        ours = shell(f"{BIFCONV} carve {image} -o {OUT}", OUT)
        assert len(list(OUT.glob("*.bif"))) == 64
        label = f"`carve`, 1 GB of {name} ({ours.megabytes:.0f} MB at most)"
        yield versus(label, ours.seconds, "`sha256sum`", shell(f"sha256sum {image}").seconds)


def library_calls(path):
    """Each starts from the file's bytes, so that nothing is decoded already."""
    data = path.read_bytes()
    load = partial(bifconv.load, data)
    other, text = bifconv.convert(load(), "3.1").binary.to_bytes(), bifconv.dump(load())
    name, catalogue = load().kernels[0].name, path.with_suffix(".sqlite")

    def scan():
        catalogue.unlink(missing_ok=True)
        bifconv.scan(path, catalogue)

    return {
        "convert": lambda: bifconv.convert(load(), "3.1"),
        "strip": lambda: bifconv.strip(load()),
        "info": lambda: bifconv.info(load()),
        "check": lambda: bifconv.check(load()),
        "extract": lambda: bifconv.extract(load()),
        "carve": lambda: list(bifconv.carve(data)),
        "diff": lambda: bifconv.diff(load(), bifconv.load(other)),
        "replace": lambda: bifconv.replace_kernel(load(), name, code=trees.S_ENDPGM),
        "disasm": lambda: [str(bifconv.disassemble(kernel)) for kernel in load().kernels],
        "convert --chip": lambda: bifconv.convert(load(), chip="Oland"),
        "convert --for": lambda: bifconv.convert(load(), consumer="amd-runtime"),
        "merge": lambda: bifconv.merge(load(), name),
        "dump": lambda: bifconv.dump(load()),
        "build": lambda: bifconv.build(text),
        "scan": scan,
        "report": lambda: bifconv.report(catalogue),
    }


SINGLES = ("small", "real", "3 MB", "30 MB", "1,000 kernels", "10,000 kernels")


def library():
    calls = [library_calls(single(name)) for name in SINGLES]
    for name in calls[0]:
        yield f"`{name}`", *(duration(call(each[name])) for each in calls)


def commands():
    (WORK / "end").write_bytes(trees.S_ENDPGM)

    def lines(path):
        binary = bifconv.load(path)
        path.with_suffix(".yaml").write_text(bifconv.dump(binary))
        path.with_suffix(".new").write_bytes(bifconv.convert(binary, "3.1").binary.to_bytes())
        path.with_suffix(".sqlite").unlink(missing_ok=True)
        bifconv.scan(path, path.with_suffix(".sqlite"))
        return {name: f"{path} {rest}" for name, rest in BATCHES.items()} | {
            "diff": f"{path} {path.with_suffix('.new')}",
            "replace": f"{path} --kernel {binary.kernels[0].name} --code {WORK / 'end'} -o {OUT}/k",
            "merge": f"{path} --kernel {binary.kernels[0].name} -o {OUT}/k",
            "dump": f"{path} -o {OUT}/k",
            "build": f"{path.with_suffix('.yaml')} -o {OUT}/k",
            "report": f"{path.with_suffix('.sqlite')} -o {OUT}/k",
        }

    columns = [lines(single(name)) for name in ("small", "30 MB", "1,000 kernels")]
    for name in columns[0]:
        yield (
            f"`{name}`",
            *(duration(shell(f"{BIFCONV} {name} {c[name]}", OUT, 1).seconds) for c in columns),
        )
    yield "`fixtures`", duration(shell(f"{BIFCONV} fixtures -o {OUT}", OUT).seconds), "", ""


def growth():
    folders = {n: trees.tree(WORK / f"small-{n}", n, trees.small, SEED) for n in (2_000, 20_000)}
    for name, rest in BATCHES.items():
        cells = []
        for count, folder in folders.items():
            run = shell(f"{BIFCONV} {name} {folder} {rest}", OUT, 1)
            cells += duration(run.seconds / count), f"{run.megabytes:.0f} MB"
        yield f"`{name}`", *cells


VERSUS = ("bifconv", "Time", "Against", "Time", "Ratio")
TABLES = {
    "batches": (f"10,000 files, 600 MB, {JOBS} processes", VERSUS, batches),
    "rivals": ("Single files, one process", VERSUS, rivals),
    "library": ("Each function, by the size of one file", ("Function", *SINGLES), library),
    "commands": (
        "Each command on one file",
        ("Command", "small", "30 MB", "1,000 kernels"),
        commands,
    ),
    "growth": (
        "Time for each file and memory for each process, in trees of 6 kB files",
        ("Command", "2,000 files", "Memory", "20,000 files", "Memory"),
        growth,
    ),
}

WORK.mkdir(parents=True, exist_ok=True)
for key in sys.argv[2:] or TABLES:
    title, headings, rows = TABLES[key]
    table(title, headings, rows())
