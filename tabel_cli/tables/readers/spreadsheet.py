"""Plain tables: a header and rows. A long one is streamed in parts."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from tabel_cli.files import plain_name
from tabel_cli.progress import log
from tabel_cli.tables.inputs import TableInput, printable
from tabel_cli.tables.readers.cell_files import read_cell_files
from tabel_cli.tables.sheets import FORMATS, read_sheets
from tabel_cli.tables.sheets.header import report_header, with_guess_as_data, with_header
from tabel_cli.tables.sheets.sheet import Sheet
from tabel_cli.tables.table import PART_ROWS, Table

# Given a table's first row and some rows below it: whether the first is like them in holding names of the KB.
HoldsNames = Callable[[list[str], list[list[str]]], bool]
_SAMPLE_ROWS = 30


class Spreadsheets:
    """Reads the plain tables among the inputs, alike for linking them and for writing them back."""

    def __init__(
        self, files: Sequence[tuple[Path, str]], options: TableInput, holds_names: HoldsNames | None = None
    ) -> None:
        self._options, self._holds_names = options, holds_names
        self._ids = _file_ids([path for path, format in files if format in FORMATS])
        self._cell_files = read_cell_files(options) if self._ids else None

    def sheets(self, path: Path, format: str) -> Iterator[tuple[str, Sheet]]:
        """Each with its table's id."""
        options, file_id = self._options, self._ids[path]
        cell_files = self._cell_files if options.header_row is None and format in ("csv", "tsv") else None
        semtab_header = cell_files.header_row(file_id) if cell_files else None
        for sheet in read_sheets(path, format, options if semtab_header is None else replace(options, header_row=0)):
            if semtab_header:
                sheet = with_header(sheet)
            elif sheet.header_is_guess and self._holds_names:
                below = list(islice(sheet.rows, _SAMPLE_ROWS))
                sheet.rows = chain(below, sheet.rows)
                number, guess = sheet.header_rows[-1]
                if self._holds_names(guess, [cells for _, cells in below]):
                    log.info(f"{sheet.at(number)}: taken as data, as it holds names of the KB; else give --header-row")
                    sheet = with_guess_as_data(sheet)
                elif len(self._ids) == 1 and not sheet.name:
                    other = number - 1 if sheet.header_rows[1:] else 0
                    log.info(f"{sheet.at(number)}: taken as a header; if it is data, give --header-row {other}")
            report_header(sheet, options)
            yield f"{file_id}/{sheet.name}" if sheet.name else file_id, sheet

    def tables(self, path: Path, format: str) -> Iterator[Table]:
        for table_id, sheet in self.sheets(path, format):
            first = 0
            while (rows := list(islice(sheet.rows, PART_ROWS))) or not first:
                table = Table(table_id, sheet.place, [cells for _, cells in rows], sheet.headers, first_row=first)
                table.caption = sheet.caption
                table.lines = [] if format == "parquet" else [line for line, _ in rows]
                yield table
                first += PART_ROWS


def _file_ids(paths: Sequence[Path]) -> dict[Path, str]:
    """A file's name without its ending. Namesakes get the folders in which they differ, and then their endings."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[plain_name(path).stem].append(path)
    ids = {}
    for stem, group in namesakes.items():
        common = os.path.commonpath([os.path.abspath(path.parent) for path in group])  # noqa: PTH100  (keeps links)
        folders = [Path(os.path.relpath(path.parent, common)) for path in group]
        are_apart = len(set(folders)) == len(group)
        for path, folder in zip(group, folders, strict=True):
            ids[path] = printable((folder / (stem if are_apart else path.name)).as_posix())
    return ids
