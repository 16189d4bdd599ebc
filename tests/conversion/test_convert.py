import itertools
import re

import pytest

import bifconv
from bifconv.elf.editor import ElfEditor
from bifconv.model import chips
from bifconv.rules import revision
from tests.support import (
    VERSIONS,
    Outside,
    essence,
    fixture,
    fixture_set,
    make,
    real,
    real_bifs,
    run_tool,
)

# Written out from the format's description, and not taken from the tables under test.
CHIP_IDS = {"Cypress": 13, "Tahiti": 40, "Pitcairn": 44, "Capeverde": 48, "Bonaire": 75}
CPU_IDS = {(2002, 32): 13, (2004, 32): 24, (2004, 64): 10}
NAMES_3X = {
    "kernel": ("__ISA_{}_binary", ".text"),
    "metadata": ("__OpenCL_{}_metadata", ".rodata"),
    "header": ("__AMDIL_{}_header", ".internal"),
    "amdil": ("__AMDIL_{}_text", ".internal"),
    "fmetadata": ("__AMDIL_{}_fmetadata", ".internal"),
    "global": ("__OpenCL_{}_global", ".rodata"),
}


def to(binary, *versions, **options):
    for version in versions:
        binary = bifconv.convert(binary, version, **options).binary
    return binary


def assert_every_path_agrees(binary):
    direct = {version: to(binary, version) for version in VERSIONS}
    if binary.version < "3" or binary.family == "cpu":
        assert direct[binary.version] == binary
    for middle, last in itertools.product(VERSIONS, VERSIONS):
        assert to(direct[middle], last).to_bytes() == direct[last].to_bytes(), (middle, last)


@real_bifs("amdil", "cpu")
def test_real_files_come_back_byte_for_byte(expected):
    assert_every_path_agrees(bifconv.load(real(expected["file"])))


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in fixture_set()
        if re.match(
            r"matrix/(amdil|cpu)|oddities/(?!.*(hsail|-id|-sizes|-224|binary-|no-al|object|il-only))",
            n,
        )
    ],
)
def test_so_do_the_oddities(name):
    assert_every_path_agrees(bifconv.load(fixture_set()[name].data))


@real_bifs("amdil", "cpu")
def test_other_readers_find_the_published_names(expected, tmp_path):
    source = bifconv.load(real(expected["file"]))
    old, new = Outside(source), Outside(to(source, "3.1"))
    wanted = {}
    for name, (section, payload) in old.symbols.items():
        owner, _, part = name.removeprefix("__OpenCL_").rpartition("_")
        if part == "options":
            wanted["__OpenCL_compiler_options"] = section, payload
            if source.family == "amdil":
                wanted[name] = section, payload
        elif source.family == "cpu":
            wanted[name] = ".cg", payload
        else:
            pattern, home = NAMES_3X[part]
            wanted[pattern.format(owner)] = wanted[name] = home, payload
    if ".comment" in old.sections:
        stamp = old.sections[".comment"]
        wanted["acl_version_string"] = ".comment", stamp[stamp.index(b"@(#)") :]
    assert new.symbols == wanted
    if source.family == "cpu":
        header = {32: 3, 64: 62}[source.bits], CPU_IDS[old.machine, source.bits]
    else:
        header = 0x4154, CHIP_IDS[expected["chip"]]
    assert (new.machine, new.flags, new.type) == (*header, "ET_EXEC")
    assert Outside(to(source, "2.0")).type == "ET_NONE"

    for version in ("2.0", "3.1"):
        (tmp_path / version).write_bytes(data := to(source, version).to_bytes())
        listing, seen = run_tool("llvm-readelf-14", "-hSsW", tmp_path / version), Outside(data)
        assert all(f" {name}\n" in listing for name in seen.symbol_names)
        assert all(f"] {name} " in listing for name in seen.section_names[1:])
        assert re.search(rf"Flags: +{seen.flags:#X}\b".replace("0X", "0x"), listing)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(
    "chip", [chip.name for chip in chips.CHIPS if chip.ids and chip.name != "R7XX"]
)
def test_every_chip_survives(chip, bits):
    binary = make(chip=chip, bits=bits)
    assert to(binary, "3.0").chip == chip
    assert to(binary, "3.0", "2.1") == binary


