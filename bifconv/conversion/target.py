"""What a conversion is for: a version, a chip, a consumer, or several of these."""

from collections.abc import Iterable
from typing import NamedTuple

from bifconv.errors import UsageError
from bifconv.formats.bif.layouts import is_3x, parse_version
from bifconv.model import chips
from bifconv.model.chips import Chip
from bifconv.rules.consumers import AMD_RUNTIME, MULTI2SIM, multi2sim, parse_consumer
from bifconv.rules.consumers.drivers import Driver, parse_driver
from bifconv.text import listed, split_commas


class Target(NamedTuple):
    """What is None stays as the source has it."""

    version: str | None = None
    chip: Chip | None = None
    consumer: str | None = None
    driver: Driver | None = None
    kernels: tuple[str, ...] = ()
    """The kernels to keep; none means all."""
    runtime_aliases: bool = True


def parse_target(
    to: str | None = None,
    *,
    chip: str | None = None,
    consumer: str | None = None,
    driver: str | float | None = None,
    kernels: str | Iterable[str] | None = None,
    runtime_aliases: bool = True,
) -> Target:
    """A target as a person types it. Parts of it that contradict each other are an error."""
    if consumer is None and driver is not None:
        consumer = AMD_RUNTIME
    target = Target(
        None if to is None else parse_version(to),
        None if chip is None else _one_chip(chip),
        None if consumer is None else parse_consumer(consumer),
        None if driver is None else parse_driver(driver),
        parse_kernels(kernels),
        runtime_aliases,
    )
    if not (target.version or target.chip or target.consumer or target.kernels):
        raise UsageError("nothing to convert to: give --to, --for or --chip")
    if target.consumer == MULTI2SIM:
        _require_fit_for_simulator(target)
    return target


def parse_kernels(kernels: str | Iterable[str] | None) -> tuple[str, ...]:
    """The names in a list such as `a, b`, or in several. None means every kernel."""
    typed = [kernels] if isinstance(kernels, str) else list(kernels or ())
    names = tuple(name.strip() for name in split_commas(typed))
    if typed and not names:
        raise UsageError("--kernel needs a kernel's name")
    return names


def _require_fit_for_simulator(target: Target) -> None:
    if target.driver:
        raise UsageError("--driver is for AMD's runtime, and not for Multi2Sim")
    if target.version and is_3x(target.version):
        raise UsageError(f"Multi2Sim takes only BIF 2.x, not {target.version}")
    if target.chip and target.chip.name not in multi2sim.CHIPS:
        simulated = listed(multi2sim.CHIPS)
        raise UsageError(f"Multi2Sim simulates {simulated}, and not {target.chip.name}")


def _one_chip(name: str) -> Chip:
    first, *others = found = chips.find_chips(name)
    if others:
        raise UsageError(f"{name} is several chips; name one of {listed(c.name for c in found)}")
    return first
