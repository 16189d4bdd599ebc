"""The examples in the manual of 0.1.1 give what they gave, or the changelog says what to do."""

import shutil
from typing import NamedTuple

import pytest

from tests.support import posix_only
from tests.test_docs import has_examples, run_examples

PAGES = [
    "README.md",
    "docs/catalogue.md",
    "docs/commands.md",
    "docs/descriptions.md",
    "docs/library.md",
]


class Change(NamedTuple):
    """A piece of an example, and what stands in its place today."""

    page: str
    was: str
    now: str
    upgrade_step: str
    """Words that the changelog's list of upgrade steps must have."""


# Where an example is now refused, `now` shows the refusal and then takes the upgrade step.
CHANGES = [
    Change(
        "README.md",
        was="32-bit, 7,276 B\n",
        now="32-bit, 7,324 B\n",
        upgrade_step="AMDIL output in 3.x has one more symbol",
    ),
    Change(
        "README.md",
        was="scratch 0 B, code 4 B\n",
        now="scratch 0 B, code 4 B\n      occupancy 10 waves per SIMD\n",
        upgrade_step="`info` prints a line of occupancy",
    ),
    Change(
        "docs/commands.md",
        was="6 hidden arguments\n",
        now="6 hidden arguments\n      occupancy 10 waves per SIMD\n",
        upgrade_step="`info` prints a line of occupancy",
    ),
    Change(
        # The example put 4 bytes of GCN code into a TeraScale kernel.
        "docs/commands.md",
        was="""add.code.bin
$ bifconv diff fixtures/cypress.bin patched.bin
kernel scale
  code_size: 8 -> 4
  code_sha256: ...
""",
        now="""add.code.bin
bifconv: fixtures/cypress.bin: kernel scale: the new code has 4 bytes, which is not whole 8-byte...
$ head -c 4 /dev/zero | cat parts/add.bin/kernels/add.code.bin - > padded.bin
$ bifconv replace fixtures/cypress.bin -o patched.bin --kernel scale --code padded.bin \
--allow-finding bad-code
...
$ bifconv diff fixtures/cypress.bin patched.bin
kernel scale
  code_sha256: ...
""",
        upgrade_step="Pad code to whole words",
    ),
    Change(
        "docs/descriptions.md",
        was="description_version: 1\n",
        now="description_version: 2\n",
        upgrade_step="`dump` writes version 2 of descriptions",
    ),
    Change(
        "docs/descriptions.md",
        was="71 fixtures in set\n",
        now="84 fixtures in set\n",
        upgrade_step="The fixture set has more files",
    ),
    Change(
        "docs/library.md",
        was="""code=bytes(64)).kernel("add").code == bytes(64)\n""",
        now="""code=bytes(64))
Traceback (most recent call last):
bifconv.errors.RefusedError: fixtures/add.bin: the result would have an error: [no-end] kernel \
add: its code never reaches an end
>>> new = bifconv.replace_kernel(binary, "add", code=bytes(64), allow_findings="no-end")
>>> new.kernel("add").code == bytes(64)
""",
        upgrade_step='`allow_findings="no-end"`',
    ),
    Change(
        "docs/library.md",
        was=""""header", owner="add").kernels\n""",
        now=""""header", owner="add")
Traceback (most recent call last):
bifconv.errors.LossError: fixtures/add.bin: would lose everything that could be loaded of add \
(--allow-loss accepts this)
>>> bifconv.remove_part(binary, "header", owner="add", allow_loss=True).kernels
""",
        upgrade_step="`remove_part` of a part that a kernel needs",
    ),
]


@posix_only
@pytest.mark.parametrize("page", PAGES)
def test_examples(page, release, tmp_path, monkeypatch):
    text = (release / page).read_text(encoding="utf-8")
    for change in CHANGES:
        if change.page == page:
            assert text.count(change.was) == 1
            text = text.replace(change.was, change.now)
    shutil.copytree(release / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    run_examples(text)


def test_no_page_is_left_out(release):
    found = [page for page in release.rglob("*.md") if has_examples(page)]
    assert sorted(page.relative_to(release).as_posix() for page in found) == PAGES


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change.upgrade_step)
def test_each_change_has_its_upgrade_step(change, upgrading):
    assert change.page in PAGES
    assert change.upgrade_step in upgrading
