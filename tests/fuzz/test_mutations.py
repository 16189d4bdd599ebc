"""The fuzz targets on seeded mutations, quickly enough for every run."""

import copy
import random

import pytest
import yaml

from tests.fuzz import targets
from tests.support import real

WORDS = [
    b"\0",
    b"\1",
    b"\2",
    b"\x08",
    b"\xff",
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\xff\xff\xff\x7f",
    b"\x40\0",
]


def mutated(rng, seed):
    data = bytearray(seed)
    for _ in range(rng.choice([1, 1, 2, 4])):
        # Tables are at the two ends.
        at = rng.choice(
            [rng.randrange(len(data)), rng.randrange(700), -1 - rng.randrange(700)]
        ) % len(data)
        word = rng.choice([*WORDS, rng.randbytes(1), bytes([data[at] ^ 1 << rng.randrange(8)])])
        data[at : at + len(word)] = word
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.05 else data)


@pytest.mark.parametrize("name", targets.TARGETS)
def test_mutated_fixtures(name):
    check, seeds = targets.TARGETS[name]
    rng, originals = random.Random(name), seeds()
    for _ in range(400):
        check(mutated(rng, rng.choice(originals)))


@pytest.mark.parametrize("check", [targets.inspect, targets.rewrite, targets.dump, targets.carve])
def test_mutated_real_files(check):
    rng = random.Random(1)
    originals = [
        path.read_bytes() for path in sorted(real().glob("*/*")) if path.stat().st_size < 30_000
    ]
    for _ in range(300):
        check(mutated(rng, rng.choice(originals)))


ODD_VALUES = [
    None,
    "",
    "x",
    "0",
    -1,
    0,
    3,
    0xFFFF,
    1 << 32,
    1 << 70,
    True,
    2.5,
    [],
    {},
    ["x"],
    [[]],
    {"x": 1},
    "a\0",
    "\ud800",
    {"hex": "ff"},
]


def slots(node):
    for key in (
        node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    ):
        yield node, key
        yield from slots(node[key])


def with_odd_values(rng, specs):
    """A valid description with a value replaced by an odd one, or by one from elsewhere."""
    spec = copy.deepcopy(rng.choice(specs))
    for _ in range(rng.choice([1, 2])):
        node, key = rng.choice(list(slots(spec)))
        donor, name = rng.choice(list(slots(rng.choice(specs))))
        if isinstance(node, dict) and isinstance(name, str) and rng.random() < 0.5:
            node[name] = copy.deepcopy(donor[name])
        else:
            node[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return spec


def test_descriptions_with_odd_values():
    rng, specs = (
        random.Random(1),
        [yaml.safe_load(text) for text in targets.TARGETS["description"][1]()],
    )
    for _ in range(1500):
        targets.description(with_odd_values(rng, specs))
