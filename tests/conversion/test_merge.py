"""merge, and convert --kernel."""

import io
import re
import stat

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv import LossError, RefusedError
from tests.support import Outside, essence, make, posix_only, real, real_bifs, run_tool

IR = "42 43 c0 de"
HSAIL_30, HSAIL_31 = ({"family": "hsail", "version": version} for version in ("3.0", "3.1"))
FORMS = [{"version": "2.0"}, {"version": "2.1"}, {"version": "3.1"}, HSAIL_30, HSAIL_31]
USES_DATA = {"extra_lines": ["memory:datareqd"]}
WITH_IL = "rodinia/kernel_gpu_opencl.cl.bin.GPU"


def merged(*binaries, **options):
    result, _ = bifconv.merge(binaries, **options)
    assert not bifconv.check(result).findings
    return result


def names(binary):
    return [kernel.name for kernel in binary.kernels]


def by_name(binary):
    return sorted(essence(binary))


def relocations(bif):
    """What pyelftools says is patched in each kernel, and with the address of what."""
    inner = ELFFile(io.BytesIO(Outside(bif).sections[".text"]))
    table = inner.get_section_by_name(".rela.hsatext")
    symbols = list(inner.get_section_by_name(".symtab").iter_symbols())
    kernels = [symbol for symbol in symbols if symbol.name.startswith("&__OpenCL_")]
    found = set()
    for entry in table.iter_relocations() if table else ():
        [kernel] = [k for k in kernels if 0 <= entry["r_offset"] - k["st_value"] < k["st_size"]]
        aim = symbols[entry["r_info_sym"]]
        data = inner.get_section(aim["st_shndx"]).data()
        place = kernel.name, entry["r_offset"] - kernel["st_value"]
        found.add(
            (*place, entry["r_info_type"], aim.name, aim["st_value"], entry["r_addend"], data)
        )
    return found


def assert_ids_are_consistent(binary):
    """Each id has one owner, and a kernel's IL calls the functions that its metadata names."""
    blocks = [kernel.parts["metadata"] for kernel in binary.kernels] + [*binary.functions.values()]
    owners = [re.search(rb"(?s)ARGSTART:(\S+).*uniqueid:(\d+)", block).groups() for block in blocks]
    assert len({number for _, number in owners}) == len(blocks)
    for kernel in binary.kernels:
        il, metadata = kernel.parts["il"], kernel.parts["metadata"]
        assert metadata.strip() in il
        in_il = re.findall(rb"(?s)ARGSTART:(\S+).*?uniqueid:(\d+)", il)
        assert set(in_il) <= set(owners)
        defined = set(re.findall(rb"(?m)^func (\d+)", il))
        assert defined == {number for _, number in in_il}
        assert defined == set(re.findall(rb"(?m)^\s*call (\d+)", il))


def enqueues(kernel):
    return getattr(getattr(kernel.records["metadata"], "header", None), "enqueues", False)


@real_bifs("amdil", "hsail")
def test_a_real_file_splits_and_merges_back(expected):
    source = bifconv.load(real(expected["file"]))
    if len(source.kernels) < 2:
        return
    groups = [names(source)[0::2], names(source)[1::2]]
    if any("block_invoke" in name for name in names(source)):
        with pytest.raises(RefusedError, match="enqueue"):
            [merged(source, kernels=group) for group in groups]
        groups = [[k.name] for k in source.kernels if not enqueues(k)][:2]
    halves = [merged(source, kernels=group) for group in groups]
    assert [sorted(names(half)) for half in halves] == [sorted(group) for group in groups]
    for half, others in zip(halves, reversed(groups), strict=True):
        assert_nothing_stays(source, half, others)
    result = merged(*halves)
    assert by_name(result) == [row for row in by_name(source) if row[0] in groups[0] + groups[1]]
    assert (result.constants, result.functions) == (source.constants, source.functions)
    if source.code_object:
        assert len(groups[0]) == 1 or relocations(result) == relocations(source)
        assert relocations(result) == relocations(halves[0]) | relocations(halves[1])
    else:
        assert all(
            result.kernel(k.name).parts["image"] == k.parts["image"] for k in halves[1].kernels
        )


def assert_nothing_stays(source, half, dropped):
    data = half.to_bytes()
    for part in ("source", "llvmir", "brig"):
        assert not source.part(part) or source.part(part)[:4096] not in data
    kept_code = b"".join(kernel.code for kernel in half.kernels)
    for name in dropped:
        assert not re.search(rb"__OpenCL_%s_(kernel\b|metadata|header)" % name.encode(), data)
        code = source.kernel(name).code
        assert code in kept_code or len(code) < 16 or code not in data


