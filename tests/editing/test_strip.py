import pickle
import re
import tracemalloc

import pytest

import bifconv
from tests.editing.support import END, FORMS
from tests.support import Outside, fixture, make, real, real_bifs


def runnable(binary):
    return [(k.name, k.code, k.vgprs, k.args) for k in binary.kernels]


@real_bifs()
def test_the_bytes_are_gone_from_real_files(expected):
    binary = bifconv.load(real(expected["file"]))
    if not binary.kernels:
        with pytest.raises(bifconv.LossError):
            bifconv.strip(binary)
        return
    stripped, _ = bifconv.strip(binary)
    secret = (".llvmir", ".amdil", ".brig", ".cg")
    secrets = [data for name, data in Outside(binary).sections.items() if name.startswith(secret)]
    for kernel in binary.kernels if binary.family == "amdil" else ():
        secrets += [encoding.code for encoding in kernel.records["image"].encodings[:-1]]
    for data in secrets:
        assert data[:200] not in stripped.to_bytes()
    assert not [name for name in Outside(stripped).section_names if name.startswith(secret)]
    assert runnable(stripped) == runnable(binary)
    before, after = bifconv.check(binary), bifconv.check(stripped)
    assert (after.errors, after.ok) == ([], before.ok)
    assert not re.search(rb"-I|/tmp/|save-temps|-Dcl_", (stripped.compile_options or "").encode())
    assert stripped.chip == binary.chip
    assert bifconv.strip(stripped).binary == stripped


def test_it_says_what_remains():
    _, changes = bifconv.strip(fixture("everything"))
    assert changes[-2:] == [
        "remains: code for Tahiti, comment, constants, metadata",
        "it can no longer be recompiled for another chip",
    ]


def test_the_il_inside_an_image_counts_as_il():
    kernels = [{"name": "k", "image": {"il_encoding": b"<il>"}}]
    kept = bifconv.strip(make(kernels, llvmir=b"<ir>"), "ir")
    assert b"<il>" in kept.binary.to_bytes()
    assert kept.changes[-1].startswith("remains: ")
    assert ", IL, " in kept.changes[-1]
    gone = bifconv.strip(make(kernels))
    assert ", IL, " not in gone.changes[-2]
    assert gone.changes[-1] == "it can no longer be recompiled for another chip"


SECRETS = {
    "source": b"<source>",
    "ir": b"<ir>",
    "il": b"<il>",
    "comment": b"<comment>",
    "debug": b"<debug>",
    "code": b"<code!!>",
}


@pytest.mark.parametrize("group", SECRETS)
@pytest.mark.parametrize("keys", FORMS)
def test_each_group_goes_and_no_other(group, keys):
    binary = make(
        [{"name": "k", "il": SECRETS["il"], "code": END + SECRETS["code"]}],
        source=SECRETS["source"],
        llvmir=SECRETS["ir"],
        stamp=SECRETS["comment"],
        compile_options=SECRETS["comment"],
        sections=[{"name": ".debug_info", "data": SECRETS["debug"]}],
        **keys,
    )
    stripped = bifconv.strip(binary, group).binary
    assert [name for name, secret in SECRETS.items() if secret not in stripped.to_bytes()] == [
        group
    ]
    assert bifconv.check(stripped).findings == []


def test_secrets_under_odd_symbols_or_none():
    binary = make(
        [{"name": "k", "il": b"<il>"}],
        version="3.0",
        source=b"<source>",
        symbols=[
            {"name": "peek", "section": ".source", "size": 8},
            {"name": "second", "section": ".internal", "alias_of": "__AMDIL_k_text"},
            {"name": None, "section": ".internal", "data": b"<loose il>"},
        ],
        sections=[{"name": ".source", "id": "again", "data": b"<more source>"}],
    )
    data = bifconv.strip(binary).binary.to_bytes()
    assert not [
        word for word in (b"<il>", b"<source>", b"<loose il>", b"<more source>") if word in data
    ]


