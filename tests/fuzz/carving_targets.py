"""Targets for what carve opens: literals in source files, and the wrappers of archives."""

import base64
import bz2
import gzip
import lzma
import struct
import zipfile
import zlib

import bifconv
from bifconv.carving.containers import unopened
from bifconv.carving.literals import literals
from tests.carving.samples import cab, rar4, rar5, spelt, tarred, zipped
from tests.support import fixture_set


def search(data):
    """Nothing is raised, and whatever is found or refused has a place in the input."""
    obstacles = []
    for found in bifconv.carve(data, on_obstacle=obstacles.append):
        assert found.within or data[found.offset : found.offset + found.size] == found.data
    for obstacle in obstacles:
        assert str(obstacle)
        assert obstacle.within or 0 <= obstacle.offset < len(data)


def source_text(data):
    """Any text can be read, and any bytes come back from each form that Python writes."""
    for literal in literals(memoryview(data)):
        assert len(literal.content) <= 8 * len(data)
    payload = b"\x7fELF\1\1\1\0" + data[:400].ljust(56, b"\0")
    for text in (repr(payload), str(list(payload)), base64.encodebytes(payload).decode()):
        assert payload in [literal.content for literal in literals(memoryview(text.encode()))]


def _small():
    return fixture_set()["oddities/object.bin"].data


def _sources():
    head = _small()[:96]
    words = [word for (word,) in struct.iter_unpack("<Q", head)]
    texts = [
        spelt("(char)0x{:02x}".format, end=" /* a */ // b\r\n", data=head),
        spelt("'\\{:o}'".format, end=" \\\n", data=head),
        "".join(f"\t.quad {word:#x} ; c\n" for word in words),
        f"k = {head[:9]!r} # d\nk += {head[9:]!r} + b'''\\\n\\u0000'''",
        '"' + base64.encodebytes(head).decode().replace("\n", '\\n" +\n "') + '"',
    ]
    return [text.encode() for text in texts] + [texts[0].encode("utf-16")]


def _seven_zip(data):
    """A 7z archive that stores one file."""
    size = b"\xff" + struct.pack("<Q", len(data))
    index = b"\1\4\6\0\1\x09%b\0\7\x0b\1\0\1\1\0\x0c%b\0\x08\0\0\5\1\0\0" % (size, size)
    header = struct.pack("<QQI", len(data), len(index), zlib.crc32(index))
    return b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(header)) + header + data + index


def _archives():
    small = _small()
    stream = gzip.compress(small, mtime=0)
    cpio = b"070701" + b"%08x" * 13 % (1, 0o100644, 0, 0, 1, 0, len(small), 0, 0, 0, 0, 2, 0)
    ar_header = b"%-16b%-24b%-8b%-10d`\n"
    rpm_header = b"\x8e\xad\xe8\1" + bytes(12)
    compressed = [
        *(compress(small) for compress in (lzma.compress, bz2.compress, zlib.compress)),
        *(wrap(small) for wrap in (cab, rar4, rar5, _seven_zip)),
        *(zipped({"k": small}, method) for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)),
        zipped({"k": small})[:-30],
        b"\x28\xb5\x2f\xfd\0\x58" + (len(small) << 3 | 1).to_bytes(3, "little") + small,
        tarred({"k": stream})[:2048],
    ]
    return [
        *compressed,
        *(b"MZ\0" + data for data in compressed),
        cpio + b"k\0" + small,
        b"!<arch>\n" + ar_header % (b"debian-binary", b"0", b"100644", len(stream)) + stream,
        b"\xed\xab\xee\xdb\3\0\0\1".ljust(96, b"\0") + rpm_header * 2 + stream,
        *(bytes(each.magic_offset) + each.magic + bytes(99) for each in unopened.SIGNATURES),
    ]


TARGETS = {"literals": (source_text, _sources), "archives": (search, _archives)}