def test_llvm_reads_the_relocations_of_a_merged_code_object(tmp_path):
    source = bifconv.load(real("clrx/atomics-gpupro.clo.regen"))
    result = merged(*(merged(source, kernels=name) for name in reversed(names(source))))
    (tmp_path / "inner").write_bytes(Outside(result).sections[".text"])
    listing = run_tool("llvm-readelf-22", "--relocations", tmp_path / "inner")
    assert re.search(r"'\.rela\.hsatext' at offset \w+ contains 10 entries", listing)
    assert relocations(result) == relocations(source)


def test_the_data_of_a_code_object_goes_with_its_users():
    source = bifconv.load(real("clrx/argtypes.clo.regen"))
    plain = merged(source, kernels="kernelArgs")
    assert not plain.code_object.data_sections
    assert bifconv.convert(source, "3.0", kernels="kernelArgs").binary.version == "3.0"
    other = bifconv.load(real("clrx/samplers4.clo.regen"))
    assert relocations(merged(plain, other)) == relocations(other)
    with pytest.raises(RefusedError, match="constant data that differs"):
        merged(source, other)


def test_blocks_keep_their_places_in_the_kernel_table():
    def places(binary):
        return {k.name: k.records["metadata"].header.kernel_index for k in binary.kernels}

    source = bifconv.load(real("clrx/enqueue-15_7.clo.regen"))
    blocks = {name: place for name, place in places(source).items() if "block" in name}
    result = places(merged(real("clrx/piper-15_7.clo.regen"), source))
    assert sorted(result.values()) == list(range(9))
    assert blocks.items() <= result.items()
    with pytest.raises(RefusedError, match="needs these too: __amd_blocks_func"):
        merged(source, kernels="enqueuer")
    with pytest.raises(RefusedError, match="only with 4 kernels or more"):
        bifconv.convert(source, kernels=["enqueuer", *blocks])


def test_two_blocks_cannot_have_one_place():
    def program(name):
        enqueuer = {"name": name, "metadata": {"record": {"fields": {"enqueues": 1}}}}
        return make([enqueuer, f"{name}_block_invoke"], **HSAIL_31)

    with pytest.raises(RefusedError, match="place 0 of the kernel table, and so is a_block_invoke"):
        merged(program("a"), program("b"))


@pytest.mark.parametrize("first", FORMS, ids=str)
@pytest.mark.parametrize("second", FORMS, ids=str)
def test_the_result_has_the_version_of_the_first_file(first, second):
    a = make([{"name": "a", "args": ["global int* p"], "vgprs": 5}], chip="Bonaire", **first)
    b = make([{"name": "b", "args": ["float x"], "lds": 512}], chip="Bonaire", **second)
    if a.family != b.family:
        with pytest.raises(RefusedError, match=r"it is .* and the first file is"):
            merged(a, b)
        return
    result = merged(a, b)
    assert (result.version, essence(result)) == (a.version, essence(a) + essence(b))
    driver = {"3.0": 1800, "3.1": 1912.5}[a.version] if a.family == "hsail" else None
    verdicts = bifconv.check(result, driver=driver).verdicts
    assert [verdict.action for verdict in verdicts] == ["load", "load"]
    if a.family == "hsail":
        headers = [kernel.records["metadata"].header for kernel in result.kernels]
        assert len({header.function_id for header in headers}) == 2
        assert [header.kernel_index for header in headers] == [0, 1]


def test_real_files_of_three_drivers_merge():
    files = ["piper-15_7.clo.regen", "alltypes-15_11.clo", "simplecopy-kattrs-248203.clo.regen"]
    sources = [bifconv.load(real(f"clrx/{name}")) for name in files]
    result = merged(*reversed(sources))
    assert by_name(result) == sorted(row for source in sources for row in essence(source))
    assert {verdict.action for verdict in bifconv.check(result).verdicts} == {"load"}
    for first in sources[:2]:
        with pytest.raises(LossError, match="work_group_size_hint of copy"):
            merged(first, sources[2])


def test_ids_change_in_metadata_function_metadata_and_il_alike():
    source = bifconv.load(real(WITH_IL))
    twin = merged(source, kernels="extract_kernel")
    twin = bifconv.replace_kernel(twin, "extract_kernel", rename="twin")
    function = twin.functions["extract_kernel"].replace(b";memory", b";memory:hwlocal:0\n;memory")
    twin = bifconv.replace_part(twin, "function_metadata", function, owner="extract_kernel")
    result, changes = bifconv.merge([source, twin])
    assert_ids_are_consistent(result)
    assert "renamed function extract_kernel to extract_kernel_2" in changes
    assert "gave 2 functions a new id" in changes
    assert not bifconv.check(result).findings