def test_internal_takes_the_place_of_amdil_or_goes_last():
    with_il = make([{"name": "k", "il": "auto"}], source="s")
    assert Outside(with_il).section_names[4:] == [
        ".source",
        ".comment",
        ".amdil",
        ".rodata",
        ".text",
    ]
    assert Outside(to(with_il, "3.0")).section_names[4:] == [
        ".source",
        ".comment",
        ".internal",
        ".rodata",
        ".text",
    ]
    assert Outside(to(make(), "3.0")).section_names[-1] == ".internal"


def test_aliases_are_last_and_optional():
    binary = make()
    assert Outside(to(binary, "3.0")).symbol_names[-3:] == [
        "__OpenCL_compile_options",
        "__OpenCL_add_kernel",
        "__OpenCL_add_header",
    ]
    bare = to(binary, "3.0", runtime_aliases=False)
    assert "__OpenCL_add_kernel" not in Outside(bare).symbols
    assert to(bare, "3.1") == to(binary, "3.1")
    assert to(to(binary, "3.1"), "3.0", runtime_aliases=False) == bare
    assert to(bare, "2.1") == binary


@pytest.mark.parametrize(
    "order", [[], [".debugil", ".comment"], [".comment", ".debugil", ".rodata"]]
)
def test_debug_il_keeps_its_place(order):
    binary = make(debug_il="il", layout={"sections": [".shstrtab", ".strtab", ".symtab", *order]})
    new = Outside(to(binary, "3.0"))
    assert new.symbols["__debugil_text"] == (".internal", b"il")
    assert new.sections[".debugil"] == b"il"
    assert_every_path_agrees(binary)
    bare = to(binary, "3.0", runtime_aliases=False)
    assert ".debugil" not in Outside(bare).sections
    assert to(to(binary, "3.0"), "3.1", runtime_aliases=False) == bare
    assert Outside(to(bare, "3.1")).sections[".debugil"] == b"il"
    assert to(bare, "2.1") == to(bare, "3.1", "2.1") == binary


def test_the_runtime_finds_debug_il_and_the_options_in_3x():
    il = ";ARGSTART:__OpenCL_add_kernel\n;uniqueid:1024\n;ARGEND:__OpenCL_add_kernel\n"
    new = to(make(debug_il=il, compile_options="-use-debugil"), "3.1")
    assert [verdict.action for verdict in bifconv.check(new).verdicts] == ["recompile-il"]
    assert bifconv.info(new)["holds"]["il"] == len(il)
    edited = Outside(bifconv.replace_part(new, "debug_il", il.encode() + b"end\n"))
    assert (
        edited.sections[".debugil"] == edited.symbols["__debugil_text"][1] == il.encode() + b"end\n"
    )
    assert (
        b"ARGSTART:__OpenCL_add_kernel\n;uniqueid"
        not in bifconv.strip(new, allow_loss=True).binary.to_bytes()
    )


def test_cpu_assembly_becomes_cg():
    binary = make(family="cpu", parts={"assembly": b"ret"})
    assert Outside(to(binary, "3.0")).sections[".cg"] == b"ret"
    assert_every_path_agrees(binary)


def test_stray_bytes_are_carried_wherever_they_are():
    binary = make(
        [{"name": "k", "il": "auto"}],
        symbols=[
            {"name": None, "section": ".amdil", "data": b"<after the IL>"},
            {"name": None, "section": ".rodata", "data": b"<in rodata>"},
            {"name": "lost", "section": 9, "size": 4},
        ],
        sections=[
            {"name": ".text", "place": {"gap": b"<gap>"}},
            {"name": ".strtab", "data": b"\0<unused name>\0"},
        ],
        layout={"tail": b"<tail>"},
    )
    new = to(binary, "3.0")
    for stray in (b"<after the IL>", b"<in rodata>", b"<gap>", b"<unused name>", b"<tail>"):
        assert stray in new.to_bytes()
    assert next(s for s in new.symbols if s.name == "lost").section >= len(new.sections)
    assert essence(to(new, "2.1")) == essence(binary)


