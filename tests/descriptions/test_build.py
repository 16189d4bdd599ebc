import pytest
import yaml

import bifconv
from tests import regenerate
from tests.support import ROOT, Outside, fixture_set, make, posix_only, real, run_tool, validator

KERNEL = "version: 2.1\nkernels: [{name: a, "
CLEAN = "version: '3.0'\nchip: Capeverde\nkernels:\n- name: 'no'\n  vgprs: 16\n  code: '000081bf'\n"


def test_generated_files_have_not_drifted():
    files = regenerate.generated()
    assert set((ROOT / "fixtures").glob("*.bin")) <= set(files)
    for path, data in files.items():
        stored = path.read_bytes() if path.suffix == ".bin" else path.read_text().encode()
        assert stored == data, f"{path.name}: run python -m tests.regenerate"


def test_the_json_schema_takes_what_build_takes():
    for text in (
        *(f.description for f in fixture_set().values()),
        *(p.read_text() for p in regenerate.DESCRIPTIONS),
    ):
        validator("description").validate(yaml.safe_load(text))
    for wrong in (
        {"version": "2.1", "kernals": []},
        {"version": "2.1", "bits": 16},
        {"chip": "Tahiti"},
    ):
        assert not validator("description").is_valid(wrong)


def test_ten_lines_give_a_complete_file():
    binary = bifconv.build(ROOT / "fixtures" / "add.yaml")
    image = Outside(Outside(binary).symbols["__OpenCL_add_kernel"][1])
    assert (image.machine, image.sections[".text"], len(image.sections[".data"])) == (
        125,
        b"\0\0\x81\xbf",
        4736,
    )
    assert "Synthetic" in binary.stamp
    assert bifconv.check(binary).ok
    assert bifconv.check(binary, consumer="multi2sim").ok


@pytest.mark.parametrize(
    ("chip", "processor"), [("RV770", "rv770"), ("Cypress", "cypress"), ("Cayman", "cayman")]
)
def test_terascale_code_is_how_llvm_ends_a_program(chip, processor, tmp_path):
    program = b"define amdgpu_kernel void @k() { ret void }"
    run_tool(
        "llc-14",
        "-march=r600",
        f"-mcpu={processor}",
        "-filetype=obj",
        "-o",
        tmp_path / "k",
        stdin=program,
    )
    assert (
        make(chip=chip).kernels[0].code
        == Outside((tmp_path / "k").read_bytes()).sections[".text"][:8]
    )


@pytest.mark.parametrize(
    ("name", "count"),
    [("clrx/alltypes.clo", 67), ("clrx/samplekernels.clo", 4), ("clrx/structkernel2.clo", 5)],
)
def test_arguments_are_laid_out_as_a_driver_did(name, count):
    theirs = bifconv.load(real(name)).kernels[0].args[:count]
    declared = [
        {"declare": str(a), **({"size": a.length} if a.element == "struct" else {})} for a in theirs
    ]
    ours = make([{"name": "k", "args": declared}], chip="Pitcairn").kernels[0].args

    def layout(a):
        # The driver also finds, by compiling, which pointers are only read and which may alias.
        return a._replace(access=None, resource_id=None) if a.kind == "pointer" and count > 4 else a

    assert list(map(layout, ours)) == list(map(layout, theirs))


@pytest.mark.parametrize(
    "typed",
    [
        "version: 3.0\nchip: cape verde\nkernels:\n- name: no\n  vgprs: 0x10\n  code: 000081bf\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN + "  args:\n  header:\nconstants:\nlayout:\n",
        "---\n"
        + CLEAN.replace("version", "Version")
        .replace("Capeverde", "CAPE_VERDE")
        .replace("16", "016"),
        {
            "version": 3.0,
            "chip": "capeverde",
            "kernels": [{"name": "no", "vgprs": 16, "code": b"\0\0\x81\xbf"}],
        },
        "version: 3.0\nchip: Capeverde\n"
        "kernels: [{<<: {vgprs: 16, code: {base64: AACBvw==}}, name: no}]",
    ],
)
def test_a_description_as_people_type_it(typed):
    assert bifconv.build(typed) == bifconv.build(CLEAN)


