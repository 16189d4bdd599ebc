"""convert --chip. The instruction words are those of llvm-mc, and the numbers are literal."""

import io
import struct
from itertools import permutations

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv import RefusedError, UsageError
from tests.support import Outside, essence, make, real, real_bifs

GENERATIONS = (
    ("Tahiti", "Pitcairn", "Capeverde", "Oland", "Hainan"),
    ("Bonaire", "Spectre", "Spooky", "Kalindi", "Hawaii", "Mullins"),
    ("Iceland", "Tonga", "Fiji", "Carrizo", "Ellesmere", "Baffin", "Stoney"),
)
WITH_94_SGPRS = ("Iceland", "Tonga", "Carrizo")
WITH_HSAIL_IDS = (GENERATIONS[1], ("Iceland", "Tonga"))
END = "000081bf"
WRITES_S20, WRITES_S93, WRITES_S100 = "800094be", "8000ddbe", "8000e4be"
WRITES_XNACK_MASK = "8000e8be"
INDEXES_SGPRS = "012a80be"
LOADS_D16_X, LOADS_D16_XY = "000020e000000080", "000024e000000080"
LOADS_IMAGE_D16 = "000300f000000080"
NO_INSTRUCTION = "ffffffff"


def moved(binary, chip, **options):
    return bifconv.convert(binary, chip=chip, **options).binary


def with_code(chip, code, sgprs=16, **keys):
    return make([{"name": "k", "code": code + END, "sgprs": sgprs, "vgprs": 4}], chip=chip, **keys)


def isa_note(bif):
    inner = ELFFile(io.BytesIO(Outside(bif).sections[".text"]))
    notes = inner.get_section_by_name(".note").data()
    return struct.unpack_from("<III", notes, notes.index(b"\3\0\0\0AMD\0") + 12)


def differing_bytes(old, new):
    return sum(a != b for a, b in zip(old, new, strict=True))


@pytest.mark.parametrize("version", ["2.0", "2.1", "3.1"])
@pytest.mark.parametrize("siblings", GENERATIONS, ids=lambda names: names[0])
def test_an_amdil_file_becomes_the_one_built_for_its_sibling(version, siblings):
    def built(chip):
        return with_code(chip, WRITES_S20, 94 if chip in WITH_94_SGPRS else 21, version=version)

    files = {chip: built(chip) for chip in siblings}
    for old, new in permutations(siblings, 2):
        assert moved(files[old], new).to_bytes() == files[new].to_bytes(), (old, new)


@pytest.mark.parametrize(
    ("version", "siblings"),
    [*(("3.0", names) for names in WITH_HSAIL_IDS), *(("3.1", names) for names in GENERATIONS[1:])],
)
def test_an_hsail_file_becomes_the_one_built_for_its_sibling(version, siblings):
    def built(chip):
        keys = {"version": version, "family": "hsail", "compile_options": f"-D__{chip}__=1"}
        return with_code(chip, WRITES_S20, 96 if chip in WITH_94_SGPRS else 27, **keys)

    files = {chip: built(chip) for chip in siblings}
    for old, new in permutations(siblings, 2):
        result = moved(files[old], new)
        assert result.chip == new
        assert result.to_bytes() == files[new].to_bytes(), (old, new)


@real_bifs("amdil")
def test_a_real_amdil_file_changes_in_its_labels_alone(expected):
    source = bifconv.load(real(expected["file"]))
    if source.chip == "Cypress":
        with pytest.raises(RefusedError, match="TeraScale code cannot move"):
            moved(source, "Juniper")
        return
    chip, machine, inner = ("Hawaii", 1032, 39) if source.chip == "Bonaire" else ("Oland", 1026, 32)
    result = moved(source, chip)
    old, new = Outside(source), Outside(result)
    assert (new.machine, new.symbol_names) == (machine, old.symbol_names)
    device = f";device:{source.chip.lower()}\n".encode(), f";device:{chip.lower()}\n".encode()
    for name, (section, payload) in old.symbols.items():
        _, changed = new.symbols[name]
        if name.endswith("_metadata"):
            assert changed == payload.replace(*device)
        elif section == ".text" and payload:
            assert differing_bytes(payload, changed) == 1
            directory = next(ELFFile(io.BytesIO(changed)).iter_segments()).data()
            assert struct.unpack_from("<I", directory, len(directory) - 20) == (inner,)
        else:
            assert changed == payload
    assert moved(result, source.chip).to_bytes() == source.to_bytes()


