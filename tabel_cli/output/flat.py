"""Files with one row per mention or candidate, written shard by shard."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from tabel_cli.files import atomic
from tabel_cli.kb.index import Index
from tabel_cli.tables.shard import CELL


def candidates(links: pl.DataFrame, index: Index) -> pl.DataFrame:
    pairs = links.select(
        *CELL, "mention", "candidates", "scores", rank=pl.int_ranges(1, pl.col("scores").list.len() + 1)
    )
    pairs = pairs.explode("candidates", "scores", "rank", empty_as_null=False)
    entities = index.take(pairs["candidates"].to_numpy(), ["id", "name"])
    score = pl.col("scores").cast(pl.Float64).round(4)
    return pairs.select(*CELL, "mention", "rank", entity_id=entities["id"], entity_name=entities["name"], score=score)


def semtab(links: pl.DataFrame) -> pl.DataFrame:
    """SemTab counts the header as row 0. It takes a NIL answer for a wrong one, so those are left out."""
    return links.drop_nulls("entity_id").select("table_id", pl.col("row") + 1, "col", "entity_id")


def write(out: Path, frames: Iterator[pl.DataFrame], *, header: bool = True) -> None:
    first = next(frames)
    frames = chain([first], frames)
    if out.suffix.lower() == ".xlsx":
        from tabel_cli.output.workbook import write_workbook

        write_workbook(out, [("links", chain([first.columns], (row for frame in frames for row in frame.iter_rows())))])
        return
    with atomic(out) as partial, partial.open("wb") as stream:
        if out.suffix.lower() == ".parquet":
            with pq.ParquetWriter(stream, first.to_arrow().schema, compression="zstd") as writer:
                for frame in frames:
                    writer.write_table(frame.to_arrow())
        else:
            for frame in frames:
                stream.write(frame.write_csv(include_header=header and frame is first).encode())
