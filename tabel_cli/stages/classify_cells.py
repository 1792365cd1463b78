"""Which cells are mentions, and of what type?"""

from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.models.protocols import CellClassifier
from tabel_cli.papers import markup
from tabel_cli.stages.listing_cells import split_cells
from tabel_cli.stages.name_columns import name_columns, without_placeholders
from tabel_cli.stages.stage import Setup, Stage
from tabel_cli.tables.shard import CELL_SCHEMA, Shard, cells
from tabel_cli.tables.table import CELL_TYPES, ENTITY, FAMILIES

_PLACE = ["table", "row", "col"]
_WORTH_A_SEARCH = 0.003  # a cell at least this likely to be a method or dataset gets candidates


class ClassifyCells(Stage):
    name = "classify-cells"
    schema = pl.Schema(
        CELL_SCHEMA | {"table": pl.Int32, "mention": pl.String, "cell_type": pl.String, "family": pl.String}
    )

    def model_folder(self, setup: Setup) -> Path | None:
        return super().model_folder(setup) if setup.papers else None

    def depends_on(self, setup: Setup) -> list[Any]:
        return [setup.kb and setup.kb.digest, setup.settings.split]

    def run(self, shard: Shard, setup: Setup, model: CellClassifier | None) -> pl.DataFrame:
        mentions = _typed_cells(shard, setup.kb, model) if model else _plain_mentions(shard, setup)
        return mentions.select(self.schema.names()).cast(self.schema)


def _typed_cells(shard: Shard, index: Index | None, model: CellClassifier) -> pl.DataFrame:
    """Each cell that is or may be a method, a dataset or a metric. `family` is the KB type to search, if any."""
    typed = model.classify(shard, index)
    likeliest = pl.concat_list(CELL_TYPES).list.arg_max().replace_strict(dict(enumerate(CELL_TYPES)))
    method, dataset = pl.col("method"), pl.col("dataset") + pl.col("dataset&metric")
    likelier = pl.when(method >= dataset).then(pl.lit("method")).otherwise(pl.lit("dataset"))
    doubtful = pl.when(method + dataset >= _WORTH_A_SEARCH).then(likelier)
    return (
        typed.with_columns(cell_type=likeliest.cast(pl.String))
        .with_columns(family=pl.coalesce(pl.col("cell_type").replace_strict(FAMILIES, default=None), doubtful))
        .filter((pl.col("cell_type") != "other") | pl.col("family").is_not_null())
        .join(shard.derive(cells), on=_PLACE)
        .with_columns(mention=markup.readable(pl.col("text")))
        .sort(_PLACE)
    )


def _plain_mentions(shard: Shard, setup: Setup) -> pl.DataFrame:
    """The marked mentions, the cells of the named columns, or else the names in the columns that hold names."""
    tables = shard.tables.with_row_index("table").cast({"table": pl.Int32})
    options = {"empty_as_null": False, "keep_nulls": False}
    marked = tables.select("table", "table_id", "columns", "marked").explode("marked", **options).unnest("marked")  # type: ignore[arg-type]
    filled = shard.derive(cells).filter(pl.col("text").str.strip_chars() != "")
    unmarked = filled.join(tables.filter(pl.col("marked").is_null()).select("table", "columns"), on="table")
    is_named = pl.col("columns").list.contains(pl.col("col"))
    if setup.settings.split:
        unmarked = split_cells(unmarked, setup.settings.split, setup.kb)
    unmarked = without_placeholders(unmarked.with_row_index("turn"), setup.kb)
    found = [
        marked.filter(is_named.fill_null(True)).with_row_index("turn"),
        unmarked.filter(is_named),
        name_columns(unmarked.filter(pl.col("columns").is_null()), tables, setup.kb),
    ]
    mentions = pl.concat(frame.select("table_id", *_PLACE, "turn", mention="text") for frame in found)
    return mentions.with_columns(cell_type=pl.lit(ENTITY), family=pl.lit(None, pl.String)).sort(*_PLACE, "turn")
