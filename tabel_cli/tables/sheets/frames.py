"""Parquet files and data frames, with every value as text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tabel_cli.errors import TabelError
from tabel_cli.files import reading
from tabel_cli.tables.inputs import Reading, printable
from tabel_cli.tables.sheets.sheet import Row, Sheet, checked


def batches(path: Path, size: int) -> Iterator[list[pl.Series]]:
    """The columns, whose names may repeat. At least one batch, so that a file without rows still shows them."""
    with reading(path) as stream:
        try:
            file = pq.ParquetFile(stream)
            found = file.iter_batches(size) if file.metadata.num_rows else iter(())
            for batch in chain([next(found, file.schema_arrow.empty_table())], found):
                batch.validate(full=True)
                yield [pl.Series(name, column) for name, column in zip(batch.schema.names, batch.columns, strict=True)]
        except (pa.ArrowException, pl.exceptions.PolarsError, UnicodeError) as error:
            raise TabelError(f"{printable(path)}: not a whole Parquet file ({error})") from error


def records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its place."""
    number = 0
    for columns in batches(path, 10_000):
        for values in zip(*(column.to_list() for column in columns), strict=True):
            number += 1
            yield f"{printable(path)} row {number}", dict(zip((one.name for one in columns), values, strict=True))


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # whole numbers turn into floats in a data frame with gaps
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.List) and not column.dtype.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join(" | ")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series(column.name, [None if value is None else str(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String)


def read(path: Path, options: Reading) -> Iterator[Sheet]:
    def rows() -> Iterator[Row]:
        line = 0
        for frame in batches(path, 10_000):
            for cells in zip(*(as_text(column).fill_null("").to_list() for column in frame), strict=True):
                line += 1
                yield line, list(cells)

    # Empty rows stay, so that `row` is the position in the data frame.
    headers, place = [column.name for column in next(batches(path, 1))], printable(path)
    yield Sheet(place, "", headers, checked(rows(), place, keep_empty=True), [(0, headers)])