@real_bifs("hsail")
def test_a_real_hsail_file_goes_there_and_back(expected):
    source = bifconv.load(real(expected["file"]))
    if source.target != "gfx803":
        result = moved(source, "Hawaii")
        assert Outside(result).flags == 7
        notes = 1 if source.code_object else 0
        assert differing_bytes(source.to_bytes(), result.to_bytes()) == 1 + notes
        assert not notes or isa_note(result) == (7, 0, 1)
        assert moved(result, source.chip).to_bytes() == source.to_bytes()
        return
    result = moved(source, "Stoney")
    assert (result.chip, Outside(result).flags, isa_note(result)) == ("Stoney", 0, (8, 1, 0))
    assert source.chip not in result.compile_options
    # Only the driver's own id of the chip, which is in no table, does not come back.
    assert differing_bytes(moved(result, source.chip).to_bytes(), source.to_bytes()) == 1
    tonga = moved(source, "Tonga")
    assert (Outside(tonga).flags, isa_note(tonga)) == (9, (8, 0, 0))
    assert {kernel.sgprs for kernel in tonga.kernels} == {96}
    back = moved(tonga, source.chip)
    for old, new in zip(source.kernels, back.kernels, strict=True):
        assert new.code == old.code
        assert old.sgprs - 4 <= new.sgprs <= old.sgprs
    assert not bifconv.check(back).findings


def test_a_chip_without_an_hsail_id_is_said_to_have_none():
    result, changes = bifconv.convert(
        make(family="hsail", version="3.1", chip="Tonga"), chip="Fiji"
    )
    assert (Outside(result).flags, isa_note(result), result.target) == (0, (8, 0, 4), "gfx803")
    assert "Fiji has no known HSAIL id, so e_flags is 0" in "\n".join(changes)
    assert "nothing in the file tells Fiji from the other chips of gfx803" in changes


def test_the_chip_changes_in_the_version_that_can_name_it():
    tonga = with_code("Tonga", WRITES_S20, 96, family="hsail", version="3.0")
    with pytest.raises(RefusedError, match=r"no known id in HSAIL 3\.0; --to 3\.1"):
        moved(tonga, "Stoney")
    stoney = moved(tonga, "Stoney", to="3.1")
    assert (stoney.chip, stoney.version) == ("Stoney", "3.1")
    assert moved(stoney, "Tonga", to="3.0").to_bytes() == tonga.to_bytes()


def test_carried_facts_follow_the_chip():
    for name, there, back in [("15_7", "3.1", "3.0"), ("15_11", "3.0", "3.1")]:
        source = bifconv.load(real(f"clrx/alltypes-{name}.clo"))
        hawaii = moved(bifconv.convert(source, there).binary, "Hawaii")
        assert bifconv.convert(hawaii, back).binary.to_bytes() == moved(source, "Hawaii").to_bytes()


def test_il_and_ir_are_kept_and_listed():
    source = make([{"name": "k", "il": "auto"}], llvmir="42 43 c0 de")
    result, changes = bifconv.convert(source, chip="pitcairn")
    assert essence(result) == essence(source)
    assert "kept IL and IR that was made for Tahiti: il, llvmir" in changes


def test_the_own_chip_changes_nothing():
    source = make()
    assert bifconv.convert(source, chip="Tahiti") == (source, [])


@pytest.mark.parametrize(
    ("keys", "chip", "reason"),
    [
        ({}, "Bonaire", "its code is for gfx6, and Bonaire is gfx7"),
        ({}, "Cypress", "another generation"),
        ({"chip": "Cypress"}, "Juniper", "TeraScale code cannot move"),
        ({"family": "cpu"}, "Tahiti", "not for a GCN GPU"),
        ({"chip": "Fiji"}, "gfx804", "no real file has shown the number"),
        ({"chip": "Fiji", "overrides": {"header": {"e_machine": 1021}}}, "Oland", "is for Fiji"),
        ({"chip": "Stoney", "overrides": {"header": {"e_machine": 1036}}}, "Baffin", "for Stoney"),
    ],
)
def test_what_is_no_sibling_is_refused(keys, chip, reason):
    with pytest.raises(RefusedError, match=reason):
        moved(make(**keys), chip, allow_loss=True)


