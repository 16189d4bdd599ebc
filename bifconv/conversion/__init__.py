"""The twelve conversions, each a few of these steps."""

from bifconv.conversion import aliases, header, symbols
from bifconv.errors import Context, RefusedError
from bifconv.formats.bif.editor import BifEditor, Result
from bifconv.formats.bif.layouts import is_3x, parse_version
from bifconv.formats.loading import load_bif
from bifconv.model import Binary


def convert(
    binary: Binary, to: str, *, allow_loss: bool = False, runtime_aliases: bool = True
) -> Result:
    """Convert a BIF to version `to`: "2.0", "2.1", "3.0" or "3.1".

    Returns the new `binary`, which has been read back and compared with the old, and the list of
    `changes`. Raises LossError if something would be lost, unless `allow_loss`, and RefusedError
    if the version cannot hold the file at all.

    AMDIL output in 3.x also has the 2.x names that AMD's runtime looks for, unless
    `runtime_aliases` is false.
    """
    version = parse_version(to)
    source = load_bif(binary)
    with Context(source.path):
        if source.family == "hsail" and not is_3x(version):
            raise RefusedError(
                f"HSAIL code has no form in BIF {version}: 2.x has no e_machine for it, "
                "and calls its kernels by another convention"
            )
        revision = BifEditor(source)
        header.retarget(revision, version)
        if is_3x(version) != is_3x(source.version):
            aliases.drop_other_names(revision)
            symbols.relabel(revision, version)
            if not is_3x(version):
                from bifconv.conversion import metadata

                metadata.render_as_text(revision)
        elif version not in source.versions and source.family == "hsail":
            from bifconv.conversion import hsail

            hsail.repack(revision, version)
        if is_3x(version) and source.family == "amdil":
            (aliases.add if runtime_aliases else aliases.remove)(revision)
        result = revision.finish(allow_loss)
        if version not in result.binary.versions:
            raise RefusedError(f"the result would read back as version {result.binary.version}")
        return result
