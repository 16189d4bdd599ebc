"""The containers that are recognised and not opened, each with the reason that is given."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial

from bifconv.carving.containers.container import Container, Member
from bifconv.carving.containers.signatures import Place, Signature
from bifconv.carving.magics import SECTOR, Scanner
from bifconv.errors import RefusedError
from bifconv.formats.detection import ENCRYPTED_BIF_MAGIC

_WINDOWS_PROGRAM = b"MZ"
_NSIS_HEADER = struct.Struct("<I16xII")
"""The flags, the size of the script when inflated, and the size of all that follows."""
_INNO_HEADER = struct.Struct("<64xI5s")
"""The CRC of the first block's header, and that header."""
_COMPOUND_HEADER = struct.Struct("<30xH16xI")
"""A compound file's sector size as a power of two, and the first sector of its directory."""
_COMPOUND_CLASS = slice(80, 96)
_INSTALLER_CLASS = re.compile(rb"[\x84\x86]\x10\x0c\0{5}\xc0\0{6}\x46")
_INSTALLSHIELD_PAYLOAD = re.compile(rb"(?:InstallShield|ISSetupStream)\0[^\0]\0{3}[\0-\x04]\0{7}")
_DMG_TRAILER = b"koly\0\0\0\4\0\0\2\0"


def _refuse(reason: str, container: Container) -> Iterator[Member]:
    raise RefusedError(f"the {container.what} is not opened: {reason}")


def _unopened(
    what: str,
    magic: bytes,
    reason: str,
    place: Place = Place.START,
    *,
    magic_offset: int = 0,
    header: bytes = b"",
    confirm: Callable[[memoryview, int], bool] | None = None,
) -> Signature:
    return Signature(what, magic, partial(_refuse, reason), place, magic_offset, header, confirm)


def _unpack(tool: str) -> str:
    return f"unpack it with {tool} first"


def is_windows_program(view: memoryview) -> bool:
    return view[: len(_WINDOWS_PROGRAM)] == _WINDOWS_PROGRAM


def _is_nsis(view: memoryview, start: int) -> bool:
    if start % SECTOR == 0 and is_windows_program(view):
        return True
    if start + _NSIS_HEADER.size > len(view):
        return False
    flags, script_size, size = _NSIS_HEADER.unpack_from(view, start)
    return bool(flags <= 0xF and script_size and _NSIS_HEADER.size < size <= len(view) - start)


def _is_inno(view: memoryview, start: int) -> bool:
    if is_windows_program(view):
        return True
    if start + _INNO_HEADER.size > len(view):
        return False
    checksum, block_header = _INNO_HEADER.unpack_from(view, start)
    return bool(zlib.crc32(block_header) == checksum)


def _is_installshield(view: memoryview, start: int) -> bool:
    hits = Scanner(view).hits([b"InstallShield\0", b"ISSetupStream\0"])
    return any(_INSTALLSHIELD_PAYLOAD.match(view, hit.position) for hit in hits)


def _is_msi(view: memoryview, start: int) -> bool:
    """Office's documents are compound files too. The class of the root entry tells them apart."""
    sector_shift, directory = _COMPOUND_HEADER.unpack_from(view, start)
    root = view[start + ((directory + 1) << sector_shift) :]
    return bool(_INSTALLER_CLASS.match(root[_COMPOUND_CLASS]))


def _is_dmg(view: memoryview, start: int) -> bool:
    return view[-SECTOR:][: len(_DMG_TRAILER)] == _DMG_TRAILER


def _is_ciphertext(view: memoryview, start: int) -> bool:
    """128 random bytes have about 100 distinct values. Text and tables have far fewer."""
    return len(set(view[start + len(ENCRYPTED_BIF_MAGIC) :][:128])) > 80


_SEVEN_ZIP = _unpack("7-Zip")
_DECRYPT = "decrypt it first"
_TO_RAW = "convert it to a raw image with qemu-img first"

_INSTALLERS = (
    _unopened(
        "NSIS installer",
        b"\xef\xbe\xad\xdeNullsoftInst",
        _SEVEN_ZIP,
        Place.ANYWHERE,
        magic_offset=4,
        confirm=_is_nsis,
    ),
    _unopened(
        "Inno Setup installer",
        b"Inno Setup Setup Data (",
        _unpack("innoextract"),
        Place.ANYWHERE,
        header=rb".{23}\d\.\d",
        confirm=_is_inno,
    ),
    _unopened("Inno Setup data file", b"idska32\x1a", _unpack("innoextract")),
    _unopened(
        "InstallShield installer", _WINDOWS_PROGRAM, _unpack("ISx"), confirm=_is_installshield
    ),
    _unopened(
        "InstallShield cabinet",
        b"ISc(",
        _unpack("unshield"),
        Place.SECTOR,
        header=rb".{7}[\x01\x02\x04]",
    ),
    _unopened("InstallShield 3 archive", b"\x13\x5d\x65\x8c\x3a\1\2\0", _unpack("unshieldv3")),
    _unopened(
        "MSI installer",
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        _unpack("msiextract or 7-Zip"),
        Place.SECTOR,
        header=rb".{30}[\x09\x0c]\0.{20}",
        confirm=_is_msi,
    ),
    _unopened("xar archive or macOS installer", b"xar!\0\x1c\0\1", _SEVEN_ZIP, Place.SECTOR),
    _unopened("AppImage", b"AI\2", _SEVEN_ZIP, magic_offset=8, header=rb"\x7fELF"),
    _unopened(
        "UPX-packed program",
        b"",
        _unpack("upx -d"),
        header=rb"(?:MZ.{0,1024}?UPX0\0{4}|\x7fELF.{100,400}?UPX!..[\x0b-\x0e])",
    ),
)