def test_a_finalizers_debug_sections_embed_the_source():
    inner = {"sections": [{"name": ".hsahldebug_input", "data": b"<source>"}]}
    binary = make(version="3.1", family="hsail", code_object=inner)
    stripped = bifconv.strip(binary).binary
    assert b"<source>" not in stripped.to_bytes()
    assert runnable(stripped) == runnable(binary)


@pytest.mark.parametrize(
    ("name", "remove"),
    [
        ("il-only", None),
        ("object", None),
        ("two-encodings", "code"),
        ("cpu-2.1-32", "code"),
        ("late-chip-id", "code"),
    ],
)
def test_nothing_left_to_load_is_a_loss(name, remove):
    with pytest.raises(bifconv.LossError, match="everything that could be loaded"):
        bifconv.strip(fixture(name), remove)
    assert len(bifconv.strip(fixture(name), remove, allow_loss=True).binary.to_bytes()) < len(
        fixture(name).to_bytes()
    )


def test_bytes_outside_an_images_encodings_are_not_dropped_silently():
    image = fixture("two-encodings").kernels[0].parts["image"]
    with pytest.raises(bifconv.LossError, match="5 bytes of the image of k"):
        bifconv.strip(make([{"name": "k", "parts": {"image": image + b"extra"}}]))


def test_an_unknown_group():
    with pytest.raises(bifconv.UsageError, match="is source"):
        bifconv.strip(make(), "sources")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("-I/home/ann/x -O2", "-O2"),
        ("-O2 -I /home/ann/x -g", "-O2 -g"),
        ("-I ann -DWHO=ann -D WHO=ann -U ann -w", "-w"),
        ('-I "/home/ann lee/a -b" -w', "-w"),
        ('-I"ann -lee" "-Iann -lee" -DA="x -ann" -w', "-w"),
        ("-I 'x -ann' -I'y -ann' -w", "-w"),
        ("-I /home/o'ann -w -I /home/ann' -g", "-w -g"),
        (r"-I C:\Users\Ann Lee\OneDrive - Ann Inc -w", "-w"),
        (r'-I "C:\Users\Ann\" -w -I\\server\ann', "-w"),
        ("-include ann.h -isystem ann --include=ann.h -w", "-w"),
        ("-save-temps=ann -fuse=/ann/x -o ann.bin -w", "-w"),
        ("ann.cl -cl-std=CL2.0 /home/ann/k.cl", "-cl-std=CL2.0"),
        ("-I\t/ann\r\n-cl-std=CL2.0\n-x clc++\0", "-cl-std=CL2.0 -x clc++"),
        ("-D__AMD__=1 -D__Fiji__=1 ann -D__Fiji=1", "-D__Fiji__=1"),
        ("-D __Fiji__=1 -Iann", "-D __Fiji__=1"),
        ('-w -I "/home/ann', "-w"),
        ("  -O2  -cl-mad-enable ", "  -O2  -cl-mad-enable "),
    ],
)
def test_options_that_name_files_go_with_the_source(options, kept):
    stripped = bifconv.strip(make(compile_options=options)).binary
    assert Outside(stripped).symbols["__OpenCL_compile_options"][1] == kept.encode()
    assert bifconv.strip(make(compile_options=options), "ir,il").binary.compile_options == options


@pytest.mark.parametrize("keys", [*FORMS, {"family": "cpu"}, {"version": "3.0", "family": "cpu"}])
def test_no_user_name_is_left_anywhere(keys):
    options = b"-cl-std=CL2.0 -I /home/zelda/cl"
    binary = make(
        compile_options=options,
        link_options=options,
        source=b'#include "/home/zelda/k.h"',
        sections=[{"name": ".debug_line", "data": b"C:\\Users\\zelda\\Temp\0"}],
        **keys,
    )
    if "kernel_options" in binary.layout:
        binary = bifconv.replace_part(binary, "kernel_options", options, owner="add")
    for source in (binary, bifconv.convert(binary, "3.1").binary):
        stripped, changes = bifconv.strip(source)
        assert b"zelda" not in stripped.to_bytes()
        assert stripped.compile_options == stripped.link_options == "-cl-std=CL2.0"
        assert "debug information goes too, because it names a home folder" in changes


