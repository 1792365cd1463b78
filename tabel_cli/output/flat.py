"""Files with one row per mention or candidate, written shard by shard."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from tabel_cli.files import atomic
from tabel_cli.kb.columns import added_values
from tabel_cli.kb.index import Index
from tabel_cli.tables.shard import CELL
from tabel_cli.tables.sheets.formulas import guarded_column


def candidates(links: pl.DataFrame, index: Index, added: Mapping[str, str]) -> pl.DataFrame:
    """The layout's columns, after each pair's `mention_id` and `entity`."""
    ranks = pl.int_ranges(1, pl.col("scores").list.len() + 1)
    pairs = links.select("mention_id", pl.col("candidates").alias("entity"), *CELL, "mention", "scores", rank=ranks)
    pairs = pairs.explode("entity", "scores", "rank", empty_as_null=False)
    entities = index.take(pairs["entity"].to_numpy(), ["id", "name"])
    score = pairs["scores"].cast(pl.Float64).round(4)
    pairs = pairs.drop("scores").with_columns(entity_id=entities["id"], entity_name=entities["name"], score=score)
    return pairs.with_columns(added_values(index, pairs["entity"].to_numpy(), added))


def write(out: Path, frames: Iterator[pl.DataFrame], *, header: bool = True, exact: Sequence[str] = ()) -> None:
    """In CSV, no text is left for a spreadsheet to run as a formula, except in the `exact` columns."""
    first = next(frames)
    frames = chain([first], frames)
    with atomic(out) as partial, partial.open("wb") as stream:
        if out.suffix.lower() == ".xlsx":
            from tabel_cli.output.workbook import NewSheet, write_workbook

            rows = (row for frame in frames for row in frame.iter_rows())
            write_workbook(stream, [NewSheet("links", chain([first.columns], rows))])
        elif out.suffix.lower() == ".parquet":
            with pq.ParquetWriter(stream, first.to_arrow().schema, compression="zstd") as writer:
                for frame in frames:
                    writer.write_table(frame.to_arrow())
        else:
            texts = [name for name, dtype in first.schema.items() if dtype == pl.String and name not in exact]
            for frame in frames:
                safe = frame.with_columns(guarded_column(pl.col(name)) for name in texts)
                stream.write(safe.write_csv(include_header=header and frame is first).encode())
