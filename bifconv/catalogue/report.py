"""`report`: a catalogue as one page that needs nothing but a browser."""

import base64
import hashlib
import json
import os
import pkgutil
import sqlite3
from string import Template
from typing import Any

from bifconv.catalogue import database
from bifconv.files.inputs import PathLike

_MOST_LISTED = 200
_FORMAT = """CASE format WHEN 'bif' THEN 'BIF ' || version WHEN 'cal' THEN 'CAL image'
    WHEN 'code-object' THEN 'code object ' || version
    ELSE 'bundle' || coalesce(' ' || version, '') END"""
_DEVICE = "coalesce(chip, target, CASE format WHEN 'bundle' THEN 'several (bundle)' END)"
_QUERIES = {
    "chips": f"SELECT {_DEVICE}, count(*) FROM binaries GROUP BY 1 ORDER BY 2 DESC, 1",
    "drivers": "SELECT driver, count(*) FROM binaries GROUP BY 1 ORDER BY 2 DESC, 1",
    "versions": f"SELECT {_FORMAT}, count(*) FROM binaries GROUP BY 1 ORDER BY 1",
    "duplicates": f"""
        SELECT count(*), size, substr(sha256, 1, 16), min(path), max(path)
        FROM locations JOIN binaries ON binaries.id = binary_id
        GROUP BY binary_id HAVING count(*) > 1
        ORDER BY (count(*) - 1) * size DESC, sha256 LIMIT {_MOST_LISTED}""",
    "problems": "SELECT path, message FROM problems ORDER BY path",
    "binaries": f"""
        SELECT binaries.id, {_DEVICE}, driver, {_FORMAT}, count(*),
            min(path || coalesce(' / ' || within, ''))
        FROM binaries JOIN locations ON binaries.id = binary_id GROUP BY binary_id""",
    "kernels": """
        SELECT name, binary_id, target, argument_count, vgprs, sgprs, lds, scratch, code_size
        FROM kernels WHERE binary_id IN (SELECT binary_id FROM locations) ORDER BY name, id""",
}
_TOTALS = """
    SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM locations),
        (SELECT count(*) FROM (SELECT 1 FROM locations GROUP BY binary_id HAVING count(*) > 1)),
        (SELECT count(*) FROM binaries WHERE source_bytes > 0)"""


def report(catalogue: PathLike) -> str:
    """The HTML of a catalogue's report. It loads nothing, and names in it stay text."""
    path = os.fspath(catalogue)
    with database.opened(path) as connection:
        data = _data(connection) | {"title": os.path.basename(path)}
    style, script = _resource("report.css"), _resource("report.js")
    allowed = f"style-src {_hash(style)}; script-src {_hash(script)}"
    return Template(_resource("report.html")).substitute(
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; {allowed}",
        # Without a `<`, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":"), default=repr).replace("<", "\\u003c"),
    )


def _data(connection: sqlite3.Connection) -> dict[str, Any]:
    connection.execute("BEGIN")
    data: dict[str, Any] = {
        name: connection.execute(query).fetchall() for name, query in _QUERIES.items()
    }
    names = ("files", "locations", "duplicated", "withSource")
    return data | {"totals": dict(zip(names, connection.execute(_TOTALS).fetchone(), strict=True))}


def _resource(name: str) -> str:
    """A browser hashes an element's text with its line ends made LF."""
    return (pkgutil.get_data(__package__, name) or b"").decode().replace("\r\n", "\n")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
