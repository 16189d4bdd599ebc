"""One file's rows, made in a worker."""

from hashlib import sha256

from bifconv import rules
from bifconv.analysis import contents
from bifconv.carving import carve
from bifconv.carving.results import Found, Obstacle, failure
from bifconv.catalogue.records import (
    ArgumentRow,
    BinaryRow,
    DecodedBinary,
    Job,
    KernelRow,
    LocationRow,
    ObstacleRow,
    Reading,
)
from bifconv.errors import BifError, Context, FileError
from bifconv.model import Argument, Binary, Kernel
from bifconv.text import storable, summarise

_LARGEST_INTEGER = (1 << 63) - 1
_PROBLEM_KINDS = ("damaged", "limit")
_UNOPENED_KINDS = ("unopened", "limit", "foreign")


def read(job: Job) -> Reading:
    """Carve a file, and decode and check each binary in it."""
    binaries: dict[str, DecodedBinary] = {}
    obstacles: list[Obstacle] = []
    problems: list[str] = []
    is_complete = True
    try:
        with Context(job.path):
            for found in carve(job.path, on_obstacle=obstacles.append):
                try:
                    if found.sha256 not in binaries:
                        problems += _errors(found)
                        binaries[found.sha256] = _decode(found.sha256, found.binary)
                except BifError as error:
                    obstacles.append(failure(found.within, found.offset, error, found.format))
                    continue
                location = LocationRow(_joined(found.within), found.offset, storable(found.section))
                binaries[found.sha256].locations.append(location)
    except BifError as error:
        problems.insert(0, error.reason)
        is_complete = not isinstance(error, FileError)
    problems += [str(obstacle) for obstacle in obstacles if obstacle.kind in _PROBLEM_KINDS]
    unopened = [_obstacle(obstacle) for obstacle in obstacles if obstacle.kind in _UNOPENED_KINDS]
    problem = storable(summarise(problems))
    return Reading(job, list(binaries.values()), unopened, problem, is_complete)


def _joined(within: tuple[str, ...]) -> str | None:
    return storable(" / ".join(within)) or None


def _errors(found: Found) -> list[str]:
    return [
        str(Obstacle(found.within, found.offset, BifError(str(finding))))
        for finding in rules.findings(found.binary)
        if finding.severity == "error"
    ]


def _obstacle(obstacle: Obstacle) -> ObstacleRow:
    return ObstacleRow(
        within=_joined(obstacle.within),
        offset=obstacle.offset,
        kind=obstacle.kind,
        what=storable(obstacle.what),
        reason=storable(obstacle.error.reason),
    )


def _decode(digest: str, binary: Binary) -> DecodedBinary:
    row = BinaryRow(
        sha256=digest,
        size=len(binary.to_bytes()),
        format=binary.format,
        version=binary.version,
        family=binary.family,
        bits=binary.bits,
        chip=binary.chip,
        target=storable(binary.target),
        driver=storable(binary.driver),
        stamp=storable(binary.stamp),
        compile_options=storable(binary.compile_options),
        link_options=storable(binary.link_options),
        **{f"{kind}_bytes": size for kind, size in contents.sizes(binary).items()},
    )
    kernels = [
        (_kernel(kernel, binary), [_argument(argument) for argument in kernel.args or ()])
        for kernel in binary.kernels
    ]
    return DecodedBinary(row, kernels, locations=[])


def _kernel(kernel: Kernel, binary: Binary) -> KernelRow:
    code, arguments, group_size = kernel.code, kernel.args, kernel.required_group_size
    return KernelRow(
        name=storable(kernel.name),
        # Only the kernels of a bundle have a target other than their binary's.
        target=storable(kernel.target) if binary.format == "bundle" else None,
        vgprs=_integer(kernel.vgprs),
        sgprs=_integer(kernel.sgprs),
        lds=_integer(kernel.lds),
        scratch=_integer(kernel.scratch),
        required_group_size=",".join(map(str, group_size)) if group_size else None,
        argument_count=None if arguments is None else len(arguments),
        code_size=None if code is None else len(code),
        code_sha256=None if code is None else sha256(code).hexdigest(),
        signature=storable(kernel.signature),
    )


def _integer(number: int | None) -> int | None:
    """A damaged file may claim a number that SQLite cannot hold."""
    if number is None or abs(number) > _LARGEST_INTEGER:
        return None
    return number


def _argument(argument: Argument) -> ArgumentRow:
    return ArgumentRow(
        name=storable(argument.name),
        type=storable(argument.type),
        kind=storable(argument.kind),
        address_space=storable(argument.address_space),
        access=storable(argument.access),
        qualifiers=" ".join(argument.qualifiers),
    )