def test_a_name_must_mean_one_chip():
    with pytest.raises(UsageError, match="several chips; name one of Fiji, Ellesmere"):
        moved(make(), "gfx803")
    with pytest.raises(UsageError, match="the nearest is Pitcairn"):
        moved(make(), "pitcarn")


@pytest.mark.parametrize("keys", [{}, {"family": "hsail", "version": "3.1"}], ids=str)
@pytest.mark.parametrize(
    ("old", "code", "sgprs", "new", "reason"),
    [
        ("Fiji", WRITES_S100, 102, "Tonga", "uses 101 SGPRs, and Tonga gives a kernel 94"),
        ("Fiji", INDEXES_SGPRS, 102, "Carrizo", "it needs 102 SGPRs"),
        ("Stoney", WRITES_XNACK_MASK, 16, "Fiji", "byte 0 of its code is no instruction of Fiji"),
        ("Fiji", LOADS_D16_XY, 16, "Stoney", "d16_xy at byte 0 packs 16-bit data"),
        ("Stoney", LOADS_D16_XY, 16, "Baffin", "d16_xy at byte 0 packs 16-bit data"),
        ("Fiji", LOADS_IMAGE_D16, 16, "Stoney", "image_load at byte 0 packs 16-bit data"),
        # The source has an error of the same kind, which must not excuse the new one.
        ("Fiji", WRITES_S100, 16, "Tonga", "uses 101 SGPRs"),
        ("Fiji", NO_INSTRUCTION + WRITES_S100, 16, "Tonga", "no instruction of Tonga"),
        ("Stoney", WRITES_XNACK_MASK + NO_INSTRUCTION, 16, "Fiji", "byte 0 of its code"),
    ],
)
def test_code_that_the_chip_cannot_run_is_refused(old, code, sgprs, new, reason, keys):
    with pytest.raises(RefusedError, match=f"kernel k: .*{reason}"):
        moved(with_code(old, code, sgprs, **keys), new, allow_loss=True)


@pytest.mark.parametrize(
    ("old", "code", "sgprs", "new", "new_sgprs"),
    [
        ("Fiji", WRITES_S93, 94, "Tonga", 94),
        ("Fiji", WRITES_S20, 102, "Tonga", 94),
        ("Fiji", LOADS_D16_X, 16, "Stoney", 16),
        ("Fiji", LOADS_D16_XY, 16, "Carrizo", 94),
        ("Carrizo", WRITES_XNACK_MASK + WRITES_S20, 94, "Stoney", 21),
        # Where the code does not tell how many it needs, it keeps them all.
        ("Tonga", INDEXES_SGPRS, 94, "Fiji", 94),
        ("Tonga", NO_INSTRUCTION, 94, "Fiji", 94),
    ],
)
def test_code_that_the_chip_can_run_gets_enough_sgprs(old, code, sgprs, new, new_sgprs):
    assert moved(with_code(old, code, sgprs), new).kernel("k").sgprs == new_sgprs


def test_a_damaged_kernel_is_not_passed_on_unexamined():
    kernel = {"name": "k", "parts": {"image": "00 11 22 33"}}
    with pytest.raises(bifconv.DamagedError, match="kernel k"):
        moved(make([kernel], family="hsail", version="3.0", chip="Tonga"), "Iceland")


def test_the_command_takes_a_folder(run, archive, tmp_path):
    done = run("convert", archive, "--chip", "oland", "--to", "3.1", "-o", "out", "--jobs", 1)
    assert done.exit_code == 1
    assert "4 files: 1 converted, 1 skipped, 2 refused" in done.stderr
    assert "relabelled 1 kernel: Tahiti -> Oland (1 file)" in done.stderr
    result = Outside((tmp_path / "out" / "a.bin").read_bytes())
    assert (result.machine, result.flags) == (0x4154, 63)
