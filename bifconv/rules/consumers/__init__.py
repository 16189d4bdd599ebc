"""What each loader would do with a file."""

from typing import Final, Literal

from bifconv.errors import UsageError
from bifconv.text import fold

Consumer = Literal["amd-runtime", "multi2sim"]
AMD_RUNTIME: Final = "amd-runtime"
MULTI2SIM: Final = "multi2sim"
CONSUMERS: tuple[Consumer, ...] = (AMD_RUNTIME, MULTI2SIM)


def parse_consumer(name: str) -> Consumer:
    """The consumer that a person means."""
    for consumer in CONSUMERS:
        if fold(name) == fold(consumer):
            return consumer
    raise UsageError(f"unknown consumer {name!r}; choose one of {', '.join(CONSUMERS)}")
