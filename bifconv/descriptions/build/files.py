"""The bytes of a description of any format."""

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import forms, overrides
from bifconv.descriptions.build.forms import amdil, code_object
from bifconv.descriptions.schema.mistakes import MistakeError, at, reject
from bifconv.formats.bundles import ccob, plain


def build(spec: schema.AnyFile) -> bytes:
    if isinstance(spec, schema.Bif):
        data = forms.builder_for(spec).build()
    elif isinstance(spec, schema.CalFile):
        data = amdil.build_bare_image(spec)
    elif isinstance(spec, schema.CodeObject):
        data = code_object.build(spec)
    else:
        data = _bundle(spec)
    data = overrides.apply(data, spec.overrides)
    if len(data) > limits.BUILT_BYTES:
        raise MistakeError(f"the output would pass the limit of {limits.BUILT_BYTES:,} bytes")
    return data


def has_overrides(spec: schema.AnyFile) -> bool:
    """Whether the file, or a code object in it, is changed after it is finished."""
    files: list[schema.File] = [spec]
    if isinstance(spec, schema.Bundle):
        files += [entry.code_object for entry in spec.entries if entry.code_object]
    return any(file.overrides.model_fields_set for file in files)


def _bundle(spec: schema.Bundle) -> bytes:
    entries = [] if spec.host is None else [(spec.host, b"")]
    size = 0
    for position, entry in enumerate(spec.entries):
        with at("entries", position):
            name, data = _entry(entry)
            size += len(data) + spec.align
            if size > limits.BUILT_BYTES or position >= limits.BUNDLE_ENTRIES - 1:
                raise MistakeError("the output would pass the limit on its size or its entries")
        entries.append((name, data))
    data = plain.write(entries, spec.align)
    if spec.compression is None:
        return data
    return ccob.compress(data, ccob.Compression(spec.compression.version, spec.compression.method))


def _entry(entry: schema.BundleEntry) -> tuple[str, bytes]:
    if entry.code_object is None and entry.id is None:
        raise MistakeError("an entry needs a code_object, or an id and its data")
    data, target = entry.data, None
    if entry.code_object:
        with at("code_object"):
            reject(entry.code_object, "findings", because="here; it is a key of the bundle")
            data, target = build(entry.code_object), entry.code_object.target
    return entry.id or f"hip-amdgcn-amd-amdhsa--{target}", data
