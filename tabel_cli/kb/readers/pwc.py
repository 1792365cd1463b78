"""The Papers with Code dumps: methods, datasets and, if given, the papers that use each method."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.files import json_records, record_at, suffix
from tabel_cli.kb.entities import PLACE, frames_of, text_of, texts_of
from tabel_cli.kb.inputs import KBInput
from tabel_cli.tables.sheets import SUFFIXES
from tabel_cli.tables.sheets.frames import records
from tabel_cli.tables.table import paper_keys

_UNKNOWN_YEAR = "2000"  # what the site filled in for a method without a year


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    entities = []
    users: dict[tuple[Any, Any], list[str]] = defaultdict(list)
    arxiv_ids: dict[str, str] = {}
    for path in paths:
        is_parquet = SUFFIXES.get(suffix(path)) == "parquet"  # as in the archive that outlived the site
        for place, record in (
            records(path) if is_parquet else json_records(path, options.encoding, options.option("encoding"))
        ):
            with record_at(place, "a Papers with Code record"):
                if "paper_url" in record:
                    if record.get("arxiv_id"):
                        arxiv_ids[record["paper_url"]] = record["arxiv_id"]
                    keys = paper_keys(record.get("title"), record["paper_url"], record.get("arxiv_id"))
                    for method in record.get("methods") or []:  # these have no URL
                        users[method.get("name"), method.get("full_name")] += keys
                elif record.get("name") or record.get("full_name"):
                    entities.append((_entity(record, place), (record.get("paper") or {}).get("url")))
    for entity, paper_url in entities:
        entity["introduced_by"] += paper_keys(arxiv_id=arxiv_ids.get(paper_url or ""))
        if entity["types"] == ["method"]:
            entity["used_by"] = users.get((entity["name"], entity["full_name"]), [])
    return frames_of(entity for entity, _ in entities)


def _entity(record: dict[str, Any], place: str) -> dict[str, Any]:
    paper = record.get("paper") or {}
    keys = paper_keys(paper.get("title"), paper.get("url")) + paper_keys(
        record.get("source_title"), arxiv_id=record.get("source_url")
    )
    years = [f"20{key[6:8]}" for key in keys if key.startswith("arxiv:")]
    years += re.findall(r"\d{4}", str(record.get("introduced_date")))
    years += [year for year in re.findall(r"\d{4}", str(record.get("introduced_year"))) if year != _UNKNOWN_YEAR]
    return {
        "year": int(years[0]) if years else None,
        "id": str(record["url"]),
        "name": str(record.get("name") or record["full_name"]),
        "full_name": text_of(record.get("full_name")),
        "aliases": texts_of([record.get("full_name"), *(record.get("variants") or [])]),
        "description": text_of(record.get("description")),
        "types": ["method" if "/method/" in record["url"] else "dataset"],
        "popularity": float(record.get("num_papers") or 0),
        "introduced_by": list(dict.fromkeys(keys)),
        PLACE: place,
    }
