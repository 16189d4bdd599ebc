"""`dump`: a description that builds back to the same bytes, decoded as far as that allows."""

from contextlib import suppress

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import soundness
from bifconv.descriptions.dump import forms
from bifconv.descriptions.dump.forms.amdil import describe_bare_image
from bifconv.descriptions.dump.keys import FlowList, Keys, present
from bifconv.descriptions.dump.yaml_writer import Writer
from bifconv.errors import BifError, Context, LimitError, RefusedError
from bifconv.formats import loading
from bifconv.formats.bif.file import Bif
from bifconv.formats.cal import CalFile
from bifconv.formats.loading import Source
from bifconv.model import Binary

EXAMINED_CODE_BYTES = 64 * 1024
"""To decode more code than this would take many times as long as all the rest of a dump."""


def dump(binary: Source) -> str:
    """A YAML description of a BIF or a CAL image. `build` gives the very same bytes from it."""
    return Writer().write(describe(binary))


def dump_with_files(binary: Source, folder: str) -> tuple[str, dict[str, bytes]]:
    """`dump`, with payloads over 1 KiB apart, each by its path from the description's folder."""
    writer = Writer(folder)
    return writer.write(describe(binary)), writer.files


def describe(source: Source) -> Keys:
    """The description as plain data. It has been built, and gave the same bytes."""
    binary = loading.load(source)
    with Context(binary.path):
        if not isinstance(binary, Bif | CalFile):
            raise RefusedError(f"not a BIF or a CAL image: its format is {binary.format}")
        if len(binary.to_bytes()) > limits.BUILT_BYTES:
            raise LimitError(
                f"it is past the limit of {limits.BUILT_BYTES:,} bytes on a description"
            )
        keys = _describe_bif(binary) if isinstance(binary, Bif) else describe_bare_image(binary)
        return {"description_version": schema.DESCRIPTION_VERSION} | _faults(binary) | keys


def _faults(binary: Binary) -> Keys:
    """The keys with which `build` takes the file as it is."""
    is_small = sum(len(kernel.code or b"") for kernel in binary.kernels) <= EXAMINED_CODE_BYTES
    found = soundness.findings_of(binary, code=is_small)
    codes = {finding.code for finding in found if soundness.must_be_named(finding)}
    keys = present(findings=FlowList(sorted(codes)))
    if not is_small:
        keys["unexamined_code"] = soundness.code_digest(binary)
    return keys


def _describe_bif(bif: Bif) -> Keys:
    form = forms.DUMPS[bif.family, bif.version]
    # Should the parts fail to add up, the file can still be given with less of it decoded.
    for find_parts, open_shared in ((True, True), (True, False), (False, False)):
        with suppress(BifError):
            return form(bif, find_parts=find_parts, open_shared=open_shared).describe()
    raise RefusedError("no description builds back to the same bytes")
