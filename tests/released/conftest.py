import io
import subprocess
import tarfile

import pytest

from tests.support import ROOT, lacking, tool

COMMIT = "76b7577"
"""Release 0.1.1."""


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder with the manual, fixtures and schemas of the release, taken from git."""
    git = [tool("git"), "-C", str(ROOT), "-c", "core.autocrlf=false"]
    paths = ["README.md", "docs", "fixtures", "schemas"]
    archive = subprocess.run([*git, "archive", COMMIT, *paths], capture_output=True)
    if archive.returncode:
        lacking(f"needs a clone with commit {COMMIT}: {archive.stderr.decode().strip()}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            path = folder / member.name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(tar.extractfile(member).read())
    return folder


@pytest.fixture(scope="session")
def upgrading():
    """The changelog's upgrade steps, on one line."""
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    steps = changelog.partition("### Upgrading\n")[2].partition("\n### ")[0]
    return " ".join(steps.split())
