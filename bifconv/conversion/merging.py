"""One BIF from the kernels of several, or from some kernels of one."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, cast

from bifconv.conversion import leftovers, selection, versions
from bifconv.conversion.joining import Joiner
from bifconv.conversion.target import Target, parse_kernels
from bifconv.errors import Context, RefusedError, UsageError
from bifconv.formats.bif import carried
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.formats.loading import Source, is_source, load_bif
from bifconv.payloads import binary_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.rules.consumers.drivers import DRIVERS, Driver
from bifconv.rules.consumers.opencl import OPENCL_2
from bifconv.rules.revision import Result, Revision
from bifconv.text import counted, decode, listed

_ANY_LANGUAGE = re.compile(rb"-cl-std=\S+ ?")
_ADDRESSES_64 = b";memory:64bitABI"
_PARTS_OF_KERNELS = ("function_metadata", "constants", "code_object")
"""What goes along with a kernel, though the kernel does not own it."""


class _Share(NamedTuple):
    """A file that is cut down to the kernels that it gives."""

    revision: Revision
    label: str

    @property
    def bif(self) -> Bif:
        return self.revision.current


def merge(
    binaries: Source | Iterable[Source],
    kernels: str | Iterable[str] | None = None,
    *,
    allow_loss: bool = False,
) -> Result:
    """One BIF of the named `kernels`, or of all, from files for one chip, family and bitness.

    With one file, it splits. The result has the version and the options of the first file that
    gives a kernel or, if some code uses the data of its code object, of the first such file.
    Whole-program source and IR no longer describe it, so they are left out.
    """
    wanted = set(parse_kernels(kernels))
    sources = [binaries] if is_source(binaries) else cast(Iterable[Source], binaries)
    files = [load_bif(source) for source in sources]
    if not files:
        raise UsageError("nothing to merge: give at least one file")
    _require_alike(files)
    shares = list(_shares(files, wanted))
    # A code object's data cannot move to another, so the file that uses some takes the others in.
    base = next((share for share in shares if selection.uses_inner_data(share.bif)), shares[0])
    revision = base.revision
    with Context(revision.source.path):
        if len(shares) > 1:
            _take_in(base, [share for share in shares if share is not base])
        if revision.current is not revision.source:
            selection.complete_program(revision)
        return revision.finish(allow_loss=allow_loss)


def _require_alike(files: list[Bif]) -> None:
    first, *others = files
    expected = _traits(first)
    for other in others:
        if _traits(other) != expected:
            raise RefusedError(
                f"it is {_traits(other)}, and {first.path or 'the first file'} is {expected}",
                other.path,
            )


def _traits(bif: Bif) -> str:
    """What all the kernels of a program must have in common."""
    traits = f"{bif.bits}-bit {bif.family.upper()} for {bif.chip or bif.target or 'no known chip'}"
    if bif.bits == 32:
        metadata = bif.form.parts.by_owner("metadata").values()
        if any(_ADDRESSES_64 in data for data in metadata):
            return f"{traits} with 64-bit addresses"
    return traits


def _shares(files: list[Bif], wanted: set[str]) -> Iterator[_Share]:
    """Each file that gives a kernel."""
    present = [name for bif in files for name in bif.form.kernel_names()]
    with Context(files[0].path if len(files) == 1 else None):
        selection.require_present(wanted, present)
    givers: dict[str, str] = {}
    for number, bif in enumerate(files, start=1):
        label = bif.path or f"file {number}"
        names = [name for name in bif.form.kernel_names() if not wanted or name in wanted]
        if wanted and not names:
            continue
        with Context(bif.path):
            if not names:
                raise RefusedError("it has no kernel to give; its IR cannot be merged")
            for name in names:
                if name in givers:
                    raise RefusedError(
                        f"kernel {name} is also in {givers[name]}; "
                        "`bifconv replace --rename` gives one of them another name"
                    )
                givers[name] = label
            revision = Revision(bif)
            selection.keep_only(revision, names)
        yield _Share(revision, label)


def _take_in(base: _Share, donors: list[_Share]) -> None:
    revision = base.revision
    selection.require_separable(revision.source)
    if revision.current is revision.source:
        revision.apply(leftovers.empty_inner_debug_sections)
        revision.apply(leftovers.leave_out_program)
    revision.changes = _labelled(base, revision.changes)
    driver = _driver_of(base.bif)
    for donor in donors:
        source = donor.revision.source
        with Context(source.path):
            selection.require_separable(source)
            revision.add_donor(source)
            revision.changes += _labelled(donor, _fit(donor, base.bif, driver))
        revision.losses += dict.fromkeys(donor.revision.losses)
    revision.apply(
        partial(_join, base=base, donors=donors), partial(_choose_opencl_2, donors=donors)
    )


def _labelled(share: _Share, changes: list[str]) -> list[str]:
    return [f"{share.label}: {change}" for change in changes]


def _choose_opencl_2(editor: BifEditor, donors: list[_Share]) -> None:
    """Older drivers choose their HSAIL loader by this option, so one donor's need is enough."""
    ours = editor.part("compile_options") or b""
    if editor.source.family != "hsail" or OPENCL_2.search(ours):
        return
    for donor in donors:
        if option := OPENCL_2.search(donor.bif.part("compile_options") or b""):
            others = _ANY_LANGUAGE.sub(b"", ours).strip()
            editor.set_part("compile_options", "", (option[0] + b" " + others).strip())
            editor.changes.append(f"the options now have {decode(option[0])}, as {donor.label} has")
            return


