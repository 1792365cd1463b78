"""A name that stands in several columns, such as `given+family`."""

from collections.abc import Sequence

import polars as pl

from tabel_cli.tables.shard import Shard, cells
from tabel_cli.tables.sheets.sheet import find_column
from tabel_cli.tables.table import Table


def columns_named(name: str, headers: Sequence[str], width: int, place: str) -> list[int]:
    """By header or number; none if any is missing. A real header with a `+` wins."""
    at = find_column(name, headers, place)
    if at is not None or name.isdecimal():
        return [at] if at is not None else [int(name)] * (int(name) < width)
    for cut in reversed([at for at, letter in enumerate(name) if letter == "+"]):
        first, rest = name[:cut].strip(), name[cut + 1 :].strip()
        if (first.isdecimal() or (first and find_column(first, headers, place) is not None)) and rest:
            parts = [columns_named(part, headers, width, place) for part in (first, rest)]
            if all(parts):
                return list(dict.fromkeys(parts[0] + parts[1]))
    return []


def join_names(table: Table, columns: list[int]) -> None:
    """The whole name takes the first column, and leaves the others empty, so that it is no evidence for itself."""
    rows = [[*row, *[""] * (max(columns) + 1 - len(row))] for row in table.rows]
    parts = [{"col": col, "cells": [row[col] for row in rows]} for col in columns]
    for row in rows:
        name = " ".join(filter(None, (row[col].strip() for col in columns)))
        for col in columns:
            row[col] = name if col == columns[0] else ""
    table.rows, table.name_parts = rows, [*(table.name_parts or []), *parts]


def texts_as_read(shard: Shard) -> pl.DataFrame:
    """`table`, `row`, `col` and `text` of every cell, with the parts of names back in their own columns."""
    place, options = ["table", "row", "col"], {"empty_as_null": False, "keep_nulls": False}
    parts = (
        shard.tables.with_row_index("table")
        .select("table", "first_row", "name_parts")
        .explode("name_parts", **options)  # type: ignore[arg-type]
        .unnest("name_parts")
        .select(
            "table",
            "col",
            text="cells",
            row=pl.int_ranges("first_row", pl.col("first_row") + pl.col("cells").list.len()),
        )
        .explode("text", "row", **options)  # type: ignore[arg-type]
        .cast(dict.fromkeys(place, pl.Int32))  # type: ignore[arg-type]
    )
    return shard.derive(cells).select(*place, "text").update(parts, on=place)
