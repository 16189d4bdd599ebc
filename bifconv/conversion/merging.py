"""One BIF from the kernels of several, or from some kernels of one."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, cast

from bifconv.conversion import selection, versions
from bifconv.conversion.joining import Joiner
from bifconv.conversion.target import Target
from bifconv.errors import Context, RefusedError, UsageError
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.loading import Source, is_source, load_bif
from bifconv.model import Kernel
from bifconv.payloads import binary_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.rules.consumers.drivers import DRIVERS, Driver
from bifconv.rules.revision import Result, Revision
from bifconv.text import counted, listed, split_commas

_LANGUAGE = re.compile(r"-cl-std=CL2\.\d")


class _Share(NamedTuple):
    """A file, and the kernels that it gives."""

    bif: Bif
    names: list[str]

    @property
    def label(self) -> str:
        return self.bif.path or f"the file with {self.names[0]}"

    def kernels(self) -> list[Kernel]:
        wanted = set(self.names)
        return [kernel for kernel in self.bif.kernels if kernel.name in wanted]


def merge(
    binaries: Source | Iterable[Source],
    kernels: str | Iterable[str] | None = None,
    *,
    allow_loss: bool = False,
) -> Result:
    """One BIF of the named `kernels`, or of all, from files for one chip, family and bitness.

    With one file, it splits. The result has the version and the options of the first file that
    gives a kernel. Whole-program source and IR no longer describe it, so they are left out.
    """
    sources = [binaries] if is_source(binaries) else cast(Iterable[Source], binaries)
    files = [load_bif(source) for source in sources]
    if not files:
        raise UsageError("nothing to merge: give at least one file")
    _require_alike(files)
    first, *others = shares = _shares(files, [name.strip() for name in split_commas(kernels or ())])
    # A code object's data cannot move to another, so the file that has some takes the others in.
    base = next((share for share in shares if _has_relocations(share.bif)), first)
    with Context(base.bif.path):
        revision = Revision(base.bif)
        revision.apply(partial(selection.keep_only, names=base.names))
        if others:
            selection.require_independent(base.bif, base.kernels())
            donors = [_as_donor(revision, share) for share in shares if share is not base]
            revision.apply(selection.leave_out_program, partial(_join, donors=donors))
        return revision.finish(allow_loss=allow_loss)


def _require_alike(files: list[Bif]) -> None:
    def traits(bif: Bif) -> str:
        return (
            f"{bif.bits}-bit {bif.family.upper()} for {bif.chip or bif.target or 'no known chip'}"
        )

    first, *others = files
    for other in others:
        if traits(other) != traits(first):
            raise RefusedError(
                f"it is {traits(other)}, and {first.path or 'the first file'} is {traits(first)}",
                other.path,
            )


def _shares(files: list[Bif], named: list[str]) -> list[_Share]:
    wanted = set(named)
    givers: dict[str, _Share] = {}
    shares = []
    for bif in files:
        names = [name for name in bif.form.kernel_names() if not wanted or name in wanted]
        if not names and not wanted:
            raise RefusedError("it has no kernel to give; its IR cannot be merged", bif.path)
        share = _Share(bif, names)
        for name in names:
            if name in givers:
                raise RefusedError(
                    f"kernel {name} is also in {givers[name].label}; "
                    "`bifconv replace --rename` gives one of them another name",
                    bif.path,
                )
            givers[name] = share
        if names:
            shares.append(share)
    if absent := wanted - givers.keys():
        present = listed(name for bif in files for name in bif.form.kernel_names()) or "none"
        raise UsageError(
            f"no kernel is called {listed(sorted(absent))}; the kernels are: {present}"
        )
    return shares


def _has_relocations(bif: Bif) -> bool:
    return bool(bif.code_object and bif.code_object.relocations)


def _as_donor(revision: Revision, share: _Share) -> _Share:
    """A share whose file has the version, and the form of metadata, of the file that takes it."""
    base = revision.source
    with Context(share.bif.path):
        selection.require_independent(share.bif, share.kernels())
        _compare_options(revision, share)
        revision.add_donor(share.bif)
        converted = Revision(share.bif)
        converted.apply(partial(selection.keep_only, names=share.names))
        # Only the kernels are taken, so the file type of 2.1 need not survive in 2.0.
        version = "2.1" if base.version == "2.0" else base.version
        versions.change(converted, Target(version, driver=_driver_of(base)))
    revision.losses += converted.losses
    if left_out := dict.fromkeys(part for part, _ in selection.whole_program_parts(share.bif)):
        revision.changes.append(f"left out of {share.label}: {listed(left_out)}")
    return share._replace(bif=converted.current.named(share.bif.path))


def _compare_options(revision: Revision, share: _Share) -> None:
    ours, theirs = revision.source.compile_options or "", share.bif.compile_options or ""
    if _LANGUAGE.search(theirs) and not _LANGUAGE.search(ours):
        raise RefusedError(
            "its options choose OpenCL 2, by which the runtime picks its loader, and those of "
            f"{revision.source.path or 'the first file'} do not; name this file first"
        )
    if ours != theirs and theirs.strip():
        revision.changes.append(f"left out the compile options of {share.label}")


def _driver_of(bif: Bif) -> Driver | None:
    """A driver that reads the form of binary metadata which a file has."""
    for kernel in bif.kernels:
        record = kernel.records.get("metadata")
        if not isinstance(record, BinaryMetadata):
            continue
        for driver in DRIVERS:
            size = binary_metadata.struct_size(record.bits, driver.metadata_form)
            if size == record.header.struct_size and driver.hsail_version == bif.version:
                return driver
        break
    return None


def _join(editor: BifEditor, donors: list[_Share]) -> None:
    joiner = Joiner(editor)
    for donor in donors:
        with Context(donor.bif.path):
            joiner.add(donor.bif, donor.kernels())
        editor.changes.append(f"added {counted(len(donor.names), 'kernel')} from {donor.label}")
    joiner.finish()
