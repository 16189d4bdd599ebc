"""One file's rows, made in a worker."""

from hashlib import sha256
from typing import Any

from bifconv import rules
from bifconv.analysis import contents
from bifconv.analysis.info import driver_of
from bifconv.carving import carve
from bifconv.carving.results import Found, Obstacle
from bifconv.catalogue.records import BinaryRows, Job, Location, Reading
from bifconv.errors import BifError, Context, FileError
from bifconv.model import Binary, Kernel
from bifconv.text import storable, summarise

_LARGEST_INTEGER = (1 << 63) - 1


def read(job: Job) -> Reading:
    """Carve a file, and decode and check each binary in it."""
    locations, binaries, problems = [], {}, []
    obstacles: list[Obstacle] = []
    try:
        with Context(job.path):
            for found in carve(job.path, on_obstacle=obstacles.append):
                try:
                    if found.sha256 not in binaries:
                        binaries[found.sha256] = _binary(found.sha256, found.binary)
                        problems += _faults(found)
                except BifError as error:
                    obstacles.append(Obstacle(found.within, found.offset, error))
                    continue
                within = storable(" / ".join(found.within)) or None
                locations.append(
                    Location(found.sha256, within, found.offset, storable(found.section))
                )
    except BifError as error:
        problems.insert(0, error.reason)
        # The next scan tries again, whether or not the file has changed.
        job = job._replace(signature=None) if isinstance(error, FileError) else job
    problems += [str(obstacle) for obstacle in obstacles if not obstacle.is_fragment]
    return Reading(job, locations, binaries, storable(summarise(problems)))


def _faults(found: Found) -> list[str]:
    errors = [f for f in rules.findings(found.binary) if f.severity == "error"]
    return [str(Obstacle(found.within, found.offset, BifError(str(error)))) for error in errors]


def _binary(digest: str, binary: Binary) -> BinaryRows:
    sizes, stamp = contents.sizes(binary), binary.stamp
    row = (
        *(
            digest,
            len(binary.to_bytes()),
            binary.format,
            binary.version,
            binary.family,
            binary.bits,
        ),
        *(binary.chip, binary.target),
        *map(storable, (driver_of(stamp), stamp, binary.compile_options, binary.link_options)),
        *(sizes.get(kind, 0) for kind in ("source", "ir", "il", "code")),
    )
    return BinaryRows(row, [(_kernel(kernel), _arguments(kernel)) for kernel in binary.kernels])


def _kernel(kernel: Kernel) -> tuple[Any, ...]:
    code, arguments, group = kernel.code, kernel.args, kernel.required_group_size
    return (
        storable(kernel.name),
        kernel.target,
        *(
            n if n is None or abs(n) <= _LARGEST_INTEGER else None
            for n in (kernel.vgprs, kernel.sgprs, kernel.lds, kernel.scratch)
        ),
        group and ",".join(map(str, group)),
        None if arguments is None else len(arguments),
        None if code is None else len(code),
        None if code is None else sha256(code).hexdigest(),
    )


def _arguments(kernel: Kernel) -> list[tuple[Any, ...]]:
    return [(*map(storable, a[:5]), " ".join(a.qualifiers)) for a in kernel.args or ()]
