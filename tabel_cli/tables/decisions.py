"""The user's own answers. One holds wherever its mention stands or, if it has a `row`, in rows with just that text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli import text
from tabel_cli.errors import TabelError
from tabel_cli.files import json_records, record_at, suffix
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.shard import Shard, cells
from tabel_cli.tables.sheets import SUFFIXES, read_sheets
from tabel_cli.tables.sheets.sheet import plain_header

SCHEMA = dict.fromkeys(("mention", "entity_id", "row_text"), pl.String)


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    if suffix(path) not in SUFFIXES:
        yield from json_records(path, "utf-8")
        return
    for sheet in read_sheets(path, SUFFIXES[suffix(path)], Reading()):
        headers = [plain_header(header).replace(" ", "_") for header in sheet.headers]
        if not {"mention", "entity_id"} <= set(headers):
            raise TabelError(f'{sheet.place}: a decisions file needs the columns "mention" and "entity_id"')
        for line, row in sheet.rows:
            yield f"{sheet.place} line {line}", dict(zip(headers, [*row, *[""] * len(headers)], strict=False))


def read_decisions(path: Path) -> pl.DataFrame:
    """With the `place` of each. An empty `entity_id` is NIL."""
    rows = []
    for place, record in _records(path):
        with record_at(place, "a decision"):
            entity_id = "" if record["entity_id"] is None else str(record["entity_id"]).strip()
            rows.append((str(record["mention"]), entity_id or None, str(record.get("row_text") or "") or None, place))
    return pl.DataFrame(rows, SCHEMA | {"place": pl.String}, orient="row")


def _key(name: str) -> pl.Expr:
    return text.spelling(pl.col(name)).str.to_lowercase()


def latest(decisions: pl.DataFrame) -> pl.DataFrame:
    return decisions.filter(pl.struct(_key("mention"), _key("row_text")).is_last_distinct())


def row_texts(shard: Shard) -> pl.Series:
    """The text of each mention's row."""
    cell = text.spelling(pl.col("text"))
    rows = shard.derive(cells).group_by("table", "row").agg(row_text=cell.filter(cell != "").str.join(" | "))
    return shard.mentions.join(rows, on=["table", "row"], how="left", maintain_order="left")["row_text"]


def decisions_for(shard: Shard, decisions: pl.DataFrame) -> pl.DataFrame:
    """For each mention, the decided entity's `number`: -1 for NIL, and null where there is no decision."""
    keys = [_key("mention"), _key("row_text")]
    decisions = latest(decisions).select(*keys, "number")
    anywhere = decisions.filter(pl.col("row_text") == "").select("mention", anywhere="number")
    return (
        shard.mentions.select("mention", row_text=row_texts(shard))
        .select(keys)
        .join(decisions, on=["mention", "row_text"], how="left", maintain_order="left")
        .join(anywhere, on="mention", how="left", maintain_order="left")
        .select(number=pl.coalesce("number", "anywhere"))
    )
