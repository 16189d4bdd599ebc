"""A stored description builds the same bytes in every release."""

import re
from hashlib import sha256
from pathlib import Path

import pytest

import bifconv

TEXT = Path(__file__).with_name("stored.yaml").read_text()
STORED = re.findall(r"(?ms)^--- # (\S+) (\w+)\n(.*?)(?=^---|\Z)", TEXT)


@pytest.mark.parametrize(("name", "digest", "text"), STORED, ids=[name for name, *_ in STORED])
def test_it_builds_the_same_bytes(name, digest, text):
    assert sha256(bifconv.build(text).to_bytes()).hexdigest() == digest
    if "description_version: 1\n" in text and name not in ("unsound", "hsail-late-id"):
        unversioned = text.replace("description_version: 1\n", "")
        assert sha256(bifconv.build(unversioned).to_bytes()).hexdigest() == digest