def test_a_segment_follows_its_section():
    new = Outside(to(fixture("program-headers"), "3.0"))
    [segment] = new.elf.iter_segments()
    assert segment.data() == new.sections[".text"]


def test_a_built_program_with_ir_alone_is_an_executable():
    binary = make([], file_type="exec", llvmir=b"BC")
    assert Outside(to(binary, "2.0")).type == "ET_NONE"
    assert to(binary, "2.0", "2.1") == binary
    assert Outside(to(make(version="2.0"), "3.0")).type == "ET_EXEC"


@pytest.mark.parametrize(
    ("keys", "version", "named"),
    [
        ({"file_type": "dyn"}, "2.0", "ET_DYN"),
        ({"file_type": "rel"}, "2.0", "ET_REL"),
        ({"chip": "R7XX"}, "3.0", "R7XX"),
        ({"layout": {"header": {"e_flags": 7}}}, "3.0", "e_flags 0x7"),
        ({"family": "cpu", "bits": 64, "features": "x86"}, "3.0", "feature set"),
        (
            {"sections": [{"name": ".rel.rodata", "type": "rel", "link": ".symtab", "info": 5}]},
            "3.0",
            ".rel.rodata",
        ),
        (
            {
                "version": "3.0",
                "runtime_aliases": False,
                "symbols": [
                    {"name": "__OpenCL_add_header", "section": ".rodata", "data": b"other"}
                ],
            },
            "2.1",
            "__OpenCL_add_header",
        ),
    ],
)
def test_a_loss_is_refused_and_named_unless_allowed(keys, version, named):
    binary = make(**keys)
    with pytest.raises(bifconv.LossError, match=named):
        bifconv.convert(binary, version)
    result, changes = bifconv.convert(binary, version, allow_loss=True)
    assert [change for change in changes if change.startswith("lost ") and named in change]
    assert essence(result) == essence(binary)


