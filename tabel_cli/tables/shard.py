"""A shard, and the frames in which it holds its tables."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli import text
from tabel_cli.kernels import Lists
from tabel_cli.tables.table import Paper, Table

T = TypeVar("T")
CELL = ["table_id", "row", "col"]
CELL_SCHEMA: dict[str, Any] = {"table_id": pl.String, "row": pl.Int32, "col": pl.Int32}
_TEXTS = pl.List(pl.String)
_REFERENCE = {"number": pl.Int32} | dict.fromkeys(
    ("title", "author", "year", "abstract", "url", "arxiv_id", "key"), pl.String
)
_INGESTED: dict[str, dict[str, Any]] = {
    "ingest": dict.fromkeys(("table_id", "paper_id", "title", "section", "caption"), pl.String)
    | {"first_row": pl.Int32, "headers": _TEXTS, "rows": pl.List(_TEXTS), "columns": pl.List(pl.Int32)}
    | {"lines": pl.List(pl.Int32)}  # each row's number as the user's spreadsheet shows it; null in format 1
    | {"name_parts": pl.List(pl.Struct({"col": pl.Int32, "cells": _TEXTS}))}
    | {"marked": pl.List(pl.Struct({"row": pl.Int32, "col": pl.Int32, "text": pl.String}))},
    "papers": dict.fromkeys(("paper_id", "title", "abstract", "author", "year", "fold"), pl.String)
    | {"paragraphs": _TEXTS, "references": pl.List(pl.Struct(_REFERENCE))},
    "gold": CELL_SCHEMA
    | {"entities": _TEXTS, "cell_type": pl.String, "sources": pl.List(pl.Int32), "column_types": _TEXTS},
}
SCHEMAS = {name: pl.Schema(columns) for name, columns in _INGESTED.items()}


class Stages(Protocol):
    """Where a shard gets what it does not hold yet."""

    def frame(self, shard: "Shard", name: str) -> pl.DataFrame: ...

    def output(self, shard: "Shard", stage: str) -> Any: ...

    @property
    def has_rules(self) -> bool: ...

    def allows(self, shard: "Shard", candidates: Lists) -> np.ndarray: ...


class Shard:
    """Whole tables, and what the stages have found in them so far. It has no way to the gold labels."""

    has_papers = False

    def __init__(self, frames: dict[str, pl.DataFrame], stages: Stages | None = None) -> None:
        self.frames = frames
        self.outputs: dict[str, Any] = {}
        self.selves: np.ndarray | None = None  # where a table is linked to itself: each mention's own entity
        self._stages = stages
        self._derived: dict[Any, Any] = {}

    def __getitem__(self, name: str) -> pl.DataFrame:
        """`ingest`, `papers`, or a stage's output as it is stored."""
        if name not in self.frames and self._stages:
            self.frames[name] = self._stages.frame(self, name)
        return self.frames[name]

    def output(self, stage: str) -> Any:
        """A stage's output in its own form: `Lists` for `retrieve`, and `Scored` for the stages that score."""
        if stage not in self.outputs and self._stages:
            self.outputs[stage] = self._stages.output(self, stage)
        return self.outputs[stage]

    def replace(self, stage: str, output: Any) -> None:
        self.frames.pop(stage, None)
        self.outputs[stage] = output

    def release(self, kept: str = "") -> None:
        """Free all that has been worked out, but for one stage's output."""
        self._derived.clear()
        self.outputs = {stage: output for stage, output in self.outputs.items() if stage == kept}

    @property
    def has_rules(self) -> bool:
        return self.selves is not None or bool(self._stages and self._stages.has_rules)

    def allows(self, candidates: Lists) -> np.ndarray:
        """Which of them the rules allow. Whatever finds candidates must ask, if the shard `has_rules`."""
        keep = np.ones(len(candidates.items), bool)
        if self.selves is not None:
            keep &= candidates.items != self.selves[candidates.owners]
        if self._stages and self._stages.has_rules:
            keep &= self._stages.allows(self, candidates)
        return keep

    @property
    def tables(self) -> pl.DataFrame:
        return self["ingest"]

    @property
    def papers(self) -> pl.DataFrame:
        return self["papers"]

    @property
    def mentions(self) -> pl.DataFrame:
        return self["classify-cells"]

    def is_linkable(self) -> np.ndarray:
        """Which mentions may be linked."""
        return np.ones(self.mentions.height, bool)

    def likeliest_sources(self) -> pl.Series:
        """For each mention, the reference that introduced it, or null."""
        return pl.Series(dtype=pl.Int32).extend_constant(None, self.mentions.height)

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
    return shard.mentions["family"].is_not_null().to_numpy() if shard.has_papers else shard.is_linkable()


def sheet_rows(shard: Shard) -> pl.Series:
    """Each mention's row as the user's spreadsheet numbers it, or null where its table is from no such file."""
    lines = shard.tables["lines"].fill_null([])
    lengths, table = lines.list.len().to_numpy().astype(np.int64), shard.mentions["table"].to_numpy()
    starts = lengths.cumsum() - lengths - shard.tables["first_row"].to_numpy()
    flat = lines.explode(empty_as_null=False).append(pl.Series([None], dtype=pl.Int32))
    return flat.gather(np.where(lengths[table] > 0, starts[table] + shard.mentions["row"].to_numpy(), -1)).alias(
        "sheet_row"
    )


def records(documents: Sequence[Table | Paper]) -> dict[str, list[dict[str, Any]]]:
    """The rows of the `ingest`, `papers` and `gold` frames."""
    found: dict[str, list[dict[str, Any]]] = {"ingest": [], "papers": [], "gold": []}

    def add(folder: str, source: object, **more: Any) -> None:
        found[folder].append({name: more.get(name, getattr(source, name, None)) for name in _INGESTED[folder]})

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
