"""Conversion. Each target is a list of steps, and the rules check what comes out."""

from collections.abc import Iterable

from bifconv.conversion import consumers, versions
from bifconv.conversion.target import Target, parse_target
from bifconv.errors import Context, RefusedError
from bifconv.formats.loading import Source, load_bif
from bifconv.rules.revision import Result, Revision


def convert(
    binary: Source,
    to: str | None = None,
    *,
    chip: str | None = None,
    consumer: str | None = None,
    driver: str | float | None = None,
    kernels: str | Iterable[str] | None = None,
    allow_loss: bool = False,
    runtime_aliases: bool = True,
) -> Result:
    """Convert a BIF for a version, a chip or a consumer. These targets combine.

    `to` is "2.0", "2.1", "3.0" or "3.1". `chip` is another chip of the same GCN generation.
    `consumer` is "multi2sim" or "amd-runtime"; `driver` names one of AMD's, by default the last,
    and implies "amd-runtime". `kernels` keeps only some. AMDIL output in 3.x also has the 2.x names
    that AMD's runtime looks for, unless `runtime_aliases` is false.

    Returns the new `binary`, which has been read back and compared with the old, and the list of
    `changes`. Raises LossError if something would be lost, unless `allow_loss`, and RefusedError
    if the result would be wrong.
    """
    target = parse_target(
        to,
        chip=chip,
        consumer=consumer,
        driver=driver,
        kernels=kernels,
        runtime_aliases=runtime_aliases,
    )
    return convert_to(binary, target, allow_loss)


def convert_to(binary: Source, target: Target, allow_loss: bool) -> Result:
    """`convert`, for a target that is parsed already."""
    source = load_bif(binary)
    with Context(source.path):
        target = consumers.complete(source, target)
        version = target.version or source.version
        revision = Revision(source)
        if target.kernels:
            from bifconv.conversion.selection import split

            split(revision, target.kernels)
        _change_chip_and_version(revision, target)
        revision.apply(*consumers.steps(source, target))
        if version not in revision.current.versions:
            raise RefusedError(f"the result would read back as version {revision.current.version}")
        consumers.require_loadable(revision.current, target)
        return revision.finish(allow_loss=allow_loss, may_stop_loading=not target.runtime_aliases)


def _change_chip_and_version(revision: Revision, target: Target) -> None:
    if target.chip is None:
        versions.change(revision, target)
        return
    from bifconv.conversion.siblings import move

    # Only 3.1 can name every HSAIL chip, so the chip changes while the file is in that version.
    if target.version == "3.1":
        versions.change(revision, target)
        move(revision, target.chip)
    else:
        move(revision, target.chip)
        versions.change(revision, target)
