"""What the tests share: the corpus, outside tools, and readers that are not ours."""

import io
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import jsonschema
import pytest
from elftools.elf.elffile import ELFFile

import bifconv

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ["BIFCONV_CORPUS"]).resolve() if os.environ.get("BIFCONV_CORPUS") else None
VERSIONS = ("2.0", "2.1", "3.0", "3.1")
FACTS = ROOT / "tests" / "corpus"
NO_CORPUS = "set BIFCONV_CORPUS to the real files; python -m tests.corpus.download fetches them"


def lacking(reason):
    """Skip, except where everything is meant to be installed."""
    (pytest.fail if os.environ.get("BIFCONV_NO_SKIPS") else pytest.skip)(reason)


def real(name=""):
    """A file or folder of the corpus, or one of the tables about it."""
    if CORPUS is None:
        lacking(NO_CORPUS)
    if (FACTS / name).is_file():
        return FACTS / name
    if not (CORPUS / name).exists():
        lacking(f"the corpus has no {name}; tests/corpus/README.md says what a download lacks")
    return CORPUS / name


def real_bifs(*families):
    """Parametrises `expected` over the lines of the corpus's expected.jsonl."""
    if CORPUS is None:
        return pytest.mark.skip(reason=NO_CORPUS)
    lines = map(json.loads, (FACTS / "expected.jsonl").read_text().splitlines())
    chosen = [line for line in lines if not families or line["family"] in families]
    return pytest.mark.parametrize("expected", chosen, ids=lambda line: line["file"])


def tool(name):
    return shutil.which(name) or lacking(f"{name} is not installed")


def run_tool(name, *arguments, stdin=None):
    """The output of a tool that must succeed without a warning."""
    done = subprocess.run([tool(name), *map(str, arguments)], input=stdin, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode(errors="replace")


def command(*arguments, **options):
    """bifconv in a process of its own."""
    options.setdefault("capture_output", True)
    line = [sys.executable, "-m", "bifconv", *map(str, arguments)]
    return subprocess.run(line, timeout=120, **options)


def make(kernels=("add",), **keys):
    """A small BIF 2.1 for Tahiti, unless `keys` say otherwise.

    Version 1 of descriptions is not held to the rules, so the code can be any bytes.
    """
    return bifconv.build(
        {"description_version": 1, "version": "2.1", "kernels": list(kernels), **keys}
    )


@cache
def fixture_set():
    return {fixture.name: fixture for fixture in bifconv.fixtures()}


def fixture(name):
    return bifconv.load(next(f.data for key, f in fixture_set().items() if Path(key).stem == name))


class Outside:
    """A file as pyelftools sees it."""

    def __init__(self, data):
        data = data if isinstance(data, bytes) else data.to_bytes()
        self.elf = ELFFile(io.BytesIO(data))
        self.machine = int.from_bytes(data[18:20], "little")
        self.flags, self.type = self.elf["e_flags"], self.elf["e_type"]
        sections = list(self.elf.iter_sections())
        self.section_names = [section.name for section in sections]
        self.sections = {section.name: section.data() for section in sections}
        table = self.elf.get_section_by_name(".symtab")
        self.symbol_names = [symbol.name for symbol in table.iter_symbols()][1:]
        self.symbols = {}
        for symbol in table.iter_symbols():
            index, start = symbol["st_shndx"], symbol["st_value"]
            if isinstance(index, int) and index < len(sections):
                payload = sections[index].data()[start : start + symbol["st_size"]]
                self.symbols[symbol.name] = sections[index].name, payload


@cache
def validator(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def essence(binary):
    """What no conversion may change."""
    return [
        (k.name, k.code, k.vgprs, k.sgprs, k.lds, k.scratch, list(map(str, k.args)), k.il)
        for k in binary.kernels
    ]


def files_under(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, signals or limits")
