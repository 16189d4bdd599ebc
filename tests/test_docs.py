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


def has_examples(page):
    return any(kind != "sh" for kind, _ in BLOCK.findall(page.read_text(encoding="utf-8")))


def run_examples(page_text):
    """Run a page's examples in the current folder, in their order."""
    names = {}
    for kind, text in BLOCK.findall(page_text):
        if kind != "sh":
            RUNNERS[kind](text, names)


@posix_only
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_examples(page.read_text())


# The examples answer for their use of bifconv, not for other libraries that lack full types.
MYPY_SETTINGS = f"""
[mypy]
strict = True
mypy_path = {ROOT}
follow_imports = silent
[mypy-distributed.*,elftools.*,pandas.*]
follow_imports = skip
follow_imports_for_stubs = True
ignore_missing_imports = True
"""


def programs(page):
    """Each `python` block of a page, and its `pycon` blocks as one program."""
    session = []
    for kind, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "python":
            yield text
        elif kind == "pycon":
            session += [example.source for example in doctest.DocTestParser().get_examples(text)]
    if session:
        yield "".join(session)


def test_examples_pass_mypy_strict(tmp_path):
    for page in PAGES:
        for number, program in enumerate(programs(page)):
            (tmp_path / f"{page.stem}_{number}.py").write_text(program, encoding="utf-8")
    (tmp_path / "mypy.ini").write_text(MYPY_SETTINGS)
    line = [sys.executable, "-m", "mypy", "--pretty", "."]
    checked = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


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
