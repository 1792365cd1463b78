"""The review page: one HTML file with its style and scripts inside. A report also holds its data."""

import base64
import hashlib
from pathlib import Path
from string import Template
from typing import Any

import orjson

from tabel_cli.files import atomic

_PAGE = Path(__file__).parent / "page"
# They run as one script, since a page that is opened as a file cannot import modules. Each uses only those before it.
_SCRIPTS = "dom queue history report server list question sheet search totals review tools app"


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def page(content: dict[str, Any] | None = None) -> bytes:
    """Without `content`, the page asks the server that it came from. It can reach nothing else."""
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS.split())
    # With no "<" in it, no cell can end the element that holds the data. The scripts only ever set text.
    data = orjson.dumps(content).decode().replace("<", "\\u003c")
    parts = {"style": _read("page.css"), "script": script, "data": data, "connect": "'none'" if content else "'self'"}
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(_read("page.html")).substitute(parts, script_hash=script_hash).encode()


def write_page(out: Path, content: dict[str, Any]) -> None:
    with atomic(out) as partial:
        partial.write_bytes(page(content))
