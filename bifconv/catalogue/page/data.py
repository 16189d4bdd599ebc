"""What the page is told of a catalogue. catalogue.js reads it."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from bifconv.text import printable

_QUERIES = {
    "roots": "SELECT path, scanned_on AS scannedOn FROM roots ORDER BY path",
    "binaries": """
        SELECT id, sha256, size, family, bits, chip, target, driver, stamp,
            CASE format
                WHEN 'bif' THEN 'BIF ' || version
                WHEN 'cal' THEN 'CAL image'
                WHEN 'code-object' THEN 'code object' || coalesce(' ' || version, '')
                ELSE format || coalesce(' ' || version, '')
            END AS format,
            compile_options AS compileOptions, link_options AS linkOptions,
            source_bytes AS source, ir_bytes AS ir, il_bytes AS il, code_bytes AS code,
            metadata_bytes AS metadata, constants_bytes AS constants, comment_bytes AS comment,
            debug_bytes AS debug, other_bytes AS other
        FROM binaries ORDER BY id""",
    "kernels": """
        SELECT binary_id AS binaryId, name, target, argument_count AS args, vgprs, sgprs, lds,
            scratch, code_size AS code, required_group_size AS groupSize,
            substr(signature, length('kernel void ' || name) + 1) AS parameters
        FROM kernels ORDER BY id""",
    # Two names of one file share an inode. The ctime tells apart disks that reuse its number.
    "places": """
        SELECT binary_id AS binaryId, locations.path, within, offset, section,
            link_target AS linkTarget, inode || ':' || changed_ns AS storage,
            within IS NULL AND offset = 0 AND files.size = binaries.size AS isWholeFile
        FROM locations JOIN files ON files.id = file_id JOIN binaries ON binaries.id = binary_id
        ORDER BY locations.path, locations.id""",
    "obstacles": """
        SELECT path, within, offset, what, reason, kind = 'foreign' AS isForeign
        FROM obstacles ORDER BY path, id""",
    "problems": "SELECT path, message FROM problems ORDER BY path",
}
_FILE_COUNTS = "SELECT count(size), coalesce(sum(read_by = '0.1'), 0) FROM files"


def collect(connection: sqlite3.Connection, title: str) -> dict[str, Any]:
    file_count, old_file_count = connection.execute(_FILE_COUNTS).fetchone()
    return {
        "title": printable(title),
        "fileCount": file_count,
        "oldFileCount": old_file_count,
        "tables": {name: _table(connection.execute(query)) for name, query in _QUERIES.items()},
    }


def _table(cursor: sqlite3.Cursor) -> dict[str, Any]:
    """A table by columns, which is smaller than by rows."""
    rows = cursor.fetchall()
    names = [name for name, *_ in cursor.description]
    columns = zip(*rows, strict=True)
    return {"length": len(rows), "columns": dict(zip(names, map(_column, columns), strict=False))}


def _column(cells: Sequence[object]) -> dict[str, Any]:
    """The cells of a column. If text repeats, each value stands once, and `indexes` point to it."""
    distinct = dict.fromkeys(cells)
    if not any(isinstance(cell, str) for cell in distinct):
        return {"values": cells}
    if len(distinct) == len(cells):
        return {"values": list(map(_visible, cells))}
    index_of = {cell: index for index, cell in enumerate(distinct)}
    return {"values": list(map(_visible, distinct)), "indexes": [index_of[cell] for cell in cells]}


def _visible(cell: object) -> object:
    """Control characters are spelt out, because they can hide text or turn it around."""
    return printable(cell) if isinstance(cell, str) else cell
