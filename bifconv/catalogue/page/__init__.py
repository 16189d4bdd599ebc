"""The report's page. The files in this folder are joined into one, around the catalogue's data."""

import base64
import hashlib
import json
import pkgutil
from string import Template
from typing import Any

_STYLES = ("base.css", "header.css", "charts.css", "tables.css", "binary.css", "media.css")
# Each script uses only those before it.
_SCRIPTS = (
    *("dom.js", "catalogue.js", "places.js", "search.js", "address.js"),
    *("table.js", "lists.js", "overview.js", "binary.js", "main.js"),
)


def render(data: dict[str, Any]) -> str:
    """The page. Its policy lets the browser run this script and style, and load nothing."""
    style = "\n".join(map(_resource, _STYLES))
    script = "\n".join(['"use strict";', *map(_resource, _SCRIPTS)])
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    )
    # Without a `<`, nothing in the data can end its element.
    inert_data = json.dumps(data, separators=(",", ":"), default=repr).replace("<", "\\u003c")
    template = Template(_resource("page.html"))
    return template.substitute(style=style, script=script, policy=policy, data=inert_data)


def _resource(name: str) -> str:
    """A browser hashes an element's text with its line ends made LF."""
    return (pkgutil.get_data(__name__, name) or b"").decode().replace("\r\n", "\n")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
