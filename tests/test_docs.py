"""The examples in the README and under docs/ run, each page in a folder of its own."""

import doctest
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import yaml

import bifconv
from bifconv.rules import SEVERITIES
from tests.support import ROOT, posix_only, tool, validator

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```")


def console(text, _):
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    for line, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
        if line.startswith("llvm-"):
            tool(line.split()[0])
        both = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        printed = subprocess.run(line, shell=True, env=os.environ | {"PATH": path}, **both).stdout
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def pycon(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "page", None, None)
    assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
    names.update(test.globs)


def python(text, _):
    is_suite = text.startswith("# test_")
    name = text[2:].partition("\n")[0] if is_suite else "example.py"
    with open(name, "w") as file:
        file.write(text)
    subprocess.run([sys.executable, *["-m", "pytest"] * is_suite, name], check=True)


def sql(text, _):
    with closing(sqlite3.connect("archive.sqlite")) as database:
        assert database.execute(text).fetchall()


def description(text, _):
    validator("description").validate(yaml.safe_load(text))
    assert bool(bifconv.build(text).problems) == ("overrides:" in text)


# The `sh` blocks install bifconv or time it. `.ci/run` runs those of the README.
RUNNERS = {"console": console, "pycon": pycon, "python": python, "sql": sql, "yaml": description}


@posix_only
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if {kind for kind, _ in BLOCK.findall(p.read_text())} - {"sh"}],
    ids=lambda page: page.name,
)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, text in BLOCK.findall(page.read_text()):
        if kind != "sh":
            RUNNERS[kind](text, names)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_pages_keep_up_with_the_code():
    def text(name):
        return (ROOT / "docs" / name).read_text()

    assert (ROOT / "fixtures" / "add.yaml").read_text() in text("descriptions.md")
    assert not [code for code in SEVERITIES if f"`{code}`" not in text("rules.md")]
    assert not [
        name for name in bifconv.__all__ if name.islower() and name not in text("library.md")
    ]
    columns = re.findall(
        r"(?m)^    ([a-z_0-9]+) [A-Z]", (ROOT / "bifconv/catalogue/schema.sql").read_text()
    )
    assert not [column for column in columns if f"`{column}`" not in text("catalogue.md")]