def calling(name, number, callee):
    lines = ["version:3:1:111", f"uniqueid:{number}", f"function:1:{callee}"]
    return {"name": name, "metadata": lines}


def test_a_function_is_shared_only_with_all_that_it_calls():
    def program(name, number, inner_lds):
        inner = {"name": "inner", "metadata": ["uniqueid:2001", f"memory:hwprivate:{inner_lds}"]}
        outer = {"name": "outer", "metadata": ["uniqueid:2000", "function:1:2001"]}
        return make([calling(name, number, 2000)], functions=[outer, inner])

    a = program("a", 1024, 0)
    assert merged(a, program("b", 1025, 0)).functions == a.functions
    result = merged(a, program("b", 1025, 16))
    assert b";function:1:2002\n" in result.kernel("b").parts["metadata"]
    assert result.functions["outer_2"] == (
        b";ARGSTART:outer_2\n;uniqueid:2002\n;function:1:2003\n;ARGEND:outer_2\n"
    )
    assert b";uniqueid:2003\n;memory:hwprivate:16\n" in result.functions["inner_2"]


def test_functions_go_with_their_callers():
    functions = [{"name": f"f{n}", "metadata": [f"uniqueid:{n}"]} for n in (2000, 2001)]
    source = make([calling("a", 1024, 2000), calling("b", 1025, 2001)], functions=functions)
    assert list(merged(source, kernels="b").functions) == ["f2001"]


def test_images_with_binary_il_stay_as_they_are():
    a, b = (bifconv.load(real(f"m2s-bench/{n}_Kernels.bin")) for n in ("PrefixSum", "Reduction"))
    result, changes = bifconv.merge([a, b])
    assert result.kernels[1].parts["image"] == b.kernels[0].parts["image"]
    assert b";uniqueid:1024\n" not in result.kernels[1].parts["metadata"]
    assert "binary IL keeps its old ids, which are only labels inside it" in changes


def test_constant_data_goes_with_the_kernels_that_use_it():
    a = make([{"name": "a", "metadata": USES_DATA}], constants={2: "01"})
    other = make(["plain", {"name": "user", "metadata": USES_DATA}], constants={2: "02"})
    assert merged(other, kernels="plain").constants == {}
    assert merged(a, other, kernels="a,plain").constants == {2: b"\1"}
    assert merged(make(), other, kernels="add,plain").constants == {}
    assert merged(make(), other).constants == {2: b"\2"}
    with pytest.raises(RefusedError, match="constant data 2 differs from that of file 1"):
        merged(a, other, allow_loss=True)
    unmarked = make(["x", "y"], constants={2: "03"})
    assert merged(unmarked, kernels="x").constants == {2: b"\3"}


def test_data_must_not_fill_the_buffer_of_an_argument():
    argument = {"declare": "constant int* c", "memory": "hc", "id": 2}
    files = [make([{"name": "k", "args": [argument]}]), make(constants={2: "01"})]
    for order in (files, files[::-1]):
        with pytest.raises(RefusedError, match="argument c of k uses constant buffer 2"):
            merged(*order)


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_nothing_of_the_old_program_stays(form):
    def secret(word):
        return {"text": f"secret {word}"}

    is_hsail = "family" in form
    il_section = ".cg" if is_hsail else ".internal" if form["version"] == "3.1" else ".amdil"
    source = make(
        ["kept", {"name": "secret", "args": ["int secret_argument"], "il": "secret il"}],
        source="secret source",
        llvmir=secret("ir"),
        sections=[{"name": ".debug_info", "data": secret("dwarf")}],
        symbols=[
            {"name": None, "section": il_section, "data": secret("loose")},
            {"name": "unknown", "section": il_section, "data": secret("named")},
        ],
        **({"brig": secret("brig")} if is_hsail else {"debug_il": "secret debug il"}),
        **form,
    )
    other = make(["other"], **form)
    for files in ([source], [source, other], [other, source]):
        kernels = ["kept", "other"][: len(files)]
        result, changes = bifconv.merge(files, kernels)
        assert b"secret" not in result.to_bytes()
        for word in ("1 kernel: secret", "source", "llvmir", ".debug_info", "symbol unknown"):
            assert word in "\n".join(changes)
    assert bifconv.convert(source, kernels="kept") == bifconv.merge(source, "kept")


