"""A binary, and ways to wrap it that need no outside tool."""

import io
import random
import struct
import tarfile
import zipfile
import zlib

import bifconv
from tests.support import make

BIF = make().to_bytes()
OTHER = make(["other"]).to_bytes()
NOISE = random.Random(0).randbytes(3001)


def found(data):
    return [(item.within, item.data) for item in bifconv.carve(data)]


def search(data):
    """The binaries' bytes, and the obstacles."""
    obstacles = []
    return [item.data for item in bifconv.carve(data, on_obstacle=obstacles.append)], obstacles


def obstacles_in(data):
    _, obstacles = search(data)
    return obstacles


def spelt(form, every=12, end="\n", data=BIF):
    return "".join(
        form(byte) + ("," + end if n % every == every - 1 else ", ") for n, byte in enumerate(data)
    )


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def rar4(data, archive_flags=0, file_flags=0):
    """A RAR 4 archive that stores `k`. No free program writes the format."""

    def block(kind, flags, fields=b""):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    sizes = struct.pack("<IIBII", len(data), len(data), 3, zlib.crc32(data), 0)
    file = block(
        0x74, 0x8000 | file_flags, sizes + struct.pack("<BBHI", 20, 0x30, 1, 0o100644) + b"k"
    )
    return b"Rar!\x1a\x07\0" + block(0x73, archive_flags, bytes(6)) + file + data + block(0x7B, 0)


def rar5(data, is_folder=False):
    """A RAR 5 archive that stores `k`, of less than 16,384 bytes."""

    def block(fields):
        header = bytes([len(fields)]) + fields
        return struct.pack("<I", zlib.crc32(header)) + header

    size = bytes([len(data) & 0x7F | 0x80, len(data) >> 7])
    checksum = struct.pack("<I", zlib.crc32(data))
    flags, attributes = (b"\5", b"\x10") if is_folder else (b"\4", b"\x20")
    file = block(b"\2\2" + size + flags + size + attributes + checksum + b"\0\0\1k")
    return b"Rar!\x1a\x07\1\0" + block(b"\1\0\0") + file + data + block(b"\5\0\0")


def cab(data, method=0, flags=0):
    """A cabinet that stores `k`."""
    file = struct.pack("<IIHHHH", len(data), 0, 0, 0, 0, 0) + b"k\0"
    neighbour = b"2.cab\0disk\0" if flags else b""
    files_at = 44 + len(neighbour)
    data_at = files_at + len(file)
    size = data_at + 8 + len(data)
    header = struct.pack("<4s4xI4xI4xBBHHH4x", b"MSCF", size, files_at, 3, 1, 1, 1, flags)
    folder = struct.pack("<IHH", data_at, 1, method)
    return header + neighbour + folder + file + struct.pack("<4xHH", len(data), len(data)) + data