def _fit(donor: _Share, base: Bif, driver: Driver | None) -> list[str]:
    """Give a donor the version and the form of metadata of `base`. Returns what to say of it."""
    old = donor.bif
    changes = list(donor.revision.changes)
    if old.family == "amdil":
        # Only the kernels are taken, so the file type and the aliases do not matter.
        version = "2.1" if base.version == "2.0" else base.version
        versions.change(donor.revision, Target(version, runtime_aliases=False))
    else:
        versions.change(donor.revision, Target(base.version, driver=driver))
        donor.revision.losses += _lost_hints(old, donor.bif)
    if base.version not in old.versions:
        changes.append(f"converted from {old.version} to {base.version}")
    if left_out := _left_behind(donor.bif, base):
        changes.append(f"left out {listed(left_out)}")
    return changes


def _lost_hints(old: Bif, new: Bif) -> Iterator[str]:
    """A conversion keeps hints in bifconv's note, but the note of a donor is not taken."""
    if old.version == new.version:
        return
    # Imported here: these need pydantic, which is slow to import.
    from bifconv.conversion.hsail_metadata import lost_hints
    from bifconv.formats.bif.carried_facts import MetadataFacts

    converted = new.form.parts.by_owner("metadata")
    for name, data in old.form.parts.by_owner("metadata").items():
        if data:
            before = MetadataFacts.of(binary_metadata.decode(data))
            after = MetadataFacts.of(binary_metadata.decode(converted[name]))
            yield from lost_hints(before, after, name)


def _left_behind(donor: Bif, base: Bif) -> list[str]:
    """What a donor has that does not go along with its kernels, and that `base` has not too."""
    kernels, parts = set(donor.form.kernel_names()), donor.form.parts
    found = []
    for part, owner in parts:
        is_taken = part in _PARTS_OF_KERNELS or (owner in kernels and part in base.layout)
        if is_taken or not parts.has(part, owner):
            continue
        if parts.get(part, owner) != base.form.parts.get(part, owner):
            found.append(part)
    if donor.stamp not in (None, base.stamp):
        found.append("stamp")
    if carried.has_note(donor):
        found.append(f"the note of what {donor.version} has no field for")
    if donor.code_object and not selection.uses_inner_data(donor):
        found += donor.code_object.data_sections
    return [*dict.fromkeys(found), *leftovers.unknown_content(donor)]


def _driver_of(bif: Bif) -> Driver | None:
    """A driver that reads the form of binary metadata which an HSAIL file has."""
    if bif.family != "hsail":
        return None
    record = bif.kernels[0].records.get("metadata")
    if not isinstance(record, BinaryMetadata):
        return None
    for driver in DRIVERS:
        size = binary_metadata.struct_size(record.bits, driver.metadata_form)
        if size == record.header.struct_size and driver.hsail_version == bif.version:
            return driver
    return None


def _join(editor: BifEditor, base: _Share, donors: list[_Share]) -> None:
    joiner = Joiner(editor, base.label)
    for donor in donors:
        with Context(donor.revision.source.path):
            joiner.add(donor.label, donor.bif)
        count = counted(len(donor.bif.kernels), "kernel")
        editor.changes.append(f"added {count} from {donor.label}")
        if selection.uses_inner_data(donor.bif):
            editor.changes.append(f"{donor.label} and {base.label} now share their equal data")
    joiner.finish()
