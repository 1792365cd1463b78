"""The report: one HTML file with its style, script and data inside."""

import base64
import hashlib
from pathlib import Path
from string import Template
from typing import Any

import orjson

from tabel_cli.files import atomic

_PAGE = Path(__file__).parent / "page"


def write_page(out: Path, content: dict[str, Any]) -> None:
    page, style, script = ((_PAGE / f"report.{ending}").read_text(encoding="utf-8") for ending in ("html", "css", "js"))
    # With no "<" in it, no cell can end the element that holds the data. The script only ever sets text.
    data = orjson.dumps(content).decode().replace("<", "\\u003c")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    with atomic(out) as partial:
        partial.write_bytes(
            Template(page).substitute(style=style, script=script, script_hash=script_hash, data=data).encode()
        )
