"""What must hold for any bytes at all: a right answer or a BifError, and nothing else."""

import gzip
import io
import json
import tarfile
import zipfile
from contextlib import suppress

import bifconv
from bifconv import BifError
from bifconv.payloads import binary_metadata, cal_image, compiler_record, text_metadata
from bifconv.payloads.cpu_image import CpuImage
from tests.fuzz import carving_targets, decoder_targets
from tests.support import fixture_set

ENDS = bytes.fromhex("000081bf") * 80


def loaded(data):
    with suppress(BifError):
        binary = bifconv.load(data)
        assert binary.to_bytes() == data
        return binary


def inspect(data):
    """Once a file has loaded, describing it cannot fail."""
    if binary := loaded(data):
        json.dumps(bifconv.info(binary, verbose=True))
        for options in ({}, {"consumer": "multi2sim"}, {"debug_il": True}, {"device": "gfx906"}):
            json.dumps(bifconv.check(binary, **options).to_dict(None))
        json.dumps(
            bifconv.diff(binary, bifconv.load(fixture_set()["oddities/everything.bin"].data))
        )
        [kernel.signature for kernel in binary.kernels]
        with suppress(BifError):
            names = [piece.name.lower() for piece in bifconv.extract(binary)]
            assert len(names) == len(set(names))


def rewrite(data):
    """Whatever is written loads again, with the same kernels and code."""
    if not (binary := loaded(data)):
        return
    code = {kernel.name: kernel.code for kernel in binary.kernels}
    for version in ("2.0", "3.0", "3.1"):
        with suppress(BifError):
            result = bifconv.convert(binary, version).binary
            assert (new := loaded(result.to_bytes()))
            assert version in new.versions
            assert {kernel.name: kernel.code for kernel in new.kernels} == code
    edits = [lambda: bifconv.strip(binary, "source,ir,il,comment,debug", allow_loss=True).binary]
    for name in list(code)[:1]:
        edits.append(lambda name=name: bifconv.remove_kernel(binary, name))
        edits.append(
            lambda name=name: bifconv.replace_kernel(binary, name, code=ENDS, il="il_cs_2_0")
        )
        edits.append(lambda name=name: bifconv.replace_kernel(binary, name, rename="x", lds=64))
    for edit in edits:
        with suppress(BifError):
            assert loaded(edit().to_bytes())


def dump(data):
    if isinstance(binary := loaded(data), bifconv.Bif):
        assert bifconv.build(bifconv.dump(binary)).to_bytes() == data


def cal(data):
    with suppress(BifError):
        image = cal_image.validate(data)
        replaced = cal_image.replace_code(data, None, b"new code")
        assert len(replaced) == len(data) + 8 - len(image.own(None).code)
    inspect(data)


def metadata(data):
    with suppress(BifError):
        text_metadata.derive_header([block := text_metadata.decode(data)])
        block.entries()
    text_metadata.blocks_in(data)
    with suppress(BifError):
        record = binary_metadata.decode(data)
        assert (
            binary_metadata.decode(binary_metadata.encode(record)).interface() == record.interface()
        )
    with suppress(BifError):
        compiler_record.decode(data)


def cpu(data):
    with suppress(BifError):
        image = CpuImage(data)
        image.code("add")
        image.metadata("add")


def carve(data):
    for found in bifconv.carve(data, on_obstacle=str):
        assert found.within or data[found.offset : found.offset + found.size] == found.data


def description(data):
    with suppress(BifError):
        bifconv.build(data)


def _files(*suffixes):
    return [fixture.data for name, fixture in fixture_set().items() if name.endswith(suffixes)]


def _parts(*names):
    binaries = filter(None, map(loaded, _files(".bin")))
    return sorted(
        {data for binary in binaries for part, _, data in binary.parts() if part in names and data}
    )


def _wrappers():
    small = fixture_set()["oddities/object.bin"].data
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("k"), small, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("k" * 120)
        member.size = len(small)
        archive.addfile(member, io.BytesIO(small))
    wrapped = [
        zipped.getvalue(),
        tarred.getvalue()[:3072],
        gzip.compress(small, mtime=0),
        ", ".join(map(hex, small)).encode(),
    ]
    return [
        head + data
        for data in wrapped + _files("cpu-3.0-32.bin", "zstd.bundle")
        for head in (b"", b"MZ\0")
    ]


def _descriptions():
    dumps = [
        bifconv.dump(bifconv.load(data))
        for data in _files("headers.bin", "parts.bin", "sizes.bin", "assembler.bin")
    ]
    return [
        text.encode()
        for text in (*(fixture.description for fixture in fixture_set().values()), *dumps)
    ]


TARGETS = {
    "bif": (inspect, lambda: _files(".bin")),
    "rewrite": (rewrite, lambda: _files(".bin")),
    "dump": (dump, lambda: _files(".bin")),
    "cal": (cal, lambda: _parts("image")),
    "metadata": (metadata, lambda: _parts("metadata", "il")),
    "cpu": (cpu, lambda: _parts("cpu_image")),
    "code-object": (inspect, lambda: _files(".hsaco") + _parts("code_object")),
    "bundle": (inspect, lambda: _files(".bundle")),
    "carve": (carve, _wrappers),
    **carving_targets.TARGETS,
    **decoder_targets.TARGETS,
    "description": (description, _descriptions),
}
"""Each target's check, and its seeds from the fixture set."""