def test_the_debug_sections_of_a_code_object_go():
    debug = {"sections": [{"name": ".hsahldebug_source", "data": {"text": "secret"}}]}
    source = make(["a", "b"], code_object=debug, **HSAIL_31)
    assert b"secret" in source.to_bytes()
    assert b"secret" not in merged(source, kernels="a").to_bytes()
    assert b"secret" not in merged(source, make(**HSAIL_31)).to_bytes()


def test_the_option_that_chooses_the_loader_comes_along():
    a = make(["a"], compile_options="-cl-std=CL1.2 -O0", **HSAIL_31)
    b = make(["b"], compile_options="-g -cl-std=CL2.0", **HSAIL_31)
    assert merged(a, b).compile_options == "-cl-std=CL2.0 -O0"
    assert merged(b, a).compile_options == b.compile_options


def test_what_is_unknown_is_listed():
    a = make(["a"], sections=[{"name": ".ours", "data": "01"}])
    b = make(["b"], sections=[{"name": ".theirs", "data": "02"}], source="x", compile_options="-O0")
    _, changes = bifconv.merge([a, b])
    assert "file 2: left out compile_options, source, section .theirs" in changes
    assert "kept, though it may describe the old program: section .ours" in changes


def test_all_the_kernels_of_one_file_are_that_file():
    source = make(["a", "b"], source="kept")
    assert bifconv.merge(source) == bifconv.merge(source, "b, a") == (source, [])


def test_a_kernel_that_only_the_ir_can_give_is_a_loss():
    uncompiled = make([{"name": "k", "parts": {"image": None}}], llvmir=IR)
    for files in ([make(), uncompiled], [uncompiled, make()]):
        with pytest.raises(LossError, match="could be loaded of k"):
            bifconv.merge(files)


@pytest.mark.parametrize(
    ("first", "second", "kernels", "reason"),
    [
        ({}, {}, None, "kernel add is also in file 1"),
        ({}, {"kernels": ["b"]}, "B", "no kernel is called B; the kernels are: add, b"),
        ({}, {"chip": "Pitcairn"}, None, "it is 32-bit AMDIL for Pitcairn"),
        ({}, {"bits": 64}, None, "it is 64-bit AMDIL"),
        (
            {},
            {"kernels": [{"name": "b", "metadata": {"extra_lines": ["memory:64bitABI"]}}]},
            None,
            "with 64-bit addresses",
        ),
        ({}, {"kernels": [], "llvmir": IR}, None, "no kernel to give"),
        ({"family": "cpu"}, {"family": "cpu", "kernels": ["b"]}, None, "linked into one image"),
        (HSAIL_30, {**HSAIL_30, "kernels": ["b"], "parts": {"loader_map": "01"}}, None, "Map"),
    ],
)
def test_refusals(first, second, kernels, reason):
    with pytest.raises(RefusedError, match=reason):
        bifconv.merge([make(**first), make(**second)], kernels, allow_loss=True)


@pytest.fixture
def inputs(tmp_path):
    for name, kernels in {"a.bin": ["a"], "b.bin": ["b", "c"]}.items():
        (tmp_path / name).write_bytes(make(kernels, source="text").to_bytes())
    return tmp_path


def test_the_command(run, inputs):
    done = run("merge", "a.bin", "b.bin", "--kernel", "a", "--kernel", "c", "-o", "out.bin")
    assert done.exit_code == 0
    assert "  b.bin: left out 1 kernel: b\n" in done.stderr
    assert done.stderr.endswith("2 kernels in out.bin\n")
    piped = run(
        "merge", "a.bin", "-", "--kernel", "a,c", "-o", "-", input=(inputs / "b.bin").read_bytes()
    )
    assert piped.stdout_bytes == (inputs / "out.bin").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.bin", "a.bin", "-o", "out.bin"], "a.bin: kernel a is also in a.bin"),
        (["b.bin", "--kernel", "x", "-o", "out.bin"], "b.bin: no kernel is called x"),
        (["a.bin", "b.bin", "-o", "b.bin", "--overwrite"], "input"),
    ],
)
def test_a_refused_command_writes_nothing(run, inputs, words, message):
    before = {path: path.read_bytes() for path in inputs.iterdir()}
    done = run("merge", *words)
    assert (done.exit_code, message in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in inputs.iterdir()} == before


@posix_only
def test_the_output_is_as_private_as_the_most_private_input(run, inputs):
    (inputs / "a.bin").chmod(0o644)
    (inputs / "b.bin").chmod(0o600)
    assert run("merge", "a.bin", "b.bin", "-o", "out.bin").exit_code == 0
    assert stat.S_IMODE((inputs / "out.bin").stat().st_mode) == 0o600
