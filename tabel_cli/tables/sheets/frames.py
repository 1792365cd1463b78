"""Parquet files and data frames, with every value as text."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tabel_cli.errors import TabelError
from tabel_cli.files import reading
from tabel_cli.tables.inputs import Reading
from tabel_cli.tables.sheets.sheet import Row, Sheet, checked


def batches(path: Path, size: int) -> Iterator[pl.DataFrame]:
    """At least one frame, so that a file without rows still shows its columns."""
    with reading(path) as stream:
        try:
            file = pq.ParquetFile(stream)
            if not file.metadata.num_rows:
                yield pl.DataFrame(file.read())
            yield from map(pl.DataFrame, file.iter_batches(size))
        except pa.ArrowException as error:
            raise TabelError(f"{path}: not a whole Parquet file ({error})") from error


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
    yield Sheet(str(path), "", next(batches(path, 1)).columns, checked(rows(), str(path), keep_empty=True))
