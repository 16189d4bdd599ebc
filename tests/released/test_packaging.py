"""A wheel has every package and data file. `.ci/installed` runs the commands from one."""

import re
import tomllib

from bifconv.cli import main
from tests.support import ROOT

SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def source_files():
    """Each file with the package that holds it."""
    for package, folder in SETUPTOOLS["package-dir"].items():
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts and path.name[0] != ".":
                yield path, ".".join([package, *path.parent.relative_to(ROOT / folder).parts])


def test_every_folder_is_a_listed_package():
    assert {package for _, package in source_files()} == set(SETUPTOOLS["packages"])


def test_every_data_file_is_shipped():
    patterns = ["*.py", *SETUPTOOLS["package-data"]["*"]]
    assert [path for path, _ in source_files() if not any(map(path.match, patterns))] == []


def test_every_command_is_run_from_a_wheel():
    script = (ROOT / ".ci" / "installed").read_text()
    tried = set(re.findall(r"(?:\$|-m )bifconv (\w+)", script))
    assert tried == set(main.list_commands(None))