@pytest.mark.parametrize(
    ("keys", "version", "reason"),
    [
        ({"version": "3.0", "family": "hsail"}, "2.1", "no e_machine"),
        ({"chip": "gfx900"}, "3.0", "has no id"),
        (
            {"chip": "Tonga", "overrides": {"header": {"e_machine": 1027}}},
            "3.0",
            "images say Tonga",
        ),
        (
            {"family": "cpu", "kernels": [], "stamp": None, "compile_options": None},
            "3.0",
            "plain x86",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_even_with_loss(keys, version, reason):
    with pytest.raises(bifconv.RefusedError, match=reason):
        bifconv.convert(make(**keys), version, allow_loss=True)


@pytest.mark.parametrize("name", ["symbol-bounds", "section-overlap"])
def test_a_damaged_file_is_not_converted(name):
    with pytest.raises(bifconv.DamagedError):
        bifconv.convert(fixture(name), "3.0")


def test_a_table_with_a_parts_name_is_not_removed():
    with pytest.raises(bifconv.DamagedError, match="also the table"):
        to(make(layout={"tables": {"names": ".debugil"}}), "3.0", runtime_aliases=False)


def test_code_objects_are_refused_with_the_reason():
    with pytest.raises(bifconv.RefusedError, match="calling convention"):
        bifconv.convert(fixture("code-object-2"), "3.1")


def test_0x4155_is_read_and_0x4154_written():
    binary = make(
        version="3.0",
        bits=64,
        chip="Hawaii",
        overrides={"header": {"e_machine": 0x4155, "e_flags": 18}},
    )
    assert binary.chip == "Hawaii"
    assert to(binary, "3.1") == to(make(version="3.0", bits=64, chip="Hawaii"), "3.1")


def test_a_writer_that_goes_wrong_is_caught_by_the_read_back(monkeypatch):
    binary, write = make(), revision.write
    monkeypatch.setattr(revision, "write", lambda elf: write(elf).replace(b"\0\0\x81\xbf", b"oops"))
    with pytest.raises(bifconv.RefusedError, match=r"section \.text would not read back"):
        bifconv.convert(binary, "3.0")


def test_so_is_a_payload_that_moves_wrongly(monkeypatch):
    binary, set_symbol = make(), ElfEditor.set_symbol
    monkeypatch.setattr(
        ElfEditor, "set_symbol", lambda *given: set_symbol(*given[:3], given[3][::-1])
    )
    with pytest.raises(bifconv.RefusedError, match="__AMDIL_add_header would not read back"):
        bifconv.convert(binary, "3.0")


@pytest.mark.parametrize("spelling", ["3.1", "31", "bif3.1", "BIF 3.1", " v3.1\n", "3,1", 3.1])
def test_spellings_of_a_version(spelling):
    assert Outside(to(make(), spelling)).machine == 0x4154


def test_binary_metadata_becomes_text():
    args = [
        "global const float* restrict in",
        "uint4 n",
        "write_only image2d_t out",
        "sampler_t how",
        "counter32_t c",
    ]
    kernel = {
        "name": "k",
        "args": args,
        "lds": 64,
        "required_group_size": [8, 1, 1],
        "metadata": {"record": {}},
    }
    binary = make([kernel | {"printf": [{"format": "%d\n", "sizes": [4]}]}], version="3.0", bits=64)
    new = to(binary, "2.1")
    lines = Outside(new).symbols["__OpenCL_k_metadata"][1].decode().splitlines()
    assert (lines[0], lines[1], lines[-1]) == (
        ";ARGSTART:__OpenCL_k_kernel",
        ";version:3:1:104",
        ";ARGEND:__OpenCL_k_kernel",
    )
    assert {
        *(";pointer:in:float:1:1:0:uav:12:4:RO:0:1", ";constarg:0:in", ";value:n:u32:4:1:16"),
        *(
            ";image:out:2D:WO:0:1:32",
            ";value:how:u32:1:1:64",
            ";sampler:how:0:0:0",
            ";counter:c:32:0:1:80",
        ),
        *(
            ";memory:hwlocal:64",
            ";memory:64bitABI",
            ";cws:8:1:1",
            ";printf_fmt:0:1:4:3:%d\\n;",
            ";reflection:1:uint4",
        ),
    } <= set(lines)
    assert [difference.field for difference in bifconv.diff(binary, new)] == ["version"]


def test_a_drivers_own_record_becomes_text():
    driver = bifconv.load(real("clrx/alltypes-15_7.clo")).kernels[0]
    binary = make(
        [{"name": "k", "parts": {"metadata": driver.parts["metadata"]}}], version="3.0", bits=64
    )
    assert list(map(str, to(binary, "2.1").kernels[0].args)) == list(map(str, driver.args))


def test_an_argument_that_text_cannot_hold_is_refused():
    binary = make([{"name": "k", "args": ["queue_t q"], "metadata": {"record": {}}}], version="3.0")
    with pytest.raises(bifconv.RefusedError, match="argument q is a queue"):
        bifconv.convert(binary, "2.1")


def test_lief_reads_the_source_as_well_as_the_result():
    binary = make()
    elf = binary.elf
    misread = elf._replace(symbols=(*elf.symbols[:-1], elf.symbols[-1]._replace(size=4)))
    with pytest.raises(bifconv.DamagedError, match="lief and bifconv read the symbol table"):
        bifconv.convert(bifconv.Bif.of(binary.to_bytes(), None, misread), "3.0")


def test_a_result_that_no_driver_would_load_is_a_loss_unless_asked_for(monkeypatch):
    binary = make()
    assert not bifconv.check(to(binary, "3.0", runtime_aliases=False)).ok
    monkeypatch.setattr("bifconv.conversion.aliases.add", lambda editor: None)
    with pytest.raises(bifconv.LossError, match="everything that could be loaded of add"):
        bifconv.convert(binary, "3.0")
