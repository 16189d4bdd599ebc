"""The library as a notebook meets it."""

import io
import pickle
import subprocess
import sys

import lief
import pandas as pd
import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from tests.support import ROOT, Outside, fixture, make

ADD = ROOT / "fixtures" / "add.bin"
END = bytes.fromhex("000080bf 000081bf")
CALLS = {
    "load": bifconv.load,
    "convert": lambda source: bifconv.convert(source, "3.1").binary,
    "strip": lambda source: bifconv.strip(source).binary,
    "merge": lambda source: bifconv.merge(source).binary,
    "replace_kernel": lambda source: bifconv.replace_kernel(source, "add", code=END),
    "donor": lambda source: bifconv.replace_kernel(make(), "add", source),
    "replace_part": lambda source: bifconv.replace_part(source, "source", b"x"),
    "remove_part": lambda source: bifconv.remove_part(source, "source"),
    "remove_kernel": lambda source: bifconv.remove_kernel(source, "add"),
    "info": lambda source: bifconv.info(source) | {"path": None},
    "check": bifconv.check,
    "extract": bifconv.extract,
    "diff": lambda source: bifconv.diff(source, make()),
    "dump": bifconv.dump,
    "carve": lambda source: [found.sha256 for found in bifconv.carve(source)],
}


@pytest.mark.parametrize("name", CALLS)
def test_every_function_takes_a_path_bytes_or_an_open_file(name):
    call, data = CALLS[name], ADD.read_bytes()
    expected = call(bifconv.load(data))
    with ADD.open("rb") as file:
        for source in (ADD, str(ADD), data, bytearray(data), io.BytesIO(data), file):
            assert call(source) == expected


def test_what_is_no_source_is_named():
    with ADD.open() as file, pytest.raises(bifconv.UsageError, match="mode 'rb'"):
        bifconv.load(file)
    with pytest.raises(bifconv.UsageError, match="not int"):
        bifconv.convert(3, "3.1")


def test_a_binary_shares_nothing_mutable():
    binary = make(version="3.0")
    for mapping in (binary.layout, binary.part_symbols):
        with pytest.raises(AttributeError):
            mapping.clear()
    code_object = fixture("code-object-2")
    code_object.metadata.clear()
    code_object.kernels[0].records["metadata"].clear()
    assert code_object.metadata["Kernels"]
    assert code_object.kernels[0].records["metadata"]["Name"]


@pytest.mark.parametrize(
    ("keys", "target", "chip"),
    [
        ({}, "gfx6", "Tahiti"),
        ({"chip": "Cayman"}, "TeraScale 3", "Cayman"),
        ({"family": "cpu"}, "x86+sse2", None),
        ({"family": "hsail", "version": "3.1"}, "gfx700", "Bonaire"),
    ],
)
def test_each_kernel_has_its_target_and_survives_pickling(keys, target, chip):
    binary = make(**keys)
    [kernel] = pickle.loads(pickle.dumps(binary.kernels))
    assert (kernel.target, kernel.chip, kernel.code) == (target, chip, binary.kernels[0].code)


def test_the_driver_comes_from_the_stamp():
    assert (
        make(stamp="@(#) OpenCL 1.2 AMD-APP (1702.3).  Driver version: 1702.3").driver == "1702.3"
    )
    assert make().driver is None


def test_kernels_as_a_data_frame():
    binary = make(["a", {"name": "b", "vgprs": 9}])
    frame = pd.DataFrame(kernel.to_dict() for kernel in binary.kernels)
    assert frame[["name", "vgprs"]].to_numpy().tolist() == [["a", 1], ["b", 9]]
    public = {name for name in dir(binary.kernels[0]) if not name.startswith("_")}
    raw = {"parts", "records", "binary_il", "stored_il", "rsrc1"}
    assert public - set(frame.columns) == {*raw, "to_dict"}


def test_classify_takes_anybodys_symbols_or_one_name():
    binary = bifconv.load(ADD)
    expected = bifconv.classify(symbol.name for symbol in binary.symbols)
    assert list(expected.kernels) == ["add"]
    theirs = ELFFile(io.BytesIO(binary.to_bytes())).get_section_by_name(".symtab").iter_symbols()
    for symbols in (binary.symbols, binary.to_lief().symbols, theirs):
        assert bifconv.classify(symbols) == expected
    assert bifconv.classify("__OpenCL_k_header").kernels == {"k": {"header": "__OpenCL_k_header"}}


@pytest.mark.parametrize(
    ("suffix", "part", "owner"),
    [
        ("kernel", "image", "k"),
        ("amdil", "il", "k"),
        ("fmetadata", "function_metadata", "f"),
        ("global", "constants", 2),
    ],
)
def test_a_symbols_own_suffix_names_its_part(suffix, part, owner):
    binary = make([{"name": "k", "il": "auto"}], functions=["f"], constants={2: b"data"})
    assert bifconv.mangle(suffix, owner, version="2.1") == f"__OpenCL_{owner}_{suffix}"
    data = binary.part(suffix, owner)
    assert data == binary.part(part, owner) is not None
    assert data in [piece.data for piece in bifconv.extract(binary, parts=suffix)]
    assert bifconv.replace_part(binary, suffix, data, owner=owner) == binary
    assert bifconv.remove_part(binary, suffix, owner=owner).part(part, owner) is None


def test_kernel_is_the_entry_of_a_cpu_file():
    assert bifconv.mangle("kernel", "k", version="3.0", family="cpu") == "__OpenCL_k_kernel"


@pytest.mark.parametrize("chip", ["Tahiti", "Devastator"])
def test_to_lief(chip):
    binary = make(chip=chip)
    parsed = binary.to_lief()
    assert isinstance(parsed, lief.ELF.Binary)
    assert bytes(parsed.get_section(".text").content) == Outside(binary).sections[".text"]
    # Nothing here holds the binary, or lief's.
    names = [section.name for section in bifconv.load(binary.to_bytes()).to_lief().sections]
    assert names == Outside(binary).section_names


def test_a_bundle_is_no_elf_file():
    with pytest.raises(bifconv.WrongFormatError, match="its members"):
        fixture("plain").to_lief()


def test_looking_at_a_gpu_file_imports_no_lief():
    script = (
        "import sys, bifconv\n"
        "for path in sys.argv[1:]:\n"
        "    bifconv.info(path, verbose=True), bifconv.check(path), bifconv.extract(path)\n"
        "print('lief' in sys.modules)\n"
        "bifconv.convert(sys.argv[1], '3.1')\n"
        "print('lief' in sys.modules)\n"
    )
    files = [ADD, ADD.with_name("cypress.bin"), ADD.with_name("hsail.bin")]
    done = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "True"], done.stderr
