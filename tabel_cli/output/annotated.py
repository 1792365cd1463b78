"""The user's own table, with columns added."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.files import atomic
from tabel_cli.output.extended import Added, write_extended
from tabel_cli.output.workbook import NewSheet, write_workbook
from tabel_cli.progress import log, quietly
from tabel_cli.tables.added import added_headers
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.readers.spreadsheet import HoldsNames, Spreadsheets
from tabel_cli.tables.sheets import WORKBOOKS
from tabel_cli.tables.sheets.formulas import guarded
from tabel_cli.tables.sheets.sheet import Sheet

Line = tuple[int, list[str], list[Any]]  # its number in the file, its own cells, and the added ones


class _Links:
    """Hands out the added values in the order of the input, so that they are never all in memory.

    The frames have `table_id`, `row` and `col`, and then what that cell adds.
    """

    def __init__(self, frames: Callable[[], Iterator[pl.DataFrame]], always: Sequence[int]) -> None:
        self._always = always
        linked = pl.concat(frame.select("table_id", "col").unique() for frame in frames()).unique().sort("col")
        self._columns = dict(linked.group_by("table_id").agg("col").iter_rows())
        self._values = next(frames()).columns[3:]
        rows = (link for frame in frames() for link in frame.iter_rows())
        self._rows = (
            (key, {link[2]: link[3:] for link in group}) for key, group in groupby(rows, lambda link: link[:2])
        )
        self._next: tuple[Any, dict[int, Any]] = next(self._rows, (None, {}))

    def lines(self, table_id: str, sheet: Sheet) -> Iterator[Line]:
        columns = self._columns.get(table_id, self._always)
        headers, nothing = added_headers(sheet.headers, columns, self._values), (None,) * len(self._values)
        for line, cells in sheet.header_rows:
            yield line, cells, headers if line == sheet.header_rows[-1][0] else []
        for row, (line, cells) in enumerate(sheet.rows):
            links: dict[int, Any] = {}
            if self._next[0] == (table_id, row):
                links, self._next = self._next[1], next(self._rows, (None, {}))
            yield line, cells, [value for col in columns for value in links.get(col, nothing)]


def write_annotated(
    files: Sequence[tuple[Path, str]],
    options: TableInput,
    frames: Callable[[], Iterator[pl.DataFrame]],
    out: Path,
    holds_names: HoldsNames | None = None,
    always: Sequence[int] = (),
) -> None:
    """`always` are the columns that add to a table of which the frames say nothing."""
    with quietly():  # linking has said all that there is to say about reading these files
        lost = _write(files, Spreadsheets(files, options, holds_names), _Links(frames, always), out)
    if lost:
        log.warning(f"{out}: {lost}")


def _write(files: Sequence[tuple[Path, str]], spreadsheets: Spreadsheets, links: _Links, out: Path) -> str:
    """Returns a note on what the result lacks, if anything."""
    is_xlsx = out.suffix.lower() == ".xlsx"

    def sheets() -> Iterator[tuple[str, Sheet]]:
        return (found for path, format in files for found in spreadsheets.sheets(path, format))

    def added(table_id: str, sheet: Sheet) -> Added:
        header_row = sheet.header_rows[-1][0] if sheet.header_rows else 0
        return Added(sheet.tab, header_row, {line: new for line, _, new in links.lines(table_id, sheet) if new})

    def rows(table_id: str, sheet: Sheet, width: int) -> Iterator[list[Any]]:
        yield from (cells for _, cells in sheet.above)
        yield from ([*cells, *[""] * (width - len(cells)), *added] for _, cells, added in links.lines(table_id, sheet))

    if is_xlsx and len(files) == 1 and files[0][1] in WORKBOOKS:
        with atomic(out) as partial:
            return write_extended(files[0][0], (added(*found) for found in sheets()), partial)
    widths = [
        max((len(cells) for _, cells in chain(sheet.header_rows, sheet.rows)), default=0) for _, sheet in sheets()
    ]
    if len(widths) > 1 and not is_xlsx:
        raise TabelError(f"{out}: a CSV file holds one table, and there are {len(widths)}; write an .xlsx file")
    tables = ((name, sheet, rows(name, sheet, width)) for (name, sheet), width in zip(sheets(), widths, strict=True))
    with atomic(out) as partial:
        if is_xlsx:
            write_workbook(partial, (NewSheet(name, lines) for name, _, lines in tables))
            has_workbook = any(format in WORKBOOKS for _, format in files)
            return "has the linked sheets as text; to keep a workbook as it is, link it alone" * has_workbook
        with partial.open("w", encoding="utf-8-sig", newline="") as stream:  # by this mark, Excel reads it as UTF-8
            for _, sheet, lines in tables:
                safe = ([guarded(cell) if isinstance(cell, str) else cell for cell in cells] for cells in lines)
                csv.writer(stream, delimiter=sheet.separator).writerows(safe)
    return ""
