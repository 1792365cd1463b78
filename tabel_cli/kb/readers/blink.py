"""BLINK's `entity.jsonl`. The order is kept, so that BLINK's vectors line up with the entities."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.files import json_records, record_at
from tabel_cli.kb.entities import PLACE, frames_of, text_of
from tabel_cli.kb.inputs import KBInput
from tabel_cli.tables.table import page_key, title_key, wikidata_key


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    return frames_of(
        _entity(*found) for path in paths for found in json_records(path, options.encoding, options.option("encoding"))
    )


def _entity(place: str, record: Any) -> dict[str, Any]:
    with record_at(place, "a BLINK entity"):
        title = str(record["title"])
        page = str(record.get("idx") or "").rpartition("curid=")[2]
        keys = [title_key(title)] + [page_key(page)] * bool(page)
        keys += [wikidata_key(record["kb_idx"])] if record.get("kb_idx") else []
        description = text_of(record.get("text"))
        return {"id": page or title, "name": title, "description": description, "keys": keys, PLACE: place}