@pytest.mark.parametrize("name", ["on", "true", "1e3", "007", "3.10"])
def test_a_name_is_text_whatever_it_looks_like(name):
    assert bifconv.build(f"version: 2.1\nkernels: [{{name: {name}}}]").kernels[0].name == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2.1\nkernals: []", "line 2: kernals: unknown key; the nearest is kernels"),
        (
            "version: 2.1\nkernels:\n- name: a\n\n  vgpr: 3",
            "line 5: kernels[0].vgpr: unknown key; the nearest is vgprs",
        ),
        (
            "version: 2.1\nchip: Tahity",
            "line 2: chip: unknown chip 'Tahity'; the nearest is Tahiti",
        ),
        ("version: 2.1\nchip: a\nchip: b", "line 3: chip: repeats the key of line 2"),
        ("version: 2.1\nchip: Tahiti\nChip: Fiji", "line 3: Chip: repeats the key chip"),
        ("version: 2.1\nconstants: {2: 00, 02: 01}", "constants: two of its keys are spellings"),
        ("version: 2.1\nkernels: [add int n]", "is more than a name"),
        ("chip: Tahiti", "version: this key is required"),
        ("version: 2.2", "line 1: version: unknown BIF version '2.2'"),
        ("version: 2.1\nfamily: hsail", "line 2: family: the HSAIL family exists only"),
        ("description_version: 3\nnovelty: 1", "descriptions of versions 1 to 2, not 3"),
        (
            "version: 2.1\nkernels:\n- name: a\n  args:\n  - int n\n  - globl int* p",
            "line 6: kernels[0].args[1]: unknown type or keyword 'globl'; the nearest is global",
        ),
        (
            "version: 2.1\nkernels:\n- name: a\n  vgprs: many",
            "line 4: kernels[0].vgprs: expected a whole number",
        ),
        (
            "version: 2.1\nkernels:\n- name: a\n  header: {verson: 0}",
            "header.verson: unknown key; the nearest is version",
        ),
        (
            "version: 2.1\nkernels:\n- name: a\n  args: [int n]\n  metadata: [x]",
            "line 4: kernels[0].args: it has no effect",
        ),
        ("version: 2.1\nkernels: [a, a]", "a second kernel of this name"),
        (
            "version: 2.1\nkernels: [a]\noverrides:\n  missing: [a.heder]",
            "line 4: overrides.missing[0]: no such symbol or part; the nearest is a.header",
        ),
        ("version: 2.1\n\tchip: x", "line 2: "),
        ("version: 2.1\nchip:\nkernels: [a]", "line 2: chip: it has no value"),
        (
            "version: 2.1\nkernels:\n- name: a\n  vgprs:",
            "line 4: kernels[0].vgprs: it has no value",
        ),
        (
            "version: 2.1\nkernels:\n- kernel void a(global int* p)",
            "is more than a name; give it alone",
        ),
        ("version: 2.1\nfindings: [mising-part]", "the nearest is missing-part"),
        (KERNEL + "args: [int n], uav_ids: {n: 9}}]", "uav_ids.n: not a pointer in a UAV"),
        (KERNEL + "user_data: {v0: uav 1}}]", "expected scalar registers such as"),
        (KERNEL + "user_data: {s2: uav_tabel}}]", "the nearest is uav_table"),
        (KERNEL + "user_data: {'s[2:5]': uav 1, s4: uav 2}}]", "share a register"),
        (KERNEL + "user_data: {'s[14:17]': uav 1}}]", "only s0 to s15"),
        (KERNEL + "dimensions: 2}]\nchip: Cypress", "dimensions: it has no effect on Cypress"),
        (KERNEL + "dimensions: 2, image: {program_info: {rsrc2: 4}}}]", "it has no effect"),
        (KERNEL + "image: {encodings: [" + "{}, " * 17 + "]}}]", "the limit of 16"),
        ("version: 2.1\nlayout: {segments: [" + "{}, " * 257 + "]}", "the limit of 256"),
        ("version: 3.1\nfamily: hsail\nchip: Cypress", "Cypress does not run HSAIL"),
        ("format: cal\nkernel: {il: auto}", "kernel.il: it has no effect in a CAL image"),
        ("", "a description is a mapping"),
        ("version: !!python/object/apply:os.getcwd []", "line 1: the tag"),
        ("version: 2.1\nsource: {zeros: 99999999999}", "pass the limit"),
        ("version: 2.1\nsections: [{name: .a, align: 0x80000000}]", "pass the limit"),
        ("version: 2.1\nsource: {file: a.cl}", "no folder of its own"),
    ],
)
def test_a_mistake_gives_the_line_the_key_and_the_nearest(text, message):
    with pytest.raises(bifconv.DescriptionError) as caught:
        bifconv.build(text)
    assert message in str(caught.value)


