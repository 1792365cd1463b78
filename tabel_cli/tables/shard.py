"""The frames that make up a shard, and their schemas."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli import text
from tabel_cli.tables.table import Paper, Table

T = TypeVar("T")
CELL = ["table_id", "row", "col"]
_CELL = {"table_id": pl.String, "row": pl.Int32, "col": pl.Int32}
_TEXTS, _SCORES = pl.List(pl.String), pl.List(pl.Float32)
_REFERENCE = {"number": pl.Int32} | dict.fromkeys(
    ("title", "author", "year", "abstract", "url", "arxiv_id", "key"), pl.String
)
_FOLDERS: dict[str, dict[str, Any]] = {
    "ingest": dict.fromkeys(("table_id", "paper_id", "title", "section", "caption"), pl.String)
    | {"first_row": pl.Int32, "headers": _TEXTS, "rows": pl.List(_TEXTS), "columns": pl.List(pl.Int32)}
    | {"marked": pl.List(pl.Struct({"row": pl.Int32, "col": pl.Int32, "text": pl.String}))},
    "papers": dict.fromkeys(("paper_id", "title", "abstract", "author", "year", "fold"), pl.String)
    | {"paragraphs": _TEXTS, "references": pl.List(pl.Struct(_REFERENCE))},
    "gold": _CELL | {"entities": _TEXTS, "cell_type": pl.String, "sources": pl.List(pl.Int32), "column_types": _TEXTS},
    # From here on, each frame has one row per mention, in the same order.
    "classify-cells": _CELL | {"table": pl.Int32, "mention": pl.String, "cell_type": pl.String, "family": pl.String},
    "match-sources": _CELL | {"sources": pl.List(pl.Int32), "source_scores": _SCORES},
    "retrieve": _CELL | {"candidates": pl.List(pl.Int32)},
    "disambiguate": _CELL | {"candidates": pl.List(pl.Int32), "scores": _SCORES},
    "link-rows-cols": _CELL
    | dict.fromkeys(("mention", "entity_id", "entity_name"), pl.String)
    | {"score": pl.Float64, "best_id": pl.String, "status": pl.String, "cell_type": pl.String, "source": pl.Int32}
    | {"candidates": pl.List(pl.Int32), "scores": _SCORES},
}
SCHEMAS = {folder: pl.Schema(columns) for folder, columns in _FOLDERS.items()}


class Shard:
    """Whole tables, and what the stages have found in them so far. It has no way to the gold labels."""

    def __init__(self, frames: dict[str, pl.DataFrame], load: Callable[[str], pl.DataFrame] | None = None) -> None:
        self.frames = frames
        self._load = load or frames.__getitem__
        self._derived: dict[Any, Any] = {}

    def __getitem__(self, folder: str) -> pl.DataFrame:
        if folder not in self.frames:
            self.frames[folder] = self._load(folder)
        return self.frames[folder]

    @property
    def tables(self) -> pl.DataFrame:
        return self["ingest"]

    @property
    def papers(self) -> pl.DataFrame:
        return self["papers"]

    @property
    def mentions(self) -> pl.DataFrame:
        return self["classify-cells"]

    @property
    def has_papers(self) -> bool:
        return self.tables["paper_id"].is_not_null().any()

    def plain(self, texts: pl.Series) -> pl.Series:
        """Texts of these tables, without any markup."""
        return texts

    def mention_texts(self) -> pl.Series:
        """Each mention as it is compared with names."""
        return text.unescaped(self.mentions["mention"]).to_frame().select(text.spelling(pl.first())).to_series()

    def derive(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(shard, *arguments)`, worked out once for all the stages that run in one process."""
        key = (function, *arguments)
        if key not in self._derived:
            self._derived[key] = function(self, *arguments)
        return self._derived[key]


def cells(shard: Shard) -> pl.DataFrame:
    """Every cell: `table` (its place in the shard), `table_id`, `row`, `col` and `text`."""
    options = {"empty_as_null": False, "keep_nulls": False}
    first = pl.col("first_row")
    return (
        shard.tables.with_row_index("table")
        .select("table", "table_id", text="rows", row=pl.int_ranges(first, first + pl.col("rows").list.len()))
        .explode("text", "row", **options)  # type: ignore[arg-type]
        .with_columns(col=pl.int_ranges(pl.col("text").list.len()))
        .explode("text", "col", **options)  # type: ignore[arg-type]
        .with_columns(pl.col("table", "row", "col").cast(pl.Int32))
    )


def is_searched(shard: Shard) -> np.ndarray:
    """Which mentions get candidates: in a paper, those that may be methods or datasets."""
    return shard.mentions["family"].is_not_null().to_numpy() | (not shard.has_papers)


def records(documents: Sequence[Table | Paper]) -> dict[str, list[dict[str, Any]]]:
    """The rows of the `ingest`, `papers` and `gold` frames."""
    found: dict[str, list[dict[str, Any]]] = {"ingest": [], "papers": [], "gold": []}

    def add(folder: str, source: object, **more: Any) -> None:
        found[folder].append({name: more.get(name, getattr(source, name, None)) for name in _FOLDERS[folder]})

    for document in documents:
        paper_id = None
        if isinstance(document, Paper):
            paper_id = document.id
            add("papers", document, paper_id=paper_id, references=list(map(asdict, document.references)))
        for table in document.tables if isinstance(document, Paper) else [document]:
            marked = None if table.marked is None else [mention._asdict() for mention in table.marked]
            add("ingest", table, table_id=table.id, paper_id=paper_id, marked=marked)
            for label in table.labels:
                add("gold", label, table_id=table.id)
    return found


def frame_of(folder: str, rows: list[dict[str, Any]]) -> pl.DataFrame:
    schema = SCHEMAS[folder]
    return pl.DataFrame(pa.Table.from_pylist(rows, pl.DataFrame(schema=schema).to_arrow().schema))
