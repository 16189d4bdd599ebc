"""Fuzz targets for the three decoders, and for bifconv's own note."""

import struct
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate

import bifconv
from bifconv import BifError
from bifconv.elf.writer import write
from bifconv.formats.bif.editor import BifEditor
from bifconv.isa import amdil, gcn, terascale
from tests.support import CORPUS, ROOT, Outside, make

PROCESSORS = ("gfx600", "gfx700", "gfx801", "gfx803", "gfx810", "gfx900")
GENERATIONS = ("r700", "evergreen", "cayman")


def require_whole(listing, code):
    """Nothing raises, and every byte is in exactly one item."""
    assert [item.offset for item in listing] + [len(code)] == list(
        accumulate((item.size for item in listing), initial=0)
    )
    assert "".join(str(listing).split()).isprintable()
    listing.comparable_lines()
    assert listing.summary().data_bytes <= len(code)
    assert (listing.flow().undecoded or 0) <= len(code)


def machine_code(disassemble, names, data):
    """The first byte chooses the processor."""
    if data:
        require_whole(disassemble(data[1:], names[data[0] % len(names)]), data[1:])


def il(data):
    require_whole(amdil.disassemble(data), data)


def _kernels():
    """The example's kernel, one for each TeraScale generation, and real ones if there are any."""
    binaries = [bifconv.load(ROOT / "examples" / "saxpy.bin")]
    with_il = [{"name": "k", "image": {"il_encoding": "auto"}}]
    binaries += [make(with_il, chip=chip) for chip in ("Cypress", "Cayman")]
    for pattern in ("m2s-kit/*.bin", "m2s-rcsl/*.bin", "decompiler/*.bin") if CORPUS else ():
        binaries += map(bifconv.load, sorted(CORPUS.glob(pattern)))
    return [kernel for binary in binaries for kernel in binary.kernels[:2] if kernel.code]


def _code(start, names):
    codes = [kernel.code[:1024] for kernel in _kernels() if kernel.target.startswith(start)]
    return [bytes([number]) + code for code in codes for number in range(len(names))]


def _streams():
    return [kernel.binary_il[:4096] for kernel in _kernels() if kernel.binary_il]


@cache
def _files_with_notes():
    record = {"size": 272, "vector_hint": "int2", "fields": {"hint_x": 8}}
    old = [{"name": name, "compiler_record": {4: 7}} for name in "ab"]
    new = [{"name": name, "metadata": {"record": record}} for name in "ab"]
    order = {"order": ["image 1", "stamp"]}
    notes = {"extra_notes": [{"type": "options", "data": b"\2\0-g"}]}
    return [
        bifconv.convert(make(old, version="3.0", family="hsail", layout=order), "3.1").binary,
        bifconv.convert(make(new, version="3.1", family="hsail", code_object=notes), "3.0").binary,
    ]


def note(data):
    """Whatever the note says, the kernels keep their code. `data` takes the place of its JSON."""
    record = struct.pack("<III", 8, len(data), 1) + b"bifconv\0" + data + bytes(-len(data) % 4)
    for sound in _files_with_notes():
        editor = BifEditor(sound)
        editor.set_section(".note", record)
        binary = bifconv.load(write(editor.finish()))
        other = {"3.0": "3.1", "3.1": "3.0"}[binary.version]
        with suppress(BifError):
            result = bifconv.convert(binary, other, allow_loss=True).binary
            assert {k.name: k.code for k in result.kernels} == {
                k.name: k.code for k in sound.kernels
            }
        with suppress(BifError):
            bifconv.diff(binary, sound)
        with suppress(BifError):
            bifconv.remove_kernel(binary, "a")


def _notes():
    return [Outside(binary).sections[".note"][20:].rstrip(b"\0") for binary in _files_with_notes()]


TARGETS = {
    "gcn": (partial(machine_code, gcn.disassemble, PROCESSORS), partial(_code, "gfx", PROCESSORS)),
    "terascale": (
        partial(machine_code, terascale.disassemble, GENERATIONS),
        partial(_code, "TeraScale", GENERATIONS),
    ),
    "il": (il, _streams),
    "note": (note, _notes),
}
