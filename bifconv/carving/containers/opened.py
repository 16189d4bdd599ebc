"""The containers that are opened."""

from bifconv.carving.containers import archives, streams, tars
from bifconv.carving.containers.signatures import Place, Signature

ZIP = Signature(
    "zip archive",
    b"PK\3\4",
    archives.zip_without_directory,
    Place.ANYWHERE,
    # A version below 10, a method below 100, and a name of 1 to 1,023 bytes.
    header=rb"....[\0-\x63]...[\0-\x63]\0.{16}(?!\0\0).[\0-\x03]",
)
"""`zips.Directories` gives a better reader, if the archive still has its directory."""

SIGNATURES = (
    ZIP,
    Signature("gzip stream", b"\x1f\x8b\x08", streams.GZIP.members, Place.ANYWHERE),
    Signature(
        "xz stream",
        b"\xfd7zXZ\0",
        streams.XZ.members,
        Place.ANYWHERE,
        confirm=streams.has_xz_header,
    ),
    Signature(
        "bzip2 stream",
        b"1AY&SY",
        streams.BZIP2.members,
        Place.ANYWHERE,
        magic_offset=4,
        header=rb"BZh[1-9]",
    ),
    Signature("zstd stream", b"\x28\xb5\x2f\xfd", streams.ZSTD.members, Place.ANYWHERE),
    # pzstd starts with a frame that holds no data.
    Signature("zstd stream", b"P*M\x18\4\0\0\0", streams.ZSTD.members),
    Signature(
        "lzma stream",
        b"\x5d\0\0",
        streams.LZMA.members,
        header=rb"...(?!\0\0)..(?:\xff{8}|(?!\0{5}).{5}\0{3})\0",
        is_guess=True,
    ),
    # git keeps each loose object in one of these.
    Signature("zlib stream", b"x", streams.ZLIB.members, header=rb".[\x01\x9c\xda]", is_guess=True),
    Signature(
        "tar archive",
        b"ustar",
        tars.members,
        Place.ANYWHERE,
        magic_offset=257,
        header=rb".{262}(?:\x0000|  \0)",
    ),
    Signature(
        "7z archive",
        b"7z\xbc\xaf\x27\x1c",
        archives.seven_zip,
        Place.ANYWHERE,
        confirm=archives.has_7z_header,
    ),
    # Version 1.3, at least one folder, and no unknown flag.
    Signature(
        "cab archive",
        b"MSCF\0\0\0\0",
        archives.cab,
        Place.ANYWHERE,
        header=rb".{24}\x03\x01(?!\0\0)....[\0-\x07]\0",
    ),
    Signature(
        "rar archive",
        b"Rar!\x1a\x07",
        archives.rar,
        Place.ANYWHERE,
        header=rb".{6}(?:\0|\x01\0).{7}",
        confirm=archives.has_rar_header,
    ),
    # These do not compress. In the middle of other data, their members are found where they lie.
    Signature("deb package", b"!<arch>\ndebian-binary", archives.deb),
    Signature("rpm package", b"\xed\xab\xee\xdb", archives.rpm),
    Signature(
        "cpio archive", b"07070", archives.cpio, header=rb".{5}(?:[12][0-9A-Fa-f]{104}|7[0-7]{70})"
    ),
    Signature(
        "cpio archive",
        b"\xc7\x71",
        archives.cpio,
        header=rb".{20}[^\0]\0.{4}[ -~]+\0",
        is_guess=True,
    ),
    Signature("ISO image", b"CD001\1", archives.iso, magic_offset=32769),
)
