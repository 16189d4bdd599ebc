import pytest

import bifconv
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
    assert bifconv.check(stripped).ok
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
@pytest.mark.parametrize(
    "keys",
    [
        {"version": "2.1"},
        {"version": "3.0"},
        {"version": "3.0", "family": "hsail"},
        {"version": "3.1", "family": "hsail"},
    ],
)
def test_each_group_goes_and_no_other(group, keys):
    binary = make(
        [{"name": "k", "il": SECRETS["il"], "code": SECRETS["code"]}],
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
    [("il-only", None), ("object", None), ("two-encodings", "code"), ("cpu-2.1-32", "code")],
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
