"""Binaries in source code, in the ways that people and their tools write them."""

import base64
import gzip
import json
import lzma
import struct
import textwrap

import pytest

from tests.carving.samples import BIF, NOISE, OTHER, found, obstacles_in, search, spelt
from tests.support import fixture_set

WORD_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}


def words(code, data=BIF):
    size = struct.calcsize(code)
    return [word for (word,) in struct.iter_unpack("<" + code, data + bytes(-len(data) % size))]


def rows(items, count=16):
    return [items[at : at + count] for at in range(0, len(items), count)]


def lines(form, separator, line, items=BIF, count=16):
    return "".join(line.format(separator.join(map(form, row))) for row in rows(items, count))


def character(byte):
    return repr(bytes([byte]))[1:].replace('"\'"', r"'\''")


def octal(byte):
    return chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}"


HEX = "0x{:02x}".format
BASE64 = base64.b64encode(BIF).decode()
ARRAYS = {
    "xxd": spelt(HEX),
    "capitals": spelt("0X{:X}u".format),
    "decimal": spelt(str, every=1),
    "octal": spelt("0{:o}".format),
    "signed": spelt(lambda byte: str(byte - 256 * (byte > 127))),
    "casts": spelt("(char)0x{:02x}".format, end=" /* 1, 2 */ // 3\n"),
    "static-casts": spelt("static_cast<char>({})".format),
    "python": spelt(str, end=" # it's 4, 5\n"),
    "rust": spelt("{:#04x}_u8".format),
    "macro": spelt(str, end=" \\\n"),
    "characters": spelt(character),
    "hex-characters": spelt("'\\x{:02x}'".format),
    "mixed": spelt(lambda byte: character(byte) if 32 <= byte < 127 else str(byte)),
    "16-bit": ", ".join(map("0x{:04x}".format, words("H"))),
    "16-bit-signed": ", ".join(map(str, words("h"))),
    "32-bit": ", ".join(map("0x{:08x}".format, words("I"))),
    "64-bit": ",\n".join(map("0x{:016X}ULL".format, words("Q"))),
    "64-bit-macros": ", ".join(map("UINT64_C({:#x})".format, words("Q"))),
    "64-bit-signed": ", ".join(map("{}L".format, words("q"))),
    "byte": lines(HEX, ",", "\t.byte {}\n"),
    "byte-each": lines(str, "", "\t.byte\t{}    # 0x1\n", count=1),
    "db": lines(HEX, ", ", "  DB {} ; 1, 2\n"),
    "quad": lines(hex, ", ", ".quad {}\n", words("Q"), 2),
}
STRINGS = {
    "hex": lines("\\x{:02x}".format, "", '  "{}"\n'),
    "octal": lines(octal, "", '"{}" /* "x" */ // it\'s\n'),
    "continued": '"' + lines(octal, "", "{}\\\n") + '"',
    "repr": repr(BIF),
    "reprs": "".join(f"  {row!r}  # part\n" for row in rows(BIF, 3)),
    "plus": " + \\\n".join(map(repr, rows(BIF))),
    "appended": "".join(f"code += {row!r}\n" for row in rows(BIF)),
    "triple": 'b"""\\\n' + lines(octal, "", "{}\\\n") + '"""',
    "ascii": lines(octal, "", '\t.ascii "{}"\n'),
    "json": '"' + "".join(map("\\u{:04x}".format, BIF)) + '"',
}
BASE64S = {
    "one-line": f'"{BASE64}"',
    "mime": textwrap.fill(BASE64, 76) + "\n-----END-----",
    "indented": textwrap.indent(textwrap.fill(BASE64, 62), "    "),
    "strings": lines(str, "", '  "{}"\n', BASE64, 70),
    "java": lines(str, "", '  "{}" +\n', BASE64, 70),
    "list": lines(str, "", "  b'{}',\n", BASE64, 64),
    "comments": lines(str, "", "# {}\n", BASE64, 64),
    "continued": lines(str, "", "{}\\\n", BASE64, 64),
    "json": json.dumps(base64.encodebytes(BIF).decode()).replace("/", "\\/"),
    "uri": "data:application/octet-stream;base64," + BASE64.rstrip("="),
}
FORMS = {"array": ARRAYS, "string": STRINGS, "base64": BASE64S}


@pytest.mark.parametrize(("form", "name"), [(form, name) for form in FORMS for name in FORMS[form]])
def test_each_form_however_it_is_saved(form, name):
    source = f'int other[] = {{127, 69, 3}}; "\\0";\nk = {{\n{FORMS[form][name]}\n}};\nint n = 9;\n'
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        for newline in ("\n", "\r\n"):
            data = source.replace("\n", newline).encode(encoding)
            assert found(data) == [((f"{form} at line 3",), BIF)]


@pytest.mark.parametrize("width", WORD_CODES)
@pytest.mark.parametrize("form", ["{}", "{:#x}"])
def test_every_kind_of_magic_starts_an_array(form, width):
    bundles = [fixture_set()[f"successors/{name}.bundle"].data for name in ("plain", "ccob2-zstd")]
    packed = [(gzip.compress(BIF, mtime=0), BIF), (lzma.compress(BIF), BIF)]
    for stored, data in [*zip(bundles, bundles, strict=True), *packed]:
        source = ",".join(map(form.format, words(WORD_CODES[width], stored)))
        assert search(source.encode()) == ([data], [])


@pytest.mark.parametrize("length", [1, 2, 3, 100])
def test_a_binary_after_a_header(length):
    data = b"h" * length + BIF
    for source in (spelt(HEX, data=data).encode(), repr(data).encode(), base64.encodebytes(data)):
        assert search(source) == ([BIF], [])


def test_a_string_that_starts_with_no_escape():
    bundle = fixture_set()["successors/plain.bundle"].data
    source = "x = 'it\"s'\n\nk = (\n" + "\n".join(map(repr, rows(bundle, 8))) + ")"
    assert found(source.encode()) == [(("string at line 4",), bundle)]


def test_several_literals_come_in_order():
    source = f"a = {OTHER!r}\nb = '{BASE64}'\nc = {list(OTHER)}\nd = {BIF!r}\n"
    assert found(source.encode()) == [
        (("string at line 1",), OTHER),
        (("base64 at line 2",), BIF),
        (("array at line 3",), OTHER),
        (("string at line 4",), BIF),
    ]


def test_a_literal_longer_than_one_piece():
    data = BIF + NOISE * 30 + OTHER
    for source in (str(list(data)).encode(), repr(data).encode(), base64.b64encode(data)):
        assert search(source) == ([BIF, OTHER], [])
    assert search(base64.b64encode(bytes(1 << 20) + BIF)) == ([BIF], [])


def test_a_literal_that_is_cut_short_is_damaged():
    for source in (str(list(BIF[:-99])).encode(), repr(BIF[:-99]).encode()):
        assert [obstacle.kind for obstacle in obstacles_in(source)] == ["damaged"]


def test_constants_are_nothing():
    source = rb"""magic = "\x7fELF"; char m[] = {0x7f, 'E', 'L', 'F'}; gz = b"\x1f\x8b\x08";
    "__CLANG_OFFLOAD_BUNDLE____START__ and some more words, so that this string is long\0"
    """
    assert search(source) == ([], [])
