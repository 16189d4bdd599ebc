"""What bifconv refuses to read or make. docs/limits.md gives the reasons."""

MIB = 1 << 20
GIB = 1 << 30

FILE_BYTES = 4 * GIB
SECTIONS = 10_000
SEGMENTS = 256
SYMBOLS = 1_000_000
ENCODINGS = 16
BUNDLE_ENTRIES = 4096

INFLATED_BUNDLE_BYTES = 4 * GIB
INFLATED_BUNDLE_RATIO = 1000
INFLATED_BUNDLE_FLOOR = 256 * MIB

ARCHIVE_DEPTH = 8
INFLATED_ARCHIVE_RATIO = 200
INFLATED_ARCHIVE_FLOOR = 2 * GIB

YAML_DEPTH = 32
YAML_ALIASED_NODES = 100_000
BUILT_BYTES = 256 * MIB


def shared_bytes(file_size: int) -> int:
    """How much the sections, symbols, names or entries of a file may add up to.

    A table can point at the same bytes any number of times. Real files do so twice at most.
    """
    return 4 * file_size + MIB
