"""Columns that are added to the user's own table, in a file or in a data frame."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import polars as pl

from tabel_cli.tables.joined_names import texts_as_read
from tabel_cli.tables.shard import CELL, Shard

WHOLE_ROW = -1  # the `col` of values that are about no one column


def by_cell(links: pl.DataFrame, split: str | None, added: Iterable[str] = ()) -> pl.DataFrame:
    """What each cell adds to its row. The links of a split cell are joined, and have the lowest of their scores."""
    is_linked, more = pl.col("entity_id").is_not_null(), list(added)
    texts = ["entity_id", "entity_name", *more]
    cells = links.select(
        *CELL, *(pl.when(is_linked).then(name) for name in ("entity_id", "entity_name", "score", *more))
    )
    if split is None:
        return cells
    joined = (pl.col(name).filter(is_linked).fill_null("").str.join(split).replace("", None) for name in texts)
    return cells.group_by(CELL, maintain_order=True).agg(*joined, pl.min("score")).select(cells.columns)


def added_headers(headers: Sequence[str], columns: Iterable[int], values: Sequence[str]) -> list[str]:
    """Unlike any other header, also where the table is an earlier result."""
    added: list[str] = []
    taken = set(map(str.casefold, headers))
    for col in columns:
        name = "" if col == WHOLE_ROW else f"{(headers[col] if col < len(headers) else '') or col}_"
        choices = ([f"{name}{value}{f'_{n}' * (n > 1)}" for value in values] for n in count(1))
        added += next(names for names in choices if taken.isdisjoint(map(str.casefold, names)))
        taken.update(map(str.casefold, added[-len(values) :]))
    return added


def frames_as_read(shards: Iterable[Shard]) -> dict[str, pl.DataFrame]:
    """Each table as a frame of text. A column without a header of its own goes by its number."""
    parts: dict[str, list[pl.DataFrame]] = {}
    for shard in shards:
        cells = texts_as_read(shard).sort("table", "row", "col").partition_by("table", as_dict=True)
        for at, (table_id, headers) in enumerate(shard.tables.select("table_id", "headers").iter_rows()):
            own = cells.get((at,), pl.DataFrame(schema={"row": pl.Int32, "col": pl.Int32, "text": pl.String}))
            width = max(len(headers), int(own["col"].to_numpy().max(initial=-1)) + 1)
            names = [name if name and headers.count(name) == 1 else str(col) for col, name in enumerate(headers)]
            names += map(str, range(len(names), width))
            rows = own.group_by("row", maintain_order=True).agg("text")
            texts = (pl.col("text").list.get(col, null_on_oob=True).alias(name) for col, name in enumerate(names))
            parts.setdefault(table_id, []).append(rows.select(texts).select(pl.all().replace("", None)))
    return {table_id: pl.concat(own, how="diagonal") for table_id, own in parts.items()}


def with_added(table: Any, frame: pl.DataFrame, cells: pl.DataFrame) -> Any:
    """`table` as the user gave it, and as a polars `frame`. A pandas one stays pandas, with its index and types."""
    values, rows = cells.drop(CELL).columns, pl.int_range(len(frame), dtype=pl.Int32, eager=True).to_frame("row")
    columns = cells["col"].unique().sort().to_list() if "entity_id" in values else [WHOLE_ROW]
    found = (rows.join(cells.filter(col=col), on="row", how="left", maintain_order="left") for col in columns)
    series = (own[name] for own in found for name in values)
    new = [one.alias(name) for one, name in zip(series, added_headers(frame.columns, columns, values), strict=True)]
    if not type(table).__module__.startswith("pandas"):
        return frame.with_columns(new)
    table = table if table.ndim == 2 else table.to_frame()
    return table.assign(**{one.name: one.to_pandas().array for one in new})
