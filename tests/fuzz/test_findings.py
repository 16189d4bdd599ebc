"""Each input that fuzzing has found to break a target, made small."""

import pytest

from tests.fuzz import targets
from tests.support import make


def image_with(offset, patch):
    data = bytearray(make().kernels[0].parts["image"])
    data[offset : offset + len(patch)] = patch
    return bytes(data)


def bif(*kernels, **keys):
    return make(kernels or ["add"], **keys).to_bytes()


FINDINGS = {
    "a section named by a lone surrogate": (
        targets.description,
        {"version": "2.1", "symbols": [{"name": "s", "section": "\ud800"}]},
    ),
    "a section link too large for decimal": (
        targets.dump,
        bif(overrides={"sections": {".text": {"sh_link": 0x360000}}}),
    ),
    "a CAL image whose .text is NOBITS": (targets.cal, image_with(208 + 2 * 40 + 4, b"\x08")),
    "ISA metadata without an image": (
        targets.rewrite,
        bif(
            "a",
            {"name": "b", "parts": {"image": None, "metadata": None}},
            version="3.0",
            family="hsail",
        ),
    ),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_the_target_now_holds(name):
    check, data = FINDINGS[name]
    check(data)
