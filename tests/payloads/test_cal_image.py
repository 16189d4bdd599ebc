import struct

import pytest

import bifconv
from bifconv.elf.notes import Note, write_notes
from bifconv.model import chips
from bifconv.payloads import cal_image
from bifconv.payloads.cal_image import CalImage, Encoding
from tests.support import real, real_bifs

VGPRS, SGPRS = 0x80001041, 0x80001042
TAHITI = 26


def image_with(vgprs=3, machine=TAHITI, owner=b"ATI CAL\0"):
    """An image with IL first and machine code second."""
    info = Note(owner, 1, struct.pack("<4I", VGPRS, vgprs, SGPRS, 9))
    notes = write_notes([Note(owner, 2, b"odd"), info, Note(owner, 3, b"")], 1)
    il = Encoding(25, b"", cal_image.IL_START)
    return cal_image.encode(CalImage((il, Encoding(machine, notes, b"code"))))


@pytest.mark.parametrize("owner", [b"", b"AMD\0", b"ATI CAL\0", b"A LONGER OWNER\0"])
def test_program_info_is_found_whatever_the_owner(owner):
    encoding = cal_image.validate(image_with(owner=owner)).encodings[1]
    assert [note.owner for note in encoding.notes()] == [owner] * 3
    assert encoding.program_info() == {VGPRS: 3, SGPRS: 9}


@pytest.mark.parametrize("chip", [None, chips.BY_INNER[TAHITI]])
def test_program_info_is_set_in_place(chip):
    changed = cal_image.set_program_info(image_with() + b"tail", chip, {"vgprs": 70})
    assert changed == image_with(vgprs=70) + b"tail"


@pytest.mark.parametrize(
    ("values", "message"),
    [({"lds": 4}, "has no lds"), ({"what": 4}, "has no what"), ({"vgprs": -1}, "not fit in vgprs")],
)
def test_what_program_info_cannot_hold_is_refused(values, message):
    with pytest.raises(bifconv.RefusedError, match=message):
        cal_image.set_program_info(image_with(), None, values)


def test_the_machine_is_set_in_place():
    assert cal_image.set_machine(image_with(), TAHITI, 27) == image_with(machine=27)
    with pytest.raises(bifconv.RefusedError, match="no encoding for machine 9"):
        cal_image.set_machine(image_with(), 9, 27)


def test_an_outline_has_all_but_the_code():
    data = cal_image.replace_code(image_with(), None, b"codeMORE")
    outline = cal_image.outline(memoryview(data))
    assert outline == cal_image.decode(image_with())
    assert [encoding.is_il for encoding in outline.encodings] == [True, False]
    assert cal_image.decode(memoryview(data)).encodings[1].code == b"codeMORE"


@real_bifs("amdil")
def test_real_images_change_in_one_byte(expected):
    binary = bifconv.load(real(expected["file"]))
    for kernel in binary.kernels:
        image = kernel.parts.get("image")
        own = image and cal_image.decode(image).own(binary.gpu)
        if not own:
            continue
        name, value = next(iter(i for i in own.named_program_info().items() if "gprs" in i[0]))
        changed = cal_image.set_program_info(image, binary.gpu, {name: value ^ 1})
        assert cal_image.decode(changed).own(binary.gpu).named_program_info()[name] == value ^ 1
        moved = cal_image.set_machine(image, own.machine, 99)
        for result in (changed, moved):
            assert sum(a != b for a, b in zip(image, result, strict=True)) == 1