_ENCRYPTED = (
    _unopened(
        "encrypted BIF",
        ENCRYPTED_BIF_MAGIC,
        "AMD has not published the cipher of -fbin-encrypt",
        Place.ANYWHERE,
        confirm=_is_ciphertext,
    ),
    _unopened("LUKS volume", b"LUKS\xba\xbe\0", _DECRYPT, Place.SECTOR, header=rb".{7}[\x01\x02]"),
    _unopened("BitLocker volume", b"\xeb\x58\x90-FVE-FS-", _DECRYPT, Place.SECTOR),
    _unopened("file encrypted by OpenSSL", b"Salted__", _DECRYPT),
    _unopened("file encrypted by age", b"age-encryption.org/v1\n", _DECRYPT),
    _unopened("PGP message", b"-----BEGIN PGP MESSAGE-----", _DECRYPT),
    _unopened("PGP message", b"\x8c\x0d\4", _DECRYPT, header=rb"...[\x01-\x0d]\x03"),
)

_DISK_IMAGES = (
    _unopened(
        "SquashFS image",
        b"hsqs",
        _unpack("unsquashfs"),
        Place.SECTOR,
        header=rb".{28}[\x01-\x04]\0[\0\x01]\0",
    ),
    _unopened(
        "cramfs image", b"Compressed ROMFS", _SEVEN_ZIP, magic_offset=16, header=rb"E=\xcd\x28"
    ),
    _unopened("EROFS image", b"\xe2\xe1\xf5\xe0", _unpack("fsck.erofs"), magic_offset=1024),
    _unopened("WIM image", b"MSWIM\0\0\0\xd0\0\0\0", _SEVEN_ZIP, Place.SECTOR),
    _unopened("DMG image", b"", _SEVEN_ZIP, confirm=_is_dmg),
    _unopened("QCOW image", b"QFI\xfb\0\0\0", _TO_RAW),
    _unopened("VMDK image", b"KDMV", _TO_RAW, header=rb"....[\x01-\x03]\0\0\0"),
    _unopened("VHD image", b"conectix\0", _TO_RAW),
    _unopened("VHDX image", b"vhdxfile", _TO_RAW),
    _unopened("VDI image", b"\x7f\x10\xda\xbe", _TO_RAW, magic_offset=64),
    _unopened("EWF image", b"EVF\x09\r\n\xff\0", _unpack("ewfexport")),
)

_ARCHIVES = (
    _unopened(
        "git pack",
        b"PACK\0\0\0",
        "check out its files with git first",
        Place.SECTOR,
        header=rb".{7}[\x02\x03]\0",
    ),
    _unopened("git bundle", b"# v", "clone it with git first", header=rb"...[23] git bundle\n"),
    _unopened("split zip archive", b"PK\7\x08PK\3\4", "join its parts with zip -s 0 first"),
    _unopened("lz4 stream", b"\x04\x22\x4d\x18", _unpack("lz4")),
    _unopened("lz4 stream", b"\x02\x21\x4c\x18", _unpack("lz4")),
    _unopened("lzip stream", b"LZIP\1", _unpack("lzip")),
    _unopened("lzop stream", b"\x89LZO\0\r\n\x1a\n", _unpack("lzop")),
    _unopened("compress stream", b"\x1f\x9d\x90", _unpack("gzip -d")),
    _unopened("zisofs file", b"\x37\xe4\x53\x96\xc9\xdb\xd6\x07", _unpack("mkzftree -u")),
    _unopened("file compressed for MS-DOS", b"SZDD\x88\xf0\x27\x33", _unpack("msexpand")),
    _unopened("file compressed for MS-DOS", b"KWAJ\x88\xf0\x27\xd1", _unpack("msexpand")),
    _unopened(
        "LHA archive", b"-lh", _SEVEN_ZIP, magic_offset=2, header=rb".{5}[0-7d]-.{13}[\0-\x03]"
    ),
    _unopened("ARJ archive", b"\x60\xea", _SEVEN_ZIP, header=rb"...[\0-\x0a][\x1e-\x22].....\x02"),
    _unopened("ACE archive", b"**ACE**", _unpack("unace"), magic_offset=7, header=rb"....\0"),
    _unopened("StuffIt archive", b"StuffIt (c)1997", _unpack("unar")),
    _unopened("CHM file", b"ITSF\3\0\0\0", _SEVEN_ZIP),
    _unopened("ZPAQ archive", b"7kSt\xa0\x31\x83\xd3", _unpack("zpaq")),
)

SIGNATURES = (*_INSTALLERS, *_ENCRYPTED, *_DISK_IMAGES, *_ARCHIVES)
