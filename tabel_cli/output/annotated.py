"""The user's own table, with an id, a name and a score added for each linked column."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic, reading
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.spreadsheet import named_sheets
from tabel_cli.tables.sheets.sheet import Sheet

_ADDED = ("entity_id", "entity_name", "score")
Line = tuple[int, list[str], list[Any]]  # its number in the file, its own cells, and the added ones


class _Links:
    """Hands out the links in the order of the input, so that they are never all in memory."""

    def __init__(self, frames: Callable[[], Iterator[pl.DataFrame]]) -> None:
        linked = pl.concat(frame.select("table_id", "col").unique() for frame in frames()).unique().sort("col")
        self._columns = dict(linked.group_by("table_id").agg("col").iter_rows())
        rows = (link for frame in frames() for link in frame.select("table_id", "row", "col", *_ADDED).iter_rows())
        self._rows = (
            (key, {link[2]: link[3:] for link in group}) for key, group in groupby(rows, lambda link: link[:2])
        )
        self._next: tuple[Any, dict[int, Any]] = next(self._rows, (None, {}))

    def lines(self, table_id: str, sheet: Sheet) -> Iterator[Line]:
        columns = self._columns.get(table_id, [])
        if sheet.headers:
            names = [sheet.headers[col] if col < len(sheet.headers) else "" for col in columns]
            added = [f"{name or col}_{suffix}" for name, col in zip(names, columns, strict=True) for suffix in _ADDED]
            yield sheet.header_line, sheet.headers, added
        for row, (line, cells) in enumerate(sheet.rows):
            links: dict[int, Any] = {}
            if self._next[0] == (table_id, row):
                links, self._next = self._next[1], next(self._rows, (None, {}))
            found = (links.get(col, (None,) * 3) for col in columns)
            yield line, cells, [value for link in found for value in (link if link[0] is not None else (None,) * 3)]


def write_annotated(
    files: Sequence[tuple[Path, str]], options: TableInput, frames: Callable[[], Iterator[pl.DataFrame]], out: Path
) -> None:
    links = _Links(frames)

    def sheets() -> Iterator[tuple[str, Sheet]]:
        return (found for path, format in files for found in named_sheets(path, format, options))

    if out.suffix.lower() == ".xlsx" and [format for _, format in files] == ["xlsx"]:
        _extend_workbook(files[0][0], sheets(), links, out)
        return
    widths = [max(map(len, chain([sheet.headers], (cells for _, cells in sheet.rows)))) for _, sheet in sheets()]

    def rows(table_id: str, sheet: Sheet, width: int) -> Iterator[list[Any]]:
        yield from (cells for _, cells in sheet.above)
        yield from ([*cells, *[""] * (width - len(cells)), *added] for _, cells, added in links.lines(table_id, sheet))

    if out.suffix.lower() == ".xlsx":
        from tabel_cli.output.workbook import write_workbook

        write_workbook(
            out, ((name, rows(name, sheet, width)) for (name, sheet), width in zip(sheets(), widths, strict=True))
        )
    elif len(widths) > 1:
        raise TabelError(f"{out}: a CSV file holds one table, and there are {len(widths)}; write an .xlsx file")
    else:
        for table_id, sheet in sheets():
            # With the byte-order mark, Excel reads it as UTF-8.
            with atomic(out) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
                csv.writer(stream, delimiter=sheet.separator).writerows(rows(table_id, sheet, widths[0]))


def _extend_workbook(path: Path, sheets: Iterator[tuple[str, Sheet]], links: _Links, out: Path) -> None:
    """Add to the workbook itself, so that its types, formats and formulas stay."""
    import openpyxl

    from tabel_cli.output.workbook import fill

    with reading(path) as stream:
        book = openpyxl.load_workbook(stream, rich_text=True)
    for table_id, sheet in sheets:
        target = book[sheet.tab]
        width = target.max_column
        for line, _, added in links.lines(table_id, sheet):
            for at, value in enumerate(added, width + 1):
                fill(target.cell(line, at), value)
    with atomic(out) as partial:
        book.save(partial)
