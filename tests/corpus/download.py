"""Fetch the real files with git: python -m tests.corpus.download FOLDER

Then set BIFCONV_CORPUS to FOLDER. A second run fetches only what is missing or wrong.
"""

import argparse
import csv
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MANIFEST = Path(__file__).with_name("MANIFEST.tsv")


def read_manifest(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def git(clone, *arguments):
    # A repository that has gone would make git ask for a password.
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    line = ["git", "-C", clone, *arguments]
    return subprocess.run(line, env=environment, check=True, capture_output=True).stdout


def fetch(row, server, clones):
    """One file's bytes. Only its commit's folders and its own contents are transferred."""
    clone = clones / row["repository"] / row["commit"]
    if not clone.exists():
        clone.mkdir(parents=True)
        git(clone, "init", "--bare")
        git(clone, "remote", "add", "origin", f"{server}/{row['repository']}")
        git(clone, "fetch", "--depth=1", "--filter=blob:none", "origin", row["commit"])
    return git(clone, "cat-file", "blob", f"{row['commit']}:{row['path']}")


def is_right(row, data):
    return hashlib.sha256(data).hexdigest() == row["sha256"]


def download(rows, server, folder):
    """Yields a line for each file that could not be had."""
    with tempfile.TemporaryDirectory() as clones:
        for row in rows:
            target = folder / row["file"]
            if target.exists() and is_right(row, target.read_bytes()):
                continue
            try:
                data = fetch(row, server, Path(clones))
            except subprocess.CalledProcessError as error:
                yield f"{row['file']}: {' '.join(error.stderr.decode(errors='replace').split())}"
                continue
            if is_right(row, data):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
            else:
                yield f"{row['file']}: its SHA-256 is not the manifest's, so it was not saved"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--server", default="https://github.com", help="or a mirror of it")
    parser.add_argument("--manifest", type=Path, default=MANIFEST)
    options = parser.parse_args(arguments)
    # One file was changed after it was fetched, so its repository has other bytes.
    rows = [row for row in read_manifest(options.manifest) if "taken out" not in row["made by"]]
    failures = 0
    for problem in download(rows, options.server, options.folder):
        print(problem, file=sys.stderr)
        failures += 1
    print(f"{len(rows) - failures} of {len(rows)} files are in {options.folder}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
