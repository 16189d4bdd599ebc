"""AMD's OpenCL drivers, in the periods between which loading changed.

The numbers 1912.5 and 2004.6 are those at which real files change form. The other two changes are
known only by their dates in AMD's source (ROCm/clr), so their numbers are estimates.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from bifconv.errors import UsageError
from bifconv.text import fold


class Driver(NamedTuple):
    """What one driver expects of a file."""

    name: str
    hsail_version: Literal["3.0", "3.1"]
    """The BIF version whose HSAIL code it reads."""
    metadata_form: Literal["3.0", "3.1", "late"]
    """The form of binary metadata that it reads: a key of `binary_metadata.FORMS`."""
    knows_late_ids: bool = False
    """Whether the AMDIL chip ids from 66 up mean to it what the chip table says."""
    needs_llvmir: bool = False
    """Whether it needs `.llvmir` even beside HSAIL code."""
    defaults_to_hsail: bool = False
    """Whether it takes an HSAIL file without the option `-cl-std=CL2.0`."""

    def loads_like(self, other: "Driver") -> bool:
        """Whether the two differ only in name."""
        return self._replace(name=other.name) == other


class Period(NamedTuple):
    """Drivers that load alike, from one release up to the next period."""

    number: tuple[int, int]
    catalyst: tuple[int, int]
    driver: Driver


PERIODS = (
    Period((0, 0), (0, 0), Driver("2014", "3.0", "3.0", needs_llvmir=True)),
    Period((1702, 0), (15, 1), Driver("1702", "3.0", "3.0")),
    Period((1912, 5), (15, 11), Driver("1912.5", "3.1", "3.1")),
    Period((2004, 6), (16, 3), Driver("2004.6", "3.1", "late", defaults_to_hsail=True)),
    Period(
        (2236, 0),
        (16, 12),
        Driver("2236", "3.1", "late", knows_late_ids=True, defaults_to_hsail=True),
    ),
)
DRIVERS = tuple(period.driver for period in PERIODS)
"""The first driver of each period, oldest first."""
LAST = DRIVERS[-1]._replace(name="last")

_NUMBER = re.compile(r"(?:driver|v)?([1-9]\d{2,3})(?:[.,](\d{1,3}))?(?:\(.*\))?", re.ASCII)
_RELEASE = re.compile(
    r"(?:catalyst|crimson|adrenalin)?([89]|[12]\d)[.,](0?[1-9]|1[0-2])(?:\.\d+)?", re.ASCII
)
_ANY_MINOR = 999


def parse_driver(text: str | float | Driver | None) -> Driver:
    """The driver that a person means by `1912.5`, `1912` or `Catalyst 15.11`. None is the last."""
    if isinstance(text, Driver):
        return text
    typed = fold(str(text)).removeprefix("amd")
    if text is None or typed in ("last", "latest"):
        return LAST
    if number := _NUMBER.fullmatch(typed):
        major, minor = number.groups()
        wanted = int(major), int(minor or _ANY_MINOR)
        started = [period for period in PERIODS if period.number <= wanted]
        return started[-1].driver._replace(name=f"{major}.{minor}" if minor else major)
    # As a float, release 16.10 could not be told from 16.1.
    if isinstance(text, str) and (release := _RELEASE.fullmatch(typed)):
        year, month = map(int, release.groups())
        started = [period for period in PERIODS if period.catalyst <= (year, month)]
        return started[-1].driver._replace(name=f"Catalyst {year}.{month}")
    raise UsageError(
        f"unknown driver {str(text)!r}; write its number, such as 1912.5, "
        "or its release, such as 'Catalyst 15.11'"
    )


def describe(drivers: Iterable[Driver]) -> str:
    """Some of `DRIVERS` in words, such as `drivers from 1912.5 and before 2004.6`."""
    chosen = set(drivers)
    spans = []
    for is_chosen, run in groupby(range(len(DRIVERS)), lambda index: DRIVERS[index] in chosen):
        if not is_chosen:
            continue
        indexes = list(run)
        first, following = indexes[0], indexes[-1] + 1
        if following == len(DRIVERS):
            spans.append(f"from {DRIVERS[first].name} on")
        elif first == 0:
            spans.append(f"before {DRIVERS[following].name}")
        else:
            spans.append(f"from {DRIVERS[first].name} and before {DRIVERS[following].name}")
    return "drivers " + ", or ".join(spans)