def test_no_file_passes_a_limit():
    with pytest.raises(bifconv.DescriptionError, match="sections would pass the limit of 10,000"):
        make(sections=[{"name": f".s{n}"} for n in range(10_000)])
    shared = [{"name": f"__OpenCL_k{n}_kernel", "section": ".a", "size": 65536} for n in range(99)]
    with pytest.raises(bifconv.DescriptionError, match="the output would pass a limit"):
        make(sections=[{"name": ".a", "data": {"zeros": 65536}}], symbols=shared)


def test_aliases_and_nesting_cannot_blow_up():
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 80)
    )
    for text in (laughs, "[" * 200_000, "a: &a [*a]"):
        with pytest.raises(bifconv.BifError, match=r"line \d+"):
            bifconv.build(text)


@posix_only
def test_files_come_only_from_the_descriptions_folder(tmp_path):
    inside = tmp_path / "inside"
    (inside / "sub").mkdir(parents=True)
    (inside / "sub" / "k.cl").write_text("mine")
    (tmp_path / "inside-not").write_text("secret")
    (inside / "link").symlink_to(tmp_path / "inside-not")
    assert (
        bifconv.build("{version: 2.1, source: {file: sub\\k.cl}}", folder=inside).source == "mine"
    )
    for name in ("../inside-not", str(tmp_path / "inside-not"), "link"):
        with pytest.raises(bifconv.DescriptionError, match="outside the description's folder"):
            bifconv.build({"version": "2.1", "source": {"file": name}}, folder=inside)


@pytest.mark.parametrize(
    ("overrides", "most"),
    [
        ({"header": {"e_machine": 1022}}, 1),
        ({"symbols": {"__OpenCL_add_header": {"st_size": 200}}}, 1),
        ({"sections": {".text": {"sh_flags": 0}}}, 1),
        ({"missing": ["add.header"]}, 16),
        ({"doubled": ["add.header"]}, 8),
        ({"patch": {400: "ff"}}, 1),
    ],
)
def test_an_override_moves_nothing_else(overrides, most):
    sound, broken = make().to_bytes(), make(overrides=overrides).to_bytes()
    assert 1 <= sum(a != b for a, b in zip(sound, broken, strict=False)) <= most
    assert len(broken) == len(sound) or "doubled" in overrides


def test_a_cut_file_still_gives_its_bytes():
    cut = make(overrides={"cut": 100})
    assert cut.to_bytes() == make().to_bytes()[:100]
    assert "truncated" in cut.problems[0]


def test_the_fixture_set_can_be_narrowed():
    names = [
        f.name
        for f in bifconv.fixtures(versions=["31"], chips=["cape verde", "Hawaii"], families="AMDIL")
    ]
    assert names == [
        f"matrix/amdil-3.1-{bits}-{chip}.bin"
        for chip in ("capeverde", "hawaii")
        for bits in (32, 64)
    ]
    with pytest.raises(bifconv.UsageError, match="no fixture"):
        bifconv.fixtures(versions=["2.1"], families=["hsail"])


def test_a_part_may_be_named_by_the_suffix_of_its_symbol():
    def built(il, image):
        overrides = {"symbols": {f"a.{image}": {"st_other": 2}}}
        kernel = {"name": "a", "parts": {il: {"text": "il_cs_2_0\n"}}}
        return bifconv.build({"version": "2.1", "kernels": [kernel], "overrides": overrides})

    binary = built("amdil", "kernel")
    assert binary.to_bytes() == built("il", "image").to_bytes()
    assert binary.kernels[0].il == "il_cs_2_0\n"
    assert [s.name for s in binary.symbols if s.other] == ["__OpenCL_a_kernel"]
    with pytest.raises(bifconv.BifError, match="name the same part"):
        bifconv.build(KERNEL + "parts: {il: '00', amdil: '00'}}]")


@pytest.mark.parametrize("bits", [32, 64])
def test_is_ptr64_follows_the_bitness(bits):
    spec = {"description_version": 2, "version": "3.1", "family": "hsail", "bits": bits}
    [kernel] = bifconv.build({**spec, "kernels": ["k"]}).kernels
    properties = int.from_bytes(kernel.parts["image"][56:60], "little")
    assert bool(properties & 1 << 19) == (bits == 64)
