"""The texts around a shard's mentions: their rows, headers and titles."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli.kernels import Array, Lists, frozen, group_ids, unnested, utf8
from tabel_cli.tables.shard import Shard


class Context(NamedTuple):
    # By mention: its row, column and cell, counted through those of the shard that hold a mention.
    row: Array
    column: Array
    cell: Array  # -1 if it is blank
    rows: Array  # row r has the cells rows[r] to rows[r + 1]
    cells: pl.Series  # those that are not blank
    # By column:
    headers: pl.Series
    titles: pl.Series  # the page title, section and caption
    pages: pl.Series


def _one_of_each(groups: Array) -> Array:
    chosen = np.empty(groups.max(initial=-1) + 1, np.int64)
    chosen[groups] = np.arange(len(groups))
    return chosen


def _places(starts: Array, which: Array, within: Array) -> Array:
    """Where an item of each of these lists is, or -1 if the list has no such item."""
    places = starts[which] + within
    return np.where((within >= 0) & (places < starts[which + 1]), places, -1)


def context_of(shard: Shard) -> Context:
    tables = shard.tables
    table, row, col = (shard.mentions[name].to_numpy() for name in ("table", "row", "col"))
    row_ids, column_ids = group_ids(table, row), group_ids(table, col)

    row_starts, rows = unnested(tables["rows"].to_arrow())
    cell_starts, cells = unnested(rows)
    cell_starts = np.concatenate([[0], cell_starts])  # an empty row first, for a mention that is in none
    stored_row = 1 + _places(row_starts, table, row - tables["first_row"].to_numpy()[table])
    by_row = Lists(cell_starts, row_ids).places(stored_row[_one_of_each(row_ids)])
    by_row = by_row.where(utf8(cells).lengths[by_row.items] > 0)
    cell_ids = np.full(len(cells) + 1, -1)
    cell_ids[by_row.items] = np.arange(len(by_row.items))

    heads = _one_of_each(column_ids)
    header_starts, headers = unnested(tables["headers"].to_arrow())
    header = _places(header_starts, table[heads], col[heads])
    pages, sections, captions = (tables[name].to_list() for name in ("title", "section", "caption"))
    titles = [
        " ".join(filter(None, (page, section, "" if section in (None, caption) else caption)))
        for page, section, caption in zip(pages, sections, captions, strict=True)
    ]
    return Context(
        row=frozen(row_ids, np.int32),
        column=frozen(column_ids, np.int32),
        cell=frozen(cell_ids[_places(cell_starts, stored_row, col)], np.int32),
        rows=by_row.starts,
        cells=pl.Series(cells.take(by_row.items)),
        headers=pl.Series(headers.take(pa.array(header, mask=header < 0))),
        titles=pl.Series([titles[at] for at in table[heads].tolist()], dtype=pl.String),
        pages=pl.Series([pages[at] for at in table[heads].tolist()], dtype=pl.String),
    )