def test_debug_information_inside_the_code_or_in_a_listing_names_no_user_either():
    path = b"/Users/zelda/k.cl\0"
    inner = {"sections": [{"name": ".debug_str", "data": path}]}
    for binary in (
        make(version="3.1", family="hsail", code_object=inner),
        make(family="cpu", parts={"assembly": b".file " + path}),
    ):
        stripped = bifconv.strip(binary).binary
        assert b"zelda" not in stripped.to_bytes()
        assert runnable(stripped) == runnable(binary)


def test_what_it_must_keep_it_points_out():
    binary = make([{"name": "k", "printf": ["/home/zelda/k.cl: %d"]}], layout={"tail": b"sign"})
    [remains] = [line for line in bifconv.strip(binary).changes if line.startswith("remains")]
    assert "4 bytes after the last section, a path into a home folder in .rodata" in remains


def test_the_option_that_chooses_the_loader_outlives_the_comment():
    binary = make(version="3.1", family="hsail", compile_options="-O2 -cl-std=CL2.0 -w")
    assert bifconv.strip(binary, "comment").binary.compile_options == "-cl-std=CL2.0"


def test_nothing_to_load_by_less_plain_ways():
    hsail = {"family": "hsail", "brig": b"HSA BRIG"}
    unaliased = bifconv.convert(make(llvmir=b"BC\xc0\xde"), "3.0", runtime_aliases=False).binary
    for binary, remove in (
        (unaliased, None),
        (make(version="3.0", **hsail), "code,il,comment"),
        (make(version="3.1", **hsail), "code,il,comment"),
        (make(debug_il="il_cs_2_0\nend\n"), "code"),
    ):
        with pytest.raises(bifconv.LossError, match="everything that could be loaded"):
            bifconv.strip(binary, remove)


def test_an_image_that_cannot_be_read_may_hide_il():
    binary = make([{"name": "k", "parts": {"image": b"no image"}}], source="x")
    with pytest.raises(bifconv.BifError, match="image k"):
        bifconv.strip(binary)
    assert bifconv.strip(binary, "source").binary.source is None


def peak_of_strip(data):
    """The most memory that it takes beside the file itself, once its modules are imported."""
    bifconv.strip(bifconv.load(data))
    tracemalloc.start()
    bifconv.strip(bifconv.load(data))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("keys", [*FORMS, {"family": "cpu"}])
def test_large_code_is_not_copied(keys):
    kernel = {"name": "k", "code": END * (1 << 20)}
    if keys.get("family") != "cpu":
        kernel["il"] = "il_cs_2_0\n"
    data = make([kernel], source="x", **keys).to_bytes()
    assert peak_of_strip(data) < 1.5 * len(data)


def test_a_large_code_object_is_still_a_value_of_its_own():
    binary = make([{"name": "k", "code": END * (1 << 19)}], version="3.1", family="hsail")
    inner = bifconv.load(binary.to_bytes()).code_object
    alone = bifconv.load(Outside(binary).sections[".text"])
    assert type(inner.to_bytes()) is bytes
    assert {inner, alone, pickle.loads(pickle.dumps(inner))} == {alone}


def test_images_that_lose_their_il_are_decoded_one_at_a_time():
    kernel = {"code": END * (1 << 16), "image": {"il_encoding": bytes(1 << 18)}}
    data = make([{"name": f"k{number}", **kernel} for number in range(16)]).to_bytes()
    assert peak_of_strip(data) < 1.3 * len(data)
